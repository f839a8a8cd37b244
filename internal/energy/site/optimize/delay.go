package optimize

import (
	"time"

	"github.com/wattflow/wattflow/internal/energy/site"
	"github.com/wattflow/wattflow/internal/numeric/minheap"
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
	dearest := h.cheapest[:0]
	h.offers = h.offers[:0]
	held, cost := time.Duration(0), 0.0
	for k := h.StepAt(d.Window.Start); h.StepStart(k) < d.Window.End; k++ {
		first := len(h.offers)
		h.offers = h.appendOffers(h.offers, k, d.Nodes, min(d.Work, h.Overlap(d.Window, k)))
		for i := first; i < len(h.offers); i++ {
			o := h.offers[i]
			held, cost = held+o.Work, cost+o.price*o.Work.Hours()
			dearest.Push(minheap.Entry{Key: -o.price, Tie: int32(-i), Item: int32(i)})
		}
		for held > d.Work {
			o := &h.offers[dearest[0].Item]
			dropped := min(o.Work, held-d.Work)
			o.Work, held, cost = o.Work-dropped, held-dropped, cost-o.price*dropped.Hours()
			if o.Work == 0 {
				dearest.Pop()
			}
		}
		end := max(d.Window.Start, h.StepStart(k))
		for _, o := range h.offers[first:] {
			end += o.Work
		}
		if total := cost + h.delayCost(d, delay, end); held == d.Work && total < least {
			best, least = end, total
		}
	}
	h.cheapest = dearest
	return best
}
