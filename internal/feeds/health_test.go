package feeds_test

import (
	"math"
	"testing"
	"time"

	"github.com/wattflow/wattflow/datasets"
	"github.com/wattflow/wattflow/internal/feeds"
)

func TestCheck(t *testing.T) {
	now := start.Truncate(time.Hour)
	for _, c := range []struct {
		name, unit string
		// The hours from these, counted from now, become the usual value times factor, plus offset.
		from, to       int
		factor, offset float64
		stale, absurd  bool
	}{
		{"as usual", "g/kWh", 0, 0, 1, 0, false, false},
		{"six hours old", "g/kWh", -6, 24, math.NaN(), 0, false, false},
		{"seven hours old", "g/kWh", -7, 24, math.NaN(), 0, true, false},
		{"only the future is known", "/kWh", -240, 1, math.NaN(), 0, true, false},
		{"too high", "g/kWh", -2, -1, 0, 2500, false, true},
		{"too high last week", "g/kWh", -100, -99, 0, 2500, false, false},
		{"in kg", "g/kWh", -24, 24, 0.001, 0, false, true},
		{"a forecast in kg", "g/kWh", 1, 24, 0.001, 0, false, true},
		{"a forecast that ends in zeros", "g/kWh", 20, 24, 0, 0, false, true},
		{"a windy day", "g/kWh", -24, 24, 0.1, 0, false, false},
		{"frozen", "g/kWh", -24, 24, 0, 250, false, true},
		{"always flat", "g/kWh", -240, 24, 0, 25, false, false},
		{"a negative spike", "/kWh", 5, 6, -30, 0, false, false},
		{"tomorrow per MWh", "/kWh", 10, 24, 1000, 0, false, true},
		{"a bright day", "W", -24, 0, 5, 0, false, false},
		{"in mW", "W", -3, 0, 1000, 0, false, true},
	} {
		series := datasets.Series{Unit: c.unit, Start: now.Add(-10 * day), Step: time.Hour}
		for hour := -240; hour < 24; hour++ {
			value := 300 + 100*math.Sin(float64(hour)/12*math.Pi)
			if hour >= c.from && hour < c.to {
				value = value*c.factor + c.offset
			}
			series.Values = append(series.Values, value)
		}
		if got := feeds.Check(series, now, 6*time.Hour); got.Stale != c.stale || got.Absurd != c.absurd || got.OK() != (got.Problem == "") {
			t.Errorf("%s: %+v", c.name, got)
		}
	}
	equal(t, "a constant", feeds.Check(datasets.Series{Constant: true, Values: []float64{1}}, now, time.Hour).OK(), true)
	equal(t, "no series", feeds.Check(datasets.Series{}, now, time.Hour).Stale, true)
}
