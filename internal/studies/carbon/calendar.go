package carbon

import (
	"math"
	"slices"
	"sort"
	"time"
)

// forever is later than any time of a trial, and leaves room to add to it.
const forever = time.Duration(math.MaxInt64 / 2)

// calendar is how many nodes are free at each time.
type calendar struct {
	levels []level // by time; the last holds for ever, with every node free
}

type level struct {
	from time.Duration
	free int
}

func (c *calendar) reset(nodes int) { c.levels = append(c.levels[:0], level{-forever, nodes}) }

func (c *calendar) find(t time.Duration) int {
	return sort.Search(len(c.levels), func(i int) bool { return c.levels[i].from > t }) - 1
}

func (c *calendar) end(i int) time.Duration {
	if i+1 < len(c.levels) {
		return c.levels[i+1].from
	}
	return forever
}

// forget drops what precedes a time.
func (c *calendar) forget(t time.Duration) { c.levels = c.levels[c.find(t):] }

func (c *calendar) cut(t time.Duration) int {
	i := c.find(t)
	if c.levels[i].from == t {
		return i
	}
	c.levels = slices.Insert(c.levels, i+1, level{t, c.levels[i].free})
	return i + 1
}

// take books some nodes for some spans.
func (c *calendar) take(nodes int, spans ...span) {
	for _, s := range spans {
		if s.End <= s.Start {
			continue
		}
		first, last := c.cut(s.Start), c.cut(s.End)
		for i := first; i < last; i++ {
			c.levels[i].free -= nodes
		}
		for _, i := range [...]int{last, first} {
			if i > 0 && c.levels[i].free == c.levels[i-1].free {
				c.levels = slices.Delete(c.levels, i, i+1)
			}
		}
	}
}

// firstGap returns the earliest unbroken span from a time on with some nodes free.
func (c *calendar) firstGap(from, work time.Duration, nodes int) span {
	for i := c.find(from); i+1 < len(c.levels); i++ {
		if c.levels[i].free < nodes {
			from = c.end(i)
		} else if c.end(i) >= from+work {
			break
		}
	}
	return span{from, from + work}
}

// appendGaps appends the earliest spans within a window that have some nodes free, up to some work.
func (c *calendar) appendGaps(spans []span, window span, work time.Duration, nodes int) []span {
	mine := len(spans)
	for i := c.find(window.Start); work > 0 && i < len(c.levels) && c.levels[i].from < window.End; i++ {
		start := max(window.Start, c.levels[i].from)
		length := min(work, min(window.End, c.end(i))-start)
		if c.levels[i].free < nodes || length <= 0 {
			continue
		}
		if last := len(spans) - 1; last >= mine && spans[last].End == start {
			spans[last].End += length
		} else {
			spans = append(spans, span{start, start + length})
		}
		work -= length
	}
	return spans
}

// appendSoonest appends the spans in which a task would do some work soonest.
func (c *calendar) appendSoonest(spans []span, t *task, from, work time.Duration) []span {
	if t.interruptible || work == 0 {
		return c.appendGaps(spans, span{from, forever}, work, t.nodes)
	}
	return append(spans, c.firstGap(from, work, t.nodes))
}

// rebook frees a task's spans, and books its work as soon as it can from a time on.
func (c *calendar) rebook(t *task, old []span, from time.Duration) []span {
	c.take(-t.nodes, old...)
	spans := c.appendSoonest(nil, t, from, t.work)
	c.take(t.nodes, spans...)
	return spans
}

// total returns how much of some spans lies between two times.
func total(spans []span, from, to time.Duration) (sum time.Duration) {
	for _, s := range spans {
		sum += s.within(from, to)
	}
	return sum
}

// endOf returns the end of the last of some spans, or else a fallback.
func endOf(spans []span, fallback time.Duration) time.Duration {
	if len(spans) == 0 {
		return fallback
	}
	return spans[len(spans)-1].End
}
