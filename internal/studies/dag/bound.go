package dag

import (
	"cmp"
	"math"
	"slices"

	"github.com/wattflow/wattflow/internal/numeric/stats"
)

// energyBounds are lower bounds on energy.
type energyBounds struct {
	// anyTime is total work × the least watts per unit of speed. One processor
	// reaches it, so nothing more can be said of a schedule that may be late.
	anyTime float64
	// onTime holds for every schedule that meets the deadline, with any copies.
	onTime float64
}

// lowerBounds looks at the copy of each task that ends first. Those copies run
// one after another along any path, within windows that no duplication can widen.
func lowerBounds(p *problem) energyBounds {
	b := newBounder(p)
	var f energyBounds
	rate := slices.MinFunc(p.Power.speedTable(0).points, func(a, b operatingPoint) int { return cmp.Compare(a.cost, b.cost) }).cost
	for _, work := range p.work {
		f.anyTime += work * rate
	}
	// The referee forgives a little rounding, and so must the bound.
	deadline := p.deadline * (1 + 2*timeTolerance)
	least := b.running(deadline, 0)
	if !p.Span && b.shortest > 0 {
		// The makespan is in one of these ranges, though we do not know which.
		const ranges = 24
		least = math.Inf(1)
		for i, from := 1, b.shortest; i <= ranges; i++ {
			to := b.shortest * math.Pow(deadline/b.shortest, float64(i)/ranges) * (1 + timeTolerance)
			least, from = min(least, b.withIdle(to, from*b.fewestProcessors(to))), to
		}
	}
	f.onTime = max(f.anyTime, least+p.Power.LinkW*b.transfers(deadline))
	// Sums in another order must not put an optimal schedule below its bound.
	const rounding = 1 - 1e-11
	return energyBounds{f.anyTime * rounding, f.onTime * rounding}
}

type bounder struct {
	*problem
	heads, tails []float64 // least time before each task's start, and after its end
	shortest     float64   // makespan
	paths        []window
	byTail       []int32 // longest first
	sampleHeads  []float64
}

type window struct{ work, head, tail float64 }

func newBounder(p *problem) *bounder {
	b := &bounder{problem: p, heads: make([]float64, p.tasks()), tails: make([]float64, p.tasks())}
	for _, v := range p.order {
		b.heads[v] = b.earliestStart(v)
		b.shortest = max(b.shortest, b.heads[v]+p.work[v])
	}
	for _, v := range slices.Backward(p.order) {
		for _, child := range p.children.of(v) {
			b.tails[v] = max(b.tails[v], p.work[child.node]+b.tails[child.node])
		}
	}
	for _, path := range p.linearClusters(0) {
		w := window{head: b.heads[path[0]], tail: b.tails[path[len(path)-1]]}
		for _, v := range path {
			w.work += p.work[v]
		}
		b.paths = append(b.paths, w)
	}
	b.byTail = stats.Order(len(p.work), func(v int32) float64 { return -b.tails[v] })
	const maxSamples = 32 // more could tighten fewestProcessors, at a pass over the tasks each
	b.sampleHeads = thin(slices.Compact(slices.Sorted(slices.Values(b.heads))), maxSamples)
	return b
}

// earliestStart weighs waiting for transfers against running parents, one after
// another, on the task's own processor. If any parent's data is transferred, all whose data
// would come later than its must be run there.
func (b *bounder) earliestStart(v int32) float64 {
	arrival := func(e arc) float64 { return b.heads[e.node] + b.work[e.node] + e.transfer }
	parents := slices.SortedFunc(slices.Values(b.parents.of(v)), func(x, y arc) int { return cmp.Compare(arrival(y), arrival(x)) })
	start, local, first, work := math.Inf(1), 0.0, math.Inf(1), 0.0
	for _, e := range parents {
		start = min(start, max(local, arrival(e)))
		first, work = min(first, b.heads[e.node]), work+b.work[e.node]
		local = max(local, first+work, b.heads[e.node]+b.work[e.node])
	}
	return min(start, local)
}

// running bounds the sum of (watts - credit) × run time. By Jensen's inequality a
// path costs at least its work at its mean pace, on the convex hull of the costs.
func (b *bounder) running(makespan, credit float64) float64 {
	corners, total := b.Power.speedTable(credit).hull(), 0.0
	for _, path := range b.paths {
		pace, cost := max(1, (makespan-path.head-path.tail)/path.work), corners[len(corners)-1].cost
		if i := slices.IndexFunc(corners, func(r operatingPoint) bool { return r.pace > pace }); i > 0 {
			cost = costBetween(corners[i-1], corners[i], pace)
		}
		total += path.work * cost
	}
	return total
}

// withIdle bounds running and idling together, for processors that are on for at
// least some time in all. For a credit from 0 to idle power, idling costs at least
// credit × (that time - busy time). The credit stays below each level's power, so
// that further copies cannot lower the sum. It is a Lagrange multiplier, tried at even steps.
func (b *bounder) withIdle(makespan, onTime float64) float64 {
	const credits = 8
	most, best := b.Power.IdleW, 0.0
	for _, level := range b.Power.Levels {
		most = min(most, level.Watts)
	}
	for i := range credits + 1 {
		credit := most * float64(i) / credits
		best = max(best, b.running(makespan, credit)+credit*onTime)
	}
	return best
}

// fewestProcessors is the bound of Fernández and Bussell (1973), on whole tasks:
// those whose windows lie within a stretch of time must fit in it.
func (b *bounder) fewestProcessors(makespan float64) float64 {
	most := 1.0
	for _, from := range b.sampleHeads {
		work := 0.0
		for _, v := range b.byTail {
			if b.heads[v] < from {
				continue
			}
			work += b.work[v]
			if length := makespan - b.tails[v] - from; length > 0 && work > most*length {
				most = work / length
			}
		}
	}
	const rounding = 1e-6 // must not add a processor
	return math.Ceil(most * (1 - rounding))
}

// transfers bounds the seconds of transfer. The parents whose data is not
// transferred run before the task on its processor. That is a knapsack problem, and its
// fractional relaxation, solved greedily, leaves out the least.
func (b *bounder) transfers(makespan float64) float64 {
	total := 0.0
	for v := range b.tasks() {
		parents, first := b.parents.of(v), b.heads[v]
		for _, e := range parents {
			first = min(first, b.heads[e.node])
		}
		room := max(0, makespan-b.tails[v]-b.work[v]-first)
		workPerSecond := func(i int32) float64 {
			return b.work[parents[i].node] / max(parents[i].transfer, math.SmallestNonzeroFloat64)
		}
		for _, i := range stats.Order(len(parents), workPerSecond) {
			work := b.work[parents[i].node]
			if work > room {
				total += parents[i].transfer * (1 - room/work)
			}
			room = max(0, room-work)
		}
	}
	return total
}
