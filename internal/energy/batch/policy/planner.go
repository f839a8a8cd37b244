package policy

import (
	"cmp"
	"context"
	"math"
	"slices"
	"time"

	"github.com/wattflow/wattflow/internal/energy/batch"
	"github.com/wattflow/wattflow/internal/energy/site"
	"github.com/wattflow/wattflow/internal/energy/site/nowcast"
)

// planner defers a job where the expected gain is worth the waiting.
type planner struct {
	Settings
	state     plannerState
	corrector *nowcast.Carbon

	grid      grid
	predictor *predictor
	queue     *fluidQueue
	outcomes  []outcome
	movable   []movable
	stale     float64
}

type plannerState struct {
	History            history
	Grid               grid
	Workload           workload
	Corrector          storedCorrector
	Plan               plan
	Swing, SwingWeight float64
	Queued             float64
}

type movable struct {
	batch.Pending
	prediction
	shares [pools]float64
	energy float64
	queued bool
}

func newPlanner(s Settings) *planner {
	g := newGrid(&s)
	return &planner{Settings: s, state: plannerState{Grid: g}, grid: g, predictor: newPredictor(g), queue: newFluidQueue(g)}
}

func (p *planner) Store() ([]byte, error) {
	p.storeCorrector()
	return store(&p.state)
}

func (p *planner) Restore(data []byte) error {
	state, err := restore[plannerState](data)
	if err != nil {
		return err
	}
	if state.Grid != p.grid {
		state = plannerState{History: state.History, Grid: p.grid}
	}
	p.state, p.corrector = state, state.Corrector.restore()
	return nil
}

func (p *planner) Decide(_ context.Context, o batch.Observation) ([]batch.Order, error) {
	p.learn(&o)
	p.outcomes, p.movable = p.outcomes[:0], p.movable[:0]
	pl := &p.state.Plan
	if slot := p.grid.slotAt(o.Now); slot != pl.Slot || pl.Ahead == nil {
		if !p.review(&o, slot) {
			return nil, nil
		}
	} else {
		for i := range o.Arrived {
			p.admit(o.Now, &o.Arrived[i], false)
		}
	}
	slices.SortStableFunc(p.movable, func(a, b movable) int { return cmp.Compare(b.energy, a.energy) })
	p.stale = math.Inf(1)
	var orders []batch.Order
	for i := range p.movable {
		if order, changes := p.place(o.Now, &p.movable[i]); changes {
			orders = append(orders, order)
		}
	}
	return orders, nil
}

func (p *planner) learn(o *batch.Observation) {
	w := &p.state.Workload
	if !w.Started {
		w.Started, w.Aged = true, o.Now
		if len(o.Finished) > 0 {
			w.Aged = min(o.Now, o.Finished[0].End)
		}
	}
	w.age(p.Origin, o.Now)
	for i := range o.Finished {
		f := &o.Finished[i]
		p.state.History.learn(f, p.Power(f.Size))
		p.learnWorkload(f, o.Now)
	}
}

func (p *planner) predict(job *batch.Job, elapsed time.Duration) prediction {
	return p.predictor.predict(job, elapsed, p.state.History.of(job.User), p.outcomes[len(p.outcomes):])
}

func (p *planner) position(t time.Duration) float64 {
	return p.grid.inSlots(t - p.grid.start(p.state.Plan.Slot))
}

func (p *planner) review(o *batch.Observation, slot int) bool {
	pl := &p.state.Plan
	*pl = plan{Slot: slot, Ahead: p.forecast(o, slot), Peak: o.Peak}
	if pl.Ahead == nil {
		return false
	}
	p.learnSwing()
	for pool := range pl.Demand {
		pl.Demand[pool] = make([]float64, p.grid.Slots)
	}
	p.addExpectedArrivals(pl)
	for job := range o.Queue.Running() {
		pl.add(p.shares(job.Size), p.predict(&job.Job, max(0, o.Now-job.Start)).outcomes, 0, 1)
	}
	work := 0.0
	for job := range o.Queue.Waiting() {
		if work += p.admit(o.Now, &job, true); work > float64(p.grid.Slots) {
			break
		}
	}
	for job := range o.Queue.Upcoming() {
		p.admit(o.Now, &job, false)
	}
	return true
}

func (p *planner) admit(now time.Duration, job *batch.Pending, queued bool) float64 {
	if cap(p.outcomes)-len(p.outcomes) < len(p.predictor.knots) {
		p.outcomes = make([]outcome, 0, max(1024, 2*cap(p.outcomes)))
	}
	m := movable{Pending: *job, prediction: p.predict(&job.Job, 0), shares: p.shares(job.Size), queued: queued}
	p.state.Plan.add(m.shares, m.outcomes, p.position(max(now, job.Eligible)), 1)
	if p.LastEligible(&job.Job) > max(now, job.Ready()) {
		p.outcomes = p.outcomes[:len(p.outcomes)+len(m.outcomes)]
		m.powerRatio = cmp.Or(m.powerRatio, p.state.Workload.powerRatio())
		m.energy = m.powerRatio * float64(p.Power(job.Size).Over(m.meanSlots*p.grid.Slot.Hours()))
		p.movable = append(p.movable, m)
	}
	return m.shares[corePool] * m.meanSlots
}

func (p *planner) learnSwing() {
	ahead := p.state.Plan.Ahead
	costs := make([]float64, min(len(ahead), p.grid.slotAt(site.Day)+1))
	mean, swing := 0.0, 0.0
	for k := range costs {
		costs[k] = unitCost(&p.Site, ahead[k], 0, p.Power(p.Capacity()))
		mean += costs[k] / float64(len(costs))
	}
	for _, c := range costs {
		swing += math.Abs(c-mean) / float64(len(costs))
	}
	decay := math.Exp(-float64(p.grid.Slot) / float64(workloadMemory))
	p.state.Swing = decay*p.state.Swing + max(swing, 0.02*math.Abs(mean))
	p.state.SwingWeight = decay*p.state.SwingWeight + 1
}

func (p *planner) place(now time.Duration, m *movable) (batch.Order, bool) {
	pl, q, w := &p.state.Plan, p.queue, &p.state.Workload
	first, last := max(now, m.Ready()), min(p.LastEligible(&m.Job), p.grid.start(pl.Slot+p.grid.Slots-1))
	current := max(first, m.Eligible)
	if first >= last || current > last {
		return batch.Order{}, false
	}
	swing := p.state.Swing / p.state.SwingWeight
	meanEnergy := (w.Energy*w.powerRatio() + m.energy) / (w.Jobs + 1)
	price := meanEnergy * swing / T.PriceH
	if p.WaitingPrice != nil {
		price = *p.WaitingPrice
	}
	if current == first && m.energy*swing*8 < price*(p.grid.start(p.grid.slotAt(first)+1)-first).Hours() || m.energy == 0 {
		return batch.Order{}, false
	}
	pool := corePool
	if m.shares[gpuPool] > m.shares[corePool] {
		pool = gpuPool
	}
	pl.add(m.shares, m.outcomes, p.position(current), -1)
	width := m.shares[pool]
	if width > smallShare {
		p.solve(width)
		p.stale = math.Inf(1)
	} else if p.stale > smallShare {
		p.solve(smallShare)
		p.stale = 0
	}
	power := m.powerRatio * float64(p.Power(m.Size))
	hours := p.grid.Slot.Hours()
	at := func(k int) (cost, wait float64) {
		crowding := 0.0
		for _, o := range m.outcomes {
			cost += o.chance * (q.cost[pool][k+o.slots] - q.cost[pool][k])
			crowding += o.chance * (q.crowding[pool][k+o.slots] - q.crowding[pool][k])
		}
		return power * cost, float64(k)*hours + T.OwnWait*q.backlog[pool][k]*hours + T.Ext*power*crowding/meanEnergy
	}
	eval := func(t time.Duration) (cost, total float64) {
		x := p.position(t)
		k := int(x)
		cost, wait := at(k)
		if f := x - float64(k); f > 0 {
			c, w := at(k + 1)
			cost, wait = cost+f*(c-cost), wait+f*(w-wait)
		}
		return cost, cost + price*wait
	}
	undeferred, least := eval(first)
	best, bestCost := first, undeferred
	for t := p.grid.start(p.grid.slotAt(first) + 1); t < last+p.grid.Slot; t += p.grid.Slot {
		t := min(t, last)
		if cost, total := eval(t); total < least && undeferred-cost > T.Own*price*(t-first).Hours() {
			best, bestCost, least = t, cost, total
		}
	}
	threshold := T.Stick
	if m.queued {
		threshold = T.Recall
	} else if min(best, current) > now+2*p.grid.Slot {
		threshold = T.Far
	}
	if _, total := eval(current); total-least <= threshold*swing*m.energy {
		best = current
	}
	pl.add(m.shares, m.outcomes, p.position(best), 1)
	if best == current {
		return batch.Order{}, false
	}
	p.stale += width
	if best == first {
		return batch.Order{Job: m.ID, Earliest: first, Reason: "no later start is worth the wait"}, true
	}
	return batch.Order{Job: m.ID, Earliest: best, Gain: undeferred - bestCost, Reason: gainReason(p.Weights, undeferred-bestCost, undeferred)}, true
}
