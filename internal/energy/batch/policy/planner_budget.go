package policy

import (
	"context"
	"math"

	"github.com/wattflow/wattflow/internal/energy/batch"
)

const (
	// budgetShare of the hours for which best-window would defer the jobs may be added to their waits.
	// The queueing that best-window would cause is not counted, which leaves a margin.
	budgetShare = 0.2
	// Where jobs queue for knockOnHours on average, an hour of deferral is taken to add another
	// in the queue. Deferred jobs bunch, and the longer the queue, the more slowly that clears.
	knockOnHours = 8
	// On a machine that is often idle, a queue is more likely to be the deferrals' doing. All of it
	// is then counted, up to idleKnockOn times the idle share for each hour of deferral.
	idleKnockOn = 1.25
	// A debt of debtShare of the recent allowance, which is about six days of it, multiplies the
	// price by e. A quicker response would keep to the budget sooner, but a steady price buys more.
	debtShare               = 0.3
	leastFactor, mostFactor = 0.25, 16
	// priorDelays, each of the longest, join the allowance so that the first few jobs do not sway the price.
	priorDelays = 2.5
)

// budget steers the default price of waiting by integral control: the price's logarithm follows
// the waiting that was added beyond an allowance. All times are in hours.
type budget struct {
	Allowed, Deferred float64 // sums with exponential forgetting
	Debt              float64 // never forgotten, but held within the factor's limits against windup
	LogFactor         float64 // of the price, as of the last review

	// GreedyDeferral is what best-window would give the first flexible job to arrive in a slot.
	// It stands for the slot's other jobs too.
	GreedyDeferral float64
	Sampled        bool
}

// earnBudget adds the allowance of the jobs that have arrived. A machine that is full earns
// none, or it would be spent in the first lull.
func (p *planner) earnBudget(ctx context.Context, o *batch.Observation) error {
	b := &p.state.Budget
	if p.state.Plan.FullFor > 0 {
		return nil
	}
	for i := range o.Arrived {
		job := &o.Arrived[i]
		if p.LastEligible(&job.Job) <= max(o.Now, job.Ready()) {
			continue
		}
		if !b.Sampled {
			greedy := bestWindow{Settings: p.Settings, state: bestWindowState{History: p.state.History}}
			orders, err := greedy.Decide(ctx, batch.Observation{Now: o.Now, Arrived: o.Arrived[i : i+1], Present: o.Present, Outlook: o.Outlook})
			if err != nil {
				return err
			}
			b.Sampled, b.GreedyDeferral = true, 0
			if len(orders) > 0 {
				b.GreedyDeferral = (orders[0].Earliest - max(o.Now, job.Ready())).Hours()
			}
		}
		b.Allowed += budgetShare * b.GreedyDeferral
		b.Debt -= budgetShare * b.GreedyDeferral
	}
	return nil
}

// spendBudget charges a slot to each job that is being kept out of the queue, and sets the price's factor.
func (p *planner) spendBudget(o *batch.Observation) {
	b := &p.state.Budget
	deferred := 0.0
	for job := range o.Queue.Upcoming() {
		if job.Flexible && job.Ready() < o.Now {
			deferred += p.grid.Slot.Hours()
		}
	}
	decay := p.slotDecay()
	b.Allowed, b.Deferred, b.Sampled = decay*b.Allowed, decay*b.Deferred+deferred, false
	b.Debt += deferred * (1 + p.knockOn())

	scale := debtShare * (b.Allowed + priorDelays*max(p.MaxDelay, p.grid.Slot).Hours())
	b.LogFactor = min(math.Log(mostFactor), max(math.Log(leastFactor), b.Debt/scale))
	b.Debt = scale * b.LogFactor
}

// knockOn estimates the hours that jobs spend in the queue because of each hour of deferral.
func (p *planner) knockOn() float64 {
	w, deferred := &p.state.Workload, p.state.Budget.Deferred
	queueing := max(0, w.Wait-deferred)
	return max(queueing/(w.Jobs+1)/knockOnHours, min(queueing/(deferred+1), idleKnockOn*(1-w.utilisation())))
}
