package carbon

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/wattflow/wattflow/datasets"
	"github.com/wattflow/wattflow/internal/energy/forecast"
	"github.com/wattflow/wattflow/internal/energy/forecasting"
	"github.com/wattflow/wattflow/internal/energy/site"
	"github.com/wattflow/wattflow/internal/energy/site/dayahead"
	"github.com/wattflow/wattflow/internal/energy/sitespec"
	"github.com/wattflow/wattflow/internal/study"
)

const (
	// modelDays is for how many days a stored model serves.
	modelDays = 7
	// minHindcastHistory is the least of a series that precedes an earlier forecast. With less, its
	// error would tell of the short record, and not of the model.
	minHindcastHistory = 3 * site.Day
)

// forecasts returns each series' forecast from the plan's start, after any earlier ones that the plan needs.
func (p *planInputs) forecasts(start time.Time) (all site.Forecasts, uses []dayahead.ModelUse, err error) {
	uses = []dayahead.ModelUse{}
	for _, q := range sitespec.ForecastOf {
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
	request, err := p.given.forecaster(p.trial.Params, p.given.Dated).Request(q)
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
	origins := p.hindcastOrigins(q, target)
	if !refs.Model.Given() && !refs.Ensemble.Given() {
		made, err := refs.Forecasts.Fetch(p.ctx, p.session)
		if err != nil {
			return nil, err
		}
		earlier, err := p.hindcastUntrained(q, request, origins)
		return append(earlier, made[0]...), err
	}
	settings, model := request.Params.Settings, p.chooseModel(q, request, target.Weather, use)
	var rolling forecast.Rolling
	// Each gets its own forecaster, since an ensemble would learn from days that it was trained on.
	for _, at := range [][]time.Time{origins, {target.Split}} {
		forecaster, err := p.forecaster(model, target, settings.Samples)
		if err != nil {
			return nil, err
		}
		made, err := forecast.Roll(p.ctx, target, forecaster, at, settings.Horizon, func() {})
		if err != nil {
			return nil, err
		}
		rolling = append(rolling, made...)
	}
	return rolling, nil
}

// hindcastOrigins returns the times before the plan at which a series is forecast too, in order.
func (p *planInputs) hindcastOrigins(q site.Quantity, target forecast.Target) (origins []time.Time) {
	if q != site.Intensity || p.problem.Site.Weights.Kg == 0 {
		return nil
	}
	first := slices.IndexFunc(target.Values, func(value float64) bool { return !math.IsNaN(value) })
	for daysAgo := dayahead.CarbonHindcastDays; daysAgo > 0; daysAgo-- {
		if origin := target.Split.Add(-time.Duration(daysAgo) * site.Day); origin.Sub(target.Time(first)) >= minHindcastHistory {
			origins = append(origins, origin)
		}
	}
	return origins
}

// hindcastUntrained returns the forecasts of a model that does not train at the latest origins
// that have one: a file of forecasts may not reach back to all.
func (p *planInputs) hindcastUntrained(q site.Quantity, r forecasting.Request, origins []time.Time) (rolling forecast.Rolling, err error) {
	for _, origin := range slices.Backward(origins) {
		refs, err := r.Once(targetUntil(r, p.problem.Inputs[q].Series, origin))
		if err != nil {
			return nil, err
		}
		made, err := refs.Forecasts.Fetch(p.ctx, p.session)
		if study.AsFailure(err) != nil {
			break
		}
		if err != nil {
			return nil, err
		}
		rolling = slices.Concat(made[0], rolling)
	}
	return rolling, nil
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
	ofRun := p.given.period(p.trial.Params.Dates)
	if refs, err := p.given.forecaster(p.trial.Params, p.given.Dated).Rolling(q, ofRun); err == nil && refs.Model.Stored(p.session) {
		if period, err := ofRun.Fetch(p.ctx, p.session); err == nil &&
			!period.Start.After(p.problem.Now) && !period.Start.Before(midnight(modelDays-1)) {
			use.TrainedUntil = period.Start
			return refs
		}
	}
	use.Reused, use.TrainedUntil = false, midnight(0)
	return modelUntil(r, series, weather, midnight(0))
}

// targetUntil returns a series as it stood at a time.
func targetUntil(r forecasting.Request, series datasets.Series, cut time.Time) forecast.Target {
	series.Values = series.Values[:max(0, min(series.Len(), series.Index(cut)))]
	return forecasting.NewTarget(series, forecasting.Period{Start: cut.UTC(), End: cut.UTC()}, r.Params.Settings.History)
}

func modelUntil(r forecasting.Request, series datasets.Series, weather *forecast.Weather, cut time.Time) forecasting.Refs {
	target := targetUntil(r, series, cut)
	target.Weather = weather.PublishedBy(cut.Add(-1))
	refs, _ := r.Once(target) // it has passed once
	return refs
}
