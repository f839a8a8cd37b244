package grid

import (
	"math"
	"slices"
	"testing"

	griddata "github.com/wattflow/wattflow/datasets/grid"
	"github.com/wattflow/wattflow/internal/study/studytest"
)

// story is a small instance with a sound schedule: b is evicted once, and d fits nowhere.
func story() (*instance, []attempt) {
	stays, visits := griddata.NewResource("stays", 1), griddata.NewResource("visits", 2)
	stays.MemoryGB, stays.Watts = 8, 100
	visits.MemoryGB, visits.Trust, visits.PricePerS, visits.Watts, visits.JoinS, visits.LeaveS = 2, 0.5, 3, 200, 1, 5
	jobs := []griddata.Job{
		{ID: "a", WorkS: 4, MemoryGB: 4}, {ID: "b", WorkS: 10}, {ID: "c", ArrivalS: 1, WorkS: 2}, {ID: "d", WorkS: 1, MinTrust: 2},
	}
	return fromTables(jobs, []griddata.Resource{stays, visits}, false),
		[]attempt{{0, 0, 0, 4, done}, {2, 1, 1, 2, done}, {1, 1, 2, 5, evicted}, {1, 0, 6, 16, done}}
}

func TestMetricsByHand(t *testing.T) {
	in, schedule := story()
	got := judged(t, in, failureModel{}, schedule)
	want := metrics{
		MakespanS: 16, MakespanBoundS: 10, MeanCompletionS: (4 + 1 + 16) / 3.0, MeanWaitS: 1, Cost: 14 + 4*3, MeanTrust: 2.5 / 3,
		Utilisation: 18.0 / 20, Evictions: 1, LostWorkS: 6, Unserved: 1, Jobs: 4, EnergyKWh: got.EnergyKWh,
	}
	if got != want || !near(got.EnergyKWh, (14*100+4*200)/3.6e6, 1e-15) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

func TestRefereeCatchesEachBrokenRule(t *testing.T) {
	for _, c := range []struct {
		at   int
		with attempt
		rule string
	}{
		{0, attempt{9, 0, 0, 4, done}, "no such pair"},
		{0, attempt{0, -1, 0, 4, done}, "no such pair"},
		{0, attempt{0, 0, math.NaN(), 4, done}, "not finite"},
		{0, attempt{0, 0, 0, never, done}, "not finite"},
		{0, attempt{0, 1, 1, 3, done}, "ineligible"},
		{0, attempt{3, 0, 0, 1, done}, "ineligible"},
		{0, attempt{2, 0, 0, 2, done}, "arrives only at 1 s"},
		{0, attempt{0, 0, 0, 3, done}, "by its run time it is done at 4 s"},
		{0, attempt{0, 0, 0, 2, failed}, "by its run time it is done"},
		{0, attempt{0, 0, 0, 4, 7}, "outcome 7"},
		{1, attempt{1, 1, 0, 5, done}, "absent"},
		{2, attempt{1, 1, 5, 5, evicted}, "absent"},
		{2, attempt{1, 1, 1.5, 5, evicted}, "busy until 2 s"},
		{2, attempt{1, 1, 2, 7, done}, "by the resource's leave it is evicted at 5 s"},
		{3, attempt{1, 0, 4, 14, done}, "last attempt runs until 5 s"},
		{3, attempt{0, 0, 6, 10, done}, "done already"},
	} {
		in, schedule := story()
		schedule[c.at] = c.with
		studytest.WantInfeasible(t, judge(t.Context(), in, failureModel{}, schedule), c.rule)
	}
	in, schedule := story()
	studytest.WantInfeasible(t, judge(t.Context(), in, failureModel{}, schedule[:3]), `job "b" is never done`)
	studytest.WantInfeasible(t, judge(t.Context(), in, failureModel{}, nil), `job "a" is never done`)
}

func TestRefereeRejectsLeavingJobsUndoneBesideAnIdleResource(t *testing.T) {
	early, late := griddata.NewResource("early", 1), griddata.NewResource("late", 1)
	early.LeaveS, late.LeaveS = 3, 10
	jobs := []griddata.Job{{ID: "a", WorkS: 8}, {ID: "b", WorkS: 4}, {ID: "too late", ArrivalS: 10, WorkS: 1}}
	in := fromTables(jobs, []griddata.Resource{early, late}, false)
	studytest.WantInfeasible(t, judge(t.Context(), in, failureModel{}, nil), `job "a" is never done, though it was waiting when resource "late"`)
	studytest.WantInfeasible(t, judge(t.Context(), in, failureModel{}, []attempt{{0, 1, 0, 8, done}}), `job "b" is never done`)
	if m := judged(t, in, failureModel{}, []attempt{{0, 1, 0, 8, done}, {1, 1, 8, 10, evicted}}); m.Unserved != 2 {
		t.Errorf("%d jobs are unserved, want 2", m.Unserved)
	}
}

func TestRefereeHoldsFailuresToTheSeed(t *testing.T) {
	r := griddata.NewResource("", 1)
	r.Reliability = 0.5
	in, l := fromTables(slices.Repeat(jobsAt(0, 1), 20), []griddata.Resource{r}, true), newFailureModel(true, 1)
	schedule := run(t, in, l, "matrix", defaults)
	judged(t, in, l, schedule)
	studytest.WantInfeasible(t, judge(t.Context(), in, l, run(t, in, failureModel{}, "matrix", defaults)), "by the seed's draw it is failed")
	studytest.WantInfeasible(t, judge(t.Context(), in, newFailureModel(true, 2), schedule), ", but by ")

	first := &schedule[slices.IndexFunc(schedule, func(a attempt) bool { return a.Outcome == failed })]
	first.EndS = (first.StartS + first.EndS) / 2
	studytest.WantInfeasible(t, judge(t.Context(), in, l, schedule), "by the seed's draw")
}
