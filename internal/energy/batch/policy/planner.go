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

// The planner's constants, here and in its other files, were chosen on the cases of BenchmarkSavings.
const (
	// minorShare of a pool is a job too small to matter by itself. Running ones are sampled, and
	// pending ones are weighed again only every minorEvery slots, or when they are due.
	minorShare, minorEvery = 1.0 / 256, 4
	// fullRecheck is the longest that a full machine goes without a review, in case jobs were cancelled.
	fullRecheck = 6 * time.Hour
	// A machine is also full if its spare capacity would take longestRecovery to clear the queue.
	// An hour that it then stands idle delays every job for days.
	longestRecovery = 5 * site.Day
)

// planner is model predictive control of the queue. In each slot it forecasts the load of the
// running, the pending and the coming jobs, and prices each slot by a fluid model of the queue.
// Each flexible job in turn, the largest first, then takes the start that is best given the
// others (a best-response iteration). A job that arrives between two reviews joins the last plan.
//
// Its state holds no job: the earliest starts that it is shown are the plan that it revises.
type planner struct {
	Settings
	state     plannerState
	corrector *nowcast.Carbon

	// The rest is working space, which no call leaves anything in for the next.
	grid       grid
	predictor  *predictor
	queue      *fluidQueue
	predicted  map[jobKind]prediction
	candidates []candidate
}

type plannerState struct {
	History history

	Basis     basis // what the rest was learnt under
	Workload  workload
	Pricing   pricing
	Budget    budget
	Corrector storedCorrector
	Plan      plan
}

type basis struct {
	Grid                grid
	Weights             site.Weights
	Capacity            batch.Size
	NodePower, GPUPower site.KW
}

// jobKind is all that a prediction depends on.
type jobKind struct {
	user  string
	size  batch.Size
	limit time.Duration
}

// candidate is a job that may be given another start.
type candidate struct {
	batch.Pending
	prediction
	shares [pools]float64
	power  site.KW
	energy float64 // expected, in kWh
	queued bool    // it has a place in the queue to lose
}

func newPlanner(s Settings) *planner {
	g := newGrid(&s)
	return &planner{
		Settings: s, state: plannerState{Basis: basis{g, s.Weights, s.Capacity(), s.NodePower, s.GPUPower}},
		grid: g, predictor: newPredictor(g), queue: newFluidQueue(g), predicted: map[jobKind]prediction{},
	}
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
	if state.Basis != p.state.Basis {
		state = plannerState{History: state.History, Basis: p.state.Basis}
	}
	p.state, p.corrector = state, state.Corrector.restore()
	return nil
}

func (p *planner) Decide(ctx context.Context, o batch.Observation) (orders []batch.Order, _ error) {
	p.learn(&o)
	if !isKnown(&p.Site, &o) {
		return nil, nil
	}
	if len(p.predicted) > 0 {
		clear(p.predicted)
	}
	p.candidates = p.candidates[:0]
	pl := &p.state.Plan
	if slot := p.grid.slotAt(o.Now); slot != pl.Slot || pl.Ahead == nil || o.Replan {
		p.review(&o, slot)
	} else if pl.FullFor == 0 {
		for i := range o.Arrived {
			p.admit(o.Now, &o.Arrived[i], true)
		}
	}
	p.queue.moved = math.Inf(1)
	for _, c := range p.largestFirst() {
		if order, changes := p.place(o.Now, c); changes {
			orders = append(orders, order)
		}
	}
	return orders, cmp.Or(p.earnBudget(ctx, &o), ctx.Err())
}

func (p *planner) largestFirst() []*candidate {
	turns := make([]*candidate, len(p.candidates))
	for i := range turns {
		turns[i] = &p.candidates[i]
	}
	slices.SortStableFunc(turns, func(a, b *candidate) int { return cmp.Compare(b.energy, a.energy) })
	return turns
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

// review makes a new plan, and lists the jobs to weigh again.
func (p *planner) review(o *batch.Observation, slot int) {
	pl := &p.state.Plan
	passed := slot - pl.Slot
	weighAll := pl.Ahead == nil || pl.FullFor > 0 || passed != 1 || slot%minorEvery == 0
	*pl = plan{Slot: slot, Ahead: p.forecast(o, slot), FullFor: max(0, min(pl.FullFor-passed, pl.FullFor))}
	if pl.Ahead == nil {
		return
	}
	p.learnPricing()
	p.spendBudget(o)
	if pl.FullFor > 0 {
		return
	}
	for pool := range pl.Demand {
		pl.Demand[pool] = make([]float64, p.grid.Slots)
	}
	p.addRunning(o)
	pl.Peak = max(o.Peak, p.presentImport())
	p.addExpectedArrivals(pl)

	arrived := make(map[string]bool, len(o.Arrived))
	for i := range o.Arrived {
		arrived[o.Arrived[i].ID] = true
	}
	weigh := func(job *batch.Pending) bool {
		isDue := job.Eligible >= o.Now && p.grid.slotAt(job.Eligible) <= slot+1
		return weighAll || isDue || dominant(p.shares(job.Size)) >= minorShare || arrived[job.ID]
	}
	p.addWaiting(o, weigh)
	for job := range o.Queue.Upcoming() {
		p.admit(o.Now, &job, pl.FullFor > 0 || weigh(&job))
	}
}

// addRunning takes minor jobs by systematic sampling in proportion to their size, which bounds
// the predictions on a machine of any size.
func (p *planner) addRunning(o *batch.Observation) {
	gathered := minorShare / 2
	for job := range o.Queue.Running() {
		shares, weight := p.shares(job.Size), 1.0
		if size := dominant(shares); size < minorShare {
			if gathered += size; gathered < minorShare {
				continue
			}
			gathered, weight = gathered-minorShare, minorShare/size
		}
		left := p.predictor.predict(&job.Job, max(0, o.Now-job.Start), p.state.History.of(job.User))
		p.state.Plan.add(shares, left.outcomes, 0, weight)
	}
}

// addWaiting reads the queue only as far as it can matter. If that alone fills the machine for
// longer than a job can be deferred, a deferral would only change which job runs.
func (p *planner) addWaiting(o *batch.Observation, weigh func(*batch.Pending) bool) {
	var backlog [pools]float64 // in slots of the whole pool
	spare := max(0, 1-p.state.Workload.utilisation())
	full := min(p.grid.inSlots(max(p.MaxDelay, fullRecheck)), spare*p.grid.inSlots(longestRecovery))
	enough := full + p.grid.inSlots(fullRecheck)
	for job := range o.Queue.Waiting() {
		if backlog[corePool] > enough {
			break
		}
		if job.GPUs > 0 && backlog[gpuPool] > float64(p.grid.Slots) {
			continue
		}
		slots := p.admit(o.Now, &job, weigh(&job))
		for pool, share := range p.shares(job.Size) {
			backlog[pool] += share * slots
		}
	}
	if backlog[corePool] > full {
		p.state.Plan.FullFor = int(math.Ceil(min(backlog[corePool], enough) - full))
		p.candidates = p.candidates[:0]
	}
}

// admit puts a pending job on the plan, and returns for how many slots it is expected to run.
func (p *planner) admit(now time.Duration, job *batch.Pending, weigh bool) float64 {
	kind := jobKind{job.User, job.Size, job.Limit}
	run, known := p.predicted[kind]
	if !known {
		run = p.predictor.predict(&job.Job, 0, p.state.History.of(job.User))
		run.outcomes = slices.Clone(run.outcomes)
		p.predicted[kind] = run
	}
	shares := p.shares(job.Size)
	p.state.Plan.add(shares, run.outcomes, p.position(max(now, job.Eligible)), 1)
	if weigh && p.LastEligible(&job.Job) > max(now, job.Ready()) {
		power := p.Power(job.Size) * site.KW(cmp.Or(run.powerRatio, p.state.Workload.powerRatio()))
		energy := float64(power.Over(run.meanSlots * p.grid.Slot.Hours()))
		p.candidates = append(p.candidates, candidate{*job, run, shares, power, energy, job.Eligible < now})
	}
	return run.meanSlots
}

// position returns a time in slots from the plan's first.
func (p *planner) position(t time.Duration) float64 {
	return p.grid.inSlots(t - p.grid.start(p.state.Plan.Slot))
}
