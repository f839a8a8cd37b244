package batch

import (
	"cmp"
	"slices"
	"time"

	"github.com/wattflow/wattflow/internal/energy/site"
)

// none stands for no job.
const none = -1

// waitingLine is the eligible jobs, first come first served. They are also kept by size, so
// that backfilling does not look at each job of a deep queue whenever one ends.
type waitingLine struct {
	jobs       []Logged
	places     []place // by job
	head, tail int32
	tickets    int
	bySize     map[Size]*sizeClass
	occupied   []*sizeClass // those with a job, by cores
}

type place struct {
	ticket         int // rises along the line
	previous, next int32
	leaf           int32 // in its class
}

// sizeClass is the waiting jobs of one size, in their order, under a tournament tree of their
// time limits: node i has the least of nodes 2i and 2i+1, and the leaves are the second half.
type sizeClass struct {
	Size
	jobs    []int32 // by leaf; none where a job has left
	least   []time.Duration
	waiting int
}

func newWaitingLine(jobs []Logged) waitingLine {
	return waitingLine{jobs: jobs, places: make([]place, len(jobs)), head: none, tail: none, bySize: map[Size]*sizeClass{}}
}

func (w *waitingLine) position(s Size) int {
	i, _ := slices.BinarySearchFunc(w.occupied, s, func(c *sizeClass, s Size) int {
		return cmp.Or(cmp.Compare(c.Cores, s.Cores), cmp.Compare(c.GPUs, s.GPUs))
	})
	return i
}

func (w *waitingLine) join(job int32) {
	size := w.jobs[job].Size
	c := w.bySize[size]
	if c == nil {
		c = &sizeClass{Size: size}
		w.bySize[size] = c
	}
	if c.waiting == 0 {
		w.occupied = slices.Insert(w.occupied, w.position(size), c)
	}
	if len(c.jobs) == len(c.least)/2 {
		w.repack(c)
	}
	w.tickets++
	w.places[job] = place{ticket: w.tickets, previous: w.tail, next: none, leaf: int32(len(c.jobs))}
	c.set(len(c.jobs), w.jobs[job].Reserved())
	c.jobs = append(c.jobs, job)
	c.waiting++
	if w.tail == none {
		w.head = job
	} else {
		w.places[w.tail].next = job
	}
	w.tail = job
}

func (w *waitingLine) leave(job int32) {
	p, c := w.places[job], w.bySize[w.jobs[job].Size]
	c.jobs[p.leaf] = none
	c.set(int(p.leaf), site.Forever)
	c.waiting--
	if c.waiting == 0 {
		c.jobs = c.jobs[:0]
		i := w.position(c.Size)
		w.occupied = slices.Delete(w.occupied, i, i+1)
	}
	if p.previous == none {
		w.head = p.next
	} else {
		w.places[p.previous].next = p.next
	}
	if p.next == none {
		w.tail = p.previous
	} else {
		w.places[p.next].previous = p.previous
	}
}

// repack closes the gaps of a class, and leaves at least half of its leaves free.
func (w *waitingLine) repack(c *sizeClass) {
	c.jobs = slices.DeleteFunc(c.jobs, func(job int32) bool { return job == none })
	leaves := 4
	for leaves < 2*len(c.jobs) {
		leaves *= 2
	}
	c.least = slices.Repeat([]time.Duration{site.Forever}, 2*leaves)
	for leaf, job := range c.jobs {
		w.places[job].leaf = int32(leaf)
		c.set(leaf, w.jobs[job].Reserved())
	}
}

func (c *sizeClass) set(leaf int, limit time.Duration) {
	for i := len(c.least)/2 + leaf; i > 0 && c.least[i] != limit; i /= 2 {
		c.least[i] = limit
		limit = min(limit, c.least[i^1])
	}
}

// firstWithin returns the first job whose time limit is at most some length, or none.
func (c *sizeClass) firstWithin(length time.Duration) int32 {
	if c.least[1] > length {
		return none
	}
	i, leaves := 1, len(c.least)/2
	for i < leaves {
		i *= 2
		if c.least[i] > length {
			i++
		}
	}
	return c.jobs[i-leaves]
}

// firstToBackfill returns the first job that fits in what is free, and that either ends within
// a window or fits in what is spare after it. It returns none if there is no such job.
func (w *waitingLine) firstToBackfill(free, spare Size, window time.Duration) int32 {
	first := int32(none)
	for _, c := range w.occupied {
		if c.Cores > free.Cores {
			break
		}
		if !c.Fits(free) {
			continue
		}
		length := window
		if c.Fits(spare) {
			length = NoLimit
		}
		job := c.firstWithin(length)
		if job != none && (first == none || w.places[job].ticket < w.places[first].ticket) {
			first = job
		}
	}
	return first
}
