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
	// boundTolerance is the relative rounding of the sums, which must not lift the
	// bound over a schedule that meets it.
	boundTolerance = 1e-10

	// The search for prices ends within closeGap of the best bound, as a share of the possible
	// saving. While it has visited under freeVisits steps, it goes on to exactGap.
	closeGap, exactGap, freeVisits = 3e-3, 1e-8, 2e6
	// It also ends after maxRounds or, once it has had minRounds, after maxVisits.
	minRounds, maxRounds, maxVisits = 60, 3000, 1e9
	// roundsPerBound spaces the bounds, each of which costs about a round.
	roundsPerBound = 5
)

// LowerBound returns an objective that no schedule can pass while it keeps the due times, even with
// the true series and every task known. Only a demand charge needs the solver, and it then gives the
// optimum of the linear program, which may pause any task. The checkpoints may be nil.
func LowerBound(ctx context.Context, solver *milp.Solver, in *site.Instance, checkpoints Checkpoints) (bound float64, err error) {
	if in.PeakCost() > 0 {
		bound, err = programBound(ctx, solver, in, boundVariables)
	} else {
		bound, err = dualBound(ctx, in, checkpoints)
	}
	if err != nil {
		return 0, fmt.Errorf("finding the bound: %w", err)
	}
	gross := 0.0 // the size of the terms that were summed
	for _, c := range in.Truth {
		gross += (math.Abs(in.ImportCost(c))*float64(in.Load(c, float64(in.Nodes))) + in.ExportValue(c)*c[site.Solar]) * in.StepHours()
	}
	if math.Abs(bound) <= boundTolerance*gross {
		return 0, nil // as a share of anything just below it, an objective of zero would be far off
	}
	return bound - boundTolerance*(gross+math.Abs(bound)), nil
}

// dualBound returns the highest bound that the search for prices meets.
func dualBound(ctx context.Context, in *site.Instance, checkpoints Checkpoints) (float64, error) {
	s := newPriceSearch(newRelaxation(in))
	lowest := make([]float64, len(s.meters)) // these prices are the best where the sun can serve all
	for k, m := range s.meters {
		lowest[k] = min(m.slopes[0], in.ExportValue(in.Truth[k]))
	}
	unshifted, at := s.estimate(), progress{Best: max(s.bound(lowest, s.rents), s.bound(s.prices, s.rents))}
	if !(s.penalty > 0 && s.penalty < math.Inf(1)) { // nothing has a price, or nothing can move
		return at.Best, nil
	}
	if checkpoints != nil {
		saved, err := checkpoints.Resume()
		if err != nil {
			return 0, err
		}
		s.restore(saved, &at)
	}
	for at.Rounds%roundsPerBound != 0 || !s.finished(at, unshifted) {
		s.round()
		at.Rounds++
		if at.Rounds%roundsPerBound == 0 {
			at.Best = max(at.Best, s.bound(s.prices, s.rents))
		}
		if checkpoints != nil {
			if err := checkpoints.Checkpoint(func() ([]byte, error) { return s.save(at), nil }); err != nil {
				return 0, err
			}
		}
		if err := ctx.Err(); err != nil {
			return 0, err
		}
	}
	return at.Best, nil
}

// finished reports whether the best bound is close enough, or the search has reached its limits.
func (s *priceSearch) finished(at progress, unshifted float64) bool {
	visits, gap := float64(at.Rounds)*float64(s.size), closeGap
	if visits < freeVisits {
		gap = exactGap
	}
	return at.Rounds >= maxRounds || at.Rounds >= minRounds && visits > maxVisits ||
		s.estimate()-at.Best <= gap*(unshifted-at.Best)+boundTolerance*math.Abs(at.Best)
}

func programBound(ctx context.Context, solver *milp.Solver, in *site.Instance, maxVariables int) (float64, error) {
	p := wholeBill(in)
	p.maxVariables = maxVariables
	for _, t := range in.Tasks {
		if t.Work > 0 {
			p.demands = append(p.demands, Demand{Window: site.Span{Start: t.Release, End: t.Due}, Work: t.Work, Nodes: float64(t.Nodes)})
		}
	}
	best, err := p.solve(ctx, solver)
	return best.objective, err
}

// wholeBill returns the program of an instance's true series, with no demands yet.
func wholeBill(in *site.Instance) *program {
	p := &program{Site: &in.Site, stored: float64(in.Battery.Initial), batterySteps: len(in.Truth), peakCost: in.PeakCost()}
	for _, c := range in.Truth {
		slot := newSlot(&in.Site, c)
		p.slots = append(p.slots, slot)
		p.scale += (math.Abs(slot.Buy) + slot.Sell) / float64(len(in.Truth))
	}
	if p.scale == 0 {
		p.scale = 1
	}
	return p
}
