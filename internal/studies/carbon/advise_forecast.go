package carbon

import (
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/wattflow/wattflow/datasets"
	"github.com/wattflow/wattflow/internal/base/param"
	"github.com/wattflow/wattflow/internal/energy/forecast"
	"github.com/wattflow/wattflow/internal/energy/forecasting"
	"github.com/wattflow/wattflow/internal/energy/tasks"
	"github.com/wattflow/wattflow/internal/study"
)

// modelDays is for how many days a stored model serves.
const modelDays = 7

// cutAtPresent drops the values that cannot be known yet, and refuses a series that is too old.
func (a *adviser) cutAtPresent() error {
	var problems []error
	zone, oldest := a.now.Location(), a.trial.Params.MaxAge
	for q := range quantities {
		f, name := &a.feeds[q], "inputs."+inputNames[q]
		if f.fixed() {
			continue
		}
		isPrice := q == importPrice || q == exportPrice
		known := f.Index(a.now)
		if isPrice { // the present one is always known
			known = max(known, f.Index(a.now.Add(a.trial.Params.Knobs.PriceLead-1))) + 1
		}
		f.Values = f.Values[:max(0, min(f.Len(), known))]
		for f.Len() > 0 && math.IsNaN(f.Values[f.Len()-1]) {
			f.Values = f.Values[:f.Len()-1]
		}
		end := f.End().In(zone)
		switch age := a.now.Sub(end); {
		case f.Len() == 0 || f.Start.After(a.now.Add(day)):
			problems = append(problems, fmt.Errorf("%s begins at %s, and has no value before the present, %s", name, tasks.Clock(f.Start.In(zone)), tasks.Clock(a.now)))
		case age > oldest:
			problems = append(problems, fmt.Errorf("%s is too old to plan on: it ends at %s, which is %s ago, and params.max_age is %s; "+
				"export it again, or use --now to plan a past day", name, tasks.Clock(end), inWords(age), param.FormatDuration(oldest)))
		case isPrice && age > -day:
			a.Note("%s is known until %s; later prices are taken as the mean of their time of day over its last week", name, tasks.Clock(end))
		}
	}
	return errors.Join(problems...)
}

func inWords(d time.Duration) string {
	if d >= 2*day {
		return fmt.Sprintf("%d days and %d hours", d/day, d%day/time.Hour)
	}
	return param.FormatDuration(d.Round(time.Second))
}

// forecasts returns each forecast series' one forecast, from the plan's start.
func (a *adviser) forecasts(start time.Time) (all [quantities]forecast.Rolling, uses []study.ModelUse, err error) {
	uses = []study.ModelUse{}
	for _, q := range forecastOf {
		if a.feeds[q].fixed() {
			continue
		}
		use := study.ModelUse{Input: inputNames[q]}
		if all[q], err = a.forecast(q, start, &use); err != nil {
			if err = fmt.Errorf("inputs.%s: %w", inputNames[q], err); study.AsFailure(err) != nil {
				err = study.Refusal{Cause: err}
			}
			return all, nil, err
		}
		uses = append(uses, use)
	}
	return all, uses, nil
}

func (a *adviser) forecast(q quantity, start time.Time, use *study.ModelUse) (forecast.Rolling, error) {
	request, err := a.given.forecastRequest(a.trial, q, a.given.dated)
	if err != nil {
		return nil, study.Refusal{Cause: err}
	}
	if request.Params.IsOracle() {
		return nil, study.Refusal{Cause: errors.New("a plan has no future values for the oracle to read; choose another params.forecast.model")}
	}
	use.Model = request.Params.Model
	target, err := a.target(q, request, start)
	if err != nil {
		return nil, err
	}
	refs, err := request.Once(target)
	if err != nil {
		return nil, err
	}
	if !refs.Model.Given() && !refs.Ensemble.Given() {
		made, err := study.Fetch(a.Desk, refs.Forecasts)
		if err != nil {
			return nil, err
		}
		return made[0], nil
	}
	settings := request.Params.Settings
	forecaster, err := a.forecaster(a.chooseModel(q, request, target.Weather, use), target, settings.Samples)
	if err != nil {
		return nil, err
	}
	return forecast.Roll(a.Context, target, forecaster, []time.Time{target.Split}, settings.Horizon, func() {})
}

// target returns a series as it stands at the plan's start, with its weather.
func (a *adviser) target(q quantity, r forecasting.Request, start time.Time) (forecast.Target, error) {
	settings := r.Params.Settings
	target := forecasting.NewTarget(a.feeds[q].Series, forecasting.Period{Start: start.UTC(), End: start.UTC()}, settings.History)
	if !r.Weather.Given() {
		return target, nil
	}
	table, err := study.Fetch(a.Desk, r.Weather)
	if err != nil {
		return target, err
	}
	reaching := target // so that the notes tell how much of the horizon the runs cover
	reaching.Until = target.Split.Add(settings.Horizon)
	attached, err := table.Attach([]forecast.Target{reaching}, r.Role.Name, a.Note)
	if err != nil {
		return target, study.Refusal{Cause: err}
	}
	target.Weather = attached[0].Weather
	return target, nil
}

func (a *adviser) forecaster(model forecasting.Refs, target forecast.Target, samples int) (forecast.Forecaster, error) {
	if model.Ensemble.Given() {
		fits, err := study.Fetch(a.Desk, model.Ensemble)
		return forecast.EnsembleForecaster(fits, 0, target, samples, a.Session.Threads), err
	}
	network, err := study.Fetch(a.Desk, model.Model)
	if err != nil {
		return nil, err
	}
	return network.Forecaster(target, samples, a.Session.Threads)
}

// chooseModel returns the newest stored model of the series as it stood at one of its
// last midnights, or else the DeepAR of a run of the spec that is no older, or else one to train now.
// A run's ensemble will not do, since it knows only the times of day of that run's origins.
func (a *adviser) chooseModel(q quantity, r forecasting.Request, weather *forecast.Weather, use *study.ModelUse) forecasting.Refs {
	series, zone := a.feeds[q].Series, a.now.Location()
	year, month, date := series.End().In(zone).Date()
	midnight := func(daysAgo int) time.Time { return time.Date(year, month, date-daysAgo, 0, 0, 0, 0, zone) }
	use.Reused = true
	for daysAgo := range modelDays {
		if refs := modelUntil(r, series, weather, midnight(daysAgo)); study.Stored(a.Desk, refs.Model) || study.Stored(a.Desk, refs.Ensemble) {
			use.TrainedUntil = midnight(daysAgo)
			return refs
		}
	}
	if refs, err := a.given.rollingForecast(a.trial, q, a.given.dated); err == nil && study.Stored(a.Desk, refs.Model) {
		if period, err := study.Fetch(a.Desk, a.given.period(a.trial.Params.Dates)); err == nil &&
			!period.Start.After(a.now) && !period.Start.Before(midnight(modelDays-1)) {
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
