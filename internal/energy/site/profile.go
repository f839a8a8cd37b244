package site

import (
	"slices"
	"sort"
	"time"
)

// Profile is an availability profile, as a backfilling scheduler keeps one: the number of
// free nodes, as a step function of time. Reset it before use.
type Profile struct {
	segments []segment // by time; the last holds for ever, with every node free
}

type segment struct {
	from time.Duration
	free int
}

// Reset frees some nodes for all time.
func (p *Profile) Reset(nodes int) { p.segments = append(p.segments[:0], segment{-Forever, nodes}) }

func (p *Profile) segmentAt(t time.Duration) int {
	return sort.Search(len(p.segments), func(i int) bool { return p.segments[i].from > t }) - 1
}

func (p *Profile) segmentEnd(i int) time.Duration {
	if i+1 < len(p.segments) {
		return p.segments[i+1].from
	}
	return Forever
}

// Forget drops what precedes a time.
func (p *Profile) Forget(t time.Duration) { p.segments = p.segments[p.segmentAt(t):] }

// split makes a segment begin at a time, and returns it.
func (p *Profile) split(t time.Duration) int {
	i := p.segmentAt(t)
	if p.segments[i].from == t {
		return i
	}
	p.segments = slices.Insert(p.segments, i+1, segment{t, p.segments[i].free})
	return i + 1
}

// Take books some nodes for some spans. A negative number frees them.
func (p *Profile) Take(nodes int, spans ...Span) {
	for _, s := range spans {
		if s.End <= s.Start {
			continue
		}
		first, last := p.split(s.Start), p.split(s.End)
		for i := first; i < last; i++ {
			p.segments[i].free -= nodes
		}
		for _, i := range [...]int{last, first} {
			if i > 0 && p.segments[i].free == p.segments[i-1].free {
				p.segments = slices.Delete(p.segments, i, i+1)
			}
		}
	}
}

// FirstFit returns the earliest unbroken span, from a time on, that has some nodes free.
func (p *Profile) FirstFit(from, work time.Duration, nodes int) Span {
	for i := p.segmentAt(from); i+1 < len(p.segments); i++ {
		if p.segments[i].free < nodes {
			from = p.segmentEnd(i)
		} else if p.segmentEnd(i) >= from+work {
			break
		}
	}
	return SpanFrom(from, work)
}

// AppendFree appends the earliest spans within a window that have some nodes free, up to some work.
func (p *Profile) AppendFree(spans Spans, window Span, work time.Duration, nodes int) Spans {
	firstNew := len(spans)
	for i := p.segmentAt(window.Start); work > 0 && i < len(p.segments) && p.segments[i].from < window.End; i++ {
		start := max(window.Start, p.segments[i].from)
		length := min(work, min(window.End, p.segmentEnd(i))-start)
		if p.segments[i].free < nodes || length <= 0 {
			continue
		}
		if last := len(spans) - 1; last >= firstNew && spans[last].End == start {
			spans[last].End += length
		} else {
			spans = append(spans, SpanFrom(start, length))
		}
		work -= length
	}
	return spans
}

// AppendSoonest appends the spans in which a task would do some work soonest.
func (p *Profile) AppendSoonest(spans Spans, t *Task, from, work time.Duration) Spans {
	if t.Interruptible || work == 0 {
		return p.AppendFree(spans, Span{from, Forever}, work, t.Nodes)
	}
	return append(spans, p.FirstFit(from, work, t.Nodes))
}
