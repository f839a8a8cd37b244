package placement

import (
	"context"
	"math"
	"slices"

	"github.com/wattflow/wattflow/internal/milp"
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

// withinLimits catches an answer that fits only by the solver's tolerances.
func (p *packing) withinLimits() bool {
	for host, g := range p.fleet.hosts {
		if p.load[host] > g.cpus+slack/2 || p.memory[host] > g.memory+slack/2 {
			return false
		}
	}
	return true
}

// slot is a host that the program may use.
type slot struct {
	host int
	// rank is the slot's place among interchangeable ones. These are sorted by
	// their largest VM, so the k-th has none of the k largest, and is on only if
	// the one before it is. That spares the solver all their other orders.
	rank int
}

// chooseSlots returns the hosts that an optimum may need, and the slot of each
// VM in a start, which earns profit.
func chooseSlots(r *round, offers []offer, start []seat, profit float64) (slots []slot, slotOf []int) {
	unique := make([]bool, len(r.fleet.hosts))
	for _, v := range r.guests {
		if v.previous >= 0 && r.prices.Migration > 0 {
			unique[v.previous] = true
		}
	}
	var used []int // by their largest VM
	for _, vm := range r.byFallingNeed() {
		if !slices.Contains(used, start[vm].host) {
			used = append(used, start[vm].host)
		}
	}
	spare := r.profitBeforeHosts(offers) - profit
	for _, g := range r.fleet.groups {
		alike := slices.DeleteFunc(slices.Clone(used), func(h int) bool { return r.fleet.hosts[h] != g || unique[h] })
		limit := float64(len(r.guests))
		if idle := r.bill(g.watts(0)); idle > 0 {
			limit = min(limit, math.Floor(spare/idle+slack))
		}
		for host := g.first; host < g.first+g.count; host++ {
			if unique[host] {
				slots = append(slots, slot{host, 0})
			} else if float64(len(alike)) < limit && !slices.Contains(alike, host) {
				alike = append(alike, host)
			}
		}
		for rank, host := range alike {
			slots = append(slots, slot{host, rank})
		}
	}
	for _, s := range start {
		slotOf = append(slotOf, slices.IndexFunc(slots, func(c slot) bool { return c.host == s.host }))
	}
	return slots, slotOf
}

// profitBeforeHosts returns the most that the VMs could earn if hosts idled for
// nothing. What a start falls short of it is all that a better answer can spend on idling.
func (r *round) profitBeforeHosts(offers []offer) float64 {
	cpuPrice, total := math.Inf(1), 0.0
	for _, g := range r.fleet.groups {
		cpuPrice = min(cpuPrice, r.bill(g.leastSlope()))
	}
	for _, o := range offers {
		best := math.Inf(-1)
		for _, p := range slices.Concat(o[served], o[starved]) {
			best = max(best, p.revenue-cpuPrice*p.grant)
		}
		total += best
	}
	return total
}
