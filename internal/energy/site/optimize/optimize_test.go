package optimize

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/wattflow/wattflow/internal/energy/site"
	"github.com/wattflow/wattflow/internal/energy/site/sitetest"
)

// horizonOf returns an hourly horizon on a site with nodes of 1 kW and a battery of 4 kWh.
func horizonOf(expectSurplus bool, ahead []site.Conditions, scenarios ...Scenarios) *Horizon {
	s := &site.Site{Nodes: 10, NodePower: 1, Weights: site.Weights{Kg: 1}, Step: time.Hour, Battery: site.Battery{Capacity: 4, MaxPower: 4, OneWay: 0.95}}
	h := NewHorizon(s, new(State), expectSurplus)
	h.Reset(0, len(ahead))
	h.SetConditions(ahead, scenarios)
	return h
}

// sunnyHorizon has a surplus of 4 kW now, as much as the battery holds, a likely larger one in an hour, and then a night.
func sunnyHorizon() *Horizon {
	return horizonOf(false, []site.Conditions{
		{site.Solar: 4, site.Intensity: 300}, {site.Solar: 8, site.Intensity: 300}, {site.BaseLoad: 9, site.Intensity: 300}, {site.Intensity: 300},
	}, Scenarios{}, Scenarios{1, 6, 8, 9, 10})
}

func TestTheBatteryTakesASureSurplusBeforeALikelyOne(t *testing.T) {
	if kw := sunnyHorizon().ScheduleBattery(3, 0); kw < 3 {
		t.Errorf("it charges at %v kW, and counts on a sun that may give 1", kw)
	}
}

func TestATaskMayTakeTheSunThatTheBatteryCanDoWithout(t *testing.T) {
	h := sunnyHorizon()
	h.ScheduleBattery(3, 0)
	// Without it, the battery would fill in the next hour, from the grid in one case of five.
	if price := h.Cost([]Allocation{{0, time.Hour}}, 3); price > 0.3/5 {
		t.Errorf("a kWh costs %v kg, and the grid's costs 0.3", price)
	}
}

// flatHorizon has one price, and in its third hour a sun that is not expected to pass the load.
func flatHorizon() *Horizon {
	night := site.Conditions{site.BaseLoad: 2, site.Intensity: 300}
	return horizonOf(true, []site.Conditions{night, night, {site.Solar: 1.9, site.BaseLoad: 2, site.Intensity: 300}, night})
}

func TestAtAFlatPriceTheBatteryMakesRoomAtOnce(t *testing.T) {
	sitetest.Near(t, "the battery's power", float64(flatHorizon().ScheduleBattery(4, 3)), -2)
}

func TestAtAFlatPriceATaskWaitsForTheSun(t *testing.T) {
	allocations, _ := flatHorizon().CheapestSteps(nil, Demand{site.SpanFrom(0, 4*time.Hour), time.Hour, 1})
	if len(allocations) != 1 || allocations[0].Step != 2 {
		t.Errorf("it runs in %v", allocations)
	}
}

// With no task to place, the battery's dynamic program and the bound solve one problem.
func TestTheBatteryScheduleMeetsTheBound(t *testing.T) {
	sitetest.EachWorld(t, func(t *testing.T, w sitetest.World, _ *rand.Rand) {
		w.Tasks, w.Site.DemandCharge, w.Site.Weights = nil, 0, site.Weights{Kg: 1}
		w.Site.Battery.Capacity += 2
		in := w.Instance(t)
		h := NewHorizon(&in.Site, new(State), false)
		h.Reset(0, len(in.Truth)+1)
		h.SetConditions(in.Truth, nil)
		h.TypicalPrice = 1e-7 // so that wear counts for nothing
		h.ScheduleBattery(len(in.Truth), in.Battery.Initial)
		var schedule site.Schedule
		for _, slot := range h.Slots[:len(in.Truth)] {
			schedule.Battery = append(schedule.Battery, site.KW(slot.Battery))
		}
		outcome, err := in.Audit(schedule)
		sitetest.Must(t, err)
		bound, err := LowerBound(t.Context(), nil, in, nil)
		sitetest.Must(t, err)
		sitetest.Near(t, "emissions", outcome.Total().Kg, bound)
	})
}

func TestPoolingNeverLiftsTheBound(t *testing.T) {
	solver := sitetest.Solver(t)
	sitetest.EachWorld(t, func(t *testing.T, w sitetest.World, _ *rand.Rand) {
		bound, err := programBound(t.Context(), solver, w.Instance(t), boundVariables)
		sitetest.Must(t, err)
		pooled, err := programBound(t.Context(), solver, w.Instance(t), 60)
		sitetest.Must(t, err)
		if pooled > bound+1e-7 {
			t.Errorf("pooling lifts the bound from %v to %v", bound, pooled)
		}
	})
}

func TestASiteThatImportsNothingHasABoundOfZero(t *testing.T) {
	sitetest.EachWorld(t, func(t *testing.T, w sitetest.World, _ *rand.Rand) {
		w.Site.DemandCharge, w.Site.Weights = 0, site.Weights{Kg: 1}
		w.Inputs[site.Solar].Values = slices.Repeat([]float64{50_000}, w.Inputs[site.Solar].Len())
		bound, err := LowerBound(t.Context(), nil, w.Instance(t), nil)
		sitetest.Must(t, err)
		if bound != 0 {
			t.Errorf("the bound is %v", bound)
		}
	})
}
