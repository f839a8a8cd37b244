package grid

import "math/bits"

// queue keeps jobs in their places, in blocks that a cursor can pass at one step.
type queue struct {
	jobs   []*job
	blocks []block
	first  int // no earlier block holds a job
}

const blockSize = 64

// block covers 64 places. No job that it holds needs less than its memory and trust.
type block struct {
	waiting            uint64
	memoryGB, minTrust float64
}

func (q *queue) add(j *job) {
	place := len(q.jobs)
	q.jobs = append(q.jobs, j)
	if place%blockSize == 0 {
		q.blocks = append(q.blocks, block{0, never, never})
	}
	b := &q.blocks[place/blockSize]
	*b = block{b.waiting | 1<<(place%blockSize), min(b.memoryGB, j.memoryGB), min(b.minTrust, j.minTrust)}
}

func (q *queue) take(place int) *job {
	q.blocks[place/blockSize].waiting &^= 1 << (place % blockSize)
	for q.first < len(q.blocks)-1 && q.blocks[q.first].waiting == 0 {
		q.first++
	}
	return q.jobs[place]
}

// seek returns the first place at or after from whose job waits and fits, or the queue's end.
func (q *queue) seek(from int, r *resource) int {
	from = max(from, q.first*blockSize)
	ahead := ^uint64(0) << (from % blockSize)
	for i := from / blockSize; i < len(q.blocks); i, ahead = i+1, ^uint64(0) {
		b := &q.blocks[i]
		if b.waiting&ahead == 0 || b.memoryGB > r.memoryGB || b.minTrust > r.trust {
			continue
		}
		memoryGB, minTrust := never, never
		for rest := b.waiting & ahead; rest != 0; rest &= rest - 1 {
			place := i*blockSize + bits.TrailingZeros64(rest)
			j := q.jobs[place]
			if j.fits(r) {
				return place
			}
			memoryGB, minTrust = min(memoryGB, j.memoryGB), min(minTrust, j.minTrust)
		}
		if b.waiting&^ahead == 0 {
			// Every job of the block was seen, so later cursors get tighter limits.
			b.memoryGB, b.minTrust = memoryGB, minTrust
		}
	}
	return len(q.jobs)
}
