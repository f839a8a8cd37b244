package optimize

import (
	"context"
	"fmt"
	"math"

	"github.com/wattflow/wattflow/internal/energy/site"
	"github.com/wattflow/wattflow/internal/numeric/milp"
)

const (
	// boundVariables keeps a year of 10,000 tasks within about a minute of the solver.
	// With fewer, more tasks are pooled, and the bound is looser.
	boundVariables = 150_000
	// boundTolerance is the relative rounding of the solver's sums, which must not lift the
	// bound over a schedule that meets it.
	boundTolerance = 1e-10
)

// LowerBound returns an objective that no schedule can pass: the optimum of the linear
// relaxation over the whole bill, with the true series and every task known.
func LowerBound(ctx context.Context, solver *milp.Solver, in *site.Instance) (float64, error) {
	return lowerBound(ctx, solver, in, boundVariables)
}

func lowerBound(ctx context.Context, solver *milp.Solver, in *site.Instance, maxVariables int) (float64, error) {
	p := program{Site: &in.Site, maxVariables: maxVariables, stored: float64(in.Battery.Initial), batterySteps: len(in.Truth), peakCost: in.PeakCost()}
	gross := 0.0 // the size of the terms that the solver sums
	for _, c := range in.Truth {
		slot := newSlot(&in.Site, c)
		p.slots = append(p.slots, slot)
		p.scale += (math.Abs(slot.Buy) + slot.Sell) / float64(len(in.Truth))
		gross += (math.Abs(slot.Buy)*float64(in.Load(c, float64(in.Nodes))) + slot.Sell*slot.Solar) * in.StepHours()
	}
	if p.scale == 0 {
		p.scale = 1
	}
	for _, t := range in.Tasks {
		if t.Work > 0 {
			p.demands = append(p.demands, Demand{site.Span{Start: t.Release, End: t.Due}, t.Work, float64(t.Nodes)})
		}
	}
	best, err := p.solve(ctx, solver)
	if err != nil {
		return 0, fmt.Errorf("finding the bound: %w", err)
	}
	if math.Abs(best.objective) <= boundTolerance*gross {
		return 0, nil // as a share of anything just below it, an objective of zero would be far off
	}
	return best.objective - boundTolerance*(gross+math.Abs(best.objective)), nil
}
