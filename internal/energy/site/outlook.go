package site

import (
	"math"
	"time"

	"github.com/wattflow/wattflow/internal/energy/forecast"
)

// Outlook is what may be known of the future at the present step.
type Outlook interface {
	// Expect returns the forecasts and the known prices of n steps. The first is the present
	// one, as it was forecast. The caller may change the result.
	Expect(n int) []Conditions
	// SolarSpread returns the distribution of solar power in the same steps.
	SolarSpread(n int) SolarSpread
}

// SolarSpread is a probabilistic forecast of solar power, in kW.
type SolarSpread struct {
	Steps  []forecast.Ladder // nil if the sun is not forecast
	Issued int               // the step at which the forecast came
}

// Forecasts are those of each series that has any.
type Forecasts [Quantities]forecast.Rolling

// RecordedOutlook is the Outlook of an instance, which hides the future of its record.
type RecordedOutlook struct {
	in         *Instance
	forecasts  Forecasts
	quantile   float64
	priceSteps int

	present int
	latest  [Quantities]*forecast.Forecast
	issued  int                   // the step at which the latest forecasts came
	values  [Quantities][]float64 // a cache of their values, from that step on
	spread  []forecast.Ladder     // and of the sun's distribution
}

// NewOutlook returns the outlook at step 0. It gives solar power at a quantile of its
// forecast, and carbon intensity at 1 less that.
func NewOutlook(in *Instance, forecasts Forecasts, quantile float64, priceLead time.Duration) *RecordedOutlook {
	o := &RecordedOutlook{in: in, forecasts: forecasts, quantile: quantile, priceSteps: in.KnownPriceSteps(priceLead), present: -1}
	o.AdvanceTo(0)
	return o
}

// KnownPriceSteps returns how many steps after the present one have known prices.
func (s *Site) KnownPriceSteps(lead time.Duration) int { return max(0, s.StepsTo(lead)-1) }

// AdvanceTo makes a step the present, and takes up the forecasts that were made by its start.
func (o *RecordedOutlook) AdvanceTo(step int) {
	for o.present < step {
		o.present++
		for q, rolling := range o.forecasts {
			if len(rolling) == 0 {
				continue
			}
			if latest := rolling.Latest(o.in.StepTime(o.present)); latest != o.latest[q] {
				o.latest[q], o.issued = latest, o.present
				o.values, o.spread = [Quantities][]float64{}, nil
			}
		}
	}
}

// Expect implements Outlook.
func (o *RecordedOutlook) Expect(n int) []Conditions {
	ahead := make([]Conditions, n)
	for q := range Quantities {
		lastKnown := o.present - 1
		switch {
		case o.in.Record.Fixed[q]:
			lastKnown = o.present + n
		case q.IsPrice():
			lastKnown = o.present + o.priceSteps
		}
		for i := range ahead {
			if o.latest[q] != nil {
				ahead[i][q] = o.forecastAt(q, o.present+i)
			} else {
				ahead[i][q] = o.in.KnownOrTypical(q, o.present+i, lastKnown, o.present)
			}
		}
	}
	return ahead
}

func (o *RecordedOutlook) forecastAt(q Quantity, step int) float64 {
	level := o.quantile
	if q == Intensity {
		level = 1 - level
	}
	for k := o.issued + len(o.values[q]); k <= step; k++ {
		o.values[q] = append(o.values[q], o.in.ForecastQuantile(o.latest[q], q, k, level))
	}
	return o.values[q][step-o.issued]
}

// SolarSpread implements Outlook.
func (o *RecordedOutlook) SolarSpread(n int) SolarSpread {
	if o.latest[Solar] == nil {
		return SolarSpread{}
	}
	for k := o.issued + len(o.spread); k < o.present+n; k++ {
		o.spread = append(o.spread, forecast.LadderOf(func(level float64) float64 {
			return o.in.ForecastQuantile(o.latest[Solar], Solar, k, level)
		}))
	}
	return SolarSpread{o.spread[o.present-o.issued:][:n], o.issued}
}

// ForecastQuantile returns the mean of a forecast's quantile over a step of the instance.
func (in *Instance) ForecastQuantile(f *forecast.Forecast, q Quantity, step int, level float64) float64 {
	wanted := SpanFrom(in.StepTime(step).Sub(f.Start), in.Step)
	mean := 0.0
	for at := wanted.Start.Truncate(f.Step); at < wanted.End; at += f.Step {
		mean += max(0, f.Ahead(int(at/f.Step)).Quantile(level)) * in.InSteps(wanted.Within(at, at+f.Step))
	}
	return mean / q.InputUnits()
}

const (
	// typicalDays is how many days make a typical one: a week weighs each weekday alike.
	typicalDays = 7
	// typicalSearchDays is how far back they are sought, which allows for two days of gaps.
	typicalSearchDays = 9
)

// KnownOrTypical returns a step's value if it is known. Otherwise it is the mean of that time
// of day over the last days that are known or, with none, the present value.
func (in *Instance) KnownOrTypical(q Quantity, step, lastKnown, present int) float64 {
	if value := in.Record.At(step, q); step <= lastKnown && !math.IsNaN(value) {
		return value
	}
	perDay := in.StepsTo(Day)
	daysBack := max(1, (step-lastKnown+perDay-1)/perDay)
	oldest := present - typicalSearchDays*perDay
	sum, days := 0.0, 0
	for k := step - daysBack*perDay; k >= oldest && days < typicalDays; k -= perDay {
		if value := in.Record.At(k, q); !math.IsNaN(value) {
			sum += value
			days++
		}
	}
	if days == 0 {
		return in.Record.At(present, q)
	}
	return sum / float64(days)
}

// Oracle returns the record of a series as one forecast, which reaches past the bill's end.
// Where the series has ended, its last day repeats.
func (in *Instance) Oracle(q Quantity) forecast.Rolling {
	values := make([]float64, len(in.Record.Steps)-in.Record.Origin)
	steps, perDay := make([]forecast.Distribution, len(values)), in.StepsTo(Day)
	for k := range steps {
		values[k] = in.Record.At(k, q) * q.InputUnits()
		if math.IsNaN(values[k]) {
			values[k] = values[max(0, k-perDay)]
		}
		steps[k] = forecast.Distribution{Mean: values[k], Knots: values[k : k+1]}
	}
	return forecast.Rolling{{Origin: in.Period.Start, Start: in.Period.Start, Step: in.Step, Steps: steps}}
}
