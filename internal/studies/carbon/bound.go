package carbon

import (
	"context"
	"fmt"
	"math"

	"github.com/wattflow/wattflow/internal/numeric/milp"
)

// boundBudget keeps a year of 10,000 tasks within about a minute of the solver.
const boundBudget = 150_000

// lowerBound returns an objective that no schedule can pass: the optimum of the
// program over the whole bill, with the true series and every task known.
func lowerBound(ctx context.Context, solver *milp.Solver, in *instance, budget int) (float64, error) {
	p := program{site: &in.site, budget: budget, stored: in.battery.initial, batterySteps: len(in.truth), peakCost: in.peakPrice()}
	gross := 0.0
	for _, c := range in.truth {
		cell := in.cell(c)
		p.cells = append(p.cells, cell)
		p.scale += (math.Abs(cell.buy) + cell.sell) / float64(len(in.truth))
		gross += (math.Abs(cell.buy)*in.load(c, float64(in.nodes)) + cell.sell*cell.solar) * in.hours()
	}
	if p.scale == 0 {
		p.scale = 1
	}
	for _, t := range in.tasks {
		if t.work > 0 {
			p.claims = append(p.claims, claim{span{t.release, t.due}, t.work, float64(t.nodes)})
		}
	}
	best, err := p.solve(ctx, solver)
	if err != nil {
		return 0, fmt.Errorf("finding the bound: %w", err)
	}
	const rounding = 1e-10 // of the solver's sums, which must not lift the bound over a schedule that meets it
	if math.Abs(best.objective) <= rounding*gross {
		return 0, nil // as a share of anything just below it, an objective of zero would be far off
	}
	return best.objective - rounding*(gross+math.Abs(best.objective)), nil
}
