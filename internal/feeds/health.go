package feeds

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/wattflow/wattflow/datasets"
	"github.com/wattflow/wattflow/internal/base/param"
)

// Health says whether a series is fit to act on.
type Health struct {
	// Newest is the end of the last known step that has begun. It is zero for a constant, or if none is known.
	Newest time.Time `json:"newest,omitzero"`
	Stale  bool      `json:"stale,omitempty"`
	Absurd bool      `json:"absurd,omitempty"`
	// Problem says why, if it is either.
	Problem string `json:"problem,omitempty"`
}

// OK reports whether the series is neither stale nor absurd.
func (h Health) OK() bool { return !h.Stale && !h.Absurd }

const (
	// judged is how much of the past is checked along with what is known ahead, and usual how much before that it is held against.
	judged, usual = day, 28 * day
	// A price may spike to 50 times its mean, as at an auction's limit; a change from MWh to kWh is 1,000 times.
	priceFactor = 200
	// A site's power may grow, and the sun may come out after weeks; a change from kW to W is 1,000 times.
	powerFactor = 20
	// No grid's mean intensity falls this many times from one day to the next, but a change from g to kg does.
	carbonFactor = 100
	// A grid that has come down to cleanGrid g/kWh may truly reach zero.
	cleanGrid = 10
)

// Check judges a series from a feed or a file. It is stale if its last value up to the present is
// older than maxAge. It is absurd if its last day, or what it knows ahead, is impossible, far from
// its earlier weeks, or a carbon intensity that has frozen.
func Check(series datasets.Series, now time.Time, maxAge time.Duration) (h Health) {
	if series.Constant {
		return h
	}
	last := min(series.Index(now), series.Len()-1)
	for last >= 0 && math.IsNaN(series.Values[last]) {
		last--
	}
	if last < 0 {
		return Health{Stale: true, Problem: "it has no value up to the present"}
	}
	h.Newest = series.Time(last + 1).UTC()
	if age := now.Sub(h.Newest); age > maxAge {
		h.Stale, h.Problem = true, fmt.Sprintf("its last value is %s old, and the limit is %s", inWords(age), param.FormatDuration(maxAge))
		return h
	}
	split := series.Time(series.Index(h.Newest.Add(-judged)))
	h.Problem = absurdity(series.Unit, known(series.Slice(split, now.Add(longestForecast))), known(series.Slice(split.Add(-usual), split)), series.Step)
	h.Absurd = h.Problem != ""
	return h
}

func inWords(age time.Duration) string { return param.FormatDuration(age.Round(time.Minute)) }

func known(series datasets.Series) []float64 {
	return slices.DeleteFunc(slices.Clone(series.Values), math.IsNaN)
}

func meanSize(values []float64) (mean float64) {
	for _, value := range values {
		mean += math.Abs(value) / float64(len(values))
	}
	return mean
}

// absurdity says what is wrong with some recent values, or nothing.
func absurdity(unit string, recent, earlier []float64, step time.Duration) string {
	if len(recent) == 0 {
		return ""
	}
	lowest, highest := slices.Min(recent), slices.Max(recent)
	spansDay := func(values []float64) bool { return time.Duration(len(values))*step >= day }
	before := meanSize(earlier)
	compared := spansDay(earlier) && before > 0
	switch unit {
	case "g/kWh":
		switch {
		case lowest < 0 || highest > highestCarbon:
			return fmt.Sprintf("it runs from %.4g to %.4g g/kWh, which no grid does", lowest, highest)
		case compared && meanSize(recent)*carbonFactor < before:
			return fmt.Sprintf("its mean has fallen from %.4g to %.4g g/kWh", before, meanSize(recent))
		case compared && slices.Min(earlier) > cleanGrid && lowest*carbonFactor < slices.Min(earlier):
			return fmt.Sprintf("it falls to %.4g g/kWh, where its earlier low was %.4g", lowest, slices.Min(earlier))
		case compared && lowest == highest && spansDay(recent) && slices.Max(earlier)-slices.Min(earlier) > before/2:
			return fmt.Sprintf("it has stood at %.4g g/kWh for a day", lowest)
		}
	case "/kWh":
		if size := max(highest, -lowest); compared && size > priceFactor*before {
			return fmt.Sprintf("it reaches a size of %.4g per kWh, where %.4g was usual", size, before)
		}
	case "W":
		if compared && highest > powerFactor*slices.Max(earlier) {
			return fmt.Sprintf("it reaches %.4g W, where its earlier peak was %.4g W", highest, slices.Max(earlier))
		}
	}
	return ""
}
