package runner

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
)

func TestAResultNamesItsCountsAndGivesTheAnswer(t *testing.T) {
	b := newBench(t)
	result, _ := b.finish(b.submit(head + "seeds: 3"))
	data := must(json.Marshal(result))
	var again Result
	if must(0, json.Unmarshal(data, &again)); again.Stages != result.Stages || !strings.Contains(string(data), `{"stage":"schedule","computed":6,"cached":0}`) {
		t.Errorf("the result is %s", data)
	}
	if answer := must(b.Answer(b.Context(), result)); !strings.HasPrefix(answer.Table[0], "policy") || !strings.Contains(answer.Verdict, "lowest miss") {
		t.Errorf("the answer is %q", answer)
	}
}

func TestALongAnswerKeepsItsEnds(t *testing.T) {
	var lines []string
	for i := range 1000 {
		lines = append(lines, fmt.Sprintf("%097d", i))
	}
	if got := abridged(lines, 1000); len(got) != 11 || got[4] != lines[4] || !strings.HasPrefix(got[5], "…") || got[6] != lines[995] {
		t.Errorf("got %q", got)
	}
}
