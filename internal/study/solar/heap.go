package solar

type entry struct {
	key  float64
	item int32
}

// minHeap is a heap of four children a node, which share a cache line. At a
// million tasks, container/heap's boxing and depth would dominate a trial.
type minHeap []entry

const heapArity = 4

func (h *minHeap) push(e entry) {
	*h = append(*h, e)
	heap, at := *h, len(*h)-1
	for at > 0 {
		parent := (at - 1) / heapArity
		if heap[parent].key <= e.key {
			break
		}
		heap[at], at = heap[parent], parent
	}
	heap[at] = e
}

func (h *minHeap) pop() entry {
	top, last := (*h)[0], (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	heap, at := *h, 0
	for first := 1; first < len(heap); first = at*heapArity + 1 {
		least := first
		for child := first + 1; child < min(first+heapArity, len(heap)); child++ {
			if heap[child].key < heap[least].key {
				least = child
			}
		}
		if last.key <= heap[least].key {
			break
		}
		heap[at], at = heap[least], least
	}
	if len(heap) > 0 {
		heap[at] = last
	}
	return top
}
