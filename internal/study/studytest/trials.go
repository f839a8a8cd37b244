package studytest

import (
	"fmt"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/wattflow/wattflow/internal/study"
)

// Trial is a finished trial.
type Trial struct {
	Policy string
	Seed   int64
	// Point holds each swept key's value: a bool, an int64, a float64 (also for
	// a duration, in seconds) or a string.
	Point  map[string]any
	Status study.Status
	Error  string
	// Metrics holds NaN for null, and is empty unless the status is ok.
	Metrics map[string]float64
	// Tables holds the detail tables, by name and then by column.
	Tables map[string]map[string]study.Cells
}

// Trials are finished trials, in the order of their numbers.
type Trials []Trial

// Of returns the trials of one policy.
func (ts Trials) Of(policy string) Trials {
	return slices.DeleteFunc(slices.Clone(ts), func(t Trial) bool { return t.Policy != policy })
}

// At returns the trials in which a swept key has a value that prints as this one does.
func (ts Trials) At(key string, value any) Trials {
	return slices.DeleteFunc(slices.Clone(ts), func(t Trial) bool { return fmt.Sprint(t.Point[key]) != fmt.Sprint(value) })
}

// Values returns a metric of each trial. It panics if one has no such metric.
func (ts Trials) Values(metric string) []float64 {
	values := make([]float64, len(ts))
	for i, t := range ts {
		var ok bool
		if values[i], ok = t.Metrics[metric]; !ok {
			panic(fmt.Sprintf("%s has no metric %q", t.Policy, metric))
		}
	}
	return values
}

// Mean returns the mean of a metric, which is NaN for no trials.
func (ts Trials) Mean(metric string) float64 { return stat.Mean(ts.Values(metric), nil) }
