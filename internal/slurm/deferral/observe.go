package deferral

import (
	"slices"
	"time"

	"github.com/wattflow/wattflow/internal/slurm"
)

const (
	// updateLife is how long after it was planned a deferral may still be sent.
	updateLife = 10 * time.Minute
	// intentLife is how long one may then take to arrive: longer than a call of scontrol for 100,000 jobs may last.
	intentLife = time.Hour
	// clockSkew is allowed between our clock and Slurm's. With more, a released job is taken for moved by its owner, which is safe.
	clockSkew = 5 * time.Second
)

// Rules are the operator's limits.
type Rules struct {
	MaxDelay time.Duration        // counted from a job's submission
	Flexible func(slurm.Job) bool // whether a job has the mark; nil matches none
	Shadow   bool                 // plan updates that are never sent
}

// A Cause says why a pending job may not be deferred.
type Cause string

// The causes are stored, and shown to the operator.
const (
	Unmarked      Cause = "it is not marked as flexible"
	OwnerMoved    Cause = "someone else changed its start time"
	Held          Cause = "it is held"
	HasDeadline   Cause = "it has a deadline"
	InReservation Cause = "it has a reservation"
	Interactive   Cause = "it is interactive"
	Requeued      Cause = "it was requeued"
	Heterogeneous Cause = "it is a heterogeneous job"
	Waiting       Cause = "it waits for other jobs"
	HasDependents Cause = "a job that may not be delayed depends on it"
	NoTimeLeft    Cause = "max_delay leaves no time"
)

// Movable is a pending job whose earliest start a policy may choose.
type Movable struct {
	slurm.Job
	Own      time.Time // the user's own earliest start, which may be past
	Earliest time.Time // Own, or now if that is later
	Latest   time.Time // after Earliest
	Deferred time.Time // our standing deferral, or in shadow mode the imagined one; or zero
}

// Review is what the rules make of one reading of the queue.
type Review struct {
	Time    time.Time
	Movable []Movable        // in the queue's order
	Exempt  map[string]Cause // by key, the other pending jobs that are or were flexible
	// Confirmed has the updates that this reading was the first to show in Slurm.
	Confirmed []Update

	rules Rules
	jobs  []slurm.Job // all that have an entry
}

// Observe brings the ledger up to date with the queue, and says which jobs may be moved.
func (l *Ledger) Observe(queue slurm.Queue, rules Rules) Review {
	review := Review{Time: queue.Time, Exempt: map[string]Cause{}, rules: rules}
	flexible := func(job slurm.Job) bool { return rules.Flexible != nil && rules.Flexible(job) }
	awaited := awaitedByInflexible(queue.Jobs, flexible)
	entries := make(map[string]*entry, len(l.Entries))
	for i, job := range queue.Jobs {
		key := job.Key()
		e := l.Entries[key]
		if e != nil {
			review.Confirmed = append(review.Confirmed, e.read(job, queue.Time.Unix())...)
		}
		marked := flexible(job)
		if job.State != slurm.Pending || e == nil && !marked {
			continue
		}
		if e == nil {
			e = &entry{Own: secondsOf(job.Eligible), Seen: secondsOf(job.Eligible)}
		}
		entries[key] = e
		review.jobs = append(review.jobs, job)
		review.add(job, e, e.cause(job, marked, awaited[i]))
	}
	l.Entries = entries
	return review
}

func (r *Review) add(job slurm.Job, e *entry, cause Cause) {
	now := r.Time.Unix()
	earliest, latest := max(e.Own, now), job.Submit.Add(r.rules.MaxDelay).Unix()
	if cause == "" && latest <= earliest {
		cause = NoTimeLeft
	}
	if cause != "" || !r.rules.Shadow {
		e.Shadow = 0
	}
	if cause != "" {
		r.Exempt[job.Key()] = cause
		return
	}
	movable := Movable{Job: job, Own: timeOf(e.Own), Earliest: timeOf(earliest), Latest: timeOf(latest)}
	if e.Shadow > now {
		movable.Deferred = timeOf(e.Shadow)
	} else if e.deferredAt(now) {
		movable.Deferred = timeOf(e.Seen)
	}
	r.Movable = append(r.Movable, movable)
}

// read works out who set a job's earliest start, and returns the intent that it confirms, if any.
func (e *entry) read(job slurm.Job, now int64) (confirmed []Update) {
	eligible := secondsOf(job.Eligible)
	match := slices.IndexFunc(e.Intents, func(i intent) bool { return i.Start == eligible })
	if match < 0 {
		match = slices.IndexFunc(e.Intents, func(i intent) bool { return i.becamePresent(eligible, now) })
	}
	switch {
	case eligible == e.Seen:
	case match >= 0:
		sent := e.Intents[match]
		confirmed = []Update{{Key: job.Key(), ID: job.ID, From: timeOf(e.Seen), Start: job.Eligible, Release: sent.Start == e.Own, Why: sent.Why}}
		e.Ours, e.Why = sent.Start != e.Own, sent.Why
		e.Intents = e.Intents[match+1:]
	case eligible == 0, e.Seen == 0 && eligible <= now+int64(clockSkew.Seconds()):
		// Slurm clears a past time while something else keeps the job waiting, and sets the present when that ends.
		e.Own, e.Ours = max(e.Own, eligible), false
	default:
		e.Own, e.Ours, e.Left = eligible, false, OwnerMoved
	}
	e.Seen = eligible
	e.Intents = slices.DeleteFunc(e.Intents, func(i intent) bool { return now > i.Planned+int64(intentLife.Seconds()) })
	return confirmed
}

// becamePresent reports whether an earliest start can be the intent's, had that been past on arrival: Slurm then sets its present.
func (i intent) becamePresent(eligible, now int64) bool {
	skew := int64(clockSkew.Seconds())
	arrivedInTime := eligible >= i.Planned-skew && eligible <= min(now+skew, i.Planned+int64(updateLife.Seconds()))
	return i.Start < eligible && arrivedInTime
}

// cause returns why a job may not be deferred, or "".
func (e *entry) cause(job slurm.Job, marked, awaited bool) Cause {
	if job.Held && e.Left == "" && (e.Ours || len(e.Intents) > 0) {
		e.Left = Held // its owner has taken charge; a job that was submitted with a hold is not lost to us
	}
	switch {
	case e.Left != "":
		return e.Left
	case !marked:
		return Unmarked
	case job.Held:
		return Held
	case !job.Deadline.IsZero():
		// No margin would be safe: nobody knows how long it will wait for nodes after a deferral.
		return HasDeadline
	case job.Reservation != "":
		return InReservation // which may be over by then
	case job.Interactive:
		return Interactive
	case job.Restarts > 0:
		// A requeue resets the submission, so the job may have had its delay already.
		return Requeued
	case job.Heterogeneous():
		return Heterogeneous
	case job.Dependency != "" || job.Eligible.IsZero():
		return Waiting
	case awaited:
		return HasDependents
	}
	return ""
}
