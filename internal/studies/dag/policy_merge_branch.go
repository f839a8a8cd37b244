package dag

import (
	"math"
	"slices"

	"github.com/wattflow/wattflow/internal/numeric/stats"
)

// branchAndBound searches the partitions of a network's processors into groups,
// each of which becomes one processor that keeps the order of the list and starts
// its runs as early as it can. It starts from a known merging of the same list,
// and returns the one of least energy that meets the deadline, or the best so far
// once it has visited the given number of nodes. No task may be duplicated.
func branchAndBound(n, known *network, nodes int) *network {
	if n.processors > nodes {
		return known // not even one leaf is in reach
	}
	_, loads := n.sequences()
	b := brancher{
		network: n, nodes: nodes, loads: loads,
		clusters: stats.Order(n.processors, func(i int32) float64 { return -loads[i] }),
		group:    filled[int32](n.processors, none), guide: make([]int32, n.processors),
		ends: make([]float64, n.size()), free: make([]float64, 2*n.processors), opens: make([]float64, 2*n.processors),
	}
	for _, load := range loads {
		b.busy += load
	}
	b.follow(known)
	b.descend(0)
	runs := slices.Clone(n.runs)
	for v := range runs {
		runs[v].Processor = b.best[runs[v].Processor]
	}
	return n.wire(runs)
}

type brancher struct {
	*network
	nodes    int     // left
	clusters []int32 // the original processors, busiest first
	loads    []float64
	busy     float64
	guide    []int32 // the group to try first for each cluster

	group      []int32 // of each cluster, or none
	groupLoads []float64
	best       []int32
	least      float64

	ends, free, opens []float64
}

// follow makes a known merging the incumbent, and the first branch.
func (b *brancher) follow(known *network) {
	for v, r := range b.runs {
		b.guide[r.Processor] = known.runs[v].Processor
	}
	number, groups := filled[int32](known.processors, none), int32(0)
	for _, cluster := range b.clusters {
		if number[b.guide[cluster]] == none {
			number[b.guide[cluster]] = groups
			groups++
		}
		b.guide[cluster] = number[b.guide[cluster]]
	}
	b.best = slices.Clone(b.guide)
	b.least = b.lowerBound(b.guide, int(groups), true)
}

func (b *brancher) descend(depth int) {
	cluster, groups := b.clusters[depth], int32(len(b.groupLoads))
	first := min(b.guide[cluster], groups)
	for i := int32(0); i <= groups && b.nodes > 0 && !b.stopped(); i++ {
		group := (first + i) % (groups + 1)
		if group == groups {
			b.groupLoads = append(b.groupLoads, 0)
		}
		if load := b.groupLoads[group]; meets(load+b.loads[cluster], b.deadline) {
			b.group[cluster], b.groupLoads[group] = group, load+b.loads[cluster]
			b.visit(depth + 1)
			b.group[cluster], b.groupLoads[group] = none, load
		}
		b.groupLoads = b.groupLoads[:groups]
	}
}

func (b *brancher) visit(depth int) {
	b.nodes--
	leaf := depth == len(b.clusters)
	switch lowerBound := b.lowerBound(b.group, len(b.groupLoads), leaf); {
	case meets(b.least, lowerBound):
	case leaf:
		b.least = lowerBound
		copy(b.best, b.group)
	default:
		b.descend(depth)
	}
}

// lowerBound returns the least energy of idling and transfers that any completion of a
// partial merging can have, or infinity if none meets the deadline; for a leaf it
// is exact. A cluster with no group yet runs alone and transfers for free, so
// placing it can only make runs later and transfers more.
func (b *brancher) lowerBound(group []int32, groups int, leaf bool) float64 {
	clear(b.free)
	transfers, makespan := 0.0, 0.0
	for v := range b.size() {
		own := group[b.runs[v].Processor]
		processor := own
		if own == none {
			processor = int32(b.processors) + b.runs[v].Processor
		}
		start := b.free[processor]
		for _, feed := range b.feeds.of(v) {
			arrival := b.ends[feed.node]
			if other := group[b.runs[feed.node].Processor]; other != own && other != none && own != none {
				arrival, transfers = arrival+feed.transfer, transfers+feed.transfer
			}
			start = max(start, arrival)
		}
		b.ends[v] = start + b.duration(v)
		b.free[processor] = b.ends[v]
		makespan = max(makespan, b.ends[v])
		if !meets(makespan, b.deadline) {
			return math.Inf(1)
		}
	}
	return b.Power.IdleW*max(b.busy, b.leastOnTime(group, groups, makespan, leaf)) + b.Power.LinkW*transfers
}

func (b *brancher) leastOnTime(group []int32, groups int, makespan float64, leaf bool) float64 {
	switch {
	case !b.Span && b.shared:
		return float64(groups) * b.deadline
	case !b.Span:
		return float64(groups) * makespan
	case !leaf:
		return 0 // a span can shrink as its first run is put off
	}
	for v := b.size() - 1; v >= 0; v-- {
		b.opens[group[b.runs[v].Processor]] = b.ends[v] - b.duration(v)
	}
	total := 0.0
	for i := range groups {
		total += b.free[i] - b.opens[i]
	}
	return total
}
