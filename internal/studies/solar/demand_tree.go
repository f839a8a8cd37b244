package solar

import (
	"math"
	"math/bits"
)

const (
	// leafSlots are scanned faster than a tree is walked.
	leafSlots = 16
	// fitSlack, in seconds of work, lets an exact fit pass despite rounding. It is
	// below doneSlack, so that such a task also ends with no handover.
	fitSlack = 1e-7
)

// demandTree decides whether the task on offer fits in the queue on an outlook.
//
// It applies the processor demand criterion: under earliest deadline first, all tasks end in time
// if and only if for each task i, W(i) − workBy(due(i)) ≤ −workBy(now), where W(i) is the work of
// i and of all before it. It is a segment tree over the queue's slots that keeps an upper bound on
// the largest left side in each subtree, so that a test walks one path and takes O(log n).
//
// When the outlook changes, nothing is rebuilt. A subtree that the change reaches
// falls back on a bound that costs O(1): all its work due at its first deadline.
// A test descends only where a bound is too coarse to settle it, and keeps what
// it learns. So it visits a subtree at most once per change, and seldom at all.
type demandTree struct {
	queue   *queue
	outlook *outlook
	nodes   []subtree // the root is 1, and the children of i are 2i and 2i+1
	leaves  int
}

type subtree struct {
	work, firstDue float64
	excess         float64 // at least the largest W(i) − workBy(due(i)), with W counted within it
	version        uint32  // of the outlook that excess holds for; 0 for none
	dirty          bool    // the queue has changed below it
}

func (q *queue) newDemandTree(o *outlook) *demandTree {
	leaves := 1 << bits.Len(uint(len(q.slots)/leafSlots))
	t := &demandTree{q, o, make([]subtree, 2*leaves), leaves}
	q.trees = append(q.trees, t)
	return t
}

func (t *demandTree) touch(slot int) {
	for i := t.leaves + slot/leafSlots; i > 0 && !t.nodes[i].dirty; i /= 2 {
		t.nodes[i].dirty = true
	}
}

// fits reports whether the task on offer and all queued tasks would end in time.
func (t *demandTree) fits(o offer) bool { return t.test(o, true) }

// fitsBehind is fits, but ignores the deadlines of the tasks that run before the
// one on offer, which it cannot harm.
func (t *demandTree) fitsBehind(o offer) bool { return t.test(o, false) }

func (t *demandTree) test(o offer, checkEarlier bool) bool {
	// limit is the right side of the criterion, and own the left side for the offer alone.
	limit := fitSlack - t.outlook.workBy(o.now)
	own := o.work - t.outlook.workBy(o.due)
	if own > limit {
		return false
	}
	// Where deadlines are few or far, the queue's total settles most tests.
	q := t.queue
	if head := q.head(); head < 0 || own+q.total <= limit && o.work+q.total-t.outlook.workBy(q.slots[head].due) <= limit {
		return true
	}
	if own+q.total > limit && q.taken.next(q.offered) < 0 {
		return false
	}
	t.refresh(1)
	if own+q.total <= limit && o.work+t.bound(1) <= limit {
		return true
	}
	leaf := t.leaves + t.queue.offered/leafSlots
	for shift := bits.Len(uint(t.leaves)) - 2; shift >= 0; shift-- {
		i := leaf >> shift
		if i&1 == 0 {
			if !t.within(i+1, limit-t.nodes[i].work-o.work) {
				return false
			}
			continue
		}
		if checkEarlier && !t.within(i-1, limit) {
			return false
		}
		limit -= t.nodes[i-1].work
		if own > limit {
			return false
		}
	}
	return t.fitsInLeaf(o, leaf, limit, checkEarlier)
}

func (t *demandTree) fitsInLeaf(o offer, leaf int, limit float64, checkEarlier bool) bool {
	own := t.queue.offered % leafSlots
	for i, task := range t.slotsOf(leaf) {
		if i == own {
			task.queued = queued{o.work, o.due}
		}
		limit -= task.left
		counts := i == own || task.left > 0 && (checkEarlier || i > own)
		if counts && -t.outlook.workBy(task.due) > limit {
			return false
		}
	}
	return true
}

func (t *demandTree) slotsOf(leaf int) []place {
	first := min((leaf-t.leaves)*leafSlots, len(t.queue.slots))
	return t.queue.slots[first:min(first+leafSlots, len(t.queue.slots))]
}

// within reports whether a subtree's true excess is at most limit.
func (t *demandTree) within(i int, limit float64) bool {
	if t.bound(i) <= limit {
		return true
	}
	if i >= t.leaves {
		t.scan(i)
		return t.nodes[i].excess <= limit
	}
	ok := t.within(2*i, limit) && t.within(2*i+1, limit-t.nodes[2*i].work)
	t.join(i)
	return ok
}

// bound returns an upper bound on a subtree's excess, for the present outlook.
func (t *demandTree) bound(i int) float64 {
	node := &t.nodes[i]
	if node.version != t.outlook.version {
		t.renew(node)
	}
	return node.excess
}

func (t *demandTree) renew(node *subtree) {
	switch o := t.outlook; {
	case node.work == 0:
		node.excess = math.Inf(-1)
	case node.version < o.farVersion || min(node.firstDue, o.steps.End) < o.nearEnd:
		node.excess = node.work - o.workBy(node.firstDue)
	}
	node.version = t.outlook.version
}

// refresh brings a subtree up to date with the queue.
func (t *demandTree) refresh(i int) {
	switch {
	case !t.nodes[i].dirty:
	case i >= t.leaves:
		t.scan(i)
	default:
		t.refresh(2 * i)
		t.refresh(2*i + 1)
		t.join(i)
	}
}

func (t *demandTree) scan(leaf int) {
	node := subtree{excess: math.Inf(-1), version: t.outlook.version}
	for _, task := range t.slotsOf(leaf) {
		if task.left == 0 {
			continue
		}
		if node.work == 0 {
			node.firstDue = task.due
		}
		node.work += task.left
		if excess := node.work - t.outlook.workBy(task.due); excess > node.excess {
			node.excess = excess
		}
	}
	t.nodes[leaf] = node
}

func (t *demandTree) join(i int) {
	left, right := &t.nodes[2*i], &t.nodes[2*i+1]
	firstDue := left.firstDue
	if left.work == 0 {
		firstDue = right.firstDue
	}
	excess := t.bound(2 * i)
	if later := left.work + t.bound(2*i+1); later > excess {
		excess = later
	}
	t.nodes[i] = subtree{left.work + right.work, firstDue, excess, t.outlook.version, false}
}
