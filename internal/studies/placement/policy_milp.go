package placement

import (
	"context"

	"github.com/wattflow/wattflow/internal/numeric/milp"
)

// startMILP solves each round as a mixed-integer program, from the answer of a
// search without headroom. The solver chooses the positions; their grants are then
// set on a finer SLA curve than the program's.
func startMILP(ctx context.Context, k knobs) (policy, error) {
	solver, err := milp.Open(k.Solver)
	if err != nil {
		return nil, err
	}
	return func(r *round) (decision, error) {
		fine := r.revenueCurves(max(fineSegments, k.MILP.Segments))
		start := localSearch(ctx, r, fine, k)
		p := newProgram(r, r.revenueCurves(k.MILP.Segments), start)
		solution, err := solver.Solve(ctx, &p.model, milp.Options{Nodes: k.MILP.Nodes, Gap: k.MILP.Gap, Start: p.start, Lean: true})
		if err != nil {
			return decision{}, err
		}
		best, profit := r.optimalGrants(fine, start)
		if solved, more := r.optimalGrants(fine, r.keepHosts(p.positions(solution.Values))); more > profit && solved.withinLimits() {
			best = solved
		}
		return decision{best.finish(), []float64{min(1, solution.Gap())}}, nil
	}, nil
}

// withinLimits catches an answer that fits only by the solver's tolerances.
func (p *packing) withinLimits() bool {
	for host, g := range p.fleet.hosts {
		if p.load[host] > g.cpus+slack/2 || p.memory[host] > g.memory+slack/2 {
			return false
		}
	}
	return true
}
