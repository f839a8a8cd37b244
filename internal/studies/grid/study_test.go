package grid

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/wattflow/wattflow/internal/study"
	"github.com/wattflow/wattflow/internal/study/studytest"
	"github.com/wattflow/wattflow/internal/testenv"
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

func TestSweepsReuseStages(t *testing.T) {
	path := studytest.File(t, "etc.txt", "3 2\n1 2\n2 1\n4 4\n")
	spec := fmt.Sprintf("name: reuse\nstudy: grid\ninputs: {etc: %s}\nseeds: 3\nsweep: {params.objective: [makespan, mean_completion]}\n", path)
	if got, want := studytest.Complete(t, Study, spec+everyPolicy).Computed[study.Schedule], 7+3*2; got != want {
		t.Errorf("%d schedules were computed, want %d", got, want)
	}
}

func TestMistakesAreNamed(t *testing.T) {
	for inputs, want := range map[string]string{
		"{}":                              "missing",
		"{resources: builtin:paper-grid}": "jobs: is missing",
		"{resources: builtin:paper-grid, etc: {generate: {}}}": "either etc",
		"{resources: builtin:paper, jobs: {generate: 1}}":      "builtin:paper-grid",
		"{resources: builtin:paper-grid, jobs: {}}":            "one of path and generate",
	} {
		studytest.WantInvalid(t, want, Study, "name: x\nstudy: grid\npolicies: [mct]\ninputs: "+inputs)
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
		outcome := studytest.Complete(t, Study, fmt.Sprintf(spec, testenv.Data(t, "grid/swf/"+c.log+".swf.gz"), c.limit)+c.policies)
		studytest.WantNote(t, outcome, c.skipped)
		for _, trial := range outcome.Trials {
			if m := trial.Metrics; m["jobs"] != float64(c.jobs) || m["unserved"] != 0 || m["makespan_s"] < m["makespan_bound_s"] {
				t.Errorf("%s, %s: %s %v", c.log, trial.Policy, trial.Error, m)
			}
		}
	}
}
