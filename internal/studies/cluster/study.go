// Package cluster is the study of what deferring jobs would save on a real batch queue.
//
// Jobs have no deadlines, cannot be paused, and reveal their run times only by ending. The queue
// and the policies are those of package batch; here are the inputs, the bill and the tables.
package cluster

import (
	"cmp"
	_ "embed"
	"errors"
	"time"

	"github.com/wattflow/wattflow/datasets"
	"github.com/wattflow/wattflow/internal/energy/batch"
	"github.com/wattflow/wattflow/internal/energy/batch/policy"
	"github.com/wattflow/wattflow/internal/energy/site"
	"github.com/wattflow/wattflow/internal/energy/sitespec"
	"github.com/wattflow/wattflow/internal/study"
)

//go:embed example.yaml
var example string

// Study is the cluster study.
var Study = study.Define(study.Definition[inputs, params, metrics]{
	Name:     "cluster",
	Summary:  "what deferring jobs would save on a real batch queue",
	Example:  example,
	Policies: policies.Info(),
	Outside:  true,
	Headline: []string{"objective", "saving_vs_logged", "deferred_jobs"},
	Tables:   []study.Schema{scheduleTable.Schema, usersTable.Schema, powerTable.Schema, dailyTable.Schema},
	Pictures: pictures,
	Graph:    trialGraph,
})

type trial = study.Trial[inputs, params]

func givenIn(t trial) sitespec.Given {
	g := t.Inputs.Given(t.Params.Timezone, t.Seed)
	g.Zone = cmp.Or(g.Zone, t.Inputs.Jobs.Timezone)
	return g
}

func trialGraph(t trial) (study.Ref[study.Verdict], error) {
	p, g, source := t.Params, givenIn(t), t.Inputs.Jobs
	args := instanceArgs{Sources: g.Sources, Fees: g.Fees, Setup: p.setup()}
	if source.Generate == nil {
		args.Log = study.Input(source, t.Seed)
	}
	args.Period = periodOf(p.Dates, g, args.Log)
	if source.Generate != nil {
		args.Setup.Site = p.Site.forGenerator()
		args.Log = generateStage.Of(generateArgs{*source.Generate, args.Setup.Site.machine(), args.Period, t.Seed})
	}
	in := instanceStage.Of(args)
	decide, reads := scheduleArgs{Instance: in, Policy: t.Policy}, policies.Chosen(t.Policy, outsider)
	if reads.forecasts {
		var err error
		if decide.Forecasts, err = forecastsThrough(t, g, args.Period); err != nil {
			return study.Ref[study.Verdict]{}, err
		}
		decide.PriceLead = p.PriceLead
	}
	if reads.waitingPrice {
		decide.WaitingPrice = p.WaitingPrice
	}
	if t.Policy.Builtin == asLogged {
		decide.HasStarts = startsStage.Of(args.Log)
	}
	scheduled := scheduleStage.Of(decide)
	if decide.Forecasts.Foreseen() || t.Policy.Builtin == asLogged {
		scheduled = scheduled.Foreseen()
	}
	verdict := evaluateStage.Of(evaluateArgs{in, scheduled, boundStage.Of(in)})
	return verdict.JudgedBy(func() study.Terms { return terms(t) }), nil
}

var errNoStarts = errors.New("as-logged needs a log with start times, and inputs.jobs has none; leave that policy out")

// startsStage refuses as-logged when the spec is validated, and not only once its trial runs.
var startsStage = study.NewStage(study.Prepare, "cluster.starts", 1, func(env *study.Env, log study.Ref[datasets.JobLog]) (bool, error) {
	for _, job := range log.Get(env).Jobs {
		if !job.Start.IsZero() {
			return true, nil
		}
	}
	return false, errNoStarts
})

type scheduleArgs struct {
	Instance     study.Ref[*instance]
	Policy       study.Choice
	Forecasts    sitespec.Forecasts
	PriceLead    time.Duration
	WaitingPrice *float64
	HasStarts    study.Ref[bool]
}

// decisions are all that a policy hands the referee.
type decisions struct {
	Deferrals []batch.Deferral
	AsLogged  bool
}

var scheduleStage = study.NewStage(study.Schedule, "cluster.schedule", 1, func(env *study.Env, a scheduleArgs) (decisions, error) {
	if a.Policy.Builtin == asLogged || a.Policy.Builtin == policy.BackfillName {
		return decisions{AsLogged: a.Policy.Builtin == asLogged}, nil
	}
	const median = 0.5
	in := a.Instance.Get(env)
	scenario := in.Scenario
	scenario.PriceLead = a.PriceLead
	outlook := site.NewOutlook(in.grid, a.Forecasts.Get(env, in.grid), median, a.PriceLead)
	settings := policy.Settings{Cluster: scenario.Cluster, WaitingPrice: a.WaitingPrice}
	if a.Policy.Program != nil {
		schedule, err := runOutside(env, a.Policy.Program, settings, &scenario, outlook)
		return decisions{Deferrals: schedule.Deferrals}, err
	}
	p, err := policy.New(a.Policy.Builtin, settings)
	if err != nil {
		return decisions{}, err
	}
	simulation, err := batch.NewSimulation(&scenario, outlook, p)
	if err != nil {
		return decisions{}, err
	}
	schedule, err := study.Simulate(env, simulation, func(saved []byte) error { return simulation.Resume(env.Context(), saved) })
	return decisions{Deferrals: schedule.Deferrals}, err
})

var boundStage = study.NewStage(study.Derive, "cluster.bound", 1, func(env *study.Env, in study.Ref[*instance]) (float64, error) {
	return in.Get(env).lowerBound(), nil
})

type evaluateArgs struct {
	Instance  study.Ref[*instance]
	Decisions study.Ref[decisions]
	Bound     study.Ref[float64]
}

var evaluateStage = study.NewStage(study.Evaluate, "cluster.evaluate", 1, func(env *study.Env, a evaluateArgs) (study.Verdict, error) {
	in, decided := a.Instance.Get(env), a.Decisions.Get(env)
	r := in.backfill
	switch {
	case decided.AsLogged && in.logged == nil:
		return study.Verdict{}, errNoStarts
	case decided.AsLogged:
		r = in.logged
	case len(decided.Deferrals) > 0:
		var err error
		if r, err = in.replay(env.Context(), decided.Deferrals); err != nil {
			return study.Verdict{}, cmp.Or(env.Context().Err(), study.Infeasible("%v", err))
		}
		in.settle(r)
	}
	return in.judge(r, a.Bound.Get(env), env.Detail()), nil
})
