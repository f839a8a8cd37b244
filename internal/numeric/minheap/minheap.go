// Package minheap is a priority queue of numbered items, for simulators and greedy rules.
package minheap

// Entry is an item with its place in the order: by Key, which may not be NaN, and
// then by Tie. Entries that are equal in both leave in no stated order, but in the
// same one on every run.
type Entry struct {
	Key       float64
	Tie, Item int32
}

func (e *Entry) before(other *Entry) bool {
	return e.Key < other.Key || e.Key == other.Key && e.Tie < other.Tie
}

// Heap has its first entry at index 0. Nil is the empty Heap.
//
// A node has four children, which share a cache line. At a million entries,
// container/heap's boxing and depth would dominate a trial.
type Heap []Entry

const arity = 4

// Push adds an entry.
func (h *Heap) Push(e Entry) {
	*h = append(*h, e)
	heap, at := *h, len(*h)-1
	for at > 0 {
		parent := (at - 1) / arity
		if !e.before(&heap[parent]) {
			break
		}
		heap[at], at = heap[parent], parent
	}
	heap[at] = e
}

// Pop removes and returns the first entry. There must be one.
func (h *Heap) Pop() Entry {
	top, last := (*h)[0], (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	heap, at := *h, 0
	for first := 1; first < len(heap); first = at*arity + 1 {
		least := first
		for child := first + 1; child < min(first+arity, len(heap)); child++ {
			if heap[child].before(&heap[least]) {
				least = child
			}
		}
		if !heap[least].before(&last) {
			break
		}
		heap[at], at = heap[least], least
	}
	if len(heap) > 0 {
		heap[at] = last
	}
	return top
}
