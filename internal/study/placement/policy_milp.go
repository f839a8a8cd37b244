package placement

import (
	"context"

	"github.com/wattflow/wattflow/internal/milp"
	"github.com/wattflow/wattflow/internal/study"
)

// startMILP solves each round as a mixed-integer program, from the answer of a
// search without headroom. The solver chooses the seats; their grants are then
// set on a finer SLA curve than the program's.
func startMILP(ctx context.Context, s settings) (policy, error) {
	solver, err := milp.Open(s.Solver)
	if err != nil {
		return nil, err
	}
	return func(r *round) (decision, error) {
		fine := r.offers(max(fineSegments, s.MILP.Segments))
		start := searchSeats(ctx, r, fine, s)
		p := newProgram(r, r.offers(s.MILP.Segments), start)
		solution, err := solver.Solve(ctx, &p.model, milp.Options{Nodes: s.MILP.Nodes, Gap: s.MILP.Gap, Start: p.start, Lean: true})
		if err != nil {
			return decision{}, err
		}
		best, profit := r.settle(fine, start)
		if solved, more := r.settle(fine, r.keepHosts(p.seats(solution.Values))); more > profit && solved.withinLimits() {
			best = solved
		}
		return decision{best.finish(), []float64{min(1, solution.Gap())}}, nil
	}, nil
}

// warnOfSize tells the user beforehand that the solver will be slow.
func warnOfSize(env *study.Env, load study.Ref[timeline]) (struct{}, error) {
	const manyVMs = 100
	if count := len(load.Get(env).Names); count > manyVMs {
		env.Note("milp suits some dozens of VMs, and may take hours on %d; raise params.milp.gap, or use search", count)
	}
	return struct{}{}, nil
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
