package site

import (
	"slices"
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

// segmentAt is a binary search. It is written out, since a planner spends much of its time here.
func (p *Profile) segmentAt(t time.Duration) int {
	at, segments := 0, p.segments
	for n := len(segments); n > 1; n -= n / 2 {
		if middle := at + n/2; segments[middle].from <= t {
			at = middle
		}
	}
	return at
}

func (p *Profile) segmentEnd(i int) time.Duration {
	if i+1 < len(p.segments) {
		return p.segments[i+1].from
	}
	return Forever
}

// Forget drops what precedes a time.
func (p *Profile) Forget(t time.Duration) { p.segments = p.segments[p.segmentAt(t):] }

// Take books some nodes for some spans. A negative number frees them.
func (p *Profile) Take(nodes int, spans ...Span) {
	for _, s := range spans {
		if s.End > s.Start {
			p.takeFrom(p.segmentAt(s.Start), s, nodes)
		}
	}
}

// takeFrom books a span that begins in segment i, and returns the segment that holds its end.
func (p *Profile) takeFrom(i int, s Span, nodes int) int {
	all := p.segments
	if all[i].from < s.Start {
		i++
		all = slices.Insert(all, i, segment{s.Start, all[i-1].free})
	}
	first := i
	for ; i < len(all) && all[i].from < s.End; i++ {
		all[i].free -= nodes
	}
	if i == len(all) || all[i].from > s.End {
		all = slices.Insert(all, i, segment{s.End, all[i-1].free + nodes})
	}
	for _, edge := range [...]int{i, first} {
		if edge > 0 && all[edge].free == all[edge-1].free {
			all, i = append(all[:edge], all[edge+1:]...), i-1
		}
	}
	p.segments = all
	return i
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
	for i := p.segmentAt(window.Start); work > 0; {
		var s Span
		if s, _, i = p.nextFree(i, window, work, nodes); s.End <= s.Start {
			break
		}
		spans, window.Start, work = append(spans, s), s.End, work-s.Length()
	}
	return spans
}

// TakeFree is AppendFree, and books the new spans.
func (p *Profile) TakeFree(spans Spans, window Span, work time.Duration, nodes int) Spans {
	for i := p.segmentAt(window.Start); work > 0; {
		s, first, _ := p.nextFree(i, window, work, nodes)
		if s.End <= s.Start {
			break
		}
		i = p.takeFrom(first, s, nodes)
		spans, window.Start, work = append(spans, s), s.End, work-s.Length()
	}
	return spans
}

// nextFree returns the first span of AppendFree from segment i on, the segment in which it
// begins, and the one after its last. With none, the span is empty.
func (p *Profile) nextFree(i int, window Span, work time.Duration, nodes int) (s Span, first, next int) {
	all := p.segments
	for i < len(all) && all[i].free < nodes && all[i].from < window.End {
		i++
	}
	if i == len(all) {
		return Span{}, i, i
	}
	s.Start = max(window.Start, all[i].from)
	s.End = s.Start + min(work, window.End-s.Start)
	for next = i + 1; next < len(all) && all[next].from < s.End; next++ {
		if all[next].free < nodes {
			s.End = all[next].from
			break
		}
	}
	return s, i, next
}

// AppendSoonest appends the spans in which a task would do some work soonest.
func (p *Profile) AppendSoonest(spans Spans, t *Task, from, work time.Duration) Spans {
	if t.Interruptible || work == 0 {
		return p.AppendFree(spans, Span{from, Forever}, work, t.Nodes)
	}
	return append(spans, p.FirstFit(from, work, t.Nodes))
}
