// Package grid is the study of jobs on unlike, unreliable resources, after Huang,
// Guo, Liu and Yan, "Research on job scheduling algorithm of computing grid based
// on performance measured-matrix".
package grid

import (
	_ "embed"

	"github.com/wattflow/wattflow/internal/study"
)

//go:embed example.yaml
var example string

// Study is the grid study.
var Study = study.Define(study.Definition[inputs, params, metrics]{
	Name:     "grid",
	Summary:  "dispatch jobs to unlike, unreliable resources by ability, trust and benefit",
	Example:  example,
	Policies: policies.Info(),
	Outside:  true,
	Headline: []string{"makespan_s", "mean_completion_s", "cost", "mean_trust", "unserved"},
	Tables:   []study.Schema{scheduleTable.Schema, resourcesTable.Schema},
	Pictures: pictures,
	Graph:    trialGraph,
})

type trial = study.Trial[inputs, params]

func trialGraph(t trial) (study.Ref[study.Verdict], error) {
	if err := t.Inputs.Validate(); err != nil {
		return study.Ref[study.Verdict]{}, err
	}
	given := instanceArgs{Failures: t.Params.Failures}
	if t.Inputs.ETC != nil {
		given.Matrix = study.Input(*t.Inputs.ETC, t.Seed)
	} else {
		given.Jobs, given.Resources = study.Input(*t.Inputs.Jobs, t.Seed), study.Input(*t.Inputs.Resources, t.Seed)
	}
	in := instanceStage.Of(given)
	args := scheduleArgs{in, newFailureModel(t.Params.Failures && t.Inputs.ETC == nil, t.Seed), t.Policy, policies.Chosen(t.Policy, outsider).reads(t)}
	return evaluateStage.Of(evaluateArgs{in, args.Luck, scheduleStage.Of(args), boundStage.Of(in)}).JudgedBy(t.Params.terms), nil
}

var boundStage = study.NewStage(study.Derive, "grid.bound", 1, func(env *study.Env, in study.Ref[*instance]) (bounds, error) {
	return findBounds(env.Context(), in.Get(env))
})

type scheduleArgs struct {
	Instance study.Ref[*instance]
	Luck     failureModel
	Policy   study.Choice
	Knobs    knobs
}

var scheduleStage = study.NewStage(study.Schedule, "grid.schedule", 1, func(env *study.Env, args scheduleArgs) ([]attempt, error) {
	in := args.Instance.Get(env)
	var p policy = &outside{env: env, program: args.Policy.Program, jobID: in.jobID, resourceID: in.resourceID}
	if args.Policy.Program == nil {
		p = policies.Named(args.Policy.Builtin).build(env.Context(), args.Knobs)
	}
	return simulate(env.Context(), in, args.Luck, p, env.Progress)
})

type evaluateArgs struct {
	Instance study.Ref[*instance]
	Luck     failureModel
	Schedule study.Ref[[]attempt]
	Bounds   study.Ref[bounds]
}

var evaluateStage = study.NewStage(study.Evaluate, "grid.evaluate", 2, func(env *study.Env, args evaluateArgs) (study.Verdict, error) {
	in, schedule := args.Instance.Get(env), args.Schedule.Get(env)
	if err := judge(env.Context(), in, args.Luck, schedule); err != nil {
		return study.Verdict{}, err
	}
	m, used := measure(in, schedule, args.Bounds.Get(env))
	if !env.Detail() {
		return study.Score(m), nil
	}
	return study.Score(m, detailTables(in, schedule, used)...), nil
})
