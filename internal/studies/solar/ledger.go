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

// ledger decides whether the task on offer fits in the queue on an outlook.
//
// Under earliest deadline first, all tasks end in time if and only if for each
// task i, W(i) − workBy(due(i)) ≤ −workBy(now), where W(i) is the work of i and
// of all before it. The ledger is a segment tree over the queue's slots that
// keeps an upper bound on the largest left side in each subtree, so that a test
// walks one path and takes O(log n).
//
// When the outlook changes, nothing is rebuilt. A subtree that the change reaches
// falls back on a bound that costs O(1): all its work due at its first deadline.
// A test descends only where a bound is too coarse to settle it, and keeps what
// it learns. So it visits a subtree at most once per change, and seldom at all.
type ledger struct {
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

func (q *queue) newLedger(o *outlook) *ledger {
	leaves := 1 << bits.Len(uint(len(q.slots)/leafSlots))
	l := &ledger{q, o, make([]subtree, 2*leaves), leaves}
	q.ledgers = append(q.ledgers, l)
	return l
}

func (l *ledger) touch(slot int) {
	for i := l.leaves + slot/leafSlots; i > 0 && !l.nodes[i].dirty; i /= 2 {
		l.nodes[i].dirty = true
	}
}

// fits reports whether the task on offer and all queued tasks would end in time.
func (l *ledger) fits(o offer) bool { return l.test(o, true) }

// fitsBehind is fits, but ignores the deadlines of the tasks that run before the
// one on offer, which it cannot harm.
func (l *ledger) fitsBehind(o offer) bool { return l.test(o, false) }

func (l *ledger) test(o offer, checkEarlier bool) bool {
	room := fitSlack - l.outlook.workBy(o.now)
	own := o.work - l.outlook.workBy(o.due)
	if own > room {
		return false
	}
	// Where deadlines are few or far, the queue's total settles most tests.
	q := l.queue
	if head := q.head(); head < 0 || own+q.total <= room && o.work+q.total-l.outlook.workBy(q.slots[head].due) <= room {
		return true
	}
	if own+q.total > room && q.taken.next(q.offered) < 0 {
		return false
	}
	l.settle(1)
	if own+q.total <= room && o.work+l.bound(1) <= room {
		return true
	}
	leaf := l.leaves + l.queue.offered/leafSlots
	for shift := bits.Len(uint(l.leaves)) - 2; shift >= 0; shift-- {
		i := leaf >> shift
		if i&1 == 0 {
			if !l.within(i+1, room-l.nodes[i].work-o.work) {
				return false
			}
			continue
		}
		if checkEarlier && !l.within(i-1, room) {
			return false
		}
		if room -= l.nodes[i-1].work; own > room {
			return false
		}
	}
	return l.fitsInLeaf(o, leaf, room, checkEarlier)
}

func (l *ledger) fitsInLeaf(o offer, leaf int, room float64, checkEarlier bool) bool {
	own := l.queue.offered % leafSlots
	for i, task := range l.slotsOf(leaf) {
		if i == own {
			task.queued = queued{o.work, o.due}
		}
		room -= task.left
		counts := i == own || task.left > 0 && (checkEarlier || i > own)
		if counts && -l.outlook.workBy(task.due) > room {
			return false
		}
	}
	return true
}

func (l *ledger) slotsOf(leaf int) []place {
	first := min((leaf-l.leaves)*leafSlots, len(l.queue.slots))
	return l.queue.slots[first:min(first+leafSlots, len(l.queue.slots))]
}

// within reports whether a subtree's true excess is at most room.
func (l *ledger) within(i int, room float64) bool {
	if l.bound(i) <= room {
		return true
	}
	if i >= l.leaves {
		l.scan(i)
		return l.nodes[i].excess <= room
	}
	ok := l.within(2*i, room) && l.within(2*i+1, room-l.nodes[2*i].work)
	l.join(i)
	return ok
}

// bound returns an upper bound on a subtree's excess, for the present outlook.
func (l *ledger) bound(i int) float64 {
	node := &l.nodes[i]
	if node.version != l.outlook.version {
		l.renew(node)
	}
	return node.excess
}

func (l *ledger) renew(node *subtree) {
	switch o := l.outlook; {
	case node.work == 0:
		node.excess = math.Inf(-1)
	case node.version < o.farVersion || min(node.firstDue, o.steps.End) < o.nearEnd:
		node.excess = node.work - o.workBy(node.firstDue)
	}
	node.version = l.outlook.version
}

// settle brings a subtree up to date with the queue.
func (l *ledger) settle(i int) {
	switch {
	case !l.nodes[i].dirty:
	case i >= l.leaves:
		l.scan(i)
	default:
		l.settle(2 * i)
		l.settle(2*i + 1)
		l.join(i)
	}
}

func (l *ledger) scan(leaf int) {
	node := subtree{excess: math.Inf(-1), version: l.outlook.version}
	for _, task := range l.slotsOf(leaf) {
		if task.left == 0 {
			continue
		}
		if node.work == 0 {
			node.firstDue = task.due
		}
		node.work += task.left
		if excess := node.work - l.outlook.workBy(task.due); excess > node.excess {
			node.excess = excess
		}
	}
	l.nodes[leaf] = node
}

func (l *ledger) join(i int) {
	left, right := &l.nodes[2*i], &l.nodes[2*i+1]
	firstDue := left.firstDue
	if left.work == 0 {
		firstDue = right.firstDue
	}
	excess := l.bound(2 * i)
	if later := left.work + l.bound(2*i+1); later > excess {
		excess = later
	}
	l.nodes[i] = subtree{left.work + right.work, firstDue, excess, l.outlook.version, false}
}
