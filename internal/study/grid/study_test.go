package grid

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/wattflow/wattflow/internal/study"
	"github.com/wattflow/wattflow/internal/study/studytest"
	"github.com/wattflow/wattflow/internal/testenv"
)

const (
	everyPolicy = "policies: [matrix, matrix-sum, round-robin, mct, min-min, max-min, sufferage, search]\n"
	busyGrid    = `
name: busy
study: grid
inputs:
  resources: {generate: {count: 6, churn: 0.5, stay_s: 200}}
  jobs: {generate: {count: 60, gap_s: 5, demanding: 0.5, max_memory_gb: 70, max_trust: 0.7}}
params: {failures: true}
`
	smallMatrix = "name: small\nstudy: grid\ninputs: {etc: {generate: {jobs: 20, resources: 4}}}\n"
)

func TestConform(t *testing.T) {
	studytest.Conform(t, Study, busyGrid+everyPolicy+"sweep: {params.objective: [makespan, mean_completion]}\n")
}

func TestThePapersGeometricMeans(t *testing.T) {
	trial := studytest.Run(t, Study, "name: paper\nstudy: grid\ninputs: {resources: builtin:paper-grid, jobs: {generate: 5}}\npolicies: [matrix]\ndetail: all")[0]
	schedule := trial.Tables["schedule"]
	if got, want := schedule["resource"].Texts, []string{"PC1", "cluster", "PC3", "PC2", "LAN"}; !slices.Equal(got, want) {
		t.Fatalf("the jobs went to %v, want %v", got, want)
	}
	for i, want := range []float64{1.1696, 1.0627, 0.9655, 0.7606, 0.7306} {
		if got := schedule["score"].Floats[i]; !near(got, want, 0.00005) {
			t.Errorf("%s scores %.5f, want %.4f", schedule["resource"].Texts[i], got, want)
		}
	}
	if !math.IsNaN(trial.Metrics["energy_kwh"]) {
		t.Errorf("the energy is %g, with no watts given", trial.Metrics["energy_kwh"])
	}
}

func TestThePythonPolicyGivesTheSameNumbers(t *testing.T) {
	policies := fmt.Sprintf("policies: [matrix, {name: copy, command: [%q, ../../../examples/policies/grid.py]}]\ndetail: all\n", testenv.Program(t, "python3"))
	for _, spec := range []string{busyGrid, smallMatrix} {
		trials := studytest.Run(t, Study, spec+policies)
		if builtin, copied := fmt.Sprint(trials[0].Metrics, trials[0].Tables), fmt.Sprint(trials[1].Metrics, trials[1].Tables); builtin != copied {
			t.Errorf("matrix gives\n%s\nand its copy\n%s", builtin, copied)
		}
	}
}

func TestAProgramThatStartsNothingIsInfeasible(t *testing.T) {
	script := filepath.Join(t.TempDir(), "lazy.py")
	source := "import sys\nfor n, _ in enumerate(sys.stdin):\n    print('{\"start\": []}' if n else '{\"protocol\": 1}', flush=True)\n"
	if err := os.WriteFile(script, []byte(source), 0o600); err != nil {
		t.Fatal(err)
	}
	outcome, err := studytest.Try(t.Context(), Study, smallMatrix+fmt.Sprintf("policies: [{name: lazy, command: [%q, %q]}]", testenv.Program(t, "python3"), script), 1)
	if err != nil {
		t.Fatal(err)
	}
	if trial := outcome.Trials[0]; trial.Status != study.StatusInfeasible || !strings.Contains(trial.Error, "never done") {
		t.Errorf("the trial is %s: %s", trial.Status, trial.Error)
	}
}

func TestStagesDependOnlyOnWhatTheyRead(t *testing.T) {
	path := filepath.Join(t.TempDir(), "etc.txt")
	if err := os.WriteFile(path, []byte("3 2\n1 2\n2 1\n4 4\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	spec := fmt.Sprintf("name: reuse\nstudy: grid\ninputs: {etc: %q}\nseeds: 3\nsweep: {params.objective: [makespan, mean_completion]}\n", path)
	outcome, err := studytest.Try(t.Context(), Study, spec+everyPolicy, 1)
	if err != nil {
		t.Fatal(err)
	}
	if got, want := outcome.Computed[study.Schedule], 7+3*2; got != want {
		t.Errorf("%d schedules were computed, want %d", got, want)
	}
}

func TestTheTestsKnobsAreTheDefaults(t *testing.T) {
	stated := fmt.Sprintf("params: {objective: %s, remap_effort: %d}\n", defaults.Search.Objective, defaults.Batch.RemapEffort)
	variant := "policies: [search, {name: stated, use: search, " + strings.TrimSpace(stated) + "}]"
	outcome, err := studytest.Try(t.Context(), Study, smallMatrix+variant, 1)
	if err != nil || outcome.Computed[study.Schedule] != 1 {
		t.Errorf("the stated knobs give another stage than the defaults: %v, %v", outcome.Computed, err)
	}
}

func TestInputsMustMakeOneInstance(t *testing.T) {
	for inputs, want := range map[string]string{
		"{}":                              "missing",
		"{resources: builtin:paper-grid}": "jobs: is missing",
		"{resources: builtin:paper-grid, etc: {generate: {}}}": "either etc",
		"{resources: builtin:paper, jobs: {generate: 1}}":      "builtin:paper-grid",
		"{resources: builtin:paper-grid, jobs: {}}":            "one of path and generate",
	} {
		_, err := studytest.Try(t.Context(), Study, "name: x\nstudy: grid\npolicies: [mct]\ninputs: "+inputs, 1)
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", inputs, err, want)
		}
	}
}

// BenchmarkLogs runs every policy on both logs in full.
func TestRealLogsRun(t *testing.T) {
	const spec = "name: log\nstudy: grid\ninputs: {resources: builtin:paper-grid, jobs: {path: %q, limit: %d}}\ndetail: none\n"
	for _, c := range []struct {
		log, policies, skipped string
		limit, jobs            int
	}{
		{"LCG", "policies: [matrix]", "skipped 521 of 188041", 1e6, 187520},
		{"NASA-iPSC-1993-3.1-cln", everyPolicy + "params: {search_steps: 10000, remap_effort: 500}", "skipped 173 of 18239", 2000, 2000},
	} {
		outcome, err := studytest.Try(t.Context(), Study, fmt.Sprintf(spec, testenv.Data(t, "grid/swf/"+c.log+".swf.gz"), c.limit)+c.policies, 1)
		if err != nil || !strings.Contains(fmt.Sprint(outcome.Notes), c.skipped) {
			t.Fatalf("%s: %v, with the notes %q", c.log, err, outcome.Notes)
		}
		for _, trial := range outcome.Trials {
			if m := trial.Metrics; m["jobs"] != float64(c.jobs) || m["unserved"] != 0 || m["makespan_s"] < m["makespan_bound_s"] {
				t.Errorf("%s, %s: %s %v", c.log, trial.Policy, trial.Error, m)
			}
		}
	}
}
