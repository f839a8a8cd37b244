package optimize

import (
	"math"
	"time"

	"github.com/wattflow/wattflow/internal/energy/site"
	"github.com/wattflow/wattflow/internal/numeric/minheap"
)

const (
	// These four are multiples of the typical price.
	//
	// waitingPerDay gives ties to the sooner time, and is too small to outweigh a real saving.
	waitingPerDay = 1e-4
	// prohibitive prices what is allowed only if nothing else is, such as nodes that the site lacks.
	prohibitive = 1e4
	// congestion is what an unbroken run pays on top in a step that is full, since much of what fills it can
	// move or is only expected. If that were prohibitive, one such step would bar a whole clean night.
	congestion = 1
	// tieTolerance keeps rounding from choosing a later start.
	tieTolerance = 1e-9

	// surplusChance is the assumed chance of an unforeseen surplus in the brightest step. It gives
	// ties to daylight, and gives up at most that share of a price.
	surplusChance = 0.01
)

// Demand is work to place within a window. Its nodes may be a fraction.
type Demand struct {
	Window site.Span
	Work   time.Duration
	Nodes  float64
}

// rigid reports whether the work fills its window.
func (d Demand) rigid() bool { return d.Window.Length() <= d.Work }

// Allocation is some of a demand's work, in one step.
type Allocation struct {
	Step int
	Work time.Duration
}

// Clip returns the part of a demand that lies on the horizon, from a time on. Of one whose
// window reaches past the end, that is a proportional share of the work.
func (h *Horizon) Clip(d Demand, from time.Duration) Demand {
	d.Window.Start = max(d.Window.Start, from)
	d.Window.End = max(d.Window.End, d.Window.Start+d.Work)
	if end := h.End(); d.Window.End > end {
		share := float64(max(0, end-d.Window.Start)) / float64(d.Window.Length())
		d.Window = site.Span{Start: min(d.Window.Start, end), End: end}
		d.Work = site.FromSeconds(d.Work.Seconds() * share)
	}
	return d
}

// Add puts work on the horizon.
func (h *Horizon) Add(allocations []Allocation, nodes float64) {
	slots, first, step := h.Slots, h.First, float64(h.Step)
	for _, a := range allocations {
		slots[a.Step-first].BusyNodes += nodes * (float64(a.Work) / step)
	}
}

// Remove takes off what Add put on.
func (h *Horizon) Remove(allocations []Allocation, nodes float64) { h.Add(allocations, -nodes) }

// AppendSpan appends the part of an unbroken run that is on the horizon.
func (h *Horizon) AppendSpan(allocations []Allocation, s site.Span) []Allocation {
	for k := max(h.First, h.StepAt(s.Start)); k < h.First+len(h.Slots) && h.StepStart(k) < s.End; k++ {
		allocations = append(allocations, Allocation{k, h.Overlap(s, k)})
	}
	return allocations
}

// PresentPrice returns the marginal price of running some more nodes in the first step.
func (h *Horizon) PresentPrice(nodes float64) float64 {
	h.offers = h.appendOffers(h.offers[:0], h.First, nodes, h.Step)
	return h.offers[0].price
}

// LastPrice returns what the last busy node of the first step pays.
func (h *Horizon) LastPrice() float64 {
	return h.marginalPrice(0, &h.supplies()[0], -float64(h.NodePower))
}

// Cost returns the sum of price × hours over some work that is not on the horizon.
func (h *Horizon) Cost(allocations []Allocation, nodes float64) (cost float64) {
	for i := 0; i < len(allocations); {
		step, work := allocations[i].Step, time.Duration(0)
		for ; i < len(allocations) && allocations[i].Step == step; i++ {
			work += allocations[i].Work
		}
		h.offers = h.appendOffers(h.offers[:0], step, nodes, work)
		for _, o := range h.offers {
			cost += o.price * o.Work.Hours()
		}
	}
	return cost
}

// CheapestSteps returns where a demand that may be paused costs least, by step, and the highest
// price that it pays. It takes the offers in merit order, which is optimal since each step's
// cost is convex.
//
// The result overwrites the demand's last allocations, which are off the horizon. What they would
// pay now is seldom passed, so dearer steps are at first not looked into.
func (h *Horizon) CheapestSteps(last []Allocation, d Demand) (_ []Allocation, marginalPrice float64) {
	if d.Work == 0 {
		return last[:0], 0
	}
	supplies, ceiling := h.supplies(), math.Inf(-1)
	power := d.Nodes * float64(h.NodePower) / float64(h.Step)
	for _, a := range last {
		i := a.Step - h.First
		if price := h.marginalPrice(i, &supplies[i], power*float64(a.Work-time.Second)); price > ceiling {
			ceiling = price
		}
	}
	if len(last) == 0 || !h.holdCheapest(d, ceiling) {
		h.holdCheapest(d, math.Inf(1))
	}
	allocations := last[:0]
	for _, o := range h.offers {
		if o.Work > 0 {
			allocations = append(allocations, o.Allocation)
		}
	}
	if len(h.dearest) > 0 {
		marginalPrice = -h.dearest[0].Key
	}
	return allocations, marginalPrice
}

// holdCheapest leaves work only in the cheapest offers of a demand's window, up to some price. It
// reports whether they make up the demand.
func (h *Horizon) holdCheapest(d Demand, ceiling float64) bool {
	h.offers, h.dearest = h.offers[:0], h.dearest[:0]
	first := h.StepAt(d.Window.Start)
	margins, lacking, i := h.marginsOf(first, h.StepsTo(d.Window.End)), d.Work, 0
	// No offer is given up until the demand is met, so until then they need no order.
	for ; i < len(margins) && lacking > 0; i++ {
		if m, k := &margins[i], first+i; m.price <= ceiling {
			var offered time.Duration
			h.offers, offered = h.appendOffersUpTo(h.offers, k, m, d.Nodes, min(d.Work, h.Overlap(d.Window, k)), ceiling)
			lacking -= offered
		}
	}
	if lacking > 0 && !math.IsInf(ceiling, 1) {
		return false
	}
	for lacking, _ = h.hold(0, lacking); i < len(margins); i++ {
		if ceiling = -h.dearest[0].Key; margins[i].price <= ceiling {
			h.holdOffers(first+i, &margins[i], d, 0, ceiling)
		}
	}
	return lacking == 0
}

// holdOffers adds a step's offers, up to some price, to those that are held for a demand that still
// lacks some work. It gives up the dearest that are then too many, and returns what it now lacks
// and how much the cost of what is held has changed, in the unit of Cost.
func (h *Horizon) holdOffers(step int, m *margin, d Demand, lacking time.Duration, ceiling float64) (_ time.Duration, cost float64) {
	first := len(h.offers)
	var offered time.Duration
	h.offers, offered = h.appendOffersUpTo(h.offers, step, m, d.Nodes, min(d.Work, h.Overlap(d.Window, step)), ceiling)
	return h.hold(first, lacking-offered)
}

// hold puts the offers from a first one in order, and gives up the dearest while less than nothing is lacking.
func (h *Horizon) hold(first int, lacking time.Duration) (_ time.Duration, cost float64) {
	for i := first; i < len(h.offers); i++ {
		cost += h.offers[i].price * float64(h.offers[i].Work)
		h.dearest.Push(minheap.Entry{Key: -h.offers[i].price, Tie: int32(-i), Item: int32(i)})
	}
	for lacking < 0 {
		o := &h.offers[h.dearest[0].Item]
		dropped := min(o.Work, -lacking)
		o.Work, lacking = o.Work-dropped, lacking+dropped
		cost -= o.price * float64(dropped)
		if o.Work == 0 {
			h.dearest.Pop()
		}
	}
	return lacking, cost / float64(time.Hour)
}

// CheapestStart returns the start at which a demand costs least if it is not paused, among
// those that allowed accepts; a nil one accepts all. Failing any, it is the window's start.
func (h *Horizon) CheapestStart(d Demand, allowed func(start time.Duration) bool) time.Duration {
	return h.leastCostStart(d, Delay{}, math.Inf(1), allowed)
}

// BestStart is CheapestStart with a price on delay, and with the site's capacity as a soft constraint.
func (h *Horizon) BestStart(d Demand, delay Delay) time.Duration {
	return h.leastCostStart(d, delay, congestion*h.TypicalPrice, nil)
}

// leastCostStart counts at most a surcharge on a step's price for the nodes that it lacks.
//
// The cost is a difference of prefix sums of the steps' prices. It is linear between the starts
// that put either end of the run on the edge of a step, or where delay begins, so only those are tried.
func (h *Horizon) leastCostStart(d Demand, delay Delay, surcharge float64, allowed func(start time.Duration) bool) time.Duration {
	first, latest := h.StepAt(d.Window.Start), d.Window.End-d.Work
	if latest <= d.Window.Start {
		return d.Window.Start
	}
	sums, perStep := []float64{0}, min(d.Work, h.Step)
	for k := first; h.StepStart(k) < d.Window.End; k++ {
		sum := sums[k-first]
		h.offers = h.appendOffers(h.offers[:0], k, d.Nodes, perStep)
		for _, o := range h.offers {
			if o.price == h.overflowPrice(&h.supply[k-h.First]) {
				o.price = min(o.price, h.marginsOf(k, k+1)[0].price+surcharge)
			}
			sum += o.price * float64(o.Work) / float64(perStep)
		}
		sums = append(sums, sum)
	}
	costTo := func(t time.Duration) float64 {
		i := min(h.StepAt(t)-first, len(sums)-2)
		return sums[i] + (sums[i+1]-sums[i])*h.InSteps(t-h.StepStart(first+i))
	}
	best, least := d.Window.Start, math.Inf(1)
	try := func(start time.Duration) {
		start = max(d.Window.Start, min(start, latest))
		cost := costTo(start+d.Work) - costTo(start)
		if delay.PerHour > 0 {
			cost += h.delayCost(d, delay, start+d.Work) / h.StepHours()
		}
		if cost < least-tieTolerance*h.TypicalPrice && (allowed == nil || allowed(start)) {
			best, least = start, cost
		}
	}
	for k := first; h.StepStart(k) < d.Window.End+h.Step; k++ {
		try(h.StepStart(k) - d.Work)
		try(h.StepStart(k))
	}
	try(delay.After - d.Work)
	return best
}
