package carbon

import (
	"math"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/wattflow/wattflow/internal/energy/forecast"
)

// badLevel is the quantile of the sun on a bad day; what costs money or CO2 is as far the other way.
const badLevel = 0.1

// badDay returns the conditions of a bad day. A series that is not forecast with a spread
// departs from what is expected by a normal error, as large as its changes from day to day.
func (a *adviser) badDay(in *instance, forecasts [quantities]forecast.Rolling, expected []conditions) []conditions {
	bad := a.foresee(in, forecasts, badLevel)
	for q := range quantities {
		hasSpread := false
		for k := range bad {
			hasSpread = hasSpread || bad[k][q] != expected[k][q]
		}
		if hasSpread || a.feeds[q].fixed() {
			continue
		}
		score, changes := distuv.UnitNormal.Quantile(1-badLevel), dailyChanges(in, q)
		if q == solar || q == exportPrice {
			score = -score
		}
		for k := max(0, a.lastKnown(in, q)+1); k < len(bad); k++ {
			bad[k][q] += score * changes[k%len(changes)]
			if q == solar {
				bad[k][q] = max(0, bad[k][q])
			}
		}
	}
	return bad
}

// dailyChanges returns, for each step of the plan's first day, the root mean square by which a
// series has differed from the day before at that time. That is the error of a seasonal-naive forecast.
func dailyChanges(in *instance, q quantity) []float64 {
	perDay := in.stepsTo(day)
	changes := make([]float64, perDay)
	for k := range changes {
		squares, days := 0.0, 0.0
		for past := k - perDay; past >= -in.record.origin; past -= perDay {
			if change := in.record.at(past, q) - in.record.at(past-perDay, q); !math.IsNaN(change) {
				squares += change * change
				days++
			}
		}
		changes[k] = math.Sqrt(squares / max(days, 1))
	}
	return changes
}
