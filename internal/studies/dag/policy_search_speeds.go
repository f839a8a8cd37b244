package dag

import "math"

// The simplex method takes so many steps per constraint, and in all, at most.
const (
	simplexEffort   = 1000
	maxSimplexSteps = 50_000_000
)

// simplexTolerance is the violation that counts as rounding, as a share of the deadline.
const simplexTolerance = 1e-12

// atFullSpeed returns the same placement with every run as fast and early as it can be.
func (n *network) atFullSpeed() *network {
	fast := n.clone()
	for v := range fast.runs {
		fast.runs[v].Speed = 1
	}
	fast.startEarly(nil)
	return fast
}

// optimallyTimed chooses speeds and starts together, for a placement that can meet
// the deadline. They are the best that there are if energy is convex in run time,
// and else the best for its convex hull, rounded. It returns nil if the simplex
// method runs out of steps.
func (n *network) optimallyTimed() *network {
	fast, l := n.atFullSpeed(), n.Power.speedTable(n.Power.IdleW)
	corners := thin(l.hull(), maxSteps)
	program := fast.timingProgram(corners)
	if !program.solve(n.ctx, simplexTolerance*n.deadline, min(simplexEffort*len(program.constraints), maxSimplexSteps)) {
		return nil
	}
	times := program.times
	opens, closes := filled(n.processors, math.Inf(1)), fast.until(min(times[finishTime], n.deadline))
	for v := range n.size() {
		if processor := n.runs[v].Processor; n.Span {
			opens[processor], closes[processor] = min(opens[processor], max(0, times[startTime(v)])), min(times[endTime(v)], n.deadline)
		} else {
			opens[processor] = 0
		}
	}
	slot := func(v int32) float64 { return (times[endTime(v)] - times[startTime(v)]) / n.work[n.runs[v].Task] }
	fast.slowTo(l, slot, opens, closes, true)
	// Rounding to a cheaper level leaves slack that another run may use.
	fast.slowTo(l, func(int32) float64 { return corners[len(corners)-1].pace }, opens, closes, true)
	return fast.tightened()
}

// The times of the program.
const (
	originTime = 0
	finishTime = 1
)

func startTime(v int32) int32 { return 2 + 2*v }
func endTime(v int32) int32   { return 3 + 2*v }

// timingProgram states the time-cost trade-off as a tension problem. Each corner of the hull is a
// preferred run time, whose weight is the change of slope there; idle power
// prefers short spans, or an early finish.
func (n *network) timingProgram(corners []operatingPoint) *tension {
	t := newTension(2+2*len(n.runs), (1+len(corners))*len(n.runs)+len(n.feeds.arcs)+2*n.processors+2)
	first, last := make([]int32, n.processors), filled[int32](n.processors, originTime)
	for v := range n.size() {
		processor, work := n.runs[v].Processor, n.work[n.runs[v].Task]
		if last[processor] == originTime {
			first[processor] = startTime(v)
		}
		t.require(last[processor], startTime(v), 0)
		for _, feed := range n.feeds.of(v) {
			if n.runs[feed.node].Processor != processor {
				t.require(endTime(feed.node), startTime(v), feed.transfer)
			}
		}
		t.require(startTime(v), endTime(v), work)
		for i := 1; i < len(corners) && work > 0; i++ {
			t.prefer(startTime(v), endTime(v), work*corners[i].pace, gainTowards(corners, i)-gainTowards(corners, i+1))
		}
		last[processor] = endTime(v)
	}
	for processor, end := range last {
		t.require(end, finishTime, 0)
		if n.Span {
			t.prefer(end, first[processor], 0, n.Power.IdleW)
		}
	}
	t.prefer(finishTime, originTime, -max(n.deadline, t.times[finishTime]), math.Inf(1))
	if !n.Span && !n.shared {
		t.prefer(finishTime, originTime, 0, n.Power.IdleW*float64(n.processors))
	}
	return t
}

// gainTowards returns the energy saved by each second more on the way to a corner.
func gainTowards(corners []operatingPoint, i int) float64 {
	if i == len(corners) {
		return 0
	}
	return (corners[i-1].cost - corners[i].cost) / (corners[i].pace - corners[i-1].pace)
}

// splitAtGaps, under span, hands the rest of a processor's runs to a new one
// wherever the idling that this saves outweighs the transfers that it adds, and
// those are in time. Starts stay as they are.
func (n *network) splitAtGaps() *network {
	// Summed along a processor, these give the arcs across the gap before each run.
	seconds, critical := make([]float64, n.size()), make([]int, n.size())
	for v := range n.size() {
		for _, feed := range n.feeds.of(v) {
			if n.runs[feed.node].Processor == n.runs[v].Processor {
				seconds[feed.node], seconds[v] = seconds[feed.node]+feed.transfer, seconds[v]-feed.transfer
				if !meets(n.end(feed.node)+feed.transfer, n.runs[v].Start) {
					critical[feed.node], critical[v] = critical[feed.node]+1, critical[v]-1
				}
			}
		}
	}
	parted := n.clone()
	queues, _ := n.sequences()
	for _, queue := range queues {
		processor, across, blocked := n.runs[queue[0]].Processor, 0.0, 0
		for i, v := range queue[1:] {
			across, blocked = across+seconds[queue[i]], blocked+critical[queue[i]]
			idle := n.runs[v].Start - n.end(queue[i])
			if blocked == 0 && n.Power.IdleW*idle >= n.Power.LinkW*across {
				processor = int32(parted.processors)
				parted.processors++
			}
			parted.runs[v].Processor = processor
		}
	}
	return parted
}
