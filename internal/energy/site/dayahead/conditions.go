package dayahead

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/wattflow/wattflow/internal/energy/site"
)

// These are quantiles of the sun. What costs money or CO2 lies as far the other way.
const (
	median      = 0.5
	badQuantile = 0.1
)

// conditionsAt returns the conditions of each billed step, with the sun at some quantile.
func (p *Problem) conditionsAt(forecasts site.Forecasts, quantile float64) []site.Conditions {
	ahead := site.NewOutlook(p.in, forecasts, quantile, 0).Expect(len(p.in.Truth))
	for q := range site.Quantities {
		if len(forecasts[q]) > 0 {
			continue
		}
		series, lastKnown := p.Inputs[q], p.lastKnown(q)
		for k := range ahead {
			ahead[k][q] = p.in.KnownOrTypical(q, k, lastKnown, min(lastKnown, 0))
			if math.IsNaN(ahead[k][q]) {
				ahead[k][q] = series.Values[series.Len()-1] / q.InputUnits()
			}
		}
	}
	return ahead
}

// lastKnown returns the last step of which a series has the true value.
func (p *Problem) lastKnown(q site.Quantity) int {
	if p.Inputs[q].Fixed() {
		return len(p.in.Truth)
	}
	return min(len(p.in.Truth), p.in.StepAt(p.Inputs[q].End().Sub(p.Start()))-1)
}

// badDay returns the conditions of a bad day. A series that is not forecast with a spread
// departs from what is expected by a normal error, as large as that of a seasonal-naive forecast.
func (p *Problem) badDay(forecasts site.Forecasts, expected []site.Conditions) []site.Conditions {
	bad := p.conditionsAt(forecasts, badQuantile)
	for q := range site.Quantities {
		hasSpread := !slices.EqualFunc(bad, expected, func(a, b site.Conditions) bool { return a[q] == b[q] })
		if hasSpread || p.Inputs[q].Fixed() {
			continue
		}
		score, rmse := distuv.UnitNormal.Quantile(1-badQuantile), p.seasonalNaiveRMSE(q)
		if q == site.Solar || q == site.ExportPrice {
			score = -score
		}
		for k := max(0, p.lastKnown(q)+1); k < len(bad); k++ {
			bad[k][q] += score * rmse[k%len(rmse)]
			if q == site.Solar {
				bad[k][q] = max(0, bad[k][q])
			}
		}
	}
	return bad
}

// seasonalNaiveRMSE returns, for each step of the plan's first day, the root mean square by
// which a series has differed from the day before at that time.
func (p *Problem) seasonalNaiveRMSE(q site.Quantity) []float64 {
	record, perDay := &p.in.Record, p.in.StepsTo(site.Day)
	rmse := make([]float64, perDay)
	for k := range rmse {
		squares, days := 0.0, 0.0
		for past := k - perDay; past >= -record.Origin; past -= perDay {
			if change := record.At(past, q) - record.At(past-perDay, q); !math.IsNaN(change) {
				squares += change * change
				days++
			}
		}
		rmse[k] = math.Sqrt(squares / max(days, 1))
	}
	return rmse
}
