package dag

import (
	"math"
	"slices"

	"github.com/wattflow/wattflow/internal/numeric/stats"
)

// network is a schedule as an activity network of the critical path method. Its nodes are the runs,
// listed so that each comes after the run before it on its processor, and after
// the copies of its parents that feed it. So one pass through the list times it,
// and one pass back finds the slack, whether or not tasks are duplicated.
type network struct {
	*problem
	runs       []run
	feeds, fed adjacency // the runs that feed each run, and those that it feeds
	processors int       // numbered from 0, all in use
}

// wire makes a network from runs in an order in which each has an earlier copy of
// every parent, and starts them as early as it can. It drops copies that feed
// nothing. No run starts later, and no transfer is added, than with any other
// choice of feeding copies.
func (p *problem) wire(runs []run) *network {
	n := p.connect(runs)
	if len(n.runs) == len(p.work) {
		return n
	}
	needed := make([]bool, len(n.runs))
	var kept []run
	for v := n.size() - 1; v >= 0; v-- {
		if needed[v] || len(p.children.of(n.runs[v].Task)) == 0 {
			kept = append(kept, n.runs[v])
			for _, feed := range n.feeds.of(v) {
				needed[feed.node] = true
			}
		}
	}
	if len(kept) == len(n.runs) {
		return n
	}
	slices.Reverse(kept)
	return p.connect(kept)
}

func (p *problem) connect(runs []run) *network {
	n := &network{problem: p, runs: make([]run, 0, len(runs)), feeds: newAdjacency(len(runs), len(p.parents.arcs))}
	number := n.numberProcessors(runs)
	free, ends := make([]float64, n.processors), make([]float64, 0, len(runs))
	copies := newCopyIndex(p.tasks())
	for _, r := range runs {
		r.Processor = number[r.Processor]
		if copies.on(r.Task, r.Processor) != none {
			continue
		}
		r.Start = free[r.Processor]
		for _, parent := range p.parents.of(r.Task) {
			feed := copies.on(parent.node, r.Processor)
			if feed == none {
				feed = copies.soonest[parent.node]
				r.Start = max(r.Start, ends[feed]+parent.transfer)
			}
			n.feeds.arcs = append(n.feeds.arcs, arc{feed, parent.transfer})
		}
		n.feeds.closeNode()
		free[r.Processor] = r.Start + p.work[r.Task]/r.Speed
		ends = append(ends, free[r.Processor])
		copies.add(r, n.size(), ends)
		n.runs = append(n.runs, r)
	}
	n.fed = n.feeds.reversed()
	return n
}

// numberProcessors closes the gaps that unused processors leave in the numbers.
func (n *network) numberProcessors(runs []run) []int32 {
	highest := int32(0)
	for _, r := range runs {
		highest = max(highest, r.Processor)
	}
	number := filled[int32](int(highest)+1, none)
	for _, r := range runs {
		number[r.Processor] = 0
	}
	for i := range number {
		if number[i] != none {
			number[i] = int32(n.processors)
			n.processors++
		}
	}
	return number
}

// copyIndex finds the copies of a task. Most tasks have one, which needs no map.
type copyIndex struct {
	first, home []int32 // the first copy, and its processor
	soonest     []int32 // the copy that ends first
	others      map[[2]int32]int32
}

func newCopyIndex(tasks int32) *copyIndex {
	n := int(tasks)
	return &copyIndex{make([]int32, n), filled[int32](n, none), make([]int32, n), map[[2]int32]int32{}}
}

func (c *copyIndex) on(task, processor int32) int32 {
	if c.home[task] == processor {
		return c.first[task]
	}
	if len(c.others) > 0 {
		if node, ok := c.others[[2]int32{task, processor}]; ok {
			return node
		}
	}
	return none
}

func (c *copyIndex) add(r run, node int32, ends []float64) {
	if c.home[r.Task] == none {
		c.first[r.Task], c.home[r.Task], c.soonest[r.Task] = node, r.Processor, node
		return
	}
	c.others[[2]int32{r.Task, r.Processor}] = node
	if ends[node] < ends[c.soonest[r.Task]] {
		c.soonest[r.Task] = node
	}
}

func (n *network) size() int32              { return int32(len(n.runs)) }
func (n *network) duration(v int32) float64 { return n.work[n.runs[v].Task] / n.runs[v].Speed }
func (n *network) end(v int32) float64      { return n.runs[v].Start + n.duration(v) }

// lag returns the time that an arc of a run on some processor takes.
func (n *network) lag(e arc, processor int32) float64 {
	if n.runs[e.node].Processor == processor {
		return 0
	}
	return e.transfer
}

// clone returns a network whose runs may be changed.
func (n *network) clone() *network {
	twin := *n
	twin.runs = slices.Clone(n.runs)
	return &twin
}

// ready returns when a run's inputs reach its processor.
func (n *network) ready(v int32) float64 {
	time := 0.0
	for _, feed := range n.feeds.of(v) {
		time = max(time, n.end(feed.node)+n.lag(feed, n.runs[v].Processor))
	}
	return time
}

// startEarly starts each run as early as it can on processors that come on at
// the given times, or at 0 for nil.
func (n *network) startEarly(opens []float64) {
	free := make([]float64, n.processors)
	copy(free, opens)
	for v := range n.size() {
		r := &n.runs[v]
		r.Start = max(free[r.Processor], n.ready(v))
		free[r.Processor] = n.end(v)
	}
}

// latestStarts returns how late each run may start on processors that go off at
// the given times, and the latest start of each processor's first run.
func (n *network) latestStarts(closes []float64) (starts, opens []float64) {
	starts, opens = make([]float64, n.size()), slices.Clone(closes)
	for v := n.size() - 1; v >= 0; v-- {
		processor := n.runs[v].Processor
		end := opens[processor]
		for _, e := range n.fed.of(v) {
			end = min(end, starts[e.node]-n.lag(e, processor))
		}
		starts[v] = end - n.duration(v)
		opens[processor] = starts[v]
	}
	return starts, opens
}

// until is the closing times of processors that all go off together.
func (n *network) until(horizon float64) []float64 { return filled(n.processors, horizon) }

// spans returns each processor's first start and last end.
func (n *network) spans() (opens, closes []float64) {
	opens, closes = filled(n.processors, math.Inf(1)), make([]float64, n.processors)
	for v, r := range n.runs {
		opens[r.Processor], closes[r.Processor] = min(opens[r.Processor], r.Start), n.end(int32(v))
	}
	return opens, closes
}

func (n *network) makespan() float64 {
	_, closes := n.spans()
	return slices.Max(closes)
}

func (n *network) onTime() bool { return meets(n.makespan(), n.deadline) }

// energy is the policies' own estimate; the referee keeps separate books.
func (n *network) energy() float64 {
	energy := 0.0
	for v, r := range n.runs {
		energy += (n.Power.watts(r.Speed) - n.Power.IdleW) * n.duration(int32(v))
		for _, feed := range n.feeds.of(int32(v)) {
			energy += n.Power.LinkW * n.lag(feed, r.Processor)
		}
	}
	opens, closes := n.spans()
	last := slices.Max(closes)
	if n.shared {
		last = max(last, n.deadline)
	}
	for i := range closes {
		if n.Span {
			energy += n.Power.IdleW * (closes[i] - opens[i])
		} else {
			energy += n.Power.IdleW * last
		}
	}
	return energy
}

// cheapest returns the network of least energy among those that meet the
// deadline, or among all if none does. The first wins a tie.
func cheapest(candidates ...*network) *network {
	best := candidates[0]
	least, punctual := best.energy(), best.onTime()
	for _, n := range candidates[1:] {
		energy, onTime := n.energy(), n.onTime()
		if onTime && !punctual || onTime == punctual && energy < least {
			best, least, punctual = n, energy, onTime
		}
	}
	return best
}

// reordered lists the same runs by their midpoints in a schedule that lies a
// share of the way from these starts to the latest ones. Each processor keeps its
// sequence, but the list decides where a run lands when it moves to another.
func (n *network) reordered(share, horizon float64) *network {
	keys, _ := n.latestStarts(n.until(horizon))
	previous := make([]float64, n.processors)
	for v := range n.size() {
		r := n.runs[v]
		// Rounding must not put a run of no length before what it waits for.
		keys[v] = max(r.Start+share*(keys[v]-r.Start)+n.duration(v)/2, previous[r.Processor])
		for _, feed := range n.feeds.of(v) {
			keys[v] = max(keys[v], keys[feed.node])
		}
		previous[r.Processor] = keys[v]
	}
	runs := make([]run, n.size())
	for i, v := range stats.Order(len(keys), func(v int32) float64 { return keys[v] }) {
		runs[i] = n.runs[v]
	}
	return n.wire(runs)
}

// sequences returns the runs of each processor in order, and its busy time.
func (n *network) sequences() (runs [][]int32, loads []float64) {
	runs, loads = make([][]int32, n.processors), make([]float64, n.processors)
	for v, r := range n.runs {
		runs[r.Processor] = append(runs[r.Processor], int32(v))
		loads[r.Processor] += n.duration(int32(v))
	}
	return runs, loads
}
