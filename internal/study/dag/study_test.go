package dag

import (
	"fmt"
	"maps"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/wattflow/wattflow/internal/study"
	"github.com/wattflow/wattflow/internal/study/studytest"
	"github.com/wattflow/wattflow/internal/testenv"
)

const small = `
name: small
study: dag
inputs: {dags: {generate: {count: 3, tasks: 8}}}
policies: [traditional, heft, ees, eadus, tebus, ead-pro, meo, mes, search]
params: {search_rounds: 1}
`

func TestConforms(t *testing.T) {
	studytest.Conform(t, Study, small+"sweep: {params.power: [server, phone], params.idle: [makespan, span]}")
}

func TestPythonCopyGivesTheSameNumbers(t *testing.T) {
	program := fmt.Sprintf("policies=[traditional, {name: copy, command: [%q, ../../../examples/policies/dag.py]}]", testenv.Program(t, "python3"))
	trials := studytest.Run(t, Study, small, program, "inputs.dags.generate.tasks=60")
	if !maps.Equal(trials[0].Metrics, trials[1].Metrics) || !reflect.DeepEqual(trials[0].Tables, trials[1].Tables) {
		t.Errorf("the original gives %v, and the copy %v", trials[0].Metrics, trials[1].Metrics)
	}
}

func writeFile(t *testing.T, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return filepath.ToSlash(path)
}

// forkSpec has an edge of a million bytes, at a million a second.
func forkSpec(t *testing.T) string {
	t.Helper()
	return fmt.Sprintf(`
name: fork
study: dag
inputs: {dags: [%q]}
policies: [traditional]
params:
  bandwidth: 1e6
  power: {idle_w: 10, link_w: 4, levels: [{speed: 1, watts: 100}, {speed: 0.5, watts: 30}]}
`, writeFile(t, "fork.dot", `digraph { A [work_s=2]; "b.1" [work_s=5]; c [work_s=3]; A -> {"b.1" c} [bytes=1000000] }`))
}

func TestMetricsAndScheduleOfAFile(t *testing.T) {
	trial := studytest.Run(t, Study, forkSpec(t))[0]
	for name, want := range map[string]float64{
		"energy_j": 1044, "saving": 0, "processors": 2, "makespan_s": 7, "deadline_s": 7, "utilisation": 10.0 / 14,
		"total_time_s": 14, "mean_task_time_s": 14.0 / 3, "tasks": 3, "edges": 2, "work_s": 10, "link_j": 4, "idle_j": 40,
	} {
		if got, ok := trial.Metrics[name]; !ok || got != want {
			t.Errorf("%s is %g, want %g", name, got, want)
		}
	}
	rows := trial.Tables["schedule"]
	if !slices.Equal(rows["task"].Texts, []string{"A", "b.1", "c"}) || rows["dag"].Texts[0] != "fork" || !slices.Equal(rows["end_s"].Floats, []float64{2, 7, 6}) {
		t.Errorf("schedule %v", rows)
	}
}

func TestALateScheduleIsMarkedOrRejected(t *testing.T) {
	sets := []string{"policies=[heft]", "params.processors=1"}
	if m := studytest.Run(t, Study, forkSpec(t), sets...)[0].Metrics; m["late_s"] != 3 || math.Abs(m["energy_bound_j"]-600) > 1e-6 {
		t.Errorf("metrics %v", m)
	}
	outcome, err := studytest.Try(t.Context(), Study, forkSpec(t), 1, append(sets, "params.hard_deadline=true")...)
	if err != nil {
		t.Fatal(err)
	}
	if trial := outcome.Trials[0]; trial.Status != study.StatusInfeasible || !strings.Contains(trial.Error, "after the deadline of 7 s") {
		t.Errorf("%s: %s", trial.Status, trial.Error)
	}
}

func TestAProgramsBadAnswerEndsItsTrial(t *testing.T) {
	script := writeFile(t, "bad.py", "import sys\ninput()\nprint('{\"protocol\": 1}', flush=True)\ninput()\nprint(sys.argv[1], flush=True)\n")
	for answer, want := range map[string]string{
		`{"runs": []}`: `task "A" of "fork" is never run`,
		`{"runs": [{"task": 0, "processor": 0}]}`: "lacks task, processor or start_s",
	} {
		program := fmt.Sprintf("policies=[{name: bad, command: [%q, %q, %q]}]", testenv.Program(t, "python3"), script, answer)
		outcome, err := studytest.Try(t.Context(), Study, forkSpec(t), 1, program)
		if err != nil || !strings.Contains(outcome.Trials[0].Error, want) {
			t.Errorf("%s: got %v and %+v, want %q", answer, err, outcome.Trials, want)
		}
	}
}

func TestWrongParametersAreExplained(t *testing.T) {
	for set, want := range map[string]string{
		"params.power=phones":                                                 `did you mean "phone"`,
		"params.power={levels: [{speed: 0.5, watts: 1}]}":                     "one level must have speed 1",
		"params.power={levels: []}":                                           "one level must have speed 1",
		"params.power={levels: [{speed: 1, watts: 1}, {speed: 1, watts: 2}]}": "given twice",
		"params.slack=-1":                                                     "at least 0",
	} {
		_, err := studytest.Try(t.Context(), Study, small, 1, set)
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", set, err, want)
		}
	}
}

func TestASweepReusesSchedulesThatItDoesNotAffect(t *testing.T) {
	outcome, err := studytest.Try(t.Context(), Study, small+"sweep: {params.power: [server, phone], params.merge_nodes: [0, 50]}", 1, "policies=[heft, ees, meo]")
	if got := outcome.Computed[study.Schedule]; err != nil || got != 1+2+4 {
		t.Errorf("%d schedules (%v), want 7", got, err)
	}
}
