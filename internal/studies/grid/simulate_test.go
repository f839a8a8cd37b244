package grid

import (
	"cmp"
	"slices"
	"strings"
	"testing"

	griddata "github.com/wattflow/wattflow/datasets/grid"
	"github.com/wattflow/wattflow/internal/study/studytest"
)

func TestFailuresFollowTheReliability(t *testing.T) {
	const jobs = 20000
	r := griddata.NewResource("", 1)
	r.Reliability = 0.75
	in, l := fromTables(slices.Repeat(jobsAt(0, 1), jobs), []griddata.Resource{r}, true), newFailureModel(true, 1)
	schedule := run(t, in, l, "matrix", defaults)
	m := judged(t, in, l, schedule)
	if rate, point := float64(m.Failures)/float64(len(schedule)), m.LostWorkS/float64(m.Failures); !near(rate, 0.25, 0.01) || !near(point, 0.5, 0.015) {
		t.Errorf("%.3f of the attempts fail, after %.3f of their run time", rate, point)
	}
	if !slices.IsSortedFunc(schedule[:jobs], func(a, b attempt) int { return cmp.Compare(a.Job, b.Job) }) {
		t.Error("a failed job did not go to the back of the queue")
	}
}

func TestHopelessResourcesDoNotHang(t *testing.T) {
	r, l := griddata.NewResource("flaky", 1), newFailureModel(true, 1)
	r.Reliability = 0
	in := fromTables(jobsAt(0, 1), []griddata.Resource{r}, true)
	if m := judged(t, in, l, run(t, in, l, "mct", defaults)); m.Unserved != 1 {
		t.Errorf("with a reliability of 0: %+v", m)
	}
	r.Reliability = 1e-15
	_, err := simulate(t.Context(), fromTables(jobsAt(0, 1), []griddata.Resource{r}, true), l, newMCT(t.Context(), defaults), func(int, int) {})
	if err == nil || !strings.Contains(err.Error(), `"flaky"`) {
		t.Errorf("with a reliability near 0: %v", err)
	}
}

type fixedStarts []start

func (f fixedStarts) decide(*news, []start) ([]start, error) { return f, nil }

func TestSimulationStopsImpossibleStarts(t *testing.T) {
	for rule, starts := range map[string]fixedStarts{
		"no job in row 4": {{4, 0}}, "no resource in row -1": {{0, -1}}, "not waiting": {{2, 0}},
		"busy or absent": {{1, 1}}, `"stays": the resource is busy`: {{0, 0}, {1, 0}}, "ineligible": {{3, 0}},
	} {
		in, _ := story()
		_, err := simulate(t.Context(), in, failureModel{}, starts, func(int, int) {})
		studytest.WantInfeasible(t, err, rule)
	}
}
