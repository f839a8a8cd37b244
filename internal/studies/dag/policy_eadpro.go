package dag

import (
	"math"
	"slices"

	"github.com/wattflow/wattflow/internal/numeric/stats"
)

// eadPro is our reading of Li and others (2012): eadus, and then each DAG on
// fewer processors, with no longer a makespan.
func eadPro(p *problem, k knobs) *network { return eadus(p, k).reducedPerDAG() }

func (n *network) reducedPerDAG() *network {
	dags, limit := n.eachDAG(), n.makespan()
	shares := dags.share(n)
	return cheapest(n, dags.join(func(dag int) *network {
		part := dags.parts[dag]
		part.deadline = limit
		return part.wire(shares[dag]).reduced()
	}))
}

// reduced empties lightly loaded processors, run by run, into the gaps of the
// others, for as long as the deadline holds. It never adds energy.
func (n *network) reduced() *network {
	const maxStalls = 2 // passes in a row that empty no processor
	best, stalls := n.tightened(), 0
	// Each order of the list, from the earliest starts (0) to the latest (1), offers a run other gaps.
	for _, share := range []float64{0.5, 1, 0, 0.5, 0.75, 0.25} {
		if n.processors == 1 || stalls == maxStalls {
			break
		}
		r := reducer{incrementalNetwork: newIncrementalNetwork(n.reordered(share, n.deadline), n.deadline), affinity: newAffinity(n.processors)}
		for _, processor := range stats.Order(r.processors, func(i int32) float64 { return r.loads[i] }) {
			if !r.exhausted() {
				r.attempt(processor, func() bool { return r.empty(processor) })
			}
		}
		before := n.processors
		n = n.wire(r.runs)
		best = cheapest(best, n.tightened())
		stalls++
		if n.processors < before {
			stalls = 0
		}
		if r.exhausted() {
			break
		}
	}
	return best
}

type reducer struct {
	*incrementalNetwork
	affinity *affinity
	scratch  []int32
}

func (r *reducer) empty(processor int32) bool {
	for _, v := range slices.Clone(r.queues[processor]) {
		to := r.home(v)
		if to == none || r.exhausted() {
			return false
		}
		r.move(v, to)
		r.propagate()
	}
	return true
}

// home returns the processor with a gap for a run where it adds the least energy,
// and among those the fullest.
func (r *reducer) home(v int32) int32 {
	r.affinity.count(r.network, v)
	r.scratch = r.targets(r.affinity, r.runs[v].Processor, r.durations[v], maxUnlinked, r.scratch)
	farHead, farTail := r.reach(&r.head, v, none), r.reach(&r.tail, v, none)
	best, least := int32(none), math.Inf(1)
	for _, to := range r.scratch {
		head, tail := farHead, farTail
		if r.affinity.linked[to] {
			head, tail = r.reach(&r.head, v, to), r.reach(&r.tail, v, to)
		}
		i, _ := slices.BinarySearch(r.queues[to], v)
		before, after := around(r.queues[to], i)
		start := max(head, r.past(&r.head, before))
		r.effort--
		if !meets(start+r.durations[v]+max(tail, r.past(&r.tail, after)), r.limit) {
			continue
		}
		cost := r.Power.IdleW*r.growth(to, start, start+r.durations[v]) - r.Power.LinkW*r.affinity.seconds[to]
		if cost < least || cost == least && r.loads[to] > r.loads[best] {
			best, least = to, cost
		}
	}
	return best
}
