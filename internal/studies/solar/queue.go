package solar

import (
	"iter"
	"math/bits"
	"slices"
)

// queued is a task on the green node.
type queued struct {
	left, due float64 // the work that remains, and the deadline
}

// backlog is a policy's view of the green queue.
type backlog interface {
	// work returns the work that remains of all queued tasks.
	work() float64
	// all yields each queued task's index and state, in the order they will run.
	all() iter.Seq2[int32, queued]
	// changes yields each slot that has changed since the last call, with no work left if its task
	// is gone. Slots are in the order that tasks will run. The first call starts the record.
	changes() iter.Seq2[int, place]
	// newDemandTree returns a test of the task on offer against an expected power.
	// Call it before the first offer.
	newDemandTree(*outlook) *demandTree
}

// queue holds the admitted tasks, earliest deadline first and then in the order
// of their offers. Every task has its own slot in that order, so nothing moves.
type queue struct {
	slots   []place
	taken   slotSet
	total   float64
	offered int // the slot of the task on offer
	trees   []*demandTree
	changed []int // nil until a policy asks for it
}

// place is a slot of the queue, with no work left where no task is queued.
type place struct {
	queued
	task int32
}

func newQueue(size int) *queue {
	return &queue{slots: make([]place, size), taken: newSlotSet(size)}
}

func (q *queue) add(slot int, task int32, state queued) {
	q.slots[slot] = place{state, task}
	q.total += state.left
	q.taken.add(slot)
	q.touch(slot)
}

func (q *queue) remove(slot int) {
	q.setLeft(slot, 0)
	q.taken.remove(slot)
	if q.taken.empty() {
		q.total = 0 // drop the rounding error
	}
}

func (q *queue) setLeft(slot int, left float64) {
	q.total += left - q.slots[slot].left
	q.slots[slot].left = left
	q.touch(slot)
}

func (q *queue) touch(slot int) {
	if q.changed != nil {
		q.changed = append(q.changed, slot)
	}
	for _, l := range q.trees {
		l.touch(slot)
	}
}

// head returns the slot of the task that runs, or -1.
func (q *queue) head() int { return q.taken.next(0) }

func (q *queue) work() float64 { return q.total }

func (q *queue) all() iter.Seq2[int32, queued] {
	return func(yield func(int32, queued) bool) {
		for slot := q.head(); slot >= 0 && yield(q.slots[slot].task, q.slots[slot].queued); {
			slot = q.taken.next(slot + 1)
		}
	}
}

func (q *queue) changes() iter.Seq2[int, place] {
	slices.Sort(q.changed)
	slots := slices.Compact(q.changed)
	q.changed = []int{}
	return func(yield func(int, place) bool) {
		for _, slot := range slots {
			if !yield(slot, q.slots[slot]) {
				return
			}
		}
	}
}

// slotSet is a tree of bitmaps: a bit is set if any bit of the word below it is.
type slotSet [][]uint64

func newSlotSet(size int) slotSet {
	var levels slotSet
	for {
		size = size/64 + 1
		levels = append(levels, make([]uint64, size))
		if size == 1 {
			return levels
		}
	}
}

func (s slotSet) empty() bool { return s[len(s)-1][0] == 0 }

func (s slotSet) add(i int) {
	for _, level := range s {
		level[i>>6] |= 1 << (i & 63)
		i >>= 6
	}
}

func (s slotSet) remove(i int) {
	for _, level := range s {
		level[i>>6] &^= 1 << (i & 63)
		if level[i>>6] != 0 {
			return
		}
		i >>= 6
	}
}

// next returns the least member that is at least i, or -1.
func (s slotSet) next(i int) int {
	for depth, level := range s {
		if word := level[i>>6] >> (i & 63); word != 0 {
			i += bits.TrailingZeros64(word)
			for depth--; depth >= 0; depth-- {
				i = i<<6 + bits.TrailingZeros64(s[depth][i])
			}
			return i
		}
		i = i>>6 + 1
	}
	return -1
}
