package forecast

import (
	"context"
	"fmt"
	"math"
	"slices"
	"time"
)

// Distribution is the forecast of one step.
type Distribution struct {
	Mean float64
	// Knots are quantiles at evenly spaced levels from 0 to 1, so they never fall.
	// One knot is a certainty.
	Knots []float64
}

// Quantile returns the quantile at a level from 0 to 1, linear between the knots.
func (d Distribution) Quantile(level float64) float64 { return quantile(d.Knots, level) }

// quantile is the usual sample quantile (Hyndman and Fan's type 7) of sorted values.
func quantile(sorted []float64, level float64) float64 {
	position := min(max(level, 0), 1) * float64(len(sorted)-1)
	i := int(position)
	if i == len(sorted)-1 {
		return sorted[i]
	}
	return min(sorted[i]+(position-float64(i))*(sorted[i+1]-sorted[i]), sorted[i+1])
}

func certain(y float64) Distribution { return Distribution{y, []float64{y}} }

// knots is the most that a Distribution keeps: one for every 5%.
const knots = 21

// summarize returns the distribution of some values, which it sorts and may keep.
func summarize(values []float64) Distribution {
	slices.Sort(values)
	if values[0] == values[len(values)-1] {
		return certain(values[0])
	}
	d := Distribution{Knots: values}
	for _, y := range values {
		d.Mean += y / float64(len(values))
	}
	if len(values) > knots {
		d.Knots = make([]float64, knots)
		for i := range d.Knots {
			d.Knots[i] = quantile(values, float64(i)/(knots-1))
		}
	}
	return d
}

// Forecast is what was foreseen at one origin, from the steps that had ended by then.
type Forecast struct {
	Origin time.Time
	// Start begins the step that holds Origin.
	Start time.Time
	Step  time.Duration
	// Steps covers the horizon.
	Steps []Distribution
	// Rest completes a horizon of less than a day with the values of the day before.
	Rest []Distribution
}

// Ahead returns the distribution of step i, counted from Start. Past the horizon, the last day repeats.
func (f *Forecast) Ahead(i int) Distribution {
	if length, season := len(f.Steps)+len(f.Rest), stepsPerDay(f.Step); i >= length {
		i = length - season + (i-length)%season
	}
	if i < len(f.Steps) {
		return f.Steps[i]
	}
	return f.Rest[i-len(f.Steps)]
}

// At returns the distribution of the step that holds t, which must not precede Start.
func (f *Forecast) At(t time.Time) Distribution { return f.Ahead(int(t.Sub(f.Start) / f.Step)) }

// Quantiles returns the quantile at a level for each of n steps from Start, as Ahead gives them.
func (f *Forecast) Quantiles(level float64, n int) []float64 {
	values := make([]float64, n)
	for i := range values {
		values[i] = f.Ahead(i).Quantile(level)
	}
	return values
}

// Rolling is the forecasts of one series, in the order of their origins.
type Rolling []Forecast

// Latest returns the last forecast made by t, or the first if there is none.
func (r Rolling) Latest(t time.Time) *Forecast {
	i, found := slices.BinarySearchFunc(r, t, func(f Forecast, t time.Time) int { return f.Origin.Compare(t) })
	if !found {
		i = max(0, i-1)
	}
	return &r[i]
}

// Forecaster foresees the steps that follow past, the first values of one series, of which
// some are observed. From one call to the next, past only grows.
type Forecaster func(past []float64, steps int) ([]Distribution, error)

// Roll forecasts a target over a horizon at each origin, and calls done after each.
func Roll(ctx context.Context, t Target, f Forecaster, origins []time.Time, horizon time.Duration, done func()) (Rolling, error) {
	steps := t.Steps(horizon)
	rolling := make(Rolling, len(origins))
	for i, origin := range origins {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		past := head(t.Values, max(0, t.Index(origin)))
		ahead, err := f(past, steps)
		if err != nil {
			return nil, fmt.Errorf("forecasting %q at %s: %w", t.Name, stamp(origin), err)
		}
		if slices.ContainsFunc(ahead, Distribution.broken) {
			return nil, fmt.Errorf("forecasting %q at %s: the forecast is not finite", t.Name, stamp(origin))
		}
		rolling[i] = Forecast{Origin: origin, Start: t.Time(len(past)), Step: t.Step, Steps: ahead}
		for k := steps; k < t.season(); k++ {
			rolling[i].Rest = append(rolling[i].Rest, sameTime(past, len(past)+k, t.season(), 1))
		}
		done()
	}
	return rolling, nil
}

func (d Distribution) broken() bool {
	sum := d.Mean + d.Knots[0] + d.Knots[len(d.Knots)-1]
	return math.IsNaN(sum) || math.IsInf(sum, 0)
}

func stamp(t time.Time) string { return t.UTC().Format(time.RFC3339) }
