package dag

import (
	"math"
	"slices"
	"testing"

	"github.com/wattflow/wattflow/internal/study"
	"github.com/wattflow/wattflow/internal/study/studytest"
)

func TestConform(t *testing.T) {
	studytest.Conform(t, Study, small+"sweep: {params.power: [server, phone], params.idle: [makespan, span]}")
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
	outcome := studytest.Attempt(t, Study, forkSpec(t), append(sets, "params.hard_deadline=true")...)
	studytest.WantEnd(t, outcome.Trials[0], study.StatusInfeasible, "after the deadline of 7 s")
}

func TestMistakesAreNamed(t *testing.T) {
	for set, want := range map[string]string{
		"params.power=phones":                                                 `did you mean "phone"`,
		"params.power={levels: [{speed: 0.5, watts: 1}]}":                     "one level must have speed 1",
		"params.power={levels: []}":                                           "one level must have speed 1",
		"params.power={levels: [{speed: 1, watts: 1}, {speed: 1, watts: 2}]}": "given twice",
		"params.slack=-1":                                                     "at least 0",
	} {
		studytest.WantInvalid(t, want, Study, small, set)
	}
}

func TestSweepsReuseStages(t *testing.T) {
	outcome := studytest.Complete(t, Study, small+"sweep: {params.power: [server, phone], params.merge_nodes: [0, 50]}", "policies=[heft, ees, meo]")
	if got := outcome.Computed[study.Schedule]; got != 1+2+4 {
		t.Errorf("%d schedules, want 7", got)
	}
}
