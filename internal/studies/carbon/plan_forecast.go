package carbon

import (
	"errors"
	"fmt"
	"time"

	"github.com/wattflow/wattflow/datasets"
	"github.com/wattflow/wattflow/internal/energy/forecast"
	"github.com/wattflow/wattflow/internal/energy/forecasting"
	"github.com/wattflow/wattflow/internal/energy/site"
	"github.com/wattflow/wattflow/internal/energy/site/dayahead"
	"github.com/wattflow/wattflow/internal/study"
)

// modelDays is for how many days a stored model serves.
const modelDays = 7

// forecasts returns each forecast series' one forecast, from the plan's start.
func (p *planInputs) forecasts(start time.Time) (all site.Forecasts, uses []dayahead.ModelUse, err error) {
	uses = []dayahead.ModelUse{}
	for _, q := range forecastOf {
		if p.problem.Inputs[q].Fixed() {
			continue
		}
		use := dayahead.ModelUse{Input: q.String()}
		all[q], err = p.forecast(q, start, &use)
		if err != nil {
			err = fmt.Errorf("inputs.%s: %w", q, err)
			if study.AsFailure(err) != nil {
				err = dayahead.Refusal{Cause: err}
			}
			return all, nil, err
		}
		uses = append(uses, use)
	}
	return all, uses, nil
}

func (p *planInputs) forecast(q site.Quantity, start time.Time, use *dayahead.ModelUse) (forecast.Rolling, error) {
	request, err := p.given.forecastRequest(p.trial, q, p.given.dated)
	if err != nil {
		return nil, dayahead.Refusal{Cause: err}
	}
	if request.Params.IsOracle() {
		return nil, dayahead.Refusal{Cause: errors.New("a plan has no future values for the oracle to read; choose another params.forecast.model")}
	}
	use.Model = request.Params.Model
	target, err := p.target(q, request, start)
	if err != nil {
		return nil, err
	}
	refs, err := request.Once(target)
	if err != nil {
		return nil, err
	}
	if !refs.Model.Given() && !refs.Ensemble.Given() {
		made, err := refs.Forecasts.Fetch(p.ctx, p.session)
		if err != nil {
			return nil, err
		}
		return made[0], nil
	}
	settings := request.Params.Settings
	forecaster, err := p.forecaster(p.chooseModel(q, request, target.Weather, use), target, settings.Samples)
	if err != nil {
		return nil, err
	}
	return forecast.Roll(p.ctx, target, forecaster, []time.Time{target.Split}, settings.Horizon, func() {})
}

// target returns a series as it stands at the plan's start, with its weather.
func (p *planInputs) target(q site.Quantity, r forecasting.Request, start time.Time) (forecast.Target, error) {
	settings := r.Params.Settings
	target := forecasting.NewTarget(p.problem.Inputs[q].Series, forecasting.Period{Start: start.UTC(), End: start.UTC()}, settings.History)
	if !r.Weather.Given() {
		return target, nil
	}
	table, err := r.Weather.Fetch(p.ctx, p.session)
	if err != nil {
		return target, err
	}
	reaching := target // so that the notes tell how much of the horizon the runs cover
	reaching.Until = target.Split.Add(settings.Horizon)
	attached, err := table.Attach([]forecast.Target{reaching}, r.Role.Name, p.session.Notef)
	if err != nil {
		return target, dayahead.Refusal{Cause: err}
	}
	target.Weather = attached[0].Weather
	return target, nil
}

func (p *planInputs) forecaster(model forecasting.Refs, target forecast.Target, samples int) (forecast.Forecaster, error) {
	if model.Ensemble.Given() {
		fits, err := model.Ensemble.Fetch(p.ctx, p.session)
		return forecast.EnsembleForecaster(fits, 0, target, samples, p.session.Threads), err
	}
	network, err := model.Model.Fetch(p.ctx, p.session)
	if err != nil {
		return nil, err
	}
	return network.Forecaster(target, samples, p.session.Threads)
}

// chooseModel returns the newest stored model of the series as it stood at one of its
// last midnights, or else the DeepAR of a run of the spec that is no older, or else one to train now.
// A run's ensemble will not do, since it knows only the times of day of that run's origins.
func (p *planInputs) chooseModel(q site.Quantity, r forecasting.Request, weather *forecast.Weather, use *dayahead.ModelUse) forecasting.Refs {
	series, zone := p.problem.Inputs[q].Series, p.problem.Now.Location()
	year, month, date := series.End().In(zone).Date()
	midnight := func(daysAgo int) time.Time { return time.Date(year, month, date-daysAgo, 0, 0, 0, 0, zone) }
	use.Reused = true
	for daysAgo := range modelDays {
		if refs := modelUntil(r, series, weather, midnight(daysAgo)); refs.Model.Stored(p.session) || refs.Ensemble.Stored(p.session) {
			use.TrainedUntil = midnight(daysAgo)
			return refs
		}
	}
	if refs, err := p.given.rollingForecast(p.trial, q, p.given.dated); err == nil && refs.Model.Stored(p.session) {
		if period, err := p.given.period(p.trial.Params.Dates).Fetch(p.ctx, p.session); err == nil &&
			!period.Start.After(p.problem.Now) && !period.Start.Before(midnight(modelDays-1)) {
			use.TrainedUntil = period.Start
			return refs
		}
	}
	use.Reused, use.TrainedUntil = false, midnight(0)
	return modelUntil(r, series, weather, midnight(0))
}

func modelUntil(r forecasting.Request, series datasets.Series, weather *forecast.Weather, cut time.Time) forecasting.Refs {
	series.Values = series.Values[:max(0, min(series.Len(), series.Index(cut)))]
	target := forecasting.NewTarget(series, forecasting.Period{Start: cut.UTC(), End: cut.UTC()}, r.Params.Settings.History)
	target.Weather = weather.PublishedBy(cut.Add(-1))
	refs, _ := r.Once(target) // it has passed once
	return refs
}
