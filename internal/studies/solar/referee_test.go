package solar

import (
	"math"
	"testing"
	"time"

	"github.com/wattflow/wattflow/datasets"
	"github.com/wattflow/wattflow/internal/energy/tasks"
	"github.com/wattflow/wattflow/internal/study/studytest"
)

func TestRefereeCatchesEachBrokenRule(t *testing.T) {
	judge := referee{testSite(node{0, 1000}, time.Hour, 0, 500, 0), testLoad(
		tasks.Task{Arrival: 100, Deadline: 1000, Work: 100},
		tasks.Task{Arrival: 1000, Deadline: 1500, Work: 300, Kind: datasets.Scheduled},
		tasks.Task{Arrival: 2000, Deadline: 9000, Work: 100},
		tasks.Task{Arrival: 3000, Deadline: 3050, Work: 100},
	), 10 * time.Minute}.judge
	nan := math.NaN()
	sound := func() *schedule {
		return &schedule{[]bool{true, true, false, false}, []stretch{{0, 100, 300}, {1, 400, 600}}, []float64{nan, 1300, 2000, 3000}}
	}
	if found, err := judge(sound()); err != nil || found.greenWork != 200 || found.gridWork != 400 || found.rejected != 1 || found.handovers != 1 {
		t.Fatalf("the sound schedule gave %+v, %v", found, err)
	}
	third := func(start, end float64) func(*schedule) {
		return func(s *schedule) {
			s.Admitted[2], s.Grid[2], s.Green = true, nan, append(s.Green, stretch{2, start, end})
		}
	}
	for _, c := range []struct {
		rule  string
		spoil func(*schedule)
	}{
		{"every task must be placed", func(s *schedule) { *s = schedule{} }},
		{"every task must be placed", func(s *schedule) { s.Grid = s.Grid[1:] }},
		{"does not exist", func(s *schedule) { s.Green[0].Task = -1 }},
		{"does not exist", func(s *schedule) { s.Green[0].Task = 4 }},
		{"must end after it starts", func(s *schedule) { s.Green[0].End = 50 }},
		{"must end after it starts", func(s *schedule) { s.Green[0].Start = nan }},
		{"only within the period", func(s *schedule) { s.Green[0].Start = math.Inf(-1) }},
		{"only within the period", third(3400, 7300)},
		{"one task at a time", func(s *schedule) { s.Green[0] = stretch{0, 250, 450} }},
		{"one task at a time", func(s *schedule) { s.Green = append(s.Green, s.Green[1]) }},
		{"only an admitted task", func(s *schedule) { s.Admitted[0] = false }},
		{"earliest allowed start", func(s *schedule) { s.Green[0] = stretch{0, 90, 290} }},
		{"earliest allowed start", func(s *schedule) { s.Green[1] = stretch{1, 390, 590} }},
		{"earliest allowed start", func(s *schedule) { s.Admitted[2], s.Grid[2] = true, 1999 }},
		{"ends by its deadline", func(s *schedule) { s.Green = []stretch{s.Green[1], {0, 801, 1001}} }},
		{"ends by its deadline", func(s *schedule) { s.Grid[1] = 1301 }},
		{"ends by its deadline", func(s *schedule) { s.Grid[1] = math.Inf(1) }},
		{"stays on the grid", func(s *schedule) { s.Grid[1] = 599 }},
		{"more than its work", func(s *schedule) { s.Green[0].End = 301 }},
		{"every task is finished", func(s *schedule) { s.Green[0].End = 299 }},
		{"every task is finished", func(s *schedule) { s.Grid[1] = nan }},
		{"every task is finished", third(3500, 3700)}, // the sun sets half way
		{"from its arrival", func(s *schedule) { s.Grid[2] = 2001 }},
		{"from its arrival", func(s *schedule) { s.Grid[2] = nan }},
		{"shorter than its work", func(s *schedule) { s.Admitted[3] = true }},
	} {
		sched := sound()
		c.spoil(sched)
		_, err := judge(sched)
		studytest.WantInfeasible(t, err, c.rule)
	}
}
