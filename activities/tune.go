package activities

import (
	"context"

	"github.com/wattflow/wattflow/internal/runner"
)

// Propose scores the points that a tuning run has tried, and finds the work of its next step.
func (a *Activities) Propose(ctx context.Context, run runner.Run) (LookedUp, error) {
	return a.lookUp(ctx, run, a.runner.Propose)
}
