package policy

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/wattflow/wattflow/internal/energy/site"
)

// Baseline is a published policy that places each task on arrival, by a rule, at the grid's
// price in the objective. It takes no account of the sun, and keeps no room for arrivals. Its
// battery is that of Immediate.
//
// The rules assume that nodes never run out. Here a task waits its turn: its rule chooses among
// the times that earlier tasks have left. If that makes it late, the waiting tasks are called in.
type Baseline struct {
	selfConsuming
	rule  rule
	state baselineState

	// These follow from the observation and the state.
	prices priceCurve
	free   site.Profile
}

// rule returns when a task does the work that it has left, on the nodes that are free.
type rule func(*Baseline, *bookedTask) site.Spans

type baselineState struct {
	Now   time.Duration
	Tasks []*bookedTask // by arrival
}

// bookedTask is a task that has arrived, and is not done.
type bookedTask struct {
	site.Notice
	Left   time.Duration
	Booked site.Spans
	// Under the threshold rule, Watching says that the task runs while the price is below Threshold.
	Watching  bool
	Threshold float64
}

func (t *bookedTask) locked() bool { return !t.Interruptible && t.Left < t.Work }

func newBaseline(s Settings, r rule) *Baseline {
	return &Baseline{selfConsuming: selfConsuming{s.Site}, rule: r, prices: priceCurve{Site: s.Site}}
}

// State implements site.StorablePolicy.
func (p *Baseline) State() any { return &p.state }

// Decide implements site.Policy.
func (p *Baseline) Decide(_ context.Context, o site.Observation) (site.Orders, error) {
	p.observe(o)
	stepEnd := p.StepStart(o.Step + 1)
	for _, t := range p.state.Tasks {
		// The threshold rule follows the true price, where that belies the forecast.
		if t.Watching && !t.locked() && (p.prices.at(o.Step) < t.Threshold) != (t.Booked.Within(o.Now, stepEnd) > 0) {
			p.revise(t)
		}
	}
	for _, n := range o.News {
		if n.Arrived && n.Work > 0 {
			p.admit(&bookedTask{Notice: n, Left: n.Work})
		}
	}
	orders := site.Orders{Cancel: true}
	for _, t := range p.state.Tasks {
		for _, s := range t.Booked {
			if s.Start < stepEnd {
				orders.Runs = append(orders.Runs, site.Run{Task: t.Index, Start: s.Start, End: s.End})
			}
		}
	}
	return orders, nil
}

// observe takes off the work done since the last observation.
func (p *Baseline) observe(o site.Observation) {
	for _, t := range p.state.Tasks {
		t.Left = t.Booked.After(o.Now)
		t.Booked = slices.DeleteFunc(t.Booked, func(s site.Span) bool { return s.End <= o.Now })
		if t.Left > 0 {
			t.Booked[0].Start = max(t.Booked[0].Start, o.Now)
		}
	}
	p.state.Tasks = slices.DeleteFunc(p.state.Tasks, func(t *bookedTask) bool { return t.Left == 0 })
	p.state.Now = o.Now
	if p.prices.outlook == nil { // it is new, or was restored
		p.takeBookings()
	}
	p.free.Forget(o.Now)
	p.prices.observe(o)
}

func (p *Baseline) takeBookings() {
	p.free.Reset(p.Nodes)
	for _, t := range p.state.Tasks {
		p.free.Take(t.Nodes, t.Booked...)
	}
}

func (p *Baseline) admit(t *bookedTask) {
	t.Booked = p.rule(p, t)
	if t.Booked.After(p.state.Now) < t.Left || t.Booked.End() > t.Due {
		t.Booked = p.free.AppendSoonest(nil, &t.Task, p.state.Now, t.Left)
	}
	p.free.Take(t.Nodes, t.Booked...)
	p.state.Tasks = append(p.state.Tasks, t)
	if t.Booked.End() > t.Due {
		p.callIn()
	}
}

// revise applies the rule again, unless that would make the task late.
func (p *Baseline) revise(t *bookedTask) {
	p.free.Take(-t.Nodes, t.Booked...)
	if spans := p.rule(p, t); spans.After(p.state.Now) == t.Left && spans.End() <= t.Due {
		t.Booked = spans
	}
	p.free.Take(t.Nodes, t.Booked...)
}

// callIn books every task as soon as it can, by due time or in Immediate's order, if that lessens the lateness.
func (p *Baseline) callIn() {
	least := time.Duration(0)
	for _, t := range p.state.Tasks {
		least += max(0, t.Booked.End()-t.Due)
	}
	for _, rank := range []func(*bookedTask) time.Duration{
		func(t *bookedTask) time.Duration { return t.Due },
		func(t *bookedTask) time.Duration { return t.Baseline.End() - t.Work },
	} {
		order := slices.SortedStableFunc(slices.Values(p.state.Tasks), func(a, b *bookedTask) int { return cmp.Compare(rank(a), rank(b)) })
		if bookings, lateness := p.listSchedule(order); lateness < least {
			least = lateness
			for i, t := range order {
				t.Booked, t.Watching = bookings[i], false
			}
		}
	}
	p.takeBookings()
}

// listSchedule returns the soonest spans of some tasks in turn, and the sum of their lateness.
func (p *Baseline) listSchedule(order []*bookedTask) (bookings []site.Spans, lateness time.Duration) {
	var free site.Profile
	free.Reset(p.Nodes)
	for _, t := range order {
		if t.locked() {
			free.Take(t.Nodes, t.Booked...)
		}
	}
	for _, t := range order {
		spans := t.Booked
		if !t.locked() {
			spans = free.AppendSoonest(nil, &t.Task, p.state.Now, t.Left)
			free.Take(t.Nodes, spans...)
		}
		bookings = append(bookings, spans)
		lateness += max(0, spans.End()-t.Due)
	}
	return bookings, lateness
}

// priceCurve is the expected import price from the present step on. It asks the outlook only for what is read.
type priceCurve struct {
	*site.Site
	outlook site.Outlook
	first   int
	prices  []float64
}

func (c *priceCurve) observe(o site.Observation) {
	if c.outlook == nil || c.first != o.Step {
		c.outlook, c.first, c.prices = o.Outlook, o.Step, append(c.prices[:0], c.ImportCost(o.Present))
	}
}

func (c *priceCurve) at(step int) float64 {
	i := step - c.first
	if i >= len(c.prices) {
		for _, ahead := range c.outlook.Expect(2 * i)[len(c.prices):] {
			c.prices = append(c.prices, c.ImportCost(ahead))
		}
	}
	return c.prices[i]
}

// over returns the integral of the price over a span, in hours.
func (c *priceCurve) over(span site.Span) (sum float64) {
	for k := c.StepAt(span.Start); c.StepStart(k) < span.End; k++ {
		sum += c.at(k) * c.Overlap(span, k).Hours()
	}
	return sum
}
