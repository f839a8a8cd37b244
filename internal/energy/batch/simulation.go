package batch

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/wattflow/wattflow/internal/energy/site"
)

// Scenario is what a policy is simulated on.
type Scenario struct {
	Cluster
	// Jobs are in the order of submission. Those before time 0 fill the machine, and the
	// policy is first called at 0.
	Jobs    []Logged
	Earlier []Finished // jobs that ended before these, for the policy to learn from
	Record  site.Record
}

// Outlook is a site.Outlook that follows the simulation's steps, as site.RecordedOutlook does.
type Outlook interface {
	site.Outlook
	AdvanceTo(step int)
}

// Schedule is the result of a simulation. Replay gives the Outcome from the Deferrals.
type Schedule struct {
	Deferrals []Deferral
	Outcome
}

// Simulation takes a policy through a scenario.
type Simulation struct {
	in      *Scenario
	outlook Outlook
	policy  Policy
	queue   *scheduler

	steps     int // that the policy is called in: after them, no job can be deferred
	step      int // the next to begin
	deferrals []Deferral
	latest    []int32          // each job's last deferral, counted from 1
	byID      map[string]int32 // unfinished jobs, of the first so many as are indexed
	indexed   int
	shown     int        // how many jobs of the log have been news
	finished  []Finished // since the last call
	arrived   []Pending  // in the last call, and kept for its space
	meter     peakMeter
}

// NewSimulation returns a simulation at its start. The outlook may be nil if the policy reads none.
func NewSimulation(in *Scenario, outlook Outlook, policy Policy) (*Simulation, error) {
	queue, err := newScheduler(&in.Cluster, in.Jobs)
	if err != nil {
		return nil, err
	}
	s := &Simulation{
		in: in, outlook: outlook, policy: policy, queue: queue,
		latest: make([]int32, len(in.Jobs)), byID: map[string]int32{}, finished: slices.Clone(in.Earlier),
	}
	for i := range in.Jobs {
		s.steps = max(s.steps, in.StepAt(in.LastEligible(&in.Jobs[i].Job))+1)
	}
	return s, nil
}

// Run simulates until every job has ended. After the first instant of each step it calls
// afterStep, which may be nil, and whose error ends it. An order that is not allowed is an error.
func (s *Simulation) Run(ctx context.Context, afterStep func(done, total int) error) (Schedule, error) {
	for events := 0; ; events++ {
		now, stepStart := s.queue.nextEvent(), s.in.StepStart(s.step)
		if now == site.Forever {
			return Schedule{s.deferrals, s.queue.Outcome}, nil
		}
		newStep := s.step < s.steps && stepStart <= now
		if (newStep || events%eventsPerCheck == 0) && ctx.Err() != nil {
			return Schedule{}, ctx.Err()
		}
		if newStep {
			now = stepStart
			s.meter.settle(s.in, s.queue, s.step-1)
			s.step++
		}
		s.queue.advance(now, s.noteEnd)
		if newStep || now >= 0 && s.shown < s.queue.submitted {
			if err := s.consult(ctx); err != nil {
				return Schedule{}, err
			}
		}
		s.queue.dispatch()
		if newStep && afterStep != nil {
			if err := afterStep(s.step, s.steps); err != nil {
				return Schedule{}, err
			}
		}
	}
}

func (s *Simulation) noteEnd(job int32) {
	j, start := &s.in.Jobs[job], s.queue.Start[job]
	if int(job) < s.indexed && s.byID[j.ID] == job {
		delete(s.byID, j.ID)
	}
	if s.queue.now < s.in.StepStart(s.steps) {
		s.finished = append(s.finished, Finished{j.Job, start, s.queue.now, j.Power})
		s.meter.add(s.in, j, start, s.queue.now)
	}
}

func (s *Simulation) consult(ctx context.Context) error {
	step, record := s.step-1, &s.in.Record
	o := Observation{
		Now: s.queue.now, Finished: s.finished, Queue: queueView{s.queue}, Peak: s.meter.Peak,
		Arrived: s.arrivals(), Outlook: s.outlook,
	}
	if present := record.Origin + step; present <= len(record.Steps) {
		o.Past = record.Steps[:present:present]
	}
	for q := range site.Quantities {
		o.Present[q] = record.At(step, q)
	}
	if s.outlook != nil {
		s.outlook.AdvanceTo(step)
	}
	s.finished = s.finished[:0]
	orders, err := s.policy.Decide(ctx, o)
	if err != nil {
		return err
	}
	for _, order := range orders {
		if err := s.obey(order); err != nil {
			return err
		}
	}
	return nil
}

// arrivals returns the pending jobs that the policy has not been shown.
func (s *Simulation) arrivals() []Pending {
	s.arrived = s.arrived[:0]
	for ; s.shown < s.queue.submitted; s.shown++ {
		if job := int32(s.shown); s.queue.isPending(job) {
			s.arrived = append(s.arrived, s.queue.pending(job))
		}
	}
	return s.arrived
}

// index adds the new pending jobs to byID. It waits for an order, since most jobs start before there is one.
func (s *Simulation) index() error {
	for ; s.indexed < s.shown; s.indexed++ {
		job, id := int32(s.indexed), s.in.Jobs[s.indexed].ID
		if !s.queue.isPending(job) {
			continue
		}
		if other, taken := s.byID[id]; taken && s.queue.isPending(other) {
			return fmt.Errorf("two pending jobs have the ID %q", id)
		}
		s.byID[id] = job
	}
	return nil
}

func (s *Simulation) obey(order Order) error {
	if err := s.index(); err != nil {
		return err
	}
	job, known := s.byID[order.Job]
	if !known || !s.queue.isPending(job) {
		return fmt.Errorf("an order is for job %q, which is not pending", order.Job)
	}
	now := s.queue.now
	d := Deferral{job, now, max(order.Earliest, now, s.in.Jobs[job].Ready())}
	if d.Until == max(now, s.queue.Eligible[job]) {
		return nil
	}
	if err := s.queue.check(&s.in.Cluster, d); err != nil {
		return err
	}
	if last := s.latest[job]; last > 0 && s.queue.phases[job] == upcoming {
		s.deferrals[last-1].Until = d.Until
	} else {
		s.deferrals = append(s.deferrals, d)
		s.latest[job] = int32(len(s.deferrals))
	}
	s.queue.setEligible(job, d.Until)
	return nil
}

// peakMeter follows the highest import, where a demand charge makes it matter. It goes by the
// site's ratings, since a running job's measured power is not yet known.
type peakMeter struct {
	Peak  site.KW
	Ended site.KW // what the jobs that ended in this step added to its mean load
	From  time.Duration
}

func (m *peakMeter) add(in *Scenario, j *Logged, start, end time.Duration) {
	m.Ended += in.Power(j.Size) * site.KW(in.InSteps(max(0, end-max(start, m.From))))
}

// settle closes a step.
func (m *peakMeter) settle(in *Scenario, queue *scheduler, step int) {
	end := in.StepStart(step + 1)
	if at := in.Record.Origin + step; in.PeakCost() > 0 && step >= 0 && at < len(in.Record.Steps) {
		queue.limitEnds.root.walk(func(job int32) bool {
			m.add(in, &in.Jobs[job], queue.Start[job], end)
			return true
		})
		c := in.Record.Steps[at]
		if imported := in.Settle(c, in.Load(c, 0)+m.Ended, 0, m.Peak).Imported; imported > m.Peak {
			m.Peak = imported
		}
	}
	m.Ended, m.From = 0, end
}
