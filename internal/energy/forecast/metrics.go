package forecast

import "math"

// Scores are the errors of forecasts over every step whose true value is known, with the
// median as the point forecast. One that is undefined is NaN. They follow GluonTS's evaluator.
type Scores struct {
	// MASE is the mean absolute error, divided by the training period's mean absolute change
	// from one day to the next. Of several series, it is the mean of those that are defined.
	MASE float64
	// SMAPE is the mean of 2|y - median| / (|y| + |median|), where 0/0 is 0.
	SMAPE float64
	// WQL is the mean over the levels 0.1 to 0.9 of 2 Σ pinball loss / Σ|y|.
	WQL float64
	// Coverage80 is the share of values from the 0.1 to the 0.9 quantile, both included.
	Coverage80 float64
	// SMAPEDaylight and Coverage80Daylight count only the values above zero.
	SMAPEDaylight, Coverage80Daylight float64
}

// Deciles returns the quantiles at the levels 0.1 to 0.9.
func (d Distribution) Deciles() (q [9]float64) {
	for i := range q {
		q[i] = d.Quantile(decile(i))
	}
	return q
}

func decile(i int) float64 { return float64(i+1) / 10 }

// Actual returns the true value of step k of a forecast, or NaN.
func (t Target) Actual(f *Forecast, k int) float64 { return at(t.Values, t.Index(f.Start)+k) }

// Score scores forecasts[i], those of targets[i], all together.
func Score(targets []Target, forecasts []Rolling) Scores {
	var mase, smape, wql, coverage, smapeLit, coverageLit ratio
	for i, t := range targets {
		var absolute ratio
		for _, f := range forecasts[i] {
			for k, d := range f.Steps {
				y := t.Actual(&f, k)
				if math.IsNaN(y) {
					continue
				}
				q := d.Deciles()
				absolute.add(math.Abs(y-q[4]), 1)
				wql.add(2*pinball(y, q), math.Abs(y))
				relative, inside := symmetricError(y, q[4]), indicator(q[0] <= y && y <= q[8])
				smape.add(relative, 1)
				coverage.add(inside, 1)
				if y > 0 {
					smapeLit.add(relative, 1)
					coverageLit.add(inside, 1)
				}
			}
		}
		if scaled := (ratio{absolute.value(), dayToDayError(t)}).value(); !math.IsNaN(scaled) {
			mase.add(scaled, 1)
		}
	}
	return Scores{mase.value(), smape.value(), wql.value(), coverage.value(), smapeLit.value(), coverageLit.value()}
}

// pinball returns the mean pinball loss of the deciles.
func pinball(y float64, deciles [9]float64) float64 {
	var sum float64
	for i, q := range deciles {
		sum += max(decile(i)*(y-q), (decile(i)-1)*(y-q))
	}
	return sum / float64(len(deciles))
}

func symmetricError(y, median float64) float64 {
	if y == median {
		return 0
	}
	return 2 * math.Abs(y-median) / (math.Abs(y) + math.Abs(median))
}

func dayToDayError(t Target) float64 {
	var change ratio
	values, season := t.Training(), t.season()
	for i := season; i < len(values); i++ {
		if d := math.Abs(values[i] - values[i-season]); !math.IsNaN(d) {
			change.add(d, 1)
		}
	}
	return change.value()
}

// ratio is one sum over another, and NaN unless the lower one is above zero.
type ratio struct{ top, bottom float64 }

func (r *ratio) add(top, bottom float64) {
	r.top += top
	r.bottom += bottom
}

func (r ratio) value() float64 {
	if r.bottom > 0 {
		return r.top / r.bottom
	}
	return math.NaN()
}

func indicator(yes bool) float64 {
	if yes {
		return 1
	}
	return 0
}
