package grid

import (
	"context"
	"fmt"

	"github.com/wattflow/wattflow/internal/numeric/minheap"
	"github.com/wattflow/wattflow/internal/numeric/stats"
	"github.com/wattflow/wattflow/internal/study"
)

// Failed attempts are capped, so that a reliability near 0 ends in an error and not in a hang.
const (
	failuresPerJob  = 100
	failuresAnyway  = 1_000_000
	instantsPerLook = 256 // between looks at the context
)

// simulator runs a policy against the truth.
type simulator struct {
	in           *instance
	failureModel failureModel

	arrivals, joins, leaves []int32 // rows still to come, in time order
	attempts                []attempt
	running                 minheap.Heap // places in attempts, by end and then by job row
	waiting                 []bool       // by job row
	tries                   []int32      // by job row
	idle                    []bool       // by resource row; false while absent
	failures                int
}

// simulate returns every attempt that a policy makes. progress hears how many jobs are done.
func simulate(ctx context.Context, in *instance, l failureModel, p policy, progress func(done, total int)) ([]attempt, error) {
	s := &simulator{
		in: in, failureModel: l, arrivals: in.arrivals,
		joins:    stats.Order(len(in.stays), func(row int32) float64 { return in.stays[row].joinS }),
		leaves:   stats.Order(len(in.stays), func(row int32) float64 { return in.stays[row].leaveS }),
		attempts: make([]attempt, 0, len(in.jobs)),
		waiting:  make([]bool, len(in.jobs)), tries: make([]int32, len(in.jobs)), idle: make([]bool, len(in.resources)),
	}
	var n news
	var starts []start
	for instant := 0; s.advance(&n); instant++ {
		if instant%instantsPerLook == 0 {
			if err := ctx.Err(); err != nil {
				return nil, err
			}
			progress(min(len(s.attempts)-s.failures, len(in.jobs)), len(in.jobs))
		}
		var err error
		if starts, err = p.decide(&n, starts[:0]); err != nil {
			return nil, err
		}
		for _, st := range starts {
			if err := s.begin(st, n.nowS); err != nil {
				return nil, err
			}
		}
	}
	return s.attempts, nil
}

// advance moves to the next instant at which something happens, if there is one.
func (s *simulator) advance(n *news) bool {
	now := min(s.nextEndS(), s.nextLeaveS(), s.nextJoinS(), s.nextArrivalS())
	if now == never {
		return false
	}
	*n = news{now, n.ended[:0], n.left[:0], n.joined[:0], n.queued[:0]}
	for s.nextEndS() == now {
		a := s.attempts[s.running.Pop().Item]
		n.ended = append(n.ended, ending{a.Job, a.Resource, a.Outcome})
		s.idle[a.Resource] = true
		if a.Outcome != done {
			s.enqueue(n, a.Job)
		}
	}
	for ; s.nextLeaveS() == now; s.leaves = s.leaves[1:] {
		n.left = append(n.left, s.leaves[0])
		s.idle[s.leaves[0]] = false
	}
	for ; s.nextJoinS() == now; s.joins = s.joins[1:] {
		n.joined = append(n.joined, &s.in.resources[s.joins[0]])
		s.idle[s.joins[0]] = true
	}
	for ; s.nextArrivalS() == now; s.arrivals = s.arrivals[1:] {
		s.enqueue(n, s.arrivals[0])
	}
	return true
}

func (s *simulator) enqueue(n *news, row int32) {
	n.queued = append(n.queued, &s.in.jobs[row])
	s.waiting[row] = true
}

func (s *simulator) nextEndS() float64 {
	if len(s.running) == 0 {
		return never
	}
	return s.running[0].Key
}

func (s *simulator) nextArrivalS() float64 {
	if len(s.arrivals) == 0 {
		return never
	}
	return s.in.jobs[s.arrivals[0]].arrivalS
}

func (s *simulator) nextJoinS() float64 {
	if len(s.joins) == 0 {
		return never
	}
	return s.in.stays[s.joins[0]].joinS
}

func (s *simulator) nextLeaveS() float64 {
	if len(s.leaves) == 0 {
		return never
	}
	return s.in.stays[s.leaves[0]].leaveS
}

// begin starts an attempt, and settles at once how it will end.
func (s *simulator) begin(st start, now float64) error {
	if err := s.check(st, now); err != nil {
		return err
	}
	j, r := &s.in.jobs[st.job], &s.in.resources[st.resource]
	share, fails := s.failureModel.draw(j, r, s.tries[st.job])
	a := attempt{st.job, st.resource, now, now + float64(share*j.runOn(r)), done}
	if leave := s.in.stays[st.resource].leaveS; a.EndS > leave {
		a.EndS, a.Outcome = leave, evicted
	} else if fails {
		a.Outcome = failed
		s.failures++
		if s.failures > failuresAnyway+failuresPerJob*len(s.in.jobs) {
			return fmt.Errorf("gave up after %d failed attempts, the last on resource %q, whose reliability is %g",
				s.failures, s.in.resourceID(r.row), r.reliability)
		}
	}
	s.tries[st.job]++
	s.waiting[st.job], s.idle[st.resource] = false, false
	s.running.Push(minheap.Entry{Key: a.EndS, Tie: a.Job, Item: int32(len(s.attempts))})
	s.attempts = append(s.attempts, a)
	return nil
}

// check stops a start that cannot be simulated, as a program may ask for.
func (s *simulator) check(st start, now float64) error {
	var fault string
	switch {
	case st.job < 0 || int(st.job) >= len(s.waiting):
		return study.Infeasible("at %g s, there is no job in row %d", now, st.job)
	case st.resource < 0 || int(st.resource) >= len(s.idle):
		return study.Infeasible("at %g s, there is no resource in row %d", now, st.resource)
	case !s.waiting[st.job]:
		fault = "the job is not waiting"
	case !s.idle[st.resource]:
		fault = "the resource is busy or absent"
	case !s.in.jobs[st.job].fits(&s.in.resources[st.resource]):
		fault = "the pair is ineligible"
	default:
		return nil
	}
	return study.Infeasible("at %g s, job %q cannot start on resource %q: %s",
		now, s.in.jobID(st.job), s.in.resourceID(st.resource), fault)
}
