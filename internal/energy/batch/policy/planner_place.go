package policy

import (
	"math"
	"time"

	"github.com/wattflow/wattflow/internal/energy/batch"
)

const (
	// An order is changed only for a gain above these shares of the job's energy times the swing
	// of the cost, since each change is a call to the cluster. The larger one holds if the job would
	// lose its place in the queue, or if neither start is within nearSlots, and so can be revised later.
	leastGain, leastGainIfUnhurried = 0.02, 0.05
	nearSlots                       = 2

	// crowdingShare is how much of the waiting in the fluid model is counted. Backfilling spares
	// the small jobs, which are most of them.
	crowdingShare = 0.3
	// ownShare of a job's waiting must be paid for by the objective alone: no job is deferred
	// only to let others pass.
	ownShare = 0.25

	// A job misses its start with a chance that rises to mostMisses as the load, with the job,
	// passes the machine's capacity by some times loadDoubt.
	mostMisses, loadDoubt = 0.8, 0.12
)

// place moves a job to its best start on the plan, and returns the order if that is a change.
func (p *planner) place(now time.Duration, c *candidate) (batch.Order, bool) {
	pl := &p.state.Plan
	first, last := max(now, c.Ready()), min(p.LastEligible(&c.Job), p.grid.start(pl.Slot+p.grid.Slots-1))
	current := max(first, c.Eligible)
	if pl.FullFor > 0 {
		return batch.Order{Job: c.ID, Earliest: first, Reason: "the machine is full anyway"}, current > first
	}
	if first >= last || current > last || c.energy <= 0 {
		return batch.Order{}, false
	}
	price := p.waitingPrice(c)
	shortestWait := min(last, p.grid.start(p.grid.slotAt(first)+1)) - first
	if current == first && c.energy*pl.CostRange <= ownShare*price*shortestWait.Hours() {
		return batch.Order{}, false
	}
	pl.add(c.shares, c.outcomes, p.position(current), -1)
	order := p.bestOrder(now, c, [3]time.Duration{first, current, last}, price)
	pl.add(c.shares, c.outcomes, p.position(order.Earliest), 1)
	if order.Earliest == current {
		return order, false
	}
	p.queue.moved += dominant(c.shares)
	return order, true
}

// bestOrder chooses a start between the first and the last allowed, given the current one, for a
// job that is off the plan.
func (p *planner) bestOrder(now time.Duration, c *candidate, starts [3]time.Duration, price float64) batch.Order {
	first, current, last := starts[0], starts[1], starts[2]
	pool := corePool
	if c.shares[gpuPool] > c.shares[corePool] {
		pool = gpuPool
	}
	p.priceFor(c.shares[pool])
	totals := p.totals(c, pool, int(math.Ceil(p.position(last))), price)
	totalAt := func(t time.Duration) float64 { return interpolate(totals, p.position(t)) }

	best, least := first, totalAt(first)
	for k := int(p.position(first)) + 1; k < len(totals); k++ {
		t, total := p.grid.start(p.state.Plan.Slot+k), totals[k]
		if t > last {
			t, total = last, totalAt(last)
		}
		if total < least {
			best, least = t, total
		}
	}
	undeferred := p.costAt(c, pool, first)
	gain := undeferred - p.costAt(c, pool, best)
	if gain <= ownShare*price*(best-first).Hours() {
		best = first
	}

	threshold := leastGain
	if c.queued || min(best, current) > now+nearSlots*p.grid.Slot {
		threshold = leastGainIfUnhurried
	}
	switch {
	case !(totalAt(current)-totalAt(best) > threshold*p.state.Pricing.swing()*c.energy):
		return batch.Order{Earliest: current}
	case best == first:
		return batch.Order{Job: c.ID, Earliest: first, Reason: "no later start is worth the wait"}
	default:
		return batch.Order{Job: c.ID, Earliest: best, Gain: gain, Reason: gainReason(p.Weights, gain, undeferred)}
	}
}

// costAt returns what a job is expected to add to the objective from a start.
func (p *planner) costAt(c *candidate, pool int, start time.Duration) (sum float64) {
	cost, from := p.queue.cost[pool], p.position(start)
	for _, o := range c.outcomes {
		sum += o.chance * (interpolate(cost, from+float64(o.slots)) - interpolate(cost, from))
	}
	return float64(c.power) * sum
}

// totals returns, for each slot up to the last, what it is expected to cost to make a job eligible
// then: the objective, its own waiting, deferred and then behind the backlog, and that of others.
//
// A job that finds no room can be deferred again at the next review, so this is a problem of
// optimal stopping. With the cost of starting c and the chance of no room m, trying is worth
//
//	V(k) = (1 − m(k))·c(k) + m(k)·V(k+1)   where c(k) < V(k+1)
//
// So a wide job tries as soon as a good time begins, and does not wait for the very best.
func (p *planner) totals(c *candidate, pool, last int, price float64) []float64 {
	q := p.queue
	totals, cumulative := q.totals[:last+1], q.cumulative[:last+1+c.outcomes[len(c.outcomes)-1].slots]
	perCrowding, perSlot := crowdingShare*price/p.meanEnergy(c), price*p.grid.Slot.Hours()
	for k := range cumulative {
		cumulative[k] = float64(c.power) * (q.cost[pool][k] + perCrowding*q.crowding[pool][k])
	}
	runs := chanceOf(c.outcomes)
	for k := range totals {
		totals[k] = perSlot*(float64(k)+q.backlog[pool][k]) - runs*cumulative[k]
	}
	for _, o := range c.outcomes {
		for k, sum := range cumulative[o.slots:][:len(totals)] {
			totals[k] += o.chance * sum
		}
	}
	value := totals[last]
	for k := last - 1; k >= 0; k-- {
		if totals[k] < value {
			excess := (q.offered[pool][k] + c.shares[pool] - 1) / loadDoubt
			miss := mostMisses * (1 + excess/math.Sqrt(1+excess*excess)) / 2
			value = (1-miss)*totals[k] + miss*value
			totals[k] = value
		}
	}
	return totals
}
