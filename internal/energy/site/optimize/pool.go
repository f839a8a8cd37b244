package optimize

import (
	"iter"
	"time"

	"github.com/wattflow/wattflow/internal/energy/site"
	"github.com/wattflow/wattflow/internal/numeric/milp"
)

// pool is some demands that share their variables in the program: one for each block of steps.
type pool struct {
	members    []int
	firstBlock int
	work       float64   // in node-steps
	limits     []float64 // the most work in each block
	firstVar   milp.Var
}

// poolDemands aggregates the program until it fits maxVariables. Demands with a like window and
// length are pooled, and work is tied to blocks of steps, within which it may move freely. Both
// only add feasible points. At coarseness 0, each demand is a pool of its own.
func (p *program) poolDemands() {
	type likeness struct{ first, last, length, own int }
	for coarseness := 0; ; coarseness = max(coarseness+1, coarseness*3/2) {
		p.blockSteps, p.pools = max(1, coarseness), p.pools[:0]
		blockAt := func(t time.Duration) int { return (p.StepAt(t) - p.first) / p.blockSteps }
		variables, poolOf := 0, map[likeness]int{}
		for i, d := range p.demands {
			if d.rigid() || d.Work == 0 {
				continue
			}
			like := likeness{first: blockAt(d.Window.Start), last: blockAt(d.Window.End - 1), length: p.StepsTo(d.Work) / p.blockSteps}
			if coarseness == 0 {
				like.own = i
			}
			at, ok := poolOf[like]
			if !ok {
				at = len(p.pools)
				poolOf[like] = at
				p.pools = append(p.pools, pool{firstBlock: like.first})
				variables += like.last - like.first + 1
			}
			p.pools[at].members = append(p.pools[at].members, i)
		}
		if variables <= p.maxVariables || p.blockSteps >= len(p.slots) {
			return
		}
	}
}

// stepsOf yields each slot that a demand's window touches, and for how long.
func (p *program) stepsOf(d Demand) iter.Seq2[int, time.Duration] {
	return func(yield func(int, time.Duration) bool) {
		for k := p.StepAt(d.Window.Start); p.StepStart(k) < d.Window.End; k++ {
			if !yield(k-p.first, p.Overlap(d.Window, k)) {
				return
			}
		}
	}
}

// measure sets a pool's work and limits, and adds to each slot the least and the most nodes
// that its members can keep busy there.
func (p *program) measure(pool *pool, least, most []float64) {
	for _, member := range pool.members {
		d := p.demands[member]
		slack := d.Window.Length() - d.Work
		pool.work += d.Nodes * p.InSteps(d.Work)
		for i, open := range p.stepsOf(d) {
			at, limit := i/p.blockSteps-pool.firstBlock, d.Nodes*p.InSteps(min(open, d.Work))
			if at == len(pool.limits) {
				pool.limits = append(pool.limits, 0)
			}
			pool.limits[at] += limit
			most[i] += limit
			least[i] += d.Nodes * p.InSteps(max(0, open-slack))
		}
	}
}

// allocations disaggregates an optimum in proportion: a pool's work among its members, and a
// block's among its steps. A rigid demand has none.
func (p *program) allocations(o optimum) [][]Allocation {
	all := make([][]Allocation, len(p.demands))
	blockBusy := make([]float64, len(p.slots)/p.blockSteps+1)
	for i, busy := range p.busy {
		blockBusy[i/p.blockSteps] += o.values[busy]
	}
	for _, pool := range p.pools {
		end := min(len(p.slots), (pool.firstBlock+len(pool.limits))*p.blockSteps)
		for _, member := range pool.members {
			all[member] = make([]Allocation, 0, end-pool.firstBlock*p.blockSteps)
		}
		for i := pool.firstBlock * p.blockSteps; i < end; i++ {
			block := i / p.blockSteps
			inBlock, busy := o.values[int(pool.firstVar)+block-pool.firstBlock], o.values[p.busy[i]]
			if inBlock <= 0 || busy <= 0 {
				continue
			}
			for _, member := range pool.members {
				seconds := p.demands[member].Work.Seconds() * inBlock / pool.work * busy / blockBusy[block]
				all[member] = append(all[member], Allocation{p.first + i, site.FromSeconds(seconds)})
			}
		}
	}
	return all
}
