package deferral

import (
	"slices"
	"time"

	"github.com/wattflow/wattflow/internal/slurm"
)

// maxIntents bounds an entry while Slurm keeps refusing its updates.
const maxIntents = 4

// Order is a policy's wish for one job.
type Order struct {
	Start time.Time // zero, or any time up to the job's Earliest, means no deferral
	Why   string
}

// Update is one change of a job's earliest start.
type Update struct {
	Key     string    `json:"key"`
	ID      string    `json:"id"`
	From    time.Time `json:"from"`              // what Slurm must still have, or the update is dropped
	Start   time.Time `json:"start"`             // for a release, the user's own value, which may be past
	Release bool      `json:"release,omitempty"` // whether it ends our deferral
	Why     string    `json:"why,omitempty"`
	Shadow  bool      `json:"shadow,omitempty"` // never sent
	Expires time.Time `json:"expires,omitzero"` // after which a deferral is not sent
}

// Plan turns orders, by the job's key, into updates, and records them as intents: store the ledger before Apply.
//
// Orders are kept within the job's bounds, and those for jobs that are not movable are ignored. A job with
// no order keeps its deferral. Even with no orders, Plan takes back what the rules no longer allow.
func (l *Ledger) Plan(review Review, orders map[string]Order) []Update {
	var updates []Update
	for _, job := range review.jobs {
		// A held job's owner has taken charge, so it is released only once the hold is lifted.
		if cause := review.Exempt[job.Key()]; cause != "" && !job.Held {
			updates = l.release(updates, review, job, string(cause))
		}
	}
	for _, job := range review.Movable {
		key := job.Key()
		order, ordered := orders[key]
		if !ordered {
			order = Order{Start: job.Deferred, Why: l.Entries[key].Why}
		}
		start := min(secondsOf(order.Start), job.Latest.Unix())
		if start <= job.Earliest.Unix() {
			updates = l.release(updates, review, job.Job, order.Why)
		} else if start != secondsOf(job.Deferred) {
			updates = append(updates, l.record(review, job.Job, start, order.Why))
		}
	}
	return updates
}

// Release plans to give every job that we deferred its user's own earliest start back. A hold stays in place.
// Releasing is complete when it returns nothing for a fresh reading of the queue.
func (l *Ledger) Release(review Review) []Update {
	var updates []Update
	for _, job := range review.jobs {
		updates = l.release(updates, review, job, "released")
	}
	return updates
}

func (l *Ledger) release(updates []Update, review Review, job slurm.Job, why string) []Update {
	e, now := l.Entries[job.Key()], review.Time.Unix()
	if review.rules.Shadow && e.Shadow > now || !review.rules.Shadow && e.deferredAt(now) {
		return append(updates, l.record(review, job, e.Own, why))
	}
	return updates
}

func (l *Ledger) record(review Review, job slurm.Job, start int64, why string) Update {
	e := l.Entries[job.Key()]
	update := Update{
		Key: job.Key(), ID: job.ID, From: job.Eligible, Start: timeOf(start), Release: start == e.Own,
		Why: why, Shadow: review.rules.Shadow, Expires: review.Time.Add(updateLife),
	}
	switch {
	case !update.Shadow:
		e.Intents = slices.DeleteFunc(e.Intents, func(i intent) bool { return i.Start == start })
		e.Intents = append(e.Intents, intent{Start: start, Planned: review.Time.Unix(), Why: why})
		e.Intents = e.Intents[max(0, len(e.Intents)-maxIntents):]
	case update.Release:
		e.Shadow = 0
	default:
		e.Shadow, e.Why = start, why
	}
	return update
}
