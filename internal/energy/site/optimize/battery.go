package optimize

import (
	"cmp"
	"math"
	"slices"

	"github.com/wattflow/wattflow/internal/energy/site"
)

// wear is a cost on each kWh moved, as a share of the typical price. It keeps the battery
// still when nothing is gained, and gives up only gains that are smaller.
const wear = 1e-3

// block is an amount of energy or of power, at one price per kWh.
type block struct{ size, price float64 }

// increment is a way to end a step with more stored, by discharging less or by charging more.
// It pays as long as less than a level is stored.
type increment struct {
	block
	level float64
}

// batterySolver holds the buffers of ScheduleBattery.
type batterySolver struct {
	// value is the value function's slope: what each further kWh in store is worth, from the first.
	value, next []block
	increments  []increment
	steps       []batteryStep
	sources     []block
}

// batteryStep is the optimal rule of a step: discharge fully, then take the increments that pay.
type batteryStep struct {
	fullDischarge float64 // in kWh
	from, to      int     // in increments
}

// ScheduleBattery sets the battery's best power in the first steps of the horizon, for the load
// that is on it, and returns that of the first. The battery ends no emptier than it began the period.
//
// It is backward dynamic programming on the stored energy e, and exact:
//
//	V(k, e) = max over d of V(k+1, e + d) − cost(k, d)
//
// Each cost is convex and piecewise linear, so V is concave and piecewise linear. The maximum is
// then an infimal convolution, which merges the two sorted lists of slopes.
func (h *Horizon) ScheduleBattery(steps int, stored site.KWh) site.KW {
	b, solver := h.Battery, &h.battery
	if b.Capacity == 0 || b.MaxPower == 0 || steps <= 0 {
		return site.KW(h.Slots[0].Battery)
	}
	// The initial charge must be there at the end, even at a prohibitive price.
	required := block{float64(b.Initial), prohibitive * prohibitive * h.TypicalPrice}
	solver.value = append(solver.value[:0], required, block{float64(b.Capacity - b.Initial), h.terminalValue(steps)})
	solver.increments = solver.increments[:0]
	solver.steps = slices.Grow(solver.steps[:0], steps)[:steps]
	supplies := h.supplies()
	for i := steps - 1; i >= 0; i-- {
		if i == 0 {
			h.setPresentCurve(stored)
		}
		solver.steps[i] = h.stepBack(&h.Slots[i], supplies[i].curve)
	}
	for i, step := range solver.steps {
		next := float64(stored) - step.fullDischarge
		for _, more := range solver.increments[step.from:step.to] {
			next += max(0, min(more.size, more.level-next))
		}
		after := max(0, min(site.KWh(next), b.Capacity))
		h.Slots[i].Battery = float64(b.PowerFor(after-stored, h.StepHours()))
		stored = after
	}
	h.forgetMargins()
	return site.KW(h.Slots[0].Battery)
}

// terminalValue returns what a kWh is worth that is still stored after some steps. That is
// nothing if the bill ends within the horizon, and else the horizon's lowest import price.
func (h *Horizon) terminalValue(steps int) float64 {
	if steps < len(h.Slots) {
		return 0
	}
	least := h.Slots[0].Buy
	for i := range h.Slots {
		least = min(least, h.Slots[i].Buy)
	}
	if h.expectSurplus { // using it must beat keeping it, even after wear
		least -= 2 * wear * h.TypicalPrice / h.Battery.OneWay
	}
	return max(0, least) * h.Battery.OneWay
}

// stepBack turns the value function at a step's end into that at its start.
func (h *Horizon) stepBack(slot *Slot, curve []tier) batteryStep {
	solver, oneWay, hours := &h.battery, h.Battery.OneWay, h.StepHours()
	maxPower, load := float64(h.Battery.MaxPower), slot.load(h.NodePower)
	lowest := -min(maxPower, load)
	step := batteryStep{fullDischarge: -lowest * hours / oneWay, from: len(solver.increments)}
	add := func(kwh, price float64) {
		solver.increments = append(solver.increments, increment{block: block{kwh, price}})
	}
	power := lowest
	for _, t := range curve {
		upTo := min(t.UpTo-load, maxPower)
		if discharging := min(upTo, 0); discharging > power {
			add((discharging-power)*hours/oneWay, t.Price*oneWay-wear*h.TypicalPrice)
			power = discharging
		}
		if upTo > power {
			add((upTo-power)*hours*oneWay, t.Price/oneWay+wear*h.TypicalPrice)
			power = upTo
		}
		if power >= maxPower {
			break
		}
	}
	step.to = len(solver.increments)
	increments := solver.increments[step.from:]
	// At a negative price losses pay, and the cost is not convex. This makes it so.
	for i := len(increments) - 2; i >= 0; i-- {
		increments[i].price = min(increments[i].price, increments[i+1].price)
	}
	solver.merge(increments, maxPower*hours*oneWay, float64(h.Battery.Capacity))
	return step
}

// merge sets the levels of some increments, whose prices rise, and adds their slopes to the value
// function. The result begins a full charge below empty, and is cut to the battery's range.
func (s *batterySolver) merge(increments []increment, belowEmpty, capacity float64) {
	value, merged, level := s.value, s.next[:0], 0.0
	for last := len(increments) - 1; last >= 0 || len(value) > 0 && capacity > 0; {
		var b block
		if len(value) > 0 && (last < 0 || value[0].price > increments[last].price) {
			b, value = value[0], value[1:]
			level += b.size
		} else {
			b, increments[last].level = increments[last].block, level
			last--
		}
		if b.size <= belowEmpty {
			belowEmpty -= b.size
			continue
		}
		b.size, belowEmpty = clamp(b.size-belowEmpty, 0, capacity), 0
		capacity -= b.size
		if n := len(merged); n > 0 && merged[n-1].price == b.price {
			merged[n-1].size += b.size
		} else if b.size > 0 {
			merged = append(merged, b)
		}
	}
	s.value, s.next = merged, s.value
}

// setPresentCurve puts the ways to meet a load in the first step in merit order: the sun, the
// grid, charging less and discharging more. A task that took the battery's power as fixed would
// see the grid's price for sun that the battery could do without.
func (h *Horizon) setPresentCurve(stored site.KWh) {
	b, sources := h.Battery, h.battery.sources[:0]
	powerTo := func(level float64) float64 {
		return float64(max(-b.MaxPower, min(b.PowerFor(site.KWh(level)-stored, h.StepHours()), b.MaxPower)))
	}
	add := func(kw, price float64) {
		if kw > 0 {
			sources = append(sources, block{kw, price})
		}
	}
	level := 0.0
	for _, value := range h.battery.value {
		from, to := powerTo(level), powerTo(level+value.size)
		add(to-max(from, 0), value.price*b.OneWay)
		add(min(to, 0)-from, value.price/b.OneWay)
		level += value.size
	}
	supplied := 0.0
	for _, t := range h.supplies()[0].curve {
		if !math.IsInf(supplied, 1) {
			add(t.UpTo-supplied, t.Price)
			supplied = t.UpTo
		}
	}
	slices.SortStableFunc(sources, func(a, b block) int { return cmp.Compare(a.price, b.price) })
	h.PresentCurve = h.PresentCurve[:0]
	supplied = -max(0, powerTo(level)) // the curve begins with the battery charging all that it can
	for _, source := range sources {
		supplied += source.size
		h.PresentCurve = append(h.PresentCurve, tier{supplied, source.price})
	}
	h.battery.sources = sources
}
