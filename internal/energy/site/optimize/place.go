package optimize

import (
	"math"
	"slices"
	"time"

	"github.com/wattflow/wattflow/internal/energy/site"
	"github.com/wattflow/wattflow/internal/numeric/minheap"
)

const (
	// These three are multiples of the typical price.
	//
	// waitingPerDay gives ties to the sooner time, and is too small to outweigh a real saving.
	waitingPerDay = 1e-4
	// prohibitive prices what is allowed only if nothing else is, such as nodes that the site lacks.
	prohibitive = 1e4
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
	for _, a := range allocations {
		h.Slots[a.Step-h.First].BusyNodes += nodes * h.InSteps(a.Work)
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

// offer is time in a step, at a marginal price.
type offer struct {
	Allocation
	price float64
}

// appendOffers walks up a step's supply curve from its present demand, and appends what it
// costs to run some more nodes for up to some time.
func (h *Horizon) appendOffers(offers []offer, step int, nodes float64, most time.Duration) []offer {
	slot := &h.Slots[step-h.First]
	waiting := h.TypicalPrice * waitingPerDay * float64(h.StepStart(step-h.First)) / float64(site.Day)
	chance := 0.0
	if h.expectSurplus && slot.Solar > 0 {
		chance = surplusChance * slot.Solar / h.MaxSolar
	}
	var buffer curveBuffer
	curve, demand := h.PresentCurve, slot.load(h.NodePower)
	if step > h.First || len(curve) == 0 {
		curve = h.supplyCurve(slot, &buffer)
		demand += slot.Battery
	}
	available := h.partOfStep((float64(h.Nodes)-slot.BusyNodes)/nodes, most)
	power := max(nodes*float64(h.NodePower), tinyKW)
	var offered time.Duration
	for _, t := range curve {
		if t.UpTo <= demand || offered == available {
			continue
		}
		if upTo := h.partOfStep((t.UpTo-demand)/power, available); upTo > offered {
			offers = append(offers, offer{Allocation{step, upTo - offered}, t.Price - chance*(t.Price-slot.Sell) + waiting})
			offered = upTo
		}
	}
	if offered < most {
		offers = append(offers, offer{Allocation{step, most - offered}, prohibitive * (h.TypicalPrice + waiting)})
	}
	return offers
}

// partOfStep returns a share of a step, up to a limit. Whole seconds keep rounding from leaving slivers.
func (h *Horizon) partOfStep(share float64, limit time.Duration) time.Duration {
	if share >= 1 {
		return limit
	}
	return min(limit, time.Duration(max(0, share)*h.Step.Seconds()+0.5)*time.Second)
}

// PresentPrice returns the marginal price of running some more nodes in the first step.
func (h *Horizon) PresentPrice(nodes float64) float64 {
	h.offers = h.appendOffers(h.offers[:0], h.First, nodes, h.Step)
	return h.offers[0].price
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
// cost is convex. The result reuses a buffer.
func (h *Horizon) CheapestSteps(buffer []Allocation, d Demand) (_ []Allocation, marginalPrice float64) {
	h.offers = h.offers[:0]
	for k := h.StepAt(d.Window.Start); h.StepStart(k) < d.Window.End; k++ {
		h.offers = h.appendOffers(h.offers, k, d.Nodes, min(d.Work, h.Overlap(d.Window, k)))
	}
	h.cheapest = h.cheapest[:0]
	for i, o := range h.offers {
		h.cheapest.Push(minheap.Entry{Key: o.price, Tie: int32(i), Item: int32(i)})
	}
	allocations := buffer[:0]
	for left := d.Work; left > 0 && len(h.cheapest) > 0; {
		best := h.offers[h.cheapest.Pop().Item]
		best.Work = min(best.Work, left)
		allocations = append(allocations, best.Allocation)
		left -= best.Work
		marginalPrice = best.price
	}
	slices.SortFunc(allocations, func(a, b Allocation) int { return a.Step - b.Step })
	return allocations, marginalPrice
}

// CheapestStart returns the start at which a demand costs least if it is not paused, among
// those that allowed accepts; a nil one accepts all. Failing any, it is the window's start.
func (h *Horizon) CheapestStart(d Demand, allowed func(start time.Duration) bool) time.Duration {
	return h.BestStart(d, Delay{}, allowed)
}

// BestStart is CheapestStart with a price on delay.
//
// The cost is a difference of prefix sums of the steps' prices. It is linear between the starts
// that put either end of the run on the edge of a step, or where delay begins, so only those are tried.
func (h *Horizon) BestStart(d Demand, delay Delay, allowed func(start time.Duration) bool) time.Duration {
	first, latest := h.StepAt(d.Window.Start), d.Window.End-d.Work
	if latest <= d.Window.Start {
		return d.Window.Start
	}
	sums, perStep := []float64{0}, min(d.Work, h.Step)
	for k := first; h.StepStart(k) < d.Window.End; k++ {
		sum := sums[k-first]
		h.offers = h.appendOffers(h.offers[:0], k, d.Nodes, perStep)
		for _, o := range h.offers {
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
