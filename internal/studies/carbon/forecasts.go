package carbon

import (
	"math"

	"github.com/wattflow/wattflow/internal/base/param"
	"github.com/wattflow/wattflow/internal/energy/forecast"
	"github.com/wattflow/wattflow/internal/energy/forecasting"
)

// forecastOf lists the series that a model forecasts.
var forecastOf = [...]quantity{solar, intensity}

// forecastParams are shared by both series, but for what a series overrides.
type forecastParams struct {
	Shared forecasting.Params    `param:",inline"`
	Solar  *forecasting.Override `param:"solar" unset:"none" doc:"what differs for the forecast of solar power"`
	Carbon *forecasting.Override `param:"carbon" unset:"none" doc:"what differs for the forecast of carbon intensity"`
}

func (p forecastParams) of(q quantity) forecasting.Params {
	if q == solar {
		return p.Shared.With(p.Solar)
	}
	return p.Shared.With(p.Carbon)
}

// forecastRequest asks for the forecasts of one series, in a trial that forecasts those that are wanted.
// It has no period yet.
func (g given) forecastRequest(t trial, q quantity, wanted [quantities]bool) (forecasting.Request, error) {
	p := t.Params.Forecast
	r := forecasting.Request{
		Series: g.Series[q], Refresh: t.Params.Refresh, Params: p.of(q).OrDefault(t.Inputs.Weather != nil), Seed: t.Seed,
		Role: forecasting.Role{Name: inputNames[q]}, Weather: forecasting.Weather(t.Inputs.Weather, t.Seed),
	}
	for _, other := range forecastOf {
		if other != q && wanted[other] && r.Params.SameFile(p.of(other)) {
			r.Role.Beside = g.Series[other]
		}
	}
	if r.Params.Validate() != nil {
		return r, param.Errorf("params.forecast", "the file model needs the parameter file, or %s.file, to forecast inputs.%[1]s", inputNames[q])
	}
	return r, nil
}

// rollingForecast plans the forecasts of a series through the period.
func (g given) rollingForecast(t trial, q quantity, wanted [quantities]bool) (forecasting.Refs, error) {
	r, err := g.forecastRequest(t, q, wanted)
	if err != nil {
		return forecasting.Refs{}, err
	}
	r.Period = originsStage.Of(g.period(t.Params.Dates))
	return forecasting.Plan(r)
}

// oracle returns the record of a series as one forecast, which reaches past the bill's end
// whatever the horizon. Where the series has ended, its last day repeats.
func (in *instance) oracle(q quantity) forecast.Rolling {
	values := make([]float64, len(in.record.all)-in.record.origin)
	steps, perDay := make([]forecast.Distribution, len(values)), in.stepsTo(day)
	for k := range steps {
		values[k] = in.record.at(k, q) * perUnit[q]
		if math.IsNaN(values[k]) {
			values[k] = values[max(0, k-perDay)]
		}
		steps[k] = forecast.Distribution{Mean: values[k], Knots: values[k : k+1]}
	}
	return forecast.Rolling{{Origin: in.period.Start, Start: in.period.Start, Step: in.step, Steps: steps}}
}
