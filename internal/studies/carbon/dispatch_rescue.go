package carbon

import (
	"cmp"
	"slices"
	"time"
)

// lateness sums how far the trial passes the due times that are certain.
func (d *dispatcher) lateness() (seconds float64) {
	for _, j := range d.jobs {
		if j.arrived {
			seconds += max(0, endOf(j.trial, 0)-j.due).Seconds()
		}
	}
	return seconds
}

// rescue sets the wishes aside, and keeps the first way of packing the jobs that is
// on time, or else the least late.
func (d *dispatcher) rescue() {
	slots, lastBooked := func(j *job) []span { return j.slot }, func(j *job) []span { return j.booked }
	byDue, byLatestStart := func(j *job) time.Duration { return j.due }, func(j *job) time.Duration { return j.due - j.left }
	byArrival := func(j *job) time.Duration { return j.arrival }
	rigidFirst := func(j *job) time.Duration {
		if j.interruptible && j.due-j.left > d.stepEnd {
			return j.due
		}
		return j.due - j.left - maxBill
	}
	ways := []func(){
		func() { d.pack(slots, byDue) }, func() { d.pack(nil, byDue) }, func() { d.pack(nil, byLatestStart) },
		func() { d.pack(lastBooked, byDue) }, func() { d.pack(nil, rigidFirst) }, func() { d.pack(nil, byArrival) }, d.tryWishes,
	}
	best, least := d.tryWishes, d.lateness()
	for _, way := range ways {
		way()
		late := d.lateness()
		if late == 0 {
			return
		}
		if late < least {
			best, least = way, late
		}
	}
	best()
}

// pack lets jobs keep some spans, and books the others as soon as it can, in some
// order, with those that have not arrived last.
func (d *dispatcher) pack(keep func(*job) []span, rank func(*job) time.Duration) {
	d.clear()
	order := slices.SortedStableFunc(slices.Values(d.jobs), func(a, b *job) int { return cmp.Compare(rank(a), rank(b)) })
	for _, j := range order {
		if keep != nil && j.arrived {
			d.follow(j, keep(j))
		}
	}
	for _, j := range order {
		if j.arrived {
			d.complete(j, d.now)
		}
	}
	for _, j := range order {
		if j.interruptible {
			d.complete(j, d.now)
		} else {
			d.complete(j, max(d.now, j.arrival)) // begun early, it could block a task that must go first
		}
	}
}
