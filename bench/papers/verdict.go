package main

import "math"

type verdict string

const (
	holds       verdict = "holds"
	holdsInPart verdict = "holds in part"
	doesNotHold verdict = "does not hold"
	notMeasured verdict = "not measured"
)

// A claim is one of a paper's statements, as a test of one figure.
type claim struct {
	text  string
	paper string // the paper's own figure, if it gives one
	unit  unit
	// target is what the paper says, and weaker the least that would bear it out.
	target, weaker span
	// ours is the figure of the paper's method here; own is that of our policy.
	ours, bound, own values
}

// verdict applies the rule that docs/papers.md states.
func (c claim) verdict() verdict {
	e := c.ours.estimate()
	switch {
	case math.IsNaN(e.mean):
		return notMeasured
	case c.target.covers(e):
		return holds
	case c.weaker.covers(e):
		return holdsInPart
	}
	return doesNotHold
}

// A span is a range of figures. The zero span is empty.
type span struct {
	low, high float64
	closed    bool
}

// someEffect is a share that is more than nothing. Paired trials can be sure of a
// difference that is too small to print.
var someEffect = above(0.001)

func atLeast(x float64) span         { return span{x, math.Inf(1), true} }
func atMost(x float64) span          { return span{math.Inf(-1), x, true} }
func between(low, high float64) span { return span{low, high, true} }
func above(x float64) span           { return span{x, math.Inf(1), false} }
func below(x float64) span           { return span{math.Inf(-1), x, false} }

func (s span) has(x float64) bool {
	return s.low < x && x < s.high || s.closed && (x == s.low || x == s.high)
}

func (s span) covers(e estimate) bool { return s.has(e.low) && s.has(e.high) }
