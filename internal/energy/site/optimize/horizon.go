// Package optimize places work and battery power in the steps ahead at least cost.
//
// Nodes are a fluid here: a step holds any work up to its node time. [Horizon.Solve] finds
// the joint optimum as a linear program. The Horizon's other methods find the best place
// for one demand, or the battery's best powers, with all else fixed. [LowerBound] solves
// the same program with the true future.
//
// Inside the package, powers are plain numbers of kW and energies of kWh. A price is what a
// kWh adds to the objective.
package optimize

import (
	"math"
	"time"

	"github.com/wattflow/wattflow/internal/energy/site"
	"github.com/wattflow/wattflow/internal/numeric/minheap"
)

// Horizon is the steps ahead, with their expected conditions and the load that is placed in them.
type Horizon struct {
	*site.Site
	*State
	// expectSurplus breaks ties so as to leave room for solar power that nobody foresaw.
	// At one flat price, ties decide most things.
	expectSurplus bool

	supply  []supply // by slot; empty until it is needed
	margins []margin // by slot

	// Buffers.
	offers  []offer
	dearest minheap.Heap
	battery batterySolver
}

// State is what a Horizon remembers, as plain data.
type State struct {
	First int // the step of Slots[0]
	Slots []Slot
	Peak  site.KW // imports up to this raise no demand charge
	// TypicalPrice is the scale of tolerances and penalties.
	TypicalPrice float64
	MaxSolar     float64
	// PresentCurve prices the first step's load, with the battery giving way to it.
	// It is empty until the battery is scheduled.
	PresentCurve []tier
}

// NewHorizon returns a horizon that works on a state. Set expectSurplus if the schedule will be
// revised as the day goes on, since only then can it use an unforeseen surplus.
func NewHorizon(s *site.Site, state *State, expectSurplus bool) *Horizon {
	return &Horizon{Site: s, State: state, expectSurplus: expectSurplus}
}

// Slot is a step of a horizon.
type Slot struct {
	Solar     float64
	FixedLoad float64 // with no node busy
	Buy, Sell float64
	BusyNodes float64
	Battery   float64
	Scenarios Scenarios
}

// ScenarioCount is the number of solar scenarios. Each adds a variable per step to the program.
const ScenarioCount = 5

// Scenarios are equally likely solar powers, from the least. All zero, they leave the sun certain.
type Scenarios [ScenarioCount]float64

func newSlot(s *site.Site, c site.Conditions) Slot {
	return Slot{Solar: c[site.Solar], FixedLoad: float64(s.Load(c, 0)), Buy: s.ImportCost(c), Sell: s.ExportValue(c)}
}

// uncertain reports whether the slot's cost is the mean over its scenarios. At a negative
// price the panels are curtailed, so they make no difference.
func (s *Slot) uncertain() bool { return s.Scenarios[ScenarioCount-1] > 0 && s.Buy > 0 }

// expectedPrice returns the mean price of a kWh that is imported in the k darkest
// scenarios, and taken from the exports in the others.
func (s *Slot) expectedPrice(k int) float64 { return s.Sell + (s.Buy-s.Sell)*float64(k)/ScenarioCount }

func (s *Slot) load(nodePower site.KW) float64 { return s.FixedLoad + float64(nodePower)*s.BusyNodes }

// Reset makes the horizon some empty steps, from a first one.
func (h *Horizon) Reset(first, steps int) {
	h.First, h.Slots = first, make([]Slot, steps)
	h.forgetSupplies()
}

// Advance drops the steps before one.
func (h *Horizon) Advance(first int) {
	h.First, h.Slots = first, h.Slots[first-h.First:]
	h.forgetSupplies()
}

// End returns when the last step ends.
func (h *Horizon) End() time.Duration { return h.StepStart(h.First + len(h.Slots)) }

// ClearWork takes all work off, but for what the first step has already done.
func (h *Horizon) ClearWork(doneNodes float64) {
	for i := range h.Slots {
		h.Slots[i].BusyNodes = 0
	}
	h.Slots[0].BusyNodes = doneNodes
}

// SetConditions sets what is expected of each step. With no scenarios, the sun is certain.
// Where exports earn more than imports cost, the price that applies with no task running
// stands for both, which keeps each step's cost convex.
func (h *Horizon) SetConditions(ahead []site.Conditions, scenarios []Scenarios) {
	const hoursPerDay = 24 // the demand charge counts as a price that is spread over a day
	h.TypicalPrice, h.MaxSolar, h.PresentCurve = h.PeakCost()/hoursPerDay, 0, h.PresentCurve[:0]
	h.forgetSupplies()
	for i, c := range ahead {
		slot := newSlot(h.Site, c)
		exportsWhenIdle := slot.Sell*(slot.Solar-slot.FixedLoad) > max(0, -slot.Buy*slot.FixedLoad)
		if exportsWhenIdle {
			slot.Buy = max(slot.Buy, slot.Sell)
		}
		slot.Sell = min(slot.Sell, max(0, slot.Buy))
		slot.BusyNodes, slot.Battery = h.Slots[i].BusyNodes, h.Slots[i].Battery
		if i < len(scenarios) {
			slot.Scenarios = scenarios[i]
		}
		h.Slots[i] = slot
		h.MaxSolar = max(h.MaxSolar, slot.Solar)
		h.TypicalPrice += math.Abs(slot.Buy) / float64(len(ahead))
	}
	if h.TypicalPrice == 0 {
		h.TypicalPrice = 1
	}
}

// Separable reports whether each of some demands costs the same wherever the others are: there is
// one price in each step, and there are nodes for all at once. They then need no joint optimum.
func (h *Horizon) Separable(demands []Demand) bool {
	if h.Battery.Capacity > 0 || h.MaxSolar > 0 || h.PeakCost() > 0 {
		return false
	}
	nodes := 0.0
	for _, d := range demands {
		nodes += d.Nodes
	}
	return nodes <= float64(h.Nodes)
}
