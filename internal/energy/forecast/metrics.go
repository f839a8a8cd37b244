package forecast

import (
	"maps"
	"math"
	"slices"
	"time"
)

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
	// Pinball is the mean pinball loss over the levels 0.01 to 0.99.
	Pinball float64
	// MAPE is the mean of 100 |y - median| / |y|, where y is not zero.
	MAPE float64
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

// tally sums the errors of some steps.
type tally struct{ absolute, smape, wql, coverage, smapeLit, coverageLit, pinball, mape ratio }

func (t *tally) add(y float64, d Distribution) {
	q := d.Deciles()
	t.absolute.add(math.Abs(y-q[4]), 1)
	t.wql.add(2*pinball(y, q), math.Abs(y))
	relative, inside := symmetricError(y, q[4]), indicator(q[0] <= y && y <= q[8])
	t.smape.add(relative, 1)
	t.coverage.add(inside, 1)
	if y > 0 {
		t.smapeLit.add(relative, 1)
		t.coverageLit.add(inside, 1)
	}
	if y != 0 {
		t.mape.add(100*math.Abs((y-q[4])/y), 1)
	}
	t.pinball.add(d.percentileLoss(y), 1)
}

// percentileLoss returns the mean pinball loss over the levels 0.01 to 0.99.
func (d Distribution) percentileLoss(y float64) float64 {
	if len(d.Knots) == 1 {
		return math.Abs(y-d.Knots[0]) / 2
	}
	var sum float64
	for percent := 1; percent < 100; percent++ {
		level := float64(percent) / 100
		miss := y - d.Quantile(level)
		sum += (level-0.5)*miss + math.Abs(miss)/2
	}
	return sum / 99
}

// eachKnown visits the steps of some forecasts whose true value is known, with their lead.
func (t Target) eachKnown(forecasts Rolling, visit func(lead time.Duration, y float64, d Distribution)) {
	for _, f := range forecasts {
		for k, d := range f.Steps {
			if y := t.Actual(&f, k); !math.IsNaN(y) {
				visit(time.Duration(k)*f.Step, y, d)
			}
		}
	}
}

// Score scores forecasts[i], those of targets[i], all together.
func Score(targets []Target, forecasts []Rolling) Scores {
	var all tally
	var mase ratio
	for i, t := range targets {
		all.absolute = ratio{}
		t.eachKnown(forecasts[i], func(_ time.Duration, y float64, d Distribution) { all.add(y, d) })
		if scaled := (ratio{all.absolute.value(), dayToDayError(t)}).value(); !math.IsNaN(scaled) {
			mase.add(scaled, 1)
		}
	}
	return Scores{
		mase.value(), all.smape.value(), all.wql.value(), all.coverage.value(), all.smapeLit.value(), all.coverageLit.value(),
		all.pinball.value(), all.mape.value(),
	}
}

// LeadScores are the errors of the steps that begin some time after their origin's.
type LeadScores struct {
	Lead                                time.Duration
	Steps                               int
	MAE, MAPE, Pinball, WQL, Coverage80 float64
}

// ScoreByLead is Score for each lead, in order.
func ScoreByLead(targets []Target, forecasts []Rolling) (scores []LeadScores) {
	tallies := map[time.Duration]*tally{}
	for i, t := range targets {
		t.eachKnown(forecasts[i], func(lead time.Duration, y float64, d Distribution) {
			if tallies[lead] == nil {
				tallies[lead] = new(tally)
			}
			tallies[lead].add(y, d)
		})
	}
	for _, lead := range slices.Sorted(maps.Keys(tallies)) {
		t := tallies[lead]
		scores = append(scores, LeadScores{lead, int(t.absolute.bottom), t.absolute.value(), t.mape.value(), t.pinball.value(), t.wql.value(), t.coverage.value()})
	}
	return scores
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
