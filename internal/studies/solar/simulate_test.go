package solar

import (
	"context"
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/wattflow/wattflow/internal/energy/tasks"
)

func TestARunningTaskIsHandedOverAtTheLastMoment(t *testing.T) {
	// At a quarter of full speed, 300 s of slack last 400 s, in which 100 s of work are done.
	w := world{site: testSite(node{0, 1000}, time.Hour, 0, 250), load: testLoad(tasks.Task{Deadline: 900, Work: 600})}
	sched, found := w.play(t, "lazy")
	if sched.Grid[0] != 400 || found.greenWork != 100 || found.gridWork != 500 || found.handovers != 1 {
		t.Errorf("got %+v and %+v", sched, found)
	}
}

func TestRoundingDoesNotBuildUpOverYears(t *testing.T) {
	s := testSite(node{0, 997}, 5*time.Minute, 0, slices.Repeat([]float64{333}, 3*365*288)...)
	w := world{site: s, load: testLoad(tasks.Task{Deadline: s.steps.End, Work: 2.9e7}, tasks.Task{Arrival: 9e7, Deadline: s.steps.End, Work: 0.1})}
	if sched, found := w.play(t, "reactive"); len(sched.Green) != 2 || found.handovers != 0 {
		t.Errorf("got %+v", sched)
	}
}

func TestLongLoopsStopWithTheirContext(t *testing.T) {
	w := world{site: testSite(node{0, 1000}, time.Hour, 0, 500), load: testLoad(tasks.Task{Deadline: 900, Work: 60})}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := simulate(ctx, w.site, w.load, nil, 0, func(setting) policy { return lazy{} }); !errors.Is(err, context.Canceled) {
		t.Errorf("the simulator returned %v", err)
	}
	if _, err := greenWorkBound(ctx, w.site, w.load.tasks, 0); !errors.Is(err, context.Canceled) {
		t.Errorf("the bound returned %v", err)
	}
}
