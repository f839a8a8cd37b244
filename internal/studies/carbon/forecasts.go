package carbon

import (
	"github.com/wattflow/wattflow/internal/base/param"
	"github.com/wattflow/wattflow/internal/energy/forecasting"
	"github.com/wattflow/wattflow/internal/energy/site"
)

// forecastOf lists the series that a model forecasts.
var forecastOf = [...]site.Quantity{site.Solar, site.Intensity}

// forecastParams are shared by both series, but for what a series overrides.
type forecastParams struct {
	Shared forecasting.Params    `param:",inline"`
	Noise  float64               `param:"noise" default:"0" min:"0" max:"10" doc:"for the oracle: standard deviation of a seeded normal error in each step, as a share of the series' mean"`
	Solar  *forecasting.Override `param:"solar" unset:"none" doc:"what differs for the forecast of solar power"`
	Carbon *forecasting.Override `param:"carbon" unset:"none" doc:"what differs for the forecast of carbon intensity"`
}

func (p forecastParams) of(q site.Quantity) forecasting.Params {
	if q == site.Solar {
		return p.Shared.With(p.Solar)
	}
	return p.Shared.With(p.Carbon)
}

// forecastRequest asks for the forecasts of one series, in a trial that forecasts those that are wanted.
// It has no period yet.
func (g given) forecastRequest(t trial, q site.Quantity, wanted [site.Quantities]bool) (forecasting.Request, error) {
	p := t.Params.Forecast
	r := forecasting.Request{
		Series: g.Series[q], Refresh: t.Params.Refresh, Params: p.of(q).OrDefault(t.Inputs.Weather != nil), Seed: t.Seed,
		Role: forecasting.Role{Name: q.String()}, Weather: forecasting.Weather(t.Inputs.Weather, t.Seed),
	}
	for _, other := range forecastOf {
		if other != q && wanted[other] && r.Params.SameFile(p.of(other)) {
			r.Role.Beside = g.Series[other]
		}
	}
	if r.Params.Validate() != nil {
		return r, param.Errorf("params.forecast", "the file model needs the parameter file, or %s.file, to forecast inputs.%[1]s", q)
	}
	return r, nil
}

// rollingForecast stands for the forecasts of a series through the period.
func (g given) rollingForecast(t trial, q site.Quantity, wanted [site.Quantities]bool) (forecasting.Refs, error) {
	r, err := g.forecastRequest(t, q, wanted)
	if err != nil {
		return forecasting.Refs{}, err
	}
	r.Period = originsStage.Of(g.period(t.Params.Dates))
	return forecasting.Stages(r)
}
