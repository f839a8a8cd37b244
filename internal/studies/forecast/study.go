// Package forecast is the study of probabilistic forecasts of power: a rolling backtest of
// DeepAR and its baselines, after the first half of Dang, Wang and Xue, "Cloud tasks scheduling
// optimization for improving solar energy utilization efficiency in data center power supply".
//
// There is no schedule, and so no bound. The referee is the scoring, which sees only the
// forecasts and the truth.
package forecast

import (
	"cmp"
	_ "embed"

	"github.com/wattflow/wattflow/internal/energy/forecast"
	"github.com/wattflow/wattflow/internal/energy/forecasting"
	"github.com/wattflow/wattflow/internal/study"
)

//go:embed example.yaml
var example string

// Study is the forecast study.
var Study = study.Define(study.Definition[inputs, params, metrics]{
	Name:     "forecast",
	Summary:  "backtest probabilistic forecasts of power, or forecast past the data's end",
	Example:  example,
	Policies: policies.Info(),
	Headline: []string{"wql", "mase", "coverage80_daylight"},
	Tables:   []study.Schema{forecasting.Table.Schema, leadTable.Schema, trainingTable.Schema},
	Pictures: pictures,
	Graph:    trialGraph,
})

func trialGraph(t study.Trial[inputs, params]) (study.Ref[study.Verdict], error) {
	settings := t.Params.Settings
	b := backtest{Series: study.Input(t.Inputs.Series, t.Seed), Windows: t.Params.Windows, Horizon: settings.Horizon, History: settings.History}
	if t.Inputs.Covariates != nil {
		b.Covariates = study.Input(*t.Inputs.Covariates, t.Seed)
	}
	targets, stride := targetsStage.Of(b), cmp.Or(t.Params.Stride, settings.Horizon)
	if stride != settings.Horizon {
		targets = stridedStage.Of(strided{b, stride})
	}
	refs, err := forecasting.Pipeline{
		Targets: targets, Refresh: stride, Seed: t.Seed, Weather: forecasting.Weather(t.Inputs.Weather, t.Seed),
		Params: forecasting.Params{Model: t.Policy.Builtin, Settings: settings},
	}.Stages()
	if err != nil {
		return study.Ref[study.Verdict]{}, err
	}
	return evaluateStage.Of(evaluateArgs{refs, refs.Scores()}).JudgedBy(terms), nil
}

type evaluateArgs struct {
	Refs   forecasting.Refs
	Scores study.Ref[forecast.Scores]
}

var evaluateStage = study.NewStage(study.Evaluate, "forecast.evaluate", 2, func(env *study.Env, a evaluateArgs) (study.Verdict, error) {
	s := a.Scores.Get(env)
	m := metrics{s.MASE, s.SMAPE, s.WQL, s.Coverage80, s.SMAPEDaylight, s.Coverage80Daylight, s.Pinball, s.MAPE}
	if !env.Detail() {
		return study.Score(m), nil
	}
	return study.Score(m,
		forecasting.Table.Rows(a.Refs.Rows(env)),
		leadTable.Rows(leadRows(forecast.ScoreByLead(a.Refs.Targets.Get(env), a.Refs.Forecasts.Get(env)))),
		trainingTable.Rows(trainingRows(a.Refs.Curve(env))),
	), nil
})
