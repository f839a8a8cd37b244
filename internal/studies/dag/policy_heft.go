package dag

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/wattflow/wattflow/internal/numeric/stats"
)

func heft(p *problem, k knobs) *network {
	processors := k.Processors
	if processors == 0 {
		processors = len(p.linearClusters(1))
	}
	return p.wire(earliestFinish(p.graph, []pool{{min(processors, len(p.work)), p.work}}))
}

// pool is some processors on which each task has the same cost. Processors that
// all differ are pools of one.
type pool struct {
	count int
	cost  []float64 // seconds, by task
}

// earliestFinish is HEFT (Topcuoglu, Hariri and Wu, 2002). It takes the tasks by
// falling upward rank, and gives each the processor on which it finishes first,
// idle gaps included. The runs come in an order that wire accepts.
func earliestFinish(g *graph, pools []pool) []run {
	h := newHeftState(g, pools)
	ranks := upwardRanks(g, pools)
	for _, position := range stats.Order(len(ranks), func(i int32) float64 { return -ranks[g.order[i]] }) {
		h.place(g.order[position])
	}
	middles := make([]float64, g.tasks())
	for _, v := range g.order {
		middles[v] = (h.runs[v].Start + h.ends[v]) / 2
		for _, parent := range g.parents.of(v) {
			middles[v] = max(middles[v], middles[parent.node])
		}
	}
	runs := make([]run, g.tasks())
	for i, position := range stats.Order(len(runs), func(i int32) float64 { return middles[g.order[i]] }) {
		runs[i] = h.runs[g.order[position]]
	}
	return runs
}

// upwardRanks returns each task's mean cost plus the longest way on from it, times
// the number of processors: with no division, rounding does not break ties.
func upwardRanks(g *graph, pools []pool) []float64 {
	ranks, processors := make([]float64, g.tasks()), 0.0
	for _, pool := range pools {
		processors += float64(pool.count)
	}
	for _, v := range slices.Backward(g.order) {
		for _, child := range g.children.of(v) {
			ranks[v] = max(ranks[v], processors*child.transfer+ranks[child.node])
		}
		for _, pool := range pools {
			ranks[v] += float64(pool.count) * pool.cost[v]
		}
	}
	return ranks
}

// heftState indexes the gaps twice. A task is ready at the same time on all the
// processors that hold none of its parents, so one search covers a whole pool.
type heftState struct {
	*graph
	pools               []pool
	poolOf              []int
	shortest            []float64 // cost in each pool
	byPool, byProcessor []*gapTree
	priorities          *rand.PCG
	runs                []run // by task
	ends                []float64
}

func newHeftState(g *graph, pools []pool) *heftState {
	h := &heftState{
		graph: g, pools: pools, byPool: make([]*gapTree, len(pools)), priorities: rand.NewPCG(1, 1),
		runs: make([]run, g.tasks()), ends: make([]float64, g.tasks()),
	}
	for i, pool := range pools {
		h.shortest = append(h.shortest, slices.Min(pool.cost))
		for range pool.count {
			h.poolOf, h.byProcessor = append(h.poolOf, i), append(h.byProcessor, nil)
			h.open(gap{0, math.Inf(1), int32(len(h.poolOf) - 1)})
		}
	}
	return h
}

// open indexes a gap, unless no task could use it, as is true of most.
func (h *heftState) open(g gap) {
	if least := h.shortest[h.poolOf[g.processor]]; g.to < g.from+least && g.to-g.from < least {
		return
	}
	pool, priority := h.poolOf[g.processor], h.priorities.Uint64()
	h.byPool[pool] = h.byPool[pool].with(g, priority)
	h.byProcessor[g.processor] = h.byProcessor[g.processor].with(g, priority)
}

// arrivals returns when a task's inputs reach any processor. Only the processor
// that sends the last of them can do better: it is returned with its own time.
func (h *heftState) arrivals(v int32) (anywhere float64, sender int32, there float64) {
	sender = none
	for _, parent := range h.parents.of(v) {
		if arrival := h.ends[parent.node] + parent.transfer; sender == none || arrival > anywhere {
			anywhere, sender = arrival, h.runs[parent.node].Processor
		}
	}
	for _, parent := range h.parents.of(v) {
		arrival := h.ends[parent.node]
		if h.runs[parent.node].Processor != sender {
			arrival += parent.transfer
		}
		there = max(there, arrival)
	}
	return anywhere, sender, there
}

func (h *heftState) place(v int32) {
	var best gap
	start, end := 0.0, math.Inf(1)
	try := func(gaps *gapTree, ready, cost float64) {
		if g := gaps.earliest(ready, cost); max(ready, g.from)+cost < end {
			best, start, end = g, max(ready, g.from), max(ready, g.from)+cost
		}
	}
	anywhere, sender, there := h.arrivals(v)
	for i, pool := range h.pools {
		if sender != none && h.poolOf[sender] == i {
			try(h.byProcessor[sender], there, pool.cost[v])
		}
		try(h.byPool[i], anywhere, pool.cost[v])
	}
	processor, pool := best.processor, h.poolOf[best.processor]
	h.byPool[pool], h.byProcessor[processor] = h.byPool[pool].without(best), h.byProcessor[processor].without(best)
	h.open(gap{best.from, start, processor})
	h.open(gap{min(end, best.to), best.to, processor})
	h.runs[v], h.ends[v] = run{v, processor, start, 1}, end
}
