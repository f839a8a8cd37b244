package runner

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/wattflow/wattflow/internal/results"
	"github.com/wattflow/wattflow/internal/studies/grid"
	"github.com/wattflow/wattflow/internal/study/studytest"
)

// ownSpec has a program that reports whatever an expression gives.
func ownSpec(t *testing.T, numbers, rest string) (*bench, string) {
	b := newProgramBench(t)
	b.Studies = append(b.Studies, grid.Study)
	program := studytest.File(t, "mine.py", `import wattflow
print("a stray line")
class Mine(wattflow.Policy):
    def on_dispatch(self, view):
        self.report(**`+numbers+`)
        return {"start": [{"job": j["job"], "resource": r["resource"]} for j, r in zip(view["waiting"], view["idle"])]}
Mine().run()`)
	resources, jobs := studytest.File(t, "r.csv", "id,speed\na,1\n"), studytest.File(t, "j.csv", "id,arrival_s,work_s\nj,0,5\n")
	return b, fmt.Sprintf("study: grid\ninputs: {resources: %s, jobs: %s}\nparams: {failures: false}\n"+
		"policies: [matrix, {name: mine, reuse: true, command: [python3, %s]}]\n%s", resources, jobs, program, rest)
}

func TestOwnNumbersAreColumnsWhetherComputedOrStored(t *testing.T) {
	b, spec := ownSpec(t, `{"lam": self.options["lam"] * self.seed, f"seed{self.seed}": 1}`, "seeds: 2\nsweep: {policies.mine.options.lam: [1, 2.5]}\n")
	want := []string{"matrix|1|||", "mine|1|1|1|", "matrix|1|||", "mine|1|2||1", "matrix|2.5|||", "mine|2.5|2.5|1|", "matrix|2.5|||", "mine|2.5|5||1"}
	// The second run judges stored schedules anew, and the third finds every verdict.
	for _, run := range []struct {
		detail               string
		scheduled, evaluated int
	}{{"none", 5, 5}, {"all", 0, 5}, {"first-seed", 0, 0}} {
		result, folder := b.finish(b.submit(spec + "detail: " + run.detail))
		if got := rows(folder, "trials", "policy", "mine_lam", "own_lam", "own_seed1", "own_seed2"); !slices.Equal(got, want) {
			t.Errorf("with detail %s, the trials are %q", run.detail, got)
		}
		if result.Stages[2].Computed != run.scheduled || result.Stages[3].Computed != run.evaluated {
			t.Errorf("with detail %s, it computed %v", run.detail, result.Stages)
		}
		summary := rows(folder, "summary", "policy", "metric", "n", "mean", "wins", "note")
		for _, row := range []string{"mine|own_lam|2|3.75||the baseline does not report it", "matrix|own_lam|0|||this policy does not report it"} {
			if !slices.Contains(summary, row) {
				t.Errorf("%q is not in %q", row, summary)
			}
		}
		must(0, results.Convert(folder, "csv"))
		for file, phrase := range map[string]string{"trials.csv": ",own_lam,own_seed1,own_seed2", results.ReportFile: ">own_lam</text>"} {
			if !strings.Contains(string(must(os.ReadFile(filepath.Join(folder, file)))), phrase) {
				t.Errorf("%s lacks %q", file, phrase)
			}
		}
	}
}

func TestOwnNumbersHaveALimitAndMakeNoReplicates(t *testing.T) {
	b, spec := ownSpec(t, `{"seed": self.seed, **{f"x{self.seed}_{i}": i for i in range(30)}}`, "seeds: 4")
	_, folder := b.finish(b.submit(spec))
	manifest := must(results.ReadManifest(folder))
	notes := strings.Join(manifest.Notes, "\n")
	if len(manifest.Metrics) != len(grid.Study.Metrics)+maxOwnColumns || !strings.Contains(notes, "more than 100 names") || !strings.Contains(notes, "seeds have no effect") {
		t.Errorf("there are %d metrics, and the notes are %s", len(manifest.Metrics), notes)
	}
}
