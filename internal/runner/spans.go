package runner

import "slices"

// Spans is a set of trial numbers, as ranges that include their first number and
// exclude their second.
type Spans [][2]int

// Count returns the number of trials.
func (s Spans) Count() int {
	count := 0
	for _, span := range s {
		count += span[1] - span[0]
	}
	return count
}

func (s Spans) contains(number int) bool {
	return slices.ContainsFunc(s, func(span [2]int) bool { return span[0] <= number && number < span[1] })
}

// Split returns the first n trials, and the rest.
func (s Spans) Split(n int) (head, rest Spans) {
	for i, span := range s {
		if n < span[1]-span[0] {
			if n > 0 {
				head = append(head, [2]int{span[0], span[0] + n})
			}
			return head, slices.Concat(Spans{{span[0] + n, span[1]}}, s[i+1:])
		}
		head, n = append(head, span), n-(span[1]-span[0])
	}
	return head, nil
}

// maxSpans keeps a plan far below Temporal's limit on a payload.
const maxSpans = 1000

// spanBuilder collects ascending trial numbers. Rather than grow past maxSpans it
// takes in the shortest gaps; a batch passes over such trials at little cost.
type spanBuilder struct {
	spans Spans
	gap   int
}

func (b *spanBuilder) add(number int) {
	b.extend([2]int{number, number + 1})
	for len(b.spans) > maxSpans {
		old := b.spans
		b.spans, b.gap = nil, 2*b.gap+1
		for _, span := range old {
			b.extend(span)
		}
	}
}

func (b *spanBuilder) extend(span [2]int) {
	if last := len(b.spans) - 1; last >= 0 && span[0]-b.spans[last][1] <= b.gap {
		b.spans[last][1] = span[1]
	} else {
		b.spans = append(b.spans, span)
	}
}
