// Package forecast makes and scores probabilistic forecasts of evenly spaced series.
//
// A [Target] is a series with the time at which its training period ends. [Train] fits a
// network to what precedes that time, and [Roll] steps a [Forecaster] through a list of
// origins, showing it only the values before each, and the [Weather] published by then.
// [TrainEnsemble] fits several models and their blend. [Score] compares the result with the truth.
//
// A day is always 24 hours: the sun does not follow the clock changes of a time zone.
package forecast

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/wattflow/wattflow/datasets"
)

const day = 24 * time.Hour

// Target is a series to forecast.
type Target struct {
	datasets.Series
	// Covariates are known in advance. They have the series' start and step, and may be longer.
	Covariates []datasets.Series
	// Split is the first origin: what precedes it is the training period.
	Split time.Time
	// Until ends the origins.
	Until time.Time
	// Withheld is how much of the training period's end a network may not learn from.
	Withheld time.Duration
	// Weather is nil if none was given.
	Weather *Weather
}

// Steps returns the number of steps that it takes to cover a duration.
func (t Target) Steps(d time.Duration) int {
	if d%t.Step > 0 {
		return int(d/t.Step) + 1
	}
	return int(d / t.Step)
}

// season is the number of steps in a day, at least 1.
func (t Target) season() int { return stepsPerDay(t.Step) }

func stepsPerDay(step time.Duration) int { return max(1, int((day+step/2)/step)) }

// head returns the first n values, with NaN for those that are lacking.
func head(values []float64, n int) []float64 {
	values = slices.Clip(values[:min(n, len(values))])
	for len(values) < n {
		values = append(values, math.NaN())
	}
	return values
}

// Origins returns the times from Split on, every refresh, that precede Until.
func (t Target) Origins(refresh time.Duration) []time.Time {
	origins := []time.Time{t.Split}
	for next := t.Split.Add(refresh); next.Before(t.Until); next = next.Add(refresh) {
		origins = append(origins, next)
	}
	return origins
}

// Training returns the values of the training period.
func (t Target) Training() []float64 { return head(t.Values, max(0, t.Index(t.Split))) }

// learnt returns what may be learnt from: the target less its windows and what is withheld.
func (t Target) learnt() Target {
	t.Split = t.Split.Add(-t.Withheld)
	t.Values, t.Until = t.Training(), t.Split
	return t
}

// CheckPast reports a training period that is too short to say anything of a day.
func (t Target) CheckPast() error {
	switch training := t.Training(); {
	case len(training) < t.season():
		return fmt.Errorf("series %q is too short to forecast: it has %d steps before %s, and needs a day, which is %d",
			t.Name, len(training), stamp(t.Split), t.season())
	case len(observed(training)) == 0:
		return fmt.Errorf("series %q has only missing values before %s, so there is nothing to forecast from", t.Name, stamp(t.Split))
	}
	return nil
}

// Recent drops what lies more than history before Split.
func (t Target) Recent(history time.Duration) Target {
	first := t.Index(t.Split) - t.Steps(history)
	if first <= 0 {
		return t
	}
	from := func(s datasets.Series) datasets.Series {
		s.Start, s.Values = s.Time(first), s.Values[min(first, len(s.Values)):]
		return s
	}
	recent := Target{Series: from(t.Series), Split: t.Split, Until: t.Until, Withheld: t.Withheld, Weather: t.Weather}
	for _, covariate := range t.Covariates {
		recent.Covariates = append(recent.Covariates, from(covariate))
	}
	return recent
}

// at returns values[i], or NaN outside the slice.
func at(values []float64, i int) float64 {
	if i < 0 || i >= len(values) {
		return math.NaN()
	}
	return values[i]
}

// trimmed drops the missing values at the end.
func trimmed(values []float64) []float64 {
	for len(values) > 0 && math.IsNaN(values[len(values)-1]) {
		values = values[:len(values)-1]
	}
	return values
}

// isConstant reports whether no two observed values differ.
func isConstant(values []float64) bool {
	first := math.NaN()
	for _, y := range values {
		if math.IsNaN(first) {
			first = y
		} else if y != first && !math.IsNaN(y) {
			return false
		}
	}
	return true
}

// observed returns a copy of the values that are not missing.
func observed(values []float64) []float64 {
	kept := make([]float64, 0, len(values))
	for _, y := range values {
		if !math.IsNaN(y) {
			kept = append(kept, y)
		}
	}
	return kept
}
