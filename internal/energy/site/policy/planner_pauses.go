package policy

import (
	"slices"
	"time"

	"github.com/wattflow/wattflow/internal/energy/site"
	"github.com/wattflow/wattflow/internal/energy/site/optimize"
)

// pausePenalty, a share of the typical price, is what an open-loop schedule gives up per hour of a
// task's work, and for at least one, to run it unbroken: someone must carry out each pause.
const pausePenalty = 0.05

// avoidPauses runs a demand unbroken where that costs at most pausePenalty more. One that is
// running goes on, if it can.
func (p *Planner) avoidPauses(place *placement, d optimize.Demand, running bool) {
	h := p.horizon
	limit := h.Cost(place.Allocations, d.Nodes) + pausePenalty*h.TypicalPrice*max(d.Work, time.Hour).Hours()
	starts := []time.Duration{h.CheapestStart(d, nil)}
	if running {
		starts = slices.Insert(starts, 0, d.Window.Start)
	}
	for _, start := range starts {
		unbroken := h.AppendSpan(nil, site.SpanFrom(start, d.Work))
		if h.Cost(unbroken, d.Nodes) <= limit {
			place.Start, place.Allocations = start, unbroken
			return
		}
	}
}

// takeTurns places all the tasks that may be paused anew, one after another, if that costs at most pausePenalty
// more. The linear program may spread tasks evenly over steps of one price, and then none can run unbroken by itself.
func (p *Planner) takeTurns(now time.Duration) {
	h := p.horizon
	tasks := slices.DeleteFunc(slices.Clone(p.dispatcher.Tasks), func(t *queuedTask) bool { return !t.Interruptible })
	lift := func() (cost float64) {
		for _, t := range tasks {
			h.Remove(t.Placement.Allocations, float64(t.Nodes))
			cost += float64(t.Nodes) * h.Cost(t.Placement.Allocations, float64(t.Nodes))
		}
		return cost
	}
	limit, spread := lift(), make([]placement, len(tasks))
	for i, t := range tasks {
		limit += pausePenalty * h.TypicalPrice * float64(t.Nodes) * t.Left.Hours()
		spread[i], t.Placement = t.Placement, placement{}
		p.place(t, now)
	}
	dearer := lift() > limit
	for i, t := range tasks {
		if dearer {
			t.Placement = spread[i]
		}
		h.Add(t.Placement.Allocations, float64(t.Nodes))
	}
}
