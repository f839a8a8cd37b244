package runner

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/wattflow/wattflow/internal/results"
)

// targets writes files of the toy study, and returns them as a list for a spec.
func targets(t *testing.T, values ...float64) string {
	var paths []string
	for i, value := range values {
		path := filepath.Join(t.TempDir(), fmt.Sprint(i, ".txt"))
		must(0, os.WriteFile(path, fmt.Append(nil, value), 0o600))
		paths = append(paths, strconv.Quote(path))
	}
	return "[" + strings.Join(paths, ", ") + "]"
}

func TestRepeatPointsAreReplicates(t *testing.T) {
	b := newBench(t)
	files := targets(t, 0.11, 0.24, 0.33, 0.48)
	_, folder := b.finish(b.submit(head + "repeat: {inputs.target: " + files + "}\nsweep: {params.offset: [0, 1]}"))
	m := must(results.ReadManifest(folder))
	if got := fmt.Sprint(m.Sweep, m.Repeat, m.RepeatPoints, m.Instances, m.Notes); got != "[{params.offset offset }] [{inputs.target target }] 4 4 []" {
		t.Errorf("the manifest has %s", got)
	}
	trials := rows(folder, "trials", "trial_id", "target")
	if detail := rows(folder, "schedule", "trial_id", "target"); len(trials) != 16 || !strings.HasSuffix(trials[2], "1.txt") || !slices.Equal(trials, detail) {
		t.Errorf("the trials are %q, and their detail %q", trials, detail)
	}
	// The misses are 0.01, 0.04, 0.03 and 0.02 for low, and 0.04, 0.01, 0.02 and 0.07 for high.
	summary := rows(folder, "summary", "offset", "policy", "metric", "n", "pairs", "wins", "losses", "target")
	if len(summary) != 12 || summary[3] != "0|high|miss|4|4|2|2|" {
		t.Errorf("the summary is %q", summary)
	}
	// scipy.stats.ttest_rel gives this p-value.
	for column, want := range map[string]float64{"mean": 0.035, "diff": 0.01, "p_value": 0.6220024542142741} {
		if got := must(strconv.ParseFloat(rows(folder, "summary", column)[3], 64)); math.Abs(got-want) > 1e-9 {
			t.Errorf("%s is %v, want %v", column, got, want)
		}
	}
}

func TestAnInstanceCountsOnce(t *testing.T) {
	b := newBench(t)
	files := "inputs.target: " + targets(t, 0.11, 0.24, 0.33, 0.48)
	figures := func(text string) string {
		_, folder := b.finish(b.submit(head + text))
		return fmt.Sprint(must(results.ReadManifest(folder)).Replicates(), rows(folder, "summary", "n", "mean", "sd", "diff_ci_low", "p_value", "wins")[3])
	}
	for plain, padded := range map[string]string{
		"repeat: {" + files + "}":           "seeds: 5\nrepeat: {" + files + "}",
		"repeat: {" + files + "}\nseeds: 1": "repeat: {params.loud: [true, false], " + files + "}",
		"seeds: 6":                          "seeds: 6\nrepeat: {params.wait: [0s, 1ms]}",
	} {
		if want, got := figures(plain), figures(padded); got != want {
			t.Errorf("%q gives %s, and %q gives %s", plain, want, padded, got)
		}
	}
	_, folder := b.finish(b.submit(head + "repeat: {params.offset: [0, 0.01, 0.5]}"))
	if got := rows(folder, "summary", "n", "p_value", "note")[3]; got != "3||"+results.NoteOneInstance {
		t.Errorf("three runs on one instance gave %s", got)
	}
}

func TestAKeyThatChangesNoFigureIsNamed(t *testing.T) {
	b := newBench(t)
	_, folder := b.finish(b.submit(head + "seeds: 2\nsweep: {params.offset: [0, 1], params.wait: [0s, 1ms, 2ms], params.loud: [true, false]}"))
	if notes := must(results.ReadManifest(folder)).Notes; len(notes) != 1 || !strings.HasPrefix(notes[0], "params.wait had no effect") {
		t.Errorf("the notes are %q", notes)
	}
}
