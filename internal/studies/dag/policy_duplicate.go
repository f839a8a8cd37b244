package dag

import (
	"math"
	"slices"

	"github.com/wattflow/wattflow/internal/numeric/stats"
)

// copyAllowance caps the copies and their edges at a multiple of a DAG's size.
// Without it, duplication can grow with the square of that size.
const copyAllowance = 8

// eadus and tebus are our reading of Zong and others (2006): task duplication
// scheduling, in which a copy is made only if its price is within a threshold.
// For eadus the price is the energy added.
func eadus(p *problem, k knobs) *network {
	return p.duplicated(k.EadusJ, func(addedJ, _ float64) float64 { return addedJ })
}

// tebus prices a copy by the energy added per second saved.
func tebus(p *problem, k knobs) *network {
	return p.duplicated(k.TebusW, func(addedJ, savedS float64) float64 { return addedJ / savedS })
}

func (p *problem) duplicated(threshold *float64, price func(addedJ, savedS float64) float64) *network {
	dags := p.eachDAG()
	return dags.join(func(dag int) *network {
		d := newDuplicator(dags.parts[dag])
		if threshold != nil {
			return d.cluster(d.prices(price), *threshold)
		}
		return d.tuned(d.prices(price))
	})
}

// duplicator holds the timing of Darbha and Agrawal (1998), in which each task
// follows its favourite parent on one processor.
type duplicator struct {
	*problem
	favourite    []arc     // the parent whose data would arrive last
	ends         []float64 // earliest
	latestStarts []float64
	byLevel      []int32 // tasks by the work that lies below them, least first
}

func newDuplicator(p *problem) *duplicator {
	n := len(p.work)
	d := &duplicator{problem: p, favourite: make([]arc, n), ends: make([]float64, n), latestStarts: make([]float64, n)}
	for _, v := range p.order {
		d.favourite[v] = d.lastParent(v, nil)
		for _, parent := range p.parents.of(v) {
			d.ends[v] = max(d.ends[v], d.ends[parent.node]+d.wait(parent.node, v, parent.transfer))
		}
		d.ends[v] += p.work[v]
	}
	levels, backwards := make([]float64, n), slices.Clone(p.order)
	slices.Reverse(backwards)
	for _, v := range backwards {
		end := d.ends[v]
		for i, child := range p.children.of(v) {
			if due := d.latestStarts[child.node] - d.wait(v, child.node, child.transfer); i == 0 || due < end {
				end = due
			}
			levels[v] = max(levels[v], levels[child.node])
		}
		d.latestStarts[v], levels[v] = end-p.work[v], levels[v]+p.work[v]
	}
	for _, i := range stats.Order(n, func(i int32) float64 { return levels[backwards[i]] }) {
		d.byLevel = append(d.byLevel, backwards[i])
	}
	return d
}

func (d *duplicator) wait(parent, child int32, transfer float64) float64 {
	if d.favourite[child].node == parent {
		return 0
	}
	return transfer
}

// lastParent returns the parent whose data arrives last, among those not placed.
func (d *duplicator) lastParent(v int32, placed [][]int32) arc {
	last := arc{node: none}
	for _, parent := range d.parents.of(v) {
		if placed != nil && placed[parent.node] != nil {
			continue
		}
		if last.node == none || d.ends[parent.node]+parent.transfer > d.ends[last.node]+last.transfer {
			last = parent
		}
	}
	return last
}

// prices returns the price of copying each task's favourite parent, or NaN where
// a copy would save no time.
func (d *duplicator) prices(price func(addedJ, savedS float64) float64) []float64 {
	prices := filled(len(d.work), math.NaN())
	for v, parent := range d.favourite {
		if parent.node == none {
			continue
		}
		work := d.work[parent.node]
		arrival := d.latestStarts[parent.node] + work + parent.transfer
		if !meets(arrival, d.latestStarts[v]) {
			prices[v] = price(d.Power.watts(1)*work-d.Power.LinkW*parent.transfer, arrival-d.latestStarts[v])
		}
	}
	return prices
}

// tuned tries thresholds from no copies to all, so that a poor choice does not
// weaken the baseline. Copies buy time with energy, so it keeps the least product
// of the two, with no credit for finishing before the deadline.
func (d *duplicator) tuned(prices []float64) *network {
	const tries = 7
	product := func(n *network) float64 { return n.energy() * max(n.makespan(), d.deadline) }
	offers := slices.DeleteFunc(slices.Clone(prices), math.IsNaN)
	slices.Sort(offers)
	best := d.cluster(prices, math.Inf(-1))
	least := product(best)
	thresholds := slices.Clone(thin(offers, tries))
	if free, _ := slices.BinarySearch(offers, 0); free > 0 {
		thresholds = append(thresholds, 0)
	}
	for _, threshold := range slices.Compact(thresholds) {
		if d.stopped() {
			break
		}
		if n := d.cluster(prices, threshold); product(n) < least {
			best, least = n, product(n)
		}
	}
	return best
}

// cluster opens a processor for the lowest task not yet placed, and walks up from
// it along favourite parents; where a copy is refused, along another parent.
func (d *duplicator) cluster(prices []float64, threshold float64) *network {
	placed := make([][]int32, d.tasks())
	allowance, processor := copyAllowance*(len(d.work)+len(d.parents.arcs)), int32(0)
	for _, v := range d.byLevel {
		if placed[v] != nil {
			continue
		}
		for v != none {
			placed[v] = append(placed[v], processor)
			parent := d.favourite[v].node
			switch {
			case parent == none || placed[parent] == nil:
				v = parent
			case prices[v] <= threshold && allowance > 0:
				v, allowance = parent, allowance-1-len(d.parents.of(parent))
			default:
				v = d.lastParent(v, placed).node
			}
		}
		processor++
	}
	var runs []run
	for _, task := range d.order {
		for _, processor := range placed[task] {
			runs = append(runs, run{Task: task, Processor: processor, Speed: 1})
		}
	}
	return d.wire(runs)
}
