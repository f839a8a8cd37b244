package dag

import (
	"math/bits"
	"slices"
)

// retimingEffort caps the work of retiming, in visits per run and arc, so that
// merging stays linear in the size of even the worst DAG.
const retimingEffort = 4000

// incrementalNetwork is a network whose runs move between processors, keeping their place in the list.
// It keeps the heads and tails of the critical path method, and updates only those that a move affects.
type incrementalNetwork struct {
	*network
	limit     float64
	durations []float64
	queues    [][]int32 // of each processor
	loads     []float64
	used      []int32      // the processors that have runs, in rising order
	head      longestPaths // from time 0 to each run's start
	tail      longestPaths // from each run's end to the end of all that waits for it

	transfers float64 // seconds
	spans     []float64
	onTime    float64 // the sum of spans, or the limit for each processor in use
	effort    int     // left
	moves     []move  // since the last attempt began
}

type move struct{ node, from int32 }

// longestPaths is the longest path to each run, in one direction of time.
type longestPaths struct {
	before, after  *adjacency
	previous, next []int32 // on the same processor
	time           []float64
	stale          []uint64 // a bit per run, in the order of this direction
	backward       bool
}

func newIncrementalNetwork(n *network, limit float64) *incrementalNetwork {
	size := len(n.runs)
	b := &incrementalNetwork{
		network: n.clone(), limit: limit, durations: make([]float64, size), spans: make([]float64, n.processors),
		effort: retimingEffort * (size + len(n.feeds.arcs)),
	}
	previous, next := filled[int32](size, none), filled[int32](size, none)
	b.head = longestPaths{&n.feeds, &n.fed, previous, next, make([]float64, size), make([]uint64, size/64+1), false}
	b.tail = longestPaths{&n.fed, &n.feeds, next, previous, make([]float64, size), make([]uint64, size/64+1), true}
	b.queues, b.loads = n.sequences()
	for _, queue := range b.queues {
		for i, v := range queue {
			b.durations[v] = n.duration(v)
			before, _ := around(queue, i)
			b.link(before, v)
			for _, feed := range n.feeds.of(v) {
				b.transfers += n.lag(feed, n.runs[v].Processor)
			}
		}
		b.link(queue[len(queue)-1], none)
	}
	for processor := range b.queues {
		b.used = append(b.used, int32(processor))
		b.measure(int32(processor))
	}
	b.propagate()
	return b
}

// around returns the runs on either side of the place before queue[i].
func around(queue []int32, i int) (before, after int32) {
	before, after = none, none
	if i > 0 {
		before = queue[i-1]
	}
	if i < len(queue) {
		after = queue[i]
	}
	return before, after
}

func (b *incrementalNetwork) link(first, second int32) {
	if first != none {
		b.head.next[first] = second
		b.tail.mark(first)
	}
	if second != none {
		b.head.previous[second] = first
		b.head.mark(second)
	}
}

// position maps a run to its place in this direction, and back.
func (c *longestPaths) position(v int32) int32 {
	if c.backward {
		return int32(len(c.time)) - 1 - v
	}
	return v
}

func (c *longestPaths) mark(v int32) {
	i := c.position(v)
	c.stale[i/64] |= 1 << (i % 64)
}

// cost is the part of the energy that moves can change.
func (b *incrementalNetwork) cost() float64 {
	return b.Power.IdleW*b.onTime + b.Power.LinkW*b.transfers
}

func (b *incrementalNetwork) exhausted() bool { return b.effort < 0 || b.stopped() }

// past returns the longest path up to and including a run, or 0 for none.
func (b *incrementalNetwork) past(c *longestPaths, v int32) float64 {
	if v == none {
		return 0
	}
	return c.time[v] + b.durations[v]
}

// reach returns the time that a run's arcs alone would give it on a processor.
func (b *incrementalNetwork) reach(c *longestPaths, v, processor int32) float64 {
	time, arcs := 0.0, c.before.of(v)
	for _, e := range arcs {
		if t := c.time[e.node] + b.durations[e.node] + b.lag(e, processor); t > time {
			time = t
		}
	}
	b.effort -= 1 + len(arcs)
	return time
}

func (b *incrementalNetwork) measure(processor int32) {
	span, queue := 0.0, b.queues[processor]
	if len(queue) > 0 {
		span = b.limit
		if b.Span {
			span = b.past(&b.head, queue[len(queue)-1]) - b.head.time[queue[0]]
		}
	}
	b.onTime += span - b.spans[processor]
	b.spans[processor] = span
}

// propagate brings the heads and tails up to date.
func (b *incrementalNetwork) propagate() {
	for _, c := range [...]*longestPaths{&b.head, &b.tail} {
		for word := range c.stale {
			for c.stale[word] != 0 {
				bit := bits.TrailingZeros64(c.stale[word])
				c.stale[word] &^= 1 << bit
				b.retime(c, c.position(int32(64*word+bit)))
			}
		}
	}
}

func (b *incrementalNetwork) retime(c *longestPaths, v int32) {
	processor, old := b.runs[v].Processor, c.time[v]
	c.time[v] = max(b.past(c, c.previous[v]), b.reach(c, v, processor))
	if b.Span && !c.backward {
		b.measure(processor)
	}
	if c.time[v] == old {
		return
	}
	// Only what waited for this run, or now must, can change.
	end := max(old, c.time[v]) + b.durations[v]
	if next := c.next[v]; next != none && end >= c.time[next] {
		c.mark(next)
	}
	for _, e := range c.after.of(v) {
		if end+b.lag(e, processor) >= c.time[e.node] {
			c.mark(e.node)
		}
	}
}

// move puts a run on another processor. The heads and tails are stale until propagate.
func (b *incrementalNetwork) move(v, to int32) {
	from := b.runs[v].Processor
	b.moves = append(b.moves, move{v, from})
	i, _ := slices.BinarySearch(b.queues[from], v)
	b.queues[from] = slices.Delete(b.queues[from], i, i+1)
	b.link(around(b.queues[from], i))
	i, _ = slices.BinarySearch(b.queues[to], v)
	before, after := around(b.queues[to], i)
	b.queues[to] = slices.Insert(b.queues[to], i, v)
	b.link(before, v)
	b.link(v, after)
	for _, c := range [...]*longestPaths{&b.head, &b.tail} {
		for _, e := range c.after.of(v) {
			if other := b.runs[e.node].Processor; other == from || other == to {
				b.transfers += b.lag(e, to) - b.lag(e, from)
				c.mark(e.node)
			}
		}
	}
	b.runs[v].Processor = to
	b.loads[from] -= b.durations[v]
	b.loads[to] += b.durations[v]
	const shiftsPerVisit = 16 // shifting a slice is far cheaper than visiting its runs
	b.effort -= (len(b.queues[from]) + len(b.queues[to])) / shiftsPerVisit
	b.measure(from)
	b.measure(to)
}

// attempt keeps the moves by which change empties a processor if it succeeds, the
// limit holds and the energy does not rise. Otherwise it takes them back.
func (b *incrementalNetwork) attempt(processor int32, change func() bool) bool {
	b.moves = b.moves[:0]
	before := b.cost()
	done := change()
	b.propagate()
	// Any path that grew runs through a run that moved.
	late := func(m move) bool { return !meets(b.past(&b.head, m.node)+b.tail.time[m.node], b.limit) }
	if done && meets(b.cost(), before) && !slices.ContainsFunc(b.moves, late) {
		i, _ := slices.BinarySearch(b.used, processor)
		b.used = slices.Delete(b.used, i, i+1)
		return true
	}
	for _, m := range slices.Backward(slices.Clone(b.moves)) {
		b.move(m.node, m.from)
	}
	b.propagate()
	return false
}

// growth returns how much longer a processor is on if it must cover a stretch.
func (b *incrementalNetwork) growth(processor int32, start, end float64) float64 {
	if !b.Span {
		return 0
	}
	opens := b.head.time[b.queues[processor][0]]
	return max(0, opens-start) + max(0, end-opens-b.spans[processor])
}
