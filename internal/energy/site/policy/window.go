package policy

import (
	"context"
	"time"

	"github.com/wattflow/wattflow/internal/energy/site"
	"github.com/wattflow/wattflow/internal/energy/site/optimize"
)

// windowLookahead is the furthest that BestWindow looks. Forecasts only repeat their last day beyond it.
const windowLookahead = site.Week

// BestWindow gives each task its cheapest unbroken window when it may first start, and never
// revises it. Its battery is that of Immediate.
type BestWindow struct {
	selfConsuming
	dispatcher *dispatcher
}

// NewBestWindow returns the policy before its first step.
func NewBestWindow(s Settings) site.StorablePolicy {
	return &BestWindow{selfConsuming{s.Site}, newDispatcher(s, new(queue))}
}

// State implements site.StorablePolicy.
func (p *BestWindow) State() any { return p.dispatcher.queue }

// Decide implements site.Policy.
func (p *BestWindow) Decide(_ context.Context, o site.Observation) (site.Orders, error) {
	d := p.dispatcher
	d.observe(o)
	var released []*queuedTask
	until := d.StepEnd
	for _, t := range d.Tasks {
		if !t.Placement.made() && t.Release < d.StepEnd {
			released = append(released, t)
			until = max(until, min(t.Window.End, o.Now+windowLookahead))
		}
	}
	if len(released) > 0 {
		p.place(o, released, p.StepsTo(until)-o.Step)
	}
	for _, t := range d.Tasks {
		t.Request = request{From: t.Placement.Start}
		if t.Placement.made() && t.Placement.Start < d.StepEnd {
			t.Request.Work = t.Left
		}
	}
	if d.mayExtend() {
		if orders, ok := d.extend(d.unbookedTasks()); ok {
			return orders, nil
		}
	}
	return d.dispatch(), nil
}

// place finds the windows of some tasks, beside those of the others.
func (p *BestWindow) place(o site.Observation, released []*queuedTask, steps int) {
	h := optimize.NewHorizon(p.Site, &optimize.State{Peak: o.Peak}, false)
	h.Reset(o.Step, steps)
	ahead := o.Outlook.Expect(steps)
	ahead[0] = o.Present
	h.SetConditions(ahead, nil)
	h.ClearWork(o.BusyNodes)
	var free site.Profile
	free.Reset(p.Nodes)
	var buffer []optimize.Allocation
	book := func(t *queuedTask, start time.Duration) {
		run := site.SpanFrom(start, t.Left)
		free.Take(t.Nodes, run)
		buffer = h.AppendSpan(buffer[:0], run)
		h.Add(buffer, float64(t.Nodes))
	}
	for _, t := range p.dispatcher.Tasks {
		if t.Placement.made() {
			book(t, max(o.Now, t.Placement.Start))
		}
	}
	for _, t := range released {
		window := site.Span{Start: max(o.Now, t.Window.Start), End: min(t.Window.End, h.End())}
		fits := func(start time.Duration) bool { return free.FirstFit(start, t.Left, t.Nodes).Start == start }
		start := h.CheapestStart(optimize.Demand{Window: window, Work: t.Left, Nodes: float64(t.Nodes)}, fits)
		t.Placement = placement{Start: start, Work: t.Left}
		book(t, start)
	}
}
