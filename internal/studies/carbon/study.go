// Package carbon is the study of what shifting batch tasks saves a site that has
// panels, a battery and a tariff, in money and CO2.
//
// Policies decide on forecasts and are billed on what happened. The model and the policies are
// those of package site; here are the parameters, the stages and the tables.
package carbon

import (
	"cmp"
	_ "embed"
	"fmt"
	"time"

	"github.com/wattflow/wattflow/datasets"
	"github.com/wattflow/wattflow/internal/energy/forecast"
	"github.com/wattflow/wattflow/internal/energy/site"
	"github.com/wattflow/wattflow/internal/energy/site/optimize"
	"github.com/wattflow/wattflow/internal/energy/site/policy"
	"github.com/wattflow/wattflow/internal/energy/sitespec"
	"github.com/wattflow/wattflow/internal/energy/tasks"
	"github.com/wattflow/wattflow/internal/numeric/milp"
	"github.com/wattflow/wattflow/internal/study"
)

//go:embed example.yaml
var example string

// Study is the carbon study.
var Study = study.Define(study.Definition[inputs, params, metrics]{
	Name:     "carbon",
	Summary:  "what shifting tasks saves a site with panels, a battery and a tariff",
	Example:  example,
	Policies: policies.Info(),
	Outside:  true,
	Headline: []string{"objective", "emissions_kg", "cost", "share_of_bound"},
	Tables:   []study.Schema{scheduleTable.Schema, powerTable.Schema, monthlyTable.Schema},
	Pictures: pictures,
	Graph:    trialGraph,
})

type trial = study.Trial[inputs, params]

// given is what a trial's inputs say before any is read.
type given struct {
	sitespec.Given
	tasks study.Ref[datasets.Tasks]
}

func givenIn(t trial) given {
	g := given{t.Inputs.Given(t.Params.Timezone, t.Seed), study.Input(t.Inputs.Tasks, t.Seed)}
	g.Zone = cmp.Or(g.Zone, t.Inputs.Tasks.Timezone)
	return g
}

func (g given) period(dates tasks.Dates) study.Ref[tasks.Period] { return g.Period(dates, g.tasks) }

func (g given) forecaster(p *params, wanted [site.Quantities]bool) sitespec.Forecaster {
	return sitespec.Forecaster{Given: g.Given, Params: p.Forecast, Refresh: p.Refresh, Wanted: wanted}
}

func trialGraph(t trial) (study.Ref[study.Verdict], error) {
	p, g := t.Params, givenIn(t)
	solver, err := solverFor(t)
	if err != nil {
		return study.Ref[study.Verdict]{}, err
	}
	if err := t.Inputs.Tasks.Fits(p.Dates.Days + int(site.LookBack/site.Day)); err != nil {
		return study.Ref[study.Verdict]{}, fmt.Errorf("inputs.tasks, with the %d days before the period that policies learn from: %w", site.LookBack/site.Day, err)
	}
	in := instanceStage.Of(instanceArgs{g.period(p.Dates), g.Sources, g.Fees, g.tasks, p.setup()})
	args, needs := scheduleArgs{Instance: in, Policy: t.Policy}, policies.Chosen(t.Policy, outsider)
	if needs.replans {
		args.Refresh = p.Refresh
	}
	var wanted [site.Quantities]bool
	if needs.shifts {
		args.Options, wanted = p.Options, g.Dated
	}
	if p.Objective.Weights().Kg == 0 && t.Policy.Program == nil {
		wanted[site.Intensity] = false // where only money counts, no built-in policy reads it
	}
	forecasts, err := g.forecaster(p, wanted).Through(g.period(p.Dates))
	if err != nil {
		return study.Ref[study.Verdict]{}, err
	}
	args.Forecasts, args.Oracle, args.Noise, args.NoiseSeed = forecasts.Rolling, forecasts.Oracle, forecasts.Noise, forecasts.NoiseSeed
	scheduled := scheduleStage.Of(args)
	if forecasts.Foreseen() || needs.foresees {
		scheduled = scheduled.Foreseen()
	}
	verdict := evaluateStage.Of(evaluateArgs{in, scheduled, boundStage.Of(boundArgs{in, solver})})
	return verdict.JudgedBy(func() study.Terms { return terms(t) }), nil
}

type scheduleArgs struct {
	Instance  study.Ref[*site.Instance]
	Policy    study.Choice
	Options   policy.Options
	Forecasts [site.Quantities]study.Ref[[]forecast.Rolling]
	Oracle    [site.Quantities]bool // in place of a forecast
	Noise     float64
	NoiseSeed int64
	Refresh   time.Duration
}

var scheduleStage = study.NewStage(study.Schedule, "carbon.schedule", 6, func(env *study.Env, a scheduleArgs) (site.Schedule, error) {
	in := a.Instance.Get(env)
	forecasts := sitespec.Forecasts{Rolling: a.Forecasts, Oracle: a.Oracle, Noise: a.Noise, NoiseSeed: a.NoiseSeed}.Get(env, in)
	p, err := a.start(env, in)
	if err != nil {
		return site.Schedule{}, err
	}
	simulation := site.NewSimulation(in, site.NewOutlook(in, forecasts, a.Options.Quantile, a.Options.PriceLead), p)
	if _, storable := p.(site.StorablePolicy); !storable { // a program keeps a state of its own
		return simulation.Run(env.Context(), func(done, total int) error {
			env.Progress(done, total)
			return nil
		})
	}
	return study.Simulate(env, simulation, simulation.Resume)
})

func (a scheduleArgs) start(env *study.Env, in *site.Instance) (site.Policy, error) {
	if a.Policy.Program != nil {
		return startOutside(env, a.Policy.Program, in)
	}
	return policies.Named(a.Policy.Builtin).start(policy.NewSettings(in, a.Options, a.Refresh)), nil
}

type boundArgs struct {
	Instance study.Ref[*site.Instance]
	Solver   string
}

// solverFor returns the solver of a trial's bound, which needs none but for a demand charge.
func solverFor(t trial) (string, error) {
	if t.Params.Objective.Weights().Money*t.Params.DemandCharge == 0 {
		return "", nil
	}
	return t.Need(solverTool)
}

// boundStage counts as a forecast, since those are stored, and made once before the trials that share them.
var boundStage = study.NewStage(study.Forecast, "carbon.bound", 3, func(env *study.Env, a boundArgs) (_ float64, err error) {
	var solver *milp.Solver
	if a.Solver != "" {
		if solver, err = milp.Open(a.Solver); err != nil {
			return 0, err
		}
	}
	return optimize.LowerBound(env.Context(), solver, a.Instance.Get(env), env)
})

type evaluateArgs struct {
	Instance study.Ref[*site.Instance]
	Schedule study.Ref[site.Schedule]
	Bound    study.Ref[float64]
}

var evaluateStage = study.NewStage(study.Evaluate, "carbon.evaluate", 3, func(env *study.Env, a evaluateArgs) (study.Verdict, error) {
	in := a.Instance.Get(env)
	outcome, err := in.Audit(a.Schedule.Get(env))
	if err != nil {
		return study.Verdict{}, study.Infeasible("%v", err)
	}
	others := compare(in, outcome)
	m := measure(in, outcome, others, a.Bound.Get(env))
	if !env.Detail() {
		return study.Score(m), nil
	}
	return study.Score(m,
		scheduleTable.RowsFrom(len(outcome.Runs), scheduleRows(in, outcome)),
		powerTable.Rows(powerRows(in, outcome)), monthlyTable.Rows(monthRows(in, others)),
	), nil
})
