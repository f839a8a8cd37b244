package batch

import (
	"fmt"
	"iter"
	"time"

	"github.com/wattflow/wattflow/internal/energy/site"
)

type phase uint8

const (
	unsubmitted phase = iota
	upcoming
	waiting
	started
)

// scheduler is EASY backfilling (Lifka, 1995; Mu'alem and Feitelson, 2001). Jobs start in the
// order in which they became eligible. The first that does not fit gets a reservation, by the
// time limits of the running jobs, and later ones may start if they cannot delay it.
//
// An instant has three parts: advance, any deferrals, and dispatch.
type scheduler struct {
	jobs []Logged
	Outcome
	phases    []phase
	now       time.Duration
	submitted int
	free      Size
	// startOrder lists the jobs that have started.
	startOrder []int32

	upcoming  timeline // by eligible time
	waiting   waitingLine
	ends      timeline // the running jobs, by their true ends
	limitEnds timeline // and by the ends of their time limits
	// changed says that a job has ended, or has joined or left the queue. Only that makes the
	// scheduler look, so it makes no difference how often a policy is called.
	changed bool
}

// Outcome says when each job last became eligible, and when it started.
type Outcome struct{ Eligible, Start []time.Duration }

func newScheduler(c *Cluster, jobs []Logged) (*scheduler, error) {
	capacity := c.Capacity()
	for i := range jobs {
		switch j := &jobs[i]; {
		case !j.Fits(capacity):
			return nil, fmt.Errorf("job %q needs %d cores and %d GPUs, and the machine has %d and %d", j.ID, j.Cores, j.GPUs, capacity.Cores, capacity.GPUs)
		case j.Cores < 0 || j.GPUs < 0 || j.Run < 0:
			return nil, fmt.Errorf("job %q has a negative size or run time", j.ID)
		case i > 0 && j.Submit < jobs[i-1].Submit:
			return nil, fmt.Errorf("job %q is not in the order of submission", j.ID)
		}
	}
	return &scheduler{
		jobs: jobs, phases: make([]phase, len(jobs)), free: capacity, waiting: newWaitingLine(jobs),
		Outcome: Outcome{make([]time.Duration, len(jobs)), make([]time.Duration, len(jobs))},
	}, nil
}

// nextEvent returns site.Forever once every job has ended.
func (s *scheduler) nextEvent() time.Duration {
	end, _ := s.ends.first()
	eligible, _ := s.upcoming.first()
	if s.submitted == len(s.jobs) {
		return min(end, eligible)
	}
	return min(end, eligible, s.jobs[s.submitted].Submit)
}

// advance goes to a time no later than the next event, and takes its ends and submissions.
func (s *scheduler) advance(now time.Duration, ended func(job int32)) {
	s.now = now
	for end, job := s.ends.first(); end <= now; end, job = s.ends.first() {
		j := &s.jobs[job]
		s.ends.remove(end, job, Size{})
		s.limitEnds.remove(s.Start[job]+j.Reserved(), job, j.Size)
		s.free, s.changed = s.free.plus(j.Size), true
		ended(job)
	}
	for ; s.submitted < len(s.jobs) && s.jobs[s.submitted].Submit <= now; s.submitted++ {
		s.setEligible(int32(s.submitted), s.jobs[s.submitted].Ready())
	}
}

// setEligible keeps a job that has not started out of the queue until a time that has not passed.
func (s *scheduler) setEligible(job int32, at time.Duration) {
	switch s.phases[job] {
	case upcoming:
		s.upcoming.remove(s.Eligible[job], job, Size{})
	case waiting:
		s.waiting.leave(job)
		s.changed = true
	}
	s.phases[job], s.Eligible[job] = upcoming, at
	s.upcoming.add(at, job, Size{})
}

func (s *scheduler) isPending(job int32) bool {
	return s.phases[job] == upcoming || s.phases[job] == waiting
}

// dispatch lets the eligible jobs join the queue, and starts all that may start.
func (s *scheduler) dispatch() {
	for at, job := s.upcoming.first(); at <= s.now; at, job = s.upcoming.first() {
		s.upcoming.remove(at, job, Size{})
		s.waiting.join(job)
		s.phases[job], s.changed = waiting, true
	}
	if !s.changed {
		return
	}
	s.changed = false
	for s.waiting.head != none && s.jobs[s.waiting.head].Fits(s.free) {
		s.start(s.waiting.head)
	}
	if s.waiting.head != s.waiting.tail {
		s.backfill(s.jobs[s.waiting.head].Size)
	}
}

// backfill starts the jobs that cannot delay the first one, which needs more than is free.
func (s *scheduler) backfill(need Size) {
	reservation := max(s.now, s.limitEnds.reaching(need.minus(s.free)))
	window := reservation - s.now
	spare := s.free.plus(s.limitEnds.sumThrough(reservation)).minus(need)
	for {
		job := s.waiting.firstToBackfill(s.free, spare, window)
		if job == none {
			return
		}
		if j := &s.jobs[job]; j.Reserved() > window {
			spare = spare.minus(j.Size)
		}
		s.start(job)
	}
}

func (s *scheduler) start(job int32) {
	j := &s.jobs[job]
	s.waiting.leave(job)
	s.phases[job], s.Start[job], s.free = started, s.now, s.free.minus(j.Size)
	s.startOrder = append(s.startOrder, job)
	s.ends.add(min(s.now+j.Run, site.Forever-1), job, Size{})
	s.limitEnds.add(s.now+j.Reserved(), job, j.Size)
}

func (s *scheduler) pending(job int32) Pending { return Pending{s.jobs[job].Job, s.Eligible[job]} }

// queueView is the scheduler as a policy sees it.
type queueView struct{ s *scheduler }

func (v queueView) Running() iter.Seq[Running] {
	return func(yield func(Running) bool) {
		v.s.limitEnds.root.walk(func(job int32) bool { return yield(Running{v.s.jobs[job].Job, v.s.Start[job]}) })
	}
}

func (v queueView) Waiting() iter.Seq[Pending] {
	return func(yield func(Pending) bool) {
		for job := v.s.waiting.head; job != none; job = v.s.waiting.places[job].next {
			if !yield(v.s.pending(job)) {
				return
			}
		}
	}
}

func (v queueView) Upcoming() iter.Seq[Pending] {
	return func(yield func(Pending) bool) {
		v.s.upcoming.root.walk(func(job int32) bool { return yield(v.s.pending(job)) })
	}
}

// StartedAfter returns the jobs that have started so far, in order, but for the first n. With it,
// a policy can follow the queue without reading all of it.
func (s *Simulation) StartedAfter(n int) (started []Running) {
	for _, job := range s.queue.startOrder[n:] {
		started = append(started, Running{s.in.Jobs[job].Job, s.queue.Start[job]})
	}
	return started
}
