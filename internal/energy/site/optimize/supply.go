package optimize

import (
	"math"
	"slices"
	"time"

	"github.com/wattflow/wattflow/internal/energy/site"
)

// tier is a part of a supply curve: the price of each kWh, up to some total power.
type tier struct{ UpTo, Price float64 }

// peakPenalty stands in for the demand charge, which no single step can price. Imports above the
// peak, up to each share of the site's power, bear that multiple of the charge per kWh. It is
// convex, so that an excess is spread thin, and not piled on one step.
var peakPenalty = [...]struct{ share, multiple float64 }{{0.01, 0.25}, {0.03, 0.5}, {0.07, 1}, {0.15, 2}, {0.3, 4}, {math.Inf(1), 8}}

// tinyKW stands in for a power of zero where that would give NaN.
const tinyKW = 1e-12

// supply is what a slot's conditions make of its prices, whatever work is in it.
type supply struct {
	curve   []tier  // the marginal price as a function of the site's demand
	chance  float64 // of a surplus that nobody foresaw
	waiting float64 // see waitingPerDay
}

// margin is where a slot's demand stands on its supply curve. Every task that is placed looks at
// all the slots of its window and changes few, so it is kept while the slot's busy nodes stay the same.
type margin struct {
	busyNodes float64 // NaN if it is out of date
	price     float64 // for a task
	demand    float64
	curve     []tier // the tiers that are not full
}

// marginsOf returns the margins of the steps from one up to another.
func (h *Horizon) marginsOf(from, to int) []margin {
	supplies, first := h.supplies(), from-h.First
	margins, slots := h.margins[first:to-h.First], h.Slots[first:to-h.First]
	for i := range margins {
		if m, slot := &margins[i], &slots[i]; m.busyNodes != slot.BusyNodes {
			s := &supplies[first+i]
			m.curve, m.demand = h.curveAbove(first+i, s, 0)
			m.busyNodes, m.price = slot.BusyNodes, s.taskPrice(m.curve[0].Price, slot)
		}
	}
	return margins
}

// forgetMargins follows a change of the curves, or of the battery's powers.
func (h *Horizon) forgetMargins() {
	h.margins = slices.Grow(h.margins[:0], len(h.Slots))[:len(h.Slots)]
	for i := range h.margins {
		h.margins[i].busyNodes = math.NaN()
	}
}

// taskPrice returns what a task counts for a kWh of some price.
func (s *supply) taskPrice(price float64, slot *Slot) float64 {
	return price - s.chance*(price-slot.Sell) + s.waiting
}

// supplies returns the supply of each slot. It is worked out once after each change of the conditions.
func (h *Horizon) supplies() []supply {
	if len(h.supply) == 0 {
		h.setSupplies()
	}
	return h.supply
}

func (h *Horizon) forgetSupplies() { h.supply = h.supply[:0] }

func (h *Horizon) setSupplies() {
	h.forgetMargins()
	h.supply = slices.Grow(h.supply, len(h.Slots))[:len(h.Slots)]
	for i := range h.Slots {
		slot, s := &h.Slots[i], &h.supply[i]
		*s = supply{curve: h.appendCurve(s.curve[:0], slot), waiting: h.TypicalPrice * waitingPerDay * float64(h.StepStart(i)) / float64(site.Day)}
		if h.expectSurplus && slot.Solar > 0 {
			s.chance = surplusChance * slot.Solar / h.MaxSolar
		}
	}
}

func (h *Horizon) appendCurve(curve []tier, s *Slot) []tier {
	peak := math.Inf(1)
	if h.PeakCost() > 0 {
		peak = float64(h.Peak)
	}
	switch {
	case s.uncertain():
		for k, solar := range s.Scenarios {
			curve = append(curve, tier{min(solar, s.Solar+peak), s.expectedPrice(k)})
		}
	case s.Buy < 0:
		curve = append(curve, tier{peak, s.Buy})
	default:
		curve = append(curve, tier{s.Solar, s.Sell})
	}
	curve = append(curve, tier{s.Solar + peak, max(0, s.Buy)})
	if h.PeakCost() > 0 {
		sitePower := max(float64(h.NodePower*site.KW(h.Nodes)+h.Battery.MaxPower), tinyKW)
		for _, over := range peakPenalty {
			curve = append(curve, tier{s.Solar + peak + over.share*sitePower, max(0, s.Buy) + over.multiple*h.PeakCost()})
		}
	}
	return curve
}

// curveAbove returns the tiers of slot i that its demand, with some more kW, does not fill, and that demand.
func (h *Horizon) curveAbove(i int, s *supply, moreKW float64) (curve []tier, demand float64) {
	slot := &h.Slots[i]
	curve, demand = h.PresentCurve, slot.load(h.NodePower)+moreKW
	if i > 0 || len(curve) == 0 {
		curve = s.curve
		demand += slot.Battery
	}
	for len(curve) > 1 && curve[0].UpTo <= demand {
		curve = curve[1:]
	}
	return curve, demand
}

// marginalPrice returns what a task pays in slot i, on top of some more kW, if there are nodes for it.
func (h *Horizon) marginalPrice(i int, s *supply, moreKW float64) float64 {
	curve, _ := h.curveAbove(i, s, moreKW)
	return s.taskPrice(curve[0].Price, &h.Slots[i])
}

// offer is time in a step, at a marginal price.
type offer struct {
	Allocation
	price float64
}

// appendOffers walks up a step's supply curve from its present demand, and appends what it
// costs to run some more nodes for up to some time.
func (h *Horizon) appendOffers(offers []offer, step int, nodes float64, most time.Duration) []offer {
	offers, _ = h.appendOffersUpTo(offers, step, &h.marginsOf(step, step+1)[0], nodes, most, math.Inf(1))
	return offers
}

// appendOffersUpTo is appendOffers from a step's margin up to some price. It also returns the time on offer.
func (h *Horizon) appendOffersUpTo(offers []offer, step int, m *margin, nodes float64, most time.Duration, ceiling float64) (_ []offer, offered time.Duration) {
	slot, s := &h.Slots[step-h.First], &h.supply[step-h.First]
	available := h.partOfStep(float64(h.Nodes)-slot.BusyNodes, nodes, most)
	power := nodes*float64(h.NodePower) + tinyKW
	for i := 0; offered < available && i < len(m.curve); i++ {
		if upTo := h.partOfStep(m.curve[i].UpTo-m.demand, power, available); upTo > offered {
			price := s.taskPrice(m.curve[i].Price, slot)
			if price > ceiling {
				return offers, offered
			}
			offers, offered = append(offers, offer{Allocation{step, upTo - offered}, price}), upTo
		}
	}
	if price := h.overflowPrice(s); offered < most && price <= ceiling {
		offers, offered = append(offers, offer{Allocation{step, most - offered}, price}), most
	}
	return offers, offered
}

// overflowPrice is that of nodes that the site lacks.
func (h *Horizon) overflowPrice(s *supply) float64 { return prohibitive * (h.TypicalPrice + s.waiting) }

// partOfStep returns for how much of a step, up to a limit, some room holds a need. Whole seconds
// keep rounding from leaving slivers.
func (h *Horizon) partOfStep(room, need float64, limit time.Duration) time.Duration {
	switch {
	case room >= need:
		return limit
	case room <= 0:
		return 0
	}
	return min(limit, time.Duration(room/need*float64(h.Step/time.Second)+0.5)*time.Second)
}
