package optimize

import (
	"math"
	"time"

	"github.com/wattflow/wattflow/internal/energy/site"
)

// Delay is what a demand's end adds to the objective. The zero Delay adds nothing.
type Delay struct {
	After   time.Duration // an end up to this is free
	PerHour float64
}

// delayCost returns what an end adds, in the unit of [Horizon.Cost].
func (h *Horizon) delayCost(d Demand, delay Delay, end time.Duration) float64 {
	return delay.PerHour * max(0, end-delay.After).Hours() / max(d.Nodes*float64(h.NodePower), tinyKW)
}

// BestEnd returns the end of the window in which a demand that may be paused costs least, with
// its delay. It sweeps the steps, and holds the cheapest offers so far that make up the work.
func (h *Horizon) BestEnd(d Demand, delay Delay) time.Duration {
	if delay.PerHour == 0 || d.rigid() {
		return d.Window.End
	}
	best := d.Window.Start + d.Work
	least := h.Cost(h.AppendSpan(nil, site.SpanFrom(d.Window.Start, d.Work)), d.Nodes) + h.delayCost(d, delay, best)
	h.offers, h.dearest = h.offers[:0], h.dearest[:0]
	lacking, cost := d.Work, 0.0
	for k := h.StepAt(d.Window.Start); h.StepStart(k) < d.Window.End; k++ {
		first, change := len(h.offers), 0.0
		lacking, change = h.holdOffers(k, &h.marginsOf(k, k+1)[0], d, lacking, math.Inf(1))
		cost += change
		end := max(d.Window.Start, h.StepStart(k))
		for _, o := range h.offers[first:] {
			end += o.Work
		}
		if total := cost + h.delayCost(d, delay, end); lacking == 0 && total < least {
			best, least = end, total
		}
	}
	return best
}
