package batch

import (
	"cmp"
	"context"
	"iter"
	"slices"
	"time"

	"github.com/wattflow/wattflow/internal/energy/site"
)

// Policy defers jobs. It is told of each thing only when that may be known.
type Policy interface {
	// Decide may be called at any times that do not decrease. The simulator calls it at each
	// arrival and at the start of each step. It must not count on its orders being obeyed: the
	// next observation shows what became of them. It keeps no part of the observation.
	Decide(context.Context, Observation) ([]Order, error)
}

// StorablePolicy is a Policy each of whose calls is a step from a state and an observation to
// a new state and orders. A new policy of the same settings, given the state of an old one,
// goes on as that would have.
type StorablePolicy interface {
	Policy
	// Store returns the state, whose size is bounded.
	Store() ([]byte, error)
	// Restore takes a state that this or another version stored, perhaps under other settings.
	// If it fails, the policy is unchanged, and learns again from the jobs that it is shown as finished.
	Restore([]byte) error
}

// Observation is what a policy knows when it is called.
type Observation struct {
	Now time.Duration
	// Arrived are the pending jobs that no earlier call showed, or that have since become
	// flexible, in the order of submission. They are in Queue too.
	Arrived []Pending
	// Finished are the jobs that ended since the last call, in the order of their ends. The
	// first call may have those of the weeks before, to learn from.
	Finished []Finished
	Queue    Queue

	Present site.Conditions   // of the step that holds Now; NaN is unknown
	Past    []site.Conditions // the steps before that one, as far back as they are known; site.LookBack is enough
	Outlook site.Outlook      // from the step that holds Now
	Peak    site.KW           // the highest import so far on the present bill; 0 if it is not known
	// Replan says that the inputs may be others than at the last call, as after an edit of a controller's spec.
	Replan bool
}

// Queue shows the unfinished jobs. A policy pays only for the part that it reads. Ties in
// each order go to the job that was submitted first.
type Queue interface {
	// Running gives the running jobs, by the end of their time limits.
	Running() iter.Seq[Running]
	// Waiting gives the pending jobs that became eligible before now, by that time.
	Waiting() iter.Seq[Pending]
	// Upcoming gives the other pending jobs, by the time at which they become eligible.
	Upcoming() iter.Seq[Pending]
}

// Order sets a pending job's earliest start. A time that has passed, or is before the job is
// Ready, releases it. A waiting job that is deferred loses its place in the queue.
type Order struct {
	Job      string
	Earliest time.Duration
	Reason   string  // a few words for the job's owner
	Gain     float64 // what it is expected to take off the objective, against releasing the job now
}

type snapshot struct {
	running           []Running
	waiting, upcoming []Pending
}

// Snapshot returns the Queue of some jobs. Those that were submitted at the same time stay in
// the order given. Leave out a job that free nodes would not start, such as one that is held or
// over a quota: it would make the machine look fuller than it is.
func Snapshot(now time.Duration, pending []Pending, running []Running) Queue {
	pending, running = slices.Clone(pending), slices.Clone(running)
	slices.SortStableFunc(pending, func(a, b Pending) int {
		return cmp.Or(cmp.Compare(a.Eligible, b.Eligible), cmp.Compare(a.Submit, b.Submit))
	})
	slices.SortStableFunc(running, func(a, b Running) int {
		return cmp.Or(cmp.Compare(a.Start+a.Reserved(), b.Start+b.Reserved()), cmp.Compare(a.Submit, b.Submit))
	})
	waiting, _ := slices.BinarySearchFunc(pending, now, func(p Pending, t time.Duration) int { return cmp.Compare(p.Eligible, t) })
	return &snapshot{running, pending[:waiting], pending[waiting:]}
}

func (s *snapshot) Running() iter.Seq[Running]  { return slices.Values(s.running) }
func (s *snapshot) Waiting() iter.Seq[Pending]  { return slices.Values(s.waiting) }
func (s *snapshot) Upcoming() iter.Seq[Pending] { return slices.Values(s.upcoming) }
