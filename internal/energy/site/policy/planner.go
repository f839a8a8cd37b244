package policy

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/wattflow/wattflow/internal/energy/site"
	"github.com/wattflow/wattflow/internal/energy/site/nowcast"
	"github.com/wattflow/wattflow/internal/energy/site/optimize"
)

const (
	// The horizon reaches past the next solve by the longest window of a task, within these limits.
	// A day holds a whole cycle of sun and prices; past six, the program grows for little gain.
	minLookahead = site.Day
	MaxLookahead = 6 * site.Day
	// improveEvery is how often every task is placed anew between solves. It is most of the CPU time.
	improveEvery = time.Hour
)

// Planner is model predictive control of tasks and battery (Rawlings, Mayne and Diehl, 2017).
//
//   - At each new forecast, and at least daily, it solves the linear program of the known tasks,
//     the expected arrivals and the battery over a receding horizon.
//   - In each step it corrects the forecasts by what it has observed since: see package nowcast.
//   - Between solves it improves the solution by block coordinate descent: the battery, and then
//     each task, gets its best schedule with all else fixed.
//
// Only the present step's part is carried out.
type Planner struct {
	Settings
	state      plannerState
	dispatcher *dispatcher       // works on state.Queue
	horizon    *optimize.Horizon // works on state.Horizon
}

type plannerState struct {
	Queue   queue
	Horizon optimize.State
	Solar   nowcast.Solar
	Carbon  *nowcast.Carbon // nil if carbon does not count
	Prices  []nowcast.LaterPrices

	Arrivals arrivalHistory
	Expected []expectedArrival

	NextSolve, NextImprovement time.Duration
}

// NewPlanner returns the planner before its first step.
func NewPlanner(s Settings) site.StorablePolicy {
	p := &Planner{Settings: s}
	p.dispatcher = newDispatcher(s, &p.state.Queue)
	p.horizon = optimize.NewHorizon(s.Site, &p.state.Horizon, !s.OpenLoop)
	p.state.Solar = nowcast.NewSolar(s.Site)
	if s.Weights.Kg > 0 && !s.OpenLoop { // an open loop's forecast is corrected once, before it starts
		p.state.Carbon = nowcast.NewCarbon(s.Site, s.Past, s.Weekday, s.PriceLead)
	}
	for _, q := range []site.Quantity{site.ImportPrice, site.ExportPrice} {
		if s.Weights.Money > 0 && !s.Fixed[q] && s.PriceLead < MaxLookahead && !s.OpenLoop {
			p.state.Prices = append(p.state.Prices, nowcast.NewLaterPrices(s.Site, q, s.Past, s.Weekday, s.PriceLead))
		}
	}
	for i := range s.Earlier {
		p.state.Arrivals.record(&s.Earlier[i])
	}
	return p
}

// State implements site.StorablePolicy.
func (p *Planner) State() any { return &p.state }

// Decide implements site.Policy.
func (p *Planner) Decide(ctx context.Context, o site.Observation) (site.Orders, error) {
	p.dispatcher.observe(o)
	for i := range o.News {
		if !p.OpenLoop { // a list of tasks is no sample of arrivals
			p.state.Arrivals.record(&o.News[i].Task)
		}
	}
	stepBegins, solveDue := o.Now == p.StepStart(o.Step), false
	if stepBegins {
		solveDue = p.recedeHorizon(o)
		p.updateConditions(o)
	} else if o.Now < p.state.NextImprovement && p.dispatcher.mayExtend() {
		if orders, ok := p.admit(o); ok {
			return orders, nil
		}
	}
	p.restorePlacements(o)
	if solveDue {
		if err := p.solve(ctx, o); err != nil {
			return site.Orders{}, fmt.Errorf("planning day %d: %w", o.Now/site.Day+1, err)
		}
	}
	if solveDue || o.Now >= p.state.NextImprovement {
		p.improveAll(o)
	}
	if solveDue && p.OpenLoop {
		p.takeTurns(o.Now)
	}
	if stepBegins {
		p.improvePresent(o)
	}
	for _, t := range p.dispatcher.Tasks {
		p.request(t, o.Step)
	}
	return p.dispatcher.dispatch(), nil
}

// admit places and books the new tasks of a step that has begun, if the others can stay as they are.
func (p *Planner) admit(o site.Observation) (orders site.Orders, ok bool) {
	tasks := p.dispatcher.unbookedTasks()
	for _, t := range tasks {
		p.place(t, o.Now)
		p.request(t, o.Step)
	}
	return p.dispatcher.extend(tasks)
}

// request asks for the work that is placed in the present step.
func (p *Planner) request(t *queuedTask, step int) {
	t.Request = request{From: t.Placement.Start}
	if t.Interruptible {
		t.Request.Gain = t.Placement.MarginalPrice - p.horizon.LastPrice()
	}
	if !t.Interruptible && p.outgrowsHorizon(t) {
		return // a start cannot be taken back, so it waits for the next step's solve
	}
	for _, a := range t.Placement.Allocations {
		if a.Step == step {
			t.Request.Work += a.Work
		}
	}
}

// Charge implements site.Policy.
func (p *Planner) Charge(o site.Observation, _ site.KW) (site.KW, error) {
	if p.OpenLoop { // set-points cannot follow the load, so they count only on the tasks that are known
		for _, e := range p.state.Expected {
			p.horizon.Remove(e.Allocations, e.Nodes)
		}
	}
	p.horizon.Slots[0].BusyNodes = o.BusyNodes
	return p.scheduleBattery(o), nil
}

func (p *Planner) scheduleBattery(o site.Observation) site.KW {
	return p.horizon.ScheduleBattery(p.horizon.BilledSteps(o.BillEnd), o.Stored)
}

// recedeHorizon moves the horizon to the present step. If a solve is due, it begins an empty one.
func (p *Planner) recedeHorizon(o site.Observation) (solveDue bool) {
	state, h := &p.state, p.horizon
	h.Peak = max(h.Peak, o.Peak)
	lookahead, outgrown := minLookahead, false
	for _, t := range p.dispatcher.Tasks {
		lookahead = max(lookahead, min(MaxLookahead, t.Window.End-max(o.Now, t.Window.Start)))
		outgrown = outgrown || p.outgrowsHorizon(t)
	}
	if o.Now < state.NextSolve && !outgrown {
		h.Advance(o.Step)
		return false
	}
	every := min(p.Refresh, site.Day)
	state.NextSolve = o.Now.Truncate(every) + every
	h.Reset(o.Step, p.StepsTo(state.NextSolve+lookahead)-o.Step)
	state.Expected = nil
	for _, t := range p.dispatcher.Tasks {
		t.Placement = placement{}
	}
	return true
}

// outgrowsHorizon reports whether a task that may start has a window that a solve would see more of.
func (p *Planner) outgrowsHorizon(t *queuedTask) bool {
	now := p.dispatcher.Now
	return t.Window.Start <= now && min(t.Window.End, now+MaxLookahead) > p.horizon.End()
}

// demandOf returns what is left of a task, as far as it lies on the horizon.
func (p *Planner) demandOf(t *queuedTask, now time.Duration) optimize.Demand {
	window := t.Window
	if t.locked() {
		window = site.SpanFrom(now, t.Left)
	}
	return p.horizon.Clip(optimize.Demand{Window: window, Work: t.Left, Nodes: float64(t.Nodes)}, now)
}

// restorePlacements puts the work that is left on the horizon, and places the tasks that are new
// or that did not run as they were placed.
func (p *Planner) restorePlacements(o site.Observation) {
	h := p.horizon
	h.ClearWork(o.BusyNodes)
	p.state.Expected = slices.DeleteFunc(p.state.Expected, func(e expectedArrival) bool { return e.Expires <= o.Now })
	for i := range p.state.Expected {
		e := &p.state.Expected[i]
		e.dropBefore(p.StepAt(p.expectedFrom()))
		h.Add(e.Allocations, e.Nodes)
	}
	var unplaced []*queuedTask
	for _, t := range p.dispatcher.Tasks {
		if p.placementHolds(t, o) {
			h.Add(t.Placement.Allocations, float64(t.Nodes))
		} else {
			t.Placement.Allocations = t.Placement.Allocations[:0]
			unplaced = append(unplaced, t)
		}
	}
	for _, t := range unplaced {
		p.place(t, o.Now)
	}
}

// expectedFrom returns the earliest time at which expected arrivals are placed. In the present
// step, the real ones take their place, which an open loop never sees.
func (p *Planner) expectedFrom() time.Duration {
	if p.OpenLoop {
		return p.dispatcher.Now
	}
	return p.dispatcher.StepEnd
}

// placementHolds takes the work done off a task's placement, and reports whether the rest still stands.
func (p *Planner) placementHolds(t *queuedTask, o site.Observation) bool {
	place := &t.Placement
	missedStart := !t.Interruptible && place.Start < o.Now
	if !place.made() || t.locked() || missedStart {
		return false
	}
	done := place.Work - t.Left
	place.Work = t.Left
	for done > 0 && len(place.Allocations) > 0 {
		first := &place.Allocations[0]
		if first.Work > done {
			first.Work -= done
			break
		}
		done -= first.Work
		place.Allocations = place.Allocations[1:]
	}
	if len(place.Allocations) == 0 {
		return false
	}
	next := place.Allocations[0]
	return next.Step > o.Step || next.Step == o.Step && next.Work <= p.dispatcher.StepEnd-o.Now
}

// place moves a task to where it costs least, with all else fixed.
func (p *Planner) place(t *queuedTask, now time.Duration) {
	h, place, demand := p.horizon, &t.Placement, p.demandOf(t, now)
	h.Remove(place.Allocations, demand.Nodes)
	place.Work = t.Left
	delay := optimize.Delay{After: t.Arrival + t.Work, PerHour: p.WaitingPrice}
	if t.Interruptible {
		place.Start, demand.Window.End = 0, h.BestEnd(demand, delay)
		place.Allocations, place.MarginalPrice = h.CheapestSteps(place.Allocations, demand)
		if p.OpenLoop {
			running := t.Booked.Within(now-1, now) > 0
			p.avoidPauses(place, demand, running)
		}
	} else {
		demand.Work = t.Left
		place.Start = h.BestStart(demand, delay)
		place.Allocations = h.AppendSpan(place.Allocations[:0], site.SpanFrom(place.Start, t.Left))
		place.MarginalPrice = h.Cost(place.Allocations, demand.Nodes) / t.Left.Hours()
	}
	h.Add(place.Allocations, demand.Nodes)
}

// solve replaces all allocations by the optimum of the linear program, where the tasks bear on each other.
func (p *Planner) solve(ctx context.Context, o site.Observation) error {
	h, tasks := p.horizon, p.dispatcher.Tasks
	expected := p.expectArrivals(o.Now)
	var demands []optimize.Demand
	for _, t := range tasks {
		demands = append(demands, p.demandOf(t, o.Now))
	}
	for i := range expected {
		expected[i].Demand = h.Clip(expected[i].Demand, p.expectedFrom())
		demands = append(demands, expected[i].Demand)
	}
	if h.Separable(demands) {
		return nil
	}
	allocations, err := h.Solve(ctx, demands, o)
	if err != nil {
		return err
	}
	for i, t := range tasks {
		t.Placement.Allocations = allocations[i]
	}
	for i := range expected {
		expected[i].Allocations = allocations[len(tasks)+i]
	}
	p.state.Expected = expected
	return nil
}

// improveAll is one sweep of the coordinate descent: the battery, each task, and each expected arrival.
func (p *Planner) improveAll(o site.Observation) {
	h := p.horizon
	p.state.NextImprovement = o.Now.Truncate(improveEvery) + improveEvery
	p.scheduleBattery(o)
	for _, t := range p.dispatcher.Tasks {
		p.place(t, o.Now)
	}
	for i := range p.state.Expected {
		e := &p.state.Expected[i]
		h.Remove(e.Allocations, e.Nodes)
		e.Allocations, _ = h.CheapestSteps(e.Allocations, h.Clip(e.Demand, p.expectedFrom()))
		h.Add(e.Allocations, e.Nodes)
	}
}

// improvePresent places anew the tasks that the step's true prices may move into it, or out of it.
func (p *Planner) improvePresent(o site.Observation) {
	p.scheduleBattery(o)
	for _, t := range p.dispatcher.Tasks {
		if t.Window.Start >= p.dispatcher.StepEnd {
			continue
		}
		place := &t.Placement
		runsNow := len(place.Allocations) > 0 && place.Allocations[0].Step == o.Step
		if runsNow || p.horizon.PresentPrice(float64(t.Nodes)) < place.MarginalPrice {
			p.place(t, o.Now)
		}
	}
}
