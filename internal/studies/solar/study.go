// Package solar is the study of moving tasks to the sun, after Dang, Wang and Xue,
// "Cloud tasks scheduling optimization for improving solar energy utilization
// efficiency in data center power supply".
//
// One green node runs on solar power alone, and any number of grid nodes take the
// rest. A policy only admits or rejects each task; the queue, the handovers and
// the clock are the simulator's.
package solar

import (
	_ "embed"
	"fmt"
	"time"

	"github.com/wattflow/wattflow/internal/energy/forecast"
	"github.com/wattflow/wattflow/internal/energy/forecasting"
	"github.com/wattflow/wattflow/internal/study"
)

//go:embed example.yaml
var example string

// Study is the solar study.
var Study = study.Define(study.Definition[inputs, params, metrics]{
	Name:     "solar",
	Summary:  "move tasks to the hours when a solar-fed node can run them",
	Example:  example,
	Policies: policies.Info(),
	Outside:  true,
	Headline: []string{"solar_utilisation", "handovers", "green_work_s", "share_of_bound"},
	Tables:   []study.Schema{scheduleTable.Schema, powerTable.Schema, forecasting.Table.Schema},
	Pictures: pictures,
	Graph:    trialGraph,
})

func trialGraph(t study.Trial[inputs, params]) (study.Ref[study.Verdict], error) {
	p := t.Params
	if err := t.Inputs.Tasks.Fits(p.Dates.Days); err != nil {
		return study.Ref[study.Verdict]{}, fmt.Errorf("inputs.tasks: %w", err)
	}
	series := study.Input(t.Inputs.Solar, t.Seed)
	sun := sunStage.Of(sunArgs{series, p.Dates})
	request := forecasting.Request{
		Series: series, Period: originsStage.Of(sun), Refresh: p.Refresh, Params: p.Forecast, Seed: t.Seed,
		Weather: forecasting.Weather(t.Inputs.Weather, t.Seed),
	}
	forecasts, err := forecasting.Stages(request)
	told := forecasts
	if err == nil && p.Forecast.IsOracle() {
		// One forecast holds the whole period, or policies would plan past the horizon on a repeat of its last day.
		whole := time.Duration(p.Dates.Days+1) * 24 * time.Hour
		request.Refresh, request.Params.Settings.Horizon = whole, whole
		told, err = forecasting.Stages(request)
	}
	if err != nil {
		return study.Ref[study.Verdict]{}, err
	}
	sizing := siteArgs{Sun: sun, Node: p.Node}
	if p.Node.MaxW == nil {
		sizing.Training = forecasts.Targets
	}
	in := instance{siteStage.Of(sizing), workloadStage.Of(workloadArgs{sun, study.Input(t.Inputs.Tasks, t.Seed), p.Slack}), p.ForwardWindow}
	scheduled := scheduleStage.Of(scheduleArgs{in, t.Policy, knobs{p.Quantile}, told.Forecasts}.trimmed())
	return evaluateStage.Of(evaluateArgs{in, scheduled, boundStage.Of(in), forecasts, forecasts.Scores(), p.Quantile}).JudgedBy(p.terms), nil
}

type scheduleArgs struct {
	Instance  instance
	Policy    study.Choice
	Knobs     knobs
	Forecasts study.Ref[[]forecast.Rolling]
}

// trimmed drops what a policy does not read, so that sweeps share its schedule.
func (a scheduleArgs) trimmed() scheduleArgs {
	reads := policies.Chosen(a.Policy, outsider)
	if !reads.startsEarly {
		a.Instance.Window = 0
	}
	if !reads.forecasts {
		a.Forecasts = study.Ref[[]forecast.Rolling]{}
	}
	if !reads.quantile {
		a.Knobs.Quantile = 0
	}
	return a
}

var scheduleStage = study.NewStage(study.Schedule, "solar.schedule", 1, func(env *study.Env, a scheduleArgs) (schedule, error) {
	site, load, window := a.Instance.Site.Get(env), a.Instance.Load.Get(env), a.Instance.Window
	var forecasts []bulletin
	if a.Forecasts.Given() {
		forecasts = site.bulletins(a.Forecasts.Get(env)[0])
	}
	if a.Policy.Program == nil {
		start := policies.Named(a.Policy.Builtin).start
		return simulate(env.Context(), site, load, forecasts, window, func(s setting) policy { return start(s, a.Knobs) })
	}
	program := &outside{env: env, program: a.Policy.Program, ids: load.ids, quantile: a.Knobs.Quantile}
	window, err := program.start(site, window)
	if err != nil {
		return schedule{}, err
	}
	return simulate(env.Context(), site, load, forecasts, window, program.asPolicy)
})

var boundStage = study.NewStage(study.Derive, "solar.bound", 1, func(env *study.Env, in instance) (float64, error) {
	return greenWorkBound(env.Context(), in.Site.Get(env), in.Load.Get(env).tasks, in.Window)
})

type evaluateArgs struct {
	Instance instance
	Schedule study.Ref[schedule]
	Bound    study.Ref[float64]
	Forecast forecasting.Refs `instance:"-"`
	Scores   study.Ref[forecast.Scores]
	Quantile float64 `instance:"-"`
}

var evaluateStage = study.NewStage(study.Evaluate, "solar.evaluate", 1, func(env *study.Env, a evaluateArgs) (study.Verdict, error) {
	site, load, sched := a.Instance.Site.Get(env), a.Instance.Load.Get(env), a.Schedule.Get(env)
	found, err := referee{site, load, a.Instance.Window}.judge(&sched)
	if err != nil {
		return study.Verdict{}, err
	}
	m, scores := found.metrics(site, load, a.Bound.Get(env)), a.Scores.Get(env)
	m.MASE, m.WQL = scores.MASE, scores.WQL
	if !env.Detail() {
		return study.Score(m), nil
	}
	forecasts := site.bulletins(a.Forecast.Rolling(env))
	return study.Score(m,
		scheduleTable.Rows(scheduleRows(site, load, &sched, found)),
		powerTable.Rows(powerRows(site, load, &sched, found, forecasts, a.Quantile)),
		forecasting.Table.Rows(a.Forecast.Rows(env)),
	), nil
})
