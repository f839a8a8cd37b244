package sitespec

import (
	"time"

	"github.com/wattflow/wattflow/internal/base/param"
	"github.com/wattflow/wattflow/internal/energy/forecast"
	"github.com/wattflow/wattflow/internal/energy/forecasting"
	"github.com/wattflow/wattflow/internal/energy/site"
	"github.com/wattflow/wattflow/internal/energy/tasks"
	"github.com/wattflow/wattflow/internal/numeric/rng"
	"github.com/wattflow/wattflow/internal/study"
)

// ForecastOf lists the series that a model forecasts.
var ForecastOf = [...]site.Quantity{site.Solar, site.Intensity}

// ForecastParams are shared by both series, but for what a series overrides.
type ForecastParams struct {
	Shared forecasting.Params    `param:",inline"`
	Noise  float64               `param:"noise" default:"0" min:"0" max:"10" doc:"for the oracle: standard deviation of a seeded normal error in each step, as a share of the series' mean"`
	Solar  *forecasting.Override `param:"solar" unset:"none" doc:"what differs for the forecast of solar power"`
	Carbon *forecasting.Override `param:"carbon" unset:"none" doc:"what differs for the forecast of carbon intensity"`
}

func (p ForecastParams) of(q site.Quantity) forecasting.Params {
	if q == site.Solar {
		return p.Shared.With(p.Solar)
	}
	return p.Shared.With(p.Carbon)
}

// Forecaster builds the stages that forecast a trial's series.
type Forecaster struct {
	Given   Given
	Params  ForecastParams
	Refresh time.Duration
	// Wanted marks the series that the policy reads forecasts of.
	Wanted [site.Quantities]bool
}

// Request asks for the forecasts of one series. It has no period yet.
func (f Forecaster) Request(q site.Quantity) (forecasting.Request, error) {
	g, p := f.Given, f.Params
	r := forecasting.Request{
		Series: g.Series[q], Refresh: f.Refresh, Params: p.of(q).OrDefault(g.weather != nil), Seed: g.seed,
		Role: forecasting.Role{Name: q.String()}, Weather: forecasting.Weather(g.weather, g.seed),
	}
	for _, other := range ForecastOf {
		if other != q && f.Wanted[other] && r.Params.SameFile(p.of(other)) {
			r.Role.Beside = g.Series[other]
		}
	}
	if r.Params.Validate() != nil {
		return r, param.Errorf("params.forecast", "the file model needs the parameter file, or %s.file, to forecast inputs.%[1]s", q)
	}
	return r, nil
}

// Rolling stands for the forecasts of a series through a period.
func (f Forecaster) Rolling(q site.Quantity, period study.Ref[tasks.Period]) (forecasting.Refs, error) {
	r, err := f.Request(q)
	if err != nil {
		return forecasting.Refs{}, err
	}
	r.Period = originsStage.Of(period)
	return forecasting.Stages(r)
}

// Forecasts stands for those of all the wanted series. It can be an argument of a stage.
type Forecasts struct {
	Rolling   [site.Quantities]study.Ref[[]forecast.Rolling]
	Oracle    [site.Quantities]bool // in place of a forecast
	Noise     float64
	NoiseSeed int64
}

// Through stands for the forecasts of the wanted series through a period.
func (f Forecaster) Through(period study.Ref[tasks.Period]) (all Forecasts, err error) {
	for _, q := range ForecastOf {
		all.Oracle[q] = f.Wanted[q] && f.Params.of(q).IsOracle()
		if !f.Wanted[q] || all.Oracle[q] {
			continue
		}
		refs, err := f.Rolling(q, period)
		if err != nil {
			return all, err
		}
		all.Rolling[q] = refs.Forecasts
	}
	if f.Params.Noise > 0 && all.Foreseen() {
		all.Noise, all.NoiseSeed = f.Params.Noise, f.Given.seed
	}
	return all, nil
}

// Foreseen reports whether any series has the oracle for its forecast.
func (f Forecasts) Foreseen() bool { return f.Oracle != [site.Quantities]bool{} }

// Get returns the forecasts of an instance, in a stage that has f among its arguments.
func (f Forecasts) Get(env *study.Env, in *site.Instance) (forecasts site.Forecasts) {
	for q := range site.Quantities {
		switch {
		case f.Oracle[q] && f.Noise > 0:
			forecasts[q] = in.NoisyOracle(q, f.Noise, rng.New(f.NoiseSeed, "noise of "+q.String()))
		case f.Oracle[q]:
			forecasts[q] = in.Oracle(q)
		case f.Rolling[q].Given():
			forecasts[q] = f.Rolling[q].Get(env)[0]
		}
	}
	return forecasts
}
