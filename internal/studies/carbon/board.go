package carbon

import (
	"math"
	"slices"
	"time"

	"github.com/wattflow/wattflow/internal/numeric/minheap"
)

// board is a plan of the steps ahead, in which nodes are a fluid: a step holds any
// work up to its node time.
type board struct {
	*site
	first int // the step of cells[0]
	cells []cell
	peak  float64 // imports up to this raise no demand charge
	scale float64 // a typical price, against which ties are broken
	// present prices the first step's load, with the battery giving way to it. It is empty
	// until the battery is planned.
	present []tier
	// hopeful gives ties to what leaves room for a surplus that nobody foresaw, which only
	// a plan that is corrected can use. At one flat price, ties decide most things.
	hopeful   bool
	brightest float64 // the most sun in a step

	offers   []offer
	cheapest minheap.Heap // of the offers
}

// cell is a step of a plan.
type cell struct {
	solar, fixed  float64 // fixed is the load with no node busy
	buy, sell     float64
	busy, battery float64
	suns          suns
}

// suns are equally likely amounts of sun, from the least. All zero, they leave the sun certain.
type suns [sunCases]float64

const sunCases = 5

// unsure reports whether the step's cost is the mean over its suns. At a negative price the sun is let go.
func (c *cell) unsure() bool { return c.suns[sunCases-1] > 0 && c.buy > 0 }

// sunPrice is what a kWh costs on average that only the suns from one on can give.
func (c *cell) sunPrice(k int) float64 { return c.sell + (c.buy-c.sell)*float64(k)/sunCases }

func (s *site) cell(c conditions) cell {
	return cell{solar: c[solar], fixed: s.load(c, 0), buy: s.buy(c), sell: s.sell(c)}
}

// expect sets the conditions of the steps. Where exports earn more than imports
// cost, the price that applies with no task running stands for both, which keeps
// each step's cost convex. With no suns, the sun is certain.
func (b *board) expect(ahead []conditions, suns []suns) {
	b.scale, b.present, b.brightest = b.peakPrice()/24, b.present[:0], 0
	for i, c := range ahead {
		next := b.cell(c)
		if exports := next.sell*(next.solar-next.fixed) > max(0, -next.buy*next.fixed); exports {
			next.buy = max(next.buy, next.sell)
		}
		next.sell = min(next.sell, max(0, next.buy))
		next.busy, next.battery = b.cells[i].busy, b.cells[i].battery
		if i < len(suns) {
			next.suns = suns[i]
		}
		b.cells[i], b.brightest = next, max(b.brightest, next.solar)
		b.scale += math.Abs(next.buy) / float64(len(ahead))
	}
	if b.scale == 0 {
		b.scale = 1
	}
}

const (
	// These are shares of a typical price. Waiting a day costs a little, so that ties go to the sooner.
	waitingPerDay = 1e-4
	prohibitive   = 1e4
	// windfall is the chance of an unforeseen surplus in the brightest step of a hopeful board.
	windfall = 0.01
)

// tier is the price of each kWh that the site needs, up to some power.
type tier struct{ upTo, price float64 }

// overPeak grades imports above the peak, so that an excess is spread thin: up to each
// share of the site's power, a kWh bears so much of the demand charge.
var overPeak = [...]tier{{0.01, 0.25}, {0.03, 0.5}, {0.07, 1}, {0.15, 2}, {0.3, 4}, {math.Inf(1), 8}}

type tiers [sunCases + 1 + len(overPeak)]tier

// tiersOf returns a step's cost as a function of the site's demand, in a buffer.
func (b *board) tiersOf(c *cell, buffer *tiers) []tier {
	peak := math.Inf(1)
	if b.peakPrice() > 0 {
		peak = b.peak
	}
	list := buffer[:0]
	switch {
	case c.unsure():
		for k, sun := range c.suns {
			list = append(list, tier{min(sun, c.solar+peak), c.sunPrice(k)})
		}
	case c.buy < 0:
		list = append(list, tier{peak, c.buy})
	default:
		list = append(list, tier{c.solar, c.sell})
	}
	list = append(list, tier{c.solar + peak, max(0, c.buy)})
	if b.peakPrice() > 0 {
		power := b.nodeKW*float64(b.nodes) + b.battery.kw
		for _, over := range overPeak {
			list = append(list, tier{c.solar + peak + over.upTo*max(power, 1e-9), max(0, c.buy) + over.price*b.peakPrice()})
		}
	}
	return list
}

// claim is work to place on a board. Its nodes may be a fraction.
type claim struct {
	window span
	work   time.Duration
	nodes  float64
}

// piece is some of a claim's work, in one step.
type piece struct {
	step int
	work time.Duration
}

// add puts pieces on the board or, with negative nodes, takes them off.
func (b *board) add(pieces []piece, nodes float64) {
	for _, p := range pieces {
		b.cells[p.step-b.first].busy += nodes * b.share(p.work)
	}
}

// offer is time in a step, at a price.
type offer struct {
	piece
	price float64
}

// appendOffers appends what it costs to run some nodes for up to some time in a step.
func (b *board) appendOffers(offers []offer, step int, nodes float64, most time.Duration) []offer {
	c := &b.cells[step-b.first]
	waiting := b.scale * waitingPerDay * float64(b.edge(step-b.first)) / float64(day)
	luck := 0.0
	if b.hopeful && c.solar > 0 {
		luck = windfall * c.solar / b.brightest
	}
	// Whole seconds keep rounding from leaving slivers.
	clip := func(steps float64, limit time.Duration) time.Duration {
		if steps >= 1 {
			return limit
		}
		return min(limit, time.Duration(max(0, steps)*b.step.Seconds()+0.5)*time.Second)
	}
	room, taken := clip((float64(b.nodes)-c.busy)/nodes, most), time.Duration(0)
	var buffer tiers
	list, demand := b.present, c.fixed+b.nodeKW*c.busy
	if step > b.first || len(list) == 0 {
		list, demand = b.tiersOf(c, &buffer), demand+c.battery
	}
	for _, t := range list {
		if t.upTo <= demand || taken == room {
			continue
		}
		if upTo := clip((t.upTo-demand)/max(nodes*b.nodeKW, 1e-12), room); upTo > taken {
			offers, taken = append(offers, offer{piece{step, upTo - taken}, t.price - luck*(t.price-c.sell) + waiting}), upTo
		}
	}
	if taken < most {
		offers = append(offers, offer{piece{step, most - taken}, prohibitive * (b.scale + waiting)})
	}
	return offers
}

// costOf returns the sum of price × hours over some pieces that are not on the board.
func (b *board) costOf(pieces []piece, nodes float64) (cost float64) {
	for i := 0; i < len(pieces); {
		step, work := pieces[i].step, time.Duration(0)
		for ; i < len(pieces) && pieces[i].step == step; i++ {
			work += pieces[i].work
		}
		b.offers = b.appendOffers(b.offers[:0], step, nodes, work)
		for _, o := range b.offers {
			cost += o.price * o.work.Hours()
		}
	}
	return cost
}

// cheapestPieces returns where a claim that may be paused costs least, by step, and the
// highest price that it pays.
func (b *board) cheapestPieces(pieces []piece, c claim) (_ []piece, dearest float64) {
	offers := b.offers[:0]
	for k := b.stepAt(c.window.Start); b.edge(k) < c.window.End; k++ {
		offers = b.appendOffers(offers, k, c.nodes, min(c.work, c.window.within(b.edge(k), b.edge(k+1))))
	}
	b.offers, b.cheapest = offers, b.cheapest[:0]
	for i, o := range offers {
		b.cheapest.Push(minheap.Entry{Key: o.price, Tie: int32(i), Item: int32(i)})
	}
	for left := c.work; left > 0 && len(b.cheapest) > 0; {
		best := offers[b.cheapest.Pop().Item]
		best.work = min(best.work, left)
		pieces, left, dearest = append(pieces, best.piece), left-best.work, best.price
	}
	slices.SortFunc(pieces, func(a, b piece) int { return a.step - b.step })
	return pieces, dearest
}

// cheapestStart returns the start at which a claim costs least if it is not paused,
// among those that allowed accepts. Failing any, it is the window's start.
func (b *board) cheapestStart(c claim, allowed func(start time.Duration) bool) time.Duration {
	first, latest := b.stepAt(c.window.Start), c.window.End-c.work
	if latest <= c.window.Start {
		return c.window.Start
	}
	sums := []float64{0} // of the mean prices of the steps before each
	for k, most := first, min(c.work, b.step); b.edge(k) < c.window.End; k++ {
		sum := sums[k-first]
		b.offers = b.appendOffers(b.offers[:0], k, c.nodes, most)
		for _, o := range b.offers {
			sum += o.price * float64(o.work) / float64(most)
		}
		sums = append(sums, sum)
	}
	costTo := func(t time.Duration) float64 {
		i := min(b.stepAt(t)-first, len(sums)-2)
		return sums[i] + (sums[i+1]-sums[i])*b.share(t-b.edge(first+i))
	}
	// The cost is linear between the starts that put either end on an edge.
	best, least := c.window.Start, math.Inf(1)
	for k := first; b.edge(k) < c.window.End+b.step; k++ {
		for _, start := range [...]time.Duration{b.edge(k) - c.work, b.edge(k)} {
			start = max(c.window.Start, min(start, latest))
			if cost := costTo(start+c.work) - costTo(start); cost < least-1e-9*b.scale && (allowed == nil || allowed(start)) {
				best, least = start, cost
			}
		}
	}
	return best
}

// appendPieces appends the part of a span that is on the board.
func (b *board) appendPieces(pieces []piece, s span) []piece {
	for k := max(b.first, b.stepAt(s.Start)); k < b.first+len(b.cells) && b.edge(k) < s.End; k++ {
		pieces = append(pieces, piece{k, s.within(b.edge(k), b.edge(k+1))})
	}
	return pieces
}

func (b *board) end() time.Duration { return b.edge(b.first + len(b.cells)) }
