package batch

import (
	"time"

	"github.com/wattflow/wattflow/internal/energy/site"
)

// timeline is a set of jobs in the order of some time, and then of their numbers. It is a
// treap (Seidel and Aragon, 1996) whose nodes sum the sizes below them, so that a reservation
// is found without a walk over all the running jobs.
type timeline struct {
	root  *event
	spare *event // removed nodes, chained by left
}

type event struct {
	at          time.Duration
	job         int32
	priority    uint32
	size, sum   Size
	left, right *event
}

func (e *event) before(at time.Duration, job int32) bool {
	return e.at < at || e.at == at && e.job < job
}

func (e *event) total() Size {
	if e == nil {
		return Size{}
	}
	return e.sum
}

func (e *event) summed() *event {
	e.sum = e.size.plus(e.left.total()).plus(e.right.total())
	return e
}

// scramble is the finaliser of MurmurHash3, which gives priorities that look random.
func scramble(x uint32) uint32 {
	x = (x ^ x>>16) * 0x85ebca6b
	x = (x ^ x>>13) * 0xc2b2ae35
	return x ^ x>>16
}

func (t *timeline) add(at time.Duration, job int32, size Size) {
	e := t.spare
	if e == nil {
		e = new(event)
	}
	t.spare = e.left
	*e = event{at: at, job: job, priority: scramble(uint32(job)), size: size}
	link := &t.root
	for *link != nil && (*link).priority > e.priority {
		(*link).sum = (*link).sum.plus(size)
		link = (*link).towards(at, job)
	}
	e.left, e.right = split(*link, at, job)
	*link = e.summed()
}

// remove takes out a job that was added with the same time and size.
func (t *timeline) remove(at time.Duration, job int32, size Size) {
	link := &t.root
	for (*link).job != job {
		(*link).sum = (*link).sum.minus(size)
		link = (*link).towards(at, job)
	}
	e := *link
	*link = merge(e.left, e.right)
	e.left, t.spare = t.spare, e
}

func (e *event) towards(at time.Duration, job int32) **event {
	if e.before(at, job) {
		return &e.right
	}
	return &e.left
}

func split(e *event, at time.Duration, job int32) (earlier, later *event) {
	if e == nil {
		return nil, nil
	}
	if e.before(at, job) {
		e.right, later = split(e.right, at, job)
		return e.summed(), later
	}
	earlier, e.left = split(e.left, at, job)
	return earlier, e.summed()
}

func merge(earlier, later *event) *event {
	switch {
	case earlier == nil:
		return later
	case later == nil:
		return earlier
	case earlier.priority > later.priority:
		earlier.right = merge(earlier.right, later)
		return earlier.summed()
	default:
		later.left = merge(earlier, later.left)
		return later.summed()
	}
}

// first returns the earliest job, or site.Forever if there is none.
func (t *timeline) first() (at time.Duration, job int32) {
	at, job = site.Forever, none
	for e := t.root; e != nil; e = e.left {
		at, job = e.at, e.job
	}
	return at, job
}

// reaching returns the first time by which the sizes add up to a need.
func (t *timeline) reaching(need Size) time.Duration {
	at := site.Forever
	for e := t.root; e != nil; {
		if through := e.left.total().plus(e.size); need.Fits(through) {
			at, e = e.at, e.left
		} else {
			need, e = need.minus(through), e.right
		}
	}
	return at
}

// sumThrough adds up the sizes up to and including a time.
func (t *timeline) sumThrough(at time.Duration) (sum Size) {
	for e := t.root; e != nil; {
		if e.at <= at {
			sum, e = sum.plus(e.left.total()).plus(e.size), e.right
		} else {
			e = e.left
		}
	}
	return sum
}

// walk visits the jobs in order, until visit returns false.
func (e *event) walk(visit func(job int32) bool) bool {
	return e == nil || e.left.walk(visit) && visit(e.job) && e.right.walk(visit)
}
