package cluster

import (
	"slices"

	"github.com/wattflow/wattflow/datasets"
	"github.com/wattflow/wattflow/internal/energy/site"
	"github.com/wattflow/wattflow/internal/energy/sitespec"
	"github.com/wattflow/wattflow/internal/energy/tasks"
	"github.com/wattflow/wattflow/internal/study"
)

// defaultModel forecasts where there is no weather. Policies correct it by the present, and then
// save more than on a DeepAR that is trained once: see BenchmarkRealLog.
const defaultModel = "empirical"

func usesDefaultModel(t trial) bool {
	return t.Params.Forecast.Shared.Model == "" && t.Inputs.Weather == nil
}

// forecaster builds the forecasts that a trial's policy reads.
func forecaster(t trial, g sitespec.Given) sitespec.Forecaster {
	f := sitespec.Forecaster{Given: g, Params: t.Params.Forecast, Refresh: t.Params.Refresh, Wanted: g.Dated}
	if usesDefaultModel(t) {
		f.Params.Shared.Model = defaultModel
	}
	if t.Params.Objective.Weights().Kg == 0 && t.Policy.Program == nil {
		f.Wanted[site.Intensity] = false
	}
	return f
}

// forecastsThrough stands for a trial's forecasts. By default they need no history, since a log
// and a series are often exported for the very same year.
func forecastsThrough(t trial, g sitespec.Given, period study.Ref[tasks.Period]) (sitespec.Forecasts, error) {
	if p := t.Params.Forecast; usesDefaultModel(t) && p.Solar == nil && p.Carbon == nil {
		for _, q := range sitespec.ForecastOf {
			if g.Dated[q] {
				g.Series[q] = historyStage.Of(historyArgs{g.Series[q], q, period})
			}
		}
	}
	return forecaster(t, g).Through(period)
}

type historyArgs struct {
	Series   study.Ref[datasets.Series]
	Quantity site.Quantity
	Period   study.Ref[tasks.Period]
}

// historyStage gives a series that lacks a day before the period a flat one, at its first value.
var historyStage = study.NewStage(study.Prepare, "cluster.history", 1, func(env *study.Env, a historyArgs) (datasets.Series, error) {
	series := a.Series.Get(env)
	if known := a.Period.Get(env).Start.Sub(series.Start); known >= 0 && known < site.Day && series.Len() > 0 {
		steps := (site.Day + series.Step - 1) / series.Step
		series.Start = series.Start.Add(-steps * series.Step)
		series.Values = append(slices.Repeat(series.Values[:1], int(steps)), series.Values...)
		env.Note("inputs.%s has no day before the period, so the first forecast is flat; a week of earlier values would help the policies", a.Quantity)
	}
	return series, nil
})
