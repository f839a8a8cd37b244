package tasks

import (
	"time"
)

// Steps lays the steps of a series over a period, in seconds from the period's
// start. Where midnight falls inside a step, the first and last are cut short.
type Steps struct {
	Origin  float64 // where step 0 begins; at most 0
	Seconds float64 // the length of a whole step
	End     float64 // the period's length
	Count   int     // the steps that overlap the period
}

// Steps returns the steps of a series, any one of which begins at anchor.
func (p Period) Steps(anchor time.Time, step time.Duration) Steps {
	into := p.Start.Sub(anchor) % step
	if into < 0 {
		into += step
	}
	count := (p.End.Sub(p.Start) + into + step - 1) / step
	return Steps{(-into).Seconds(), step.Seconds(), p.Seconds(p.End), int(count)}
}

// At returns the step that holds a time, or the nearest step of the period.
func (s Steps) At(t float64) int {
	if t >= s.End {
		return s.Count - 1
	}
	return max(0, min(int((t-s.Origin)/s.Seconds), s.Count-1))
}

// Edge returns where step k begins, whether or not that is in the period.
func (s Steps) Edge(k int) float64 { return s.Origin + float64(k)*s.Seconds }

// Span returns the part of step k that is in the period.
func (s Steps) Span(k int) (from, to float64) {
	return max(0, s.Edge(k)), min(s.End, s.Edge(k+1))
}
