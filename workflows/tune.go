package workflows

import (
	"fmt"

	"go.temporal.io/sdk/workflow"

	"github.com/wattflow/wattflow/activities"
	"github.com/wattflow/wattflow/internal/runner"
)

// work runs the trials that are left, until they are done or the history is long. A tuning
// run has many steps: its batches of points, and last the comparison.
func (s *state) work(ctx workflow.Context) error {
	for {
		if err := s.dispatch(ctx); err != nil {
			return err
		}
		if err := s.actLive(ctx); err != nil || !s.finished() || !s.Run.Tuning.More() {
			return err
		}
		summary := "check the earlier search"
		if step := s.Run.Tuning; step.Phase == runner.Searching {
			summary = fmt.Sprintf("score tuning points %d to %d of %d, and choose the next", step.Points+1, step.Points+len(step.Batch), step.Budget)
		}
		var found activities.LookedUp
		if err := execute(ctx, calls.Propose, summary, s.Run).Get(ctx, &found); err != nil {
			return err
		}
		s.follow(found)
	}
}

// follow takes on a step's work. The counts go on, and so does what was learnt of the trials' cost.
func (s *state) follow(found activities.LookedUp) {
	next := newState(s.Run, found)
	next.Workers, next.SeenCores = s.Workers, s.SeenCores
	if next.Run.Tuning.More() { // the comparison's other policies may be far slower
		next.Sizes = s.Sizes
	}
	for stage, before := range s.Stages {
		now := &next.Stages[stage]
		now.Done, now.Total = before.Done, now.Total+before.Total
		if stage >= schedule {
			now.Cached += before.Cached
		} else {
			now.Cached = before.Cached // every step shares the same few models and forecasts
		}
	}
	*s = *next
}
