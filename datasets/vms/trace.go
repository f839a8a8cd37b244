package vms

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/wattflow/wattflow/datasets"
	"github.com/wattflow/wattflow/internal/base/param"
)

// RequestTrace is one or more real series of request counts. Only their shape
// is used, so the unit does not matter.
type RequestTrace struct {
	Path                 param.Files `param:"path,short,required" doc:"a file of time stamps and counts, or several"`
	Column               []string    `param:"column,single" unset:"all that hold numbers" doc:"headers of the counts"`
	datasets.FileOptions `param:",inline"`
}

// traffic returns a function that draws a series, and a stretch of it that
// begins at a midnight, so that the VMs keep the trace's time of day.
func (t RequestTrace) traffic(ctx context.Context, step time.Duration, steps int, note func(string)) (func(*rand.Rand) []float64, error) {
	source := datasets.ManySource{Path: t.Path, Column: t.Column, SeriesOptions: datasets.SeriesOptions{FileOptions: t.FileOptions}}
	all, err := source.Load(ctx, 0, note)
	if err != nil {
		return nil, err
	}
	length := time.Duration(steps) * step
	for i := range all {
		if all[i], err = wholeDays(all[i], length, note); err != nil {
			return nil, fmt.Errorf("%s: %w", t.Path.Items[min(i, len(t.Path.Items)-1)].Name, err)
		}
	}
	return func(random *rand.Rand) []float64 {
		series := all[random.IntN(len(all))]
		spareDays := int((series.End().Sub(series.Start) - length) / day)
		return series.Resample(series.Start.Add(time.Duration(random.IntN(spareDays+1))*day), step, steps).Values
	}, nil
}

// wholeDays returns a series with no gaps that lasts at least length: its whole
// days if it has any, repeated if need be.
func wholeDays(s datasets.Series, length time.Duration, note func(string)) (datasets.Series, error) {
	if missing := s.Missing(); missing > 0 {
		note(fmt.Sprintf("the request trace %q has %d missing values, which take the one before", s.Name, missing))
	}
	s.Values = slices.Clone(s.Values)
	last := 0.0
	for i, count := range s.Values {
		if count < 0 {
			return s, fmt.Errorf("the count of requests at %s is %v", s.Time(i).Format(time.RFC3339), count)
		}
		if !math.IsNaN(count) {
			last = count
		}
		s.Values[i] = last
	}
	year, month, date := s.Start.Add(-1).In(s.Location()).Date()
	midnight := time.Date(year, month, date+1, 0, 0, 0, 0, s.Location())
	if days := s.End().Sub(midnight) / day; days > 0 {
		s = s.Slice(midnight, midnight.Add(days*day))
	}
	if have := s.End().Sub(s.Start); have < length {
		copies := int(length/have) + 1
		if copies > maxSamples/s.Len() {
			return s, fmt.Errorf("the request trace lasts only %s, too little to repeat for %s", param.FormatDuration(have), param.FormatDuration(length))
		}
		note(fmt.Sprintf("the request trace %q is shorter than the load, so it repeats every %s", s.Name, param.FormatDuration(have)))
		s.Values = slices.Repeat(s.Values, copies)
	}
	return s, nil
}
