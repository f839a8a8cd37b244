package policy

import (
	"cmp"
	"slices"
	"time"

	"github.com/wattflow/wattflow/internal/energy/site"
)

// tardiness sums how far the tentative schedule passes the due times that are certain.
func (d *dispatcher) tardiness() (seconds float64) {
	for _, t := range d.Tasks {
		if t.Arrived {
			seconds += max(0, t.Tentative.End()-t.Due).Seconds()
		}
	}
	return seconds
}

// repair sets the requests aside, and tries list scheduling under several priority rules. It
// keeps the first schedule that is on time, or else the one with the least tardiness.
func (d *dispatcher) repair() {
	baseline := func(t *queuedTask) site.Spans { return t.Baseline }
	lastBooked := func(t *queuedTask) site.Spans { return t.Booked }
	earliestDue := func(t *queuedTask) time.Duration { return t.Due }
	leastSlack := func(t *queuedTask) time.Duration { return t.Due - t.Left }
	firstCome := func(t *queuedTask) time.Duration { return t.Arrival }
	inflexibleFirst := func(t *queuedTask) time.Duration {
		if t.Interruptible && leastSlack(t) > d.StepEnd {
			return t.Due
		}
		return leastSlack(t) - site.MaxBill
	}
	best, least := d.bookRequests, d.tardiness()
	for _, book := range []func(){
		func() { d.bookByPriority(earliestDue, baseline) },
		func() { d.bookByPriority(earliestDue, nil) },
		func() { d.bookByPriority(leastSlack, nil) },
		func() { d.bookByPriority(earliestDue, lastBooked) },
		func() { d.bookByPriority(inflexibleFirst, nil) },
		func() { d.bookByPriority(firstCome, nil) },
	} {
		book()
		tardiness := d.tardiness()
		if tardiness == 0 {
			return
		}
		if tardiness < least {
			best, least = book, tardiness
		}
	}
	best()
}

// bookByPriority lets tasks keep some spans, unless keep is nil. It books the others as soon as
// it can, from the lowest rank, with those that have not arrived last.
func (d *dispatcher) bookByPriority(rank func(*queuedTask) time.Duration, keep func(*queuedTask) site.Spans) {
	d.bookLocked()
	order := slices.SortedStableFunc(slices.Values(d.Tasks), func(a, b *queuedTask) int { return cmp.Compare(rank(a), rank(b)) })
	for _, t := range order {
		if keep != nil && t.Arrived {
			d.bookWithin(t, keep(t))
		}
	}
	for _, t := range order {
		if t.Arrived {
			d.bookRest(t, d.Now)
		}
	}
	for _, t := range order {
		if t.Interruptible {
			d.bookRest(t, d.Now)
		} else {
			d.bookRest(t, max(d.Now, t.Arrival)) // begun early, it could block a task that must go first
		}
	}
}
