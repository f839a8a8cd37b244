// Package grid is the study of jobs on unlike, unreliable resources, after Huang,
// Guo, Liu and Yan, "Research on job scheduling algorithm of computing grid based
// on performance measured-matrix". docs/studies/grid.md describes it.
package grid

import (
	_ "embed"
	"slices"

	griddata "github.com/wattflow/wattflow/datasets/grid"
	"github.com/wattflow/wattflow/internal/study"
)

//go:embed example.yaml
var example string

// Study is the grid study.
var Study = study.Define(study.Definition[Inputs, Params, Metrics]{
	Name:     "grid",
	Summary:  "dispatch jobs to unlike, unreliable resources by ability, trust and benefit",
	Example:  example,
	Policies: policies.Info(),
	Outside:  true,
	Headline: []string{"makespan_s", "mean_completion_s", "cost", "mean_trust", "unserved"},
	Tables:   []study.Schema{scheduleTable.Schema, resourcesTable.Schema},
	Pictures: pictures,
	Plan:     plan,
})

func plan(t study.Trial[Inputs, Params]) (study.Ref[study.Verdict], error) {
	if err := t.Inputs.Validate(); err != nil {
		return study.Ref[study.Verdict]{}, err
	}
	inputs := instanceArgs{Failures: t.Params.Failures}
	if t.Inputs.ETC != nil {
		inputs.Matrix = study.Input(*t.Inputs.ETC, t.Seed)
	} else {
		inputs.Jobs, inputs.Resources = study.Input(*t.Inputs.Jobs, t.Seed), study.Input(*t.Inputs.Resources, t.Seed)
	}
	in := instanceStage.Of(inputs)
	args := scheduleArgs{Instance: in, Luck: newLuck(t.Params.Failures && t.Inputs.ETC == nil, t.Seed), Policy: t.Policy}
	if t.Policy.Program == nil {
		if reads := policies.Named(t.Policy.Builtin).reads; reads != nil {
			args.Knobs = reads(t.Params, t.Seed)
		}
	}
	return evaluateStage.Of(evaluateArgs{in, args.Luck, scheduleStage.Of(args), boundStage.Of(in)}), nil
}

type instanceArgs struct {
	Jobs      study.Ref[[]griddata.Job]
	Resources study.Ref[[]griddata.Resource]
	Matrix    study.Ref[griddata.Matrix]
	Failures  bool
}

var instanceStage = study.NewStage(study.Prepare, "grid.instance", 1, func(env *study.Env, args instanceArgs) (*instance, error) {
	var in *instance
	if args.Matrix.Given() {
		in = fromMatrix(args.Matrix.Get(env))
	} else {
		in = fromTables(args.Jobs.Get(env), args.Resources.Get(env), args.Failures)
	}
	noteSurprises(env, in, args.Failures)
	return in, nil
})

func noteSurprises(env *study.Env, in *instance, failures bool) {
	if possible, _ := in.servable(); len(possible) < len(in.jobs) {
		env.Note("%d of %d jobs can be finished by no resource, and count as unserved", len(in.jobs)-len(possible), len(in.jobs))
	}
	if !failures {
		return
	}
	if !slices.ContainsFunc(in.resources, func(r resource) bool { return r.reliability < 1 }) {
		env.Note("params.failures has no effect: every resource has a reliability of 1")
	}
	if dead := slices.IndexFunc(in.resources, func(r resource) bool { return r.reliability == 0 }); dead >= 0 {
		env.Note("resources with a reliability of 0, such as %q, would fail every attempt, and are left out", in.resourceID(int32(dead)))
	}
}

var boundStage = study.NewStage(study.Derive, "grid.bound", 1, func(env *study.Env, in study.Ref[*instance]) (bounds, error) {
	return findBounds(env.Context(), in.Get(env))
})

type scheduleArgs struct {
	Instance study.Ref[*instance]
	Luck     luck
	Policy   study.Choice
	Knobs    knobs
}

var scheduleStage = study.NewStage(study.Schedule, "grid.schedule", 1, func(env *study.Env, args scheduleArgs) ([]attempt, error) {
	in := args.Instance.Get(env)
	var p policy = outside{env, args.Policy.Program, in.jobID, in.resourceID}
	if args.Policy.Program == nil {
		p = policies.Named(args.Policy.Builtin).build(env.Context(), args.Knobs)
	}
	return simulate(env.Context(), in, args.Luck, p, env.Progress)
})

type evaluateArgs struct {
	Instance study.Ref[*instance]
	Luck     luck
	Schedule study.Ref[[]attempt]
	Bounds   study.Ref[bounds]
}

var evaluateStage = study.NewStage(study.Evaluate, "grid.evaluate", 2, func(env *study.Env, args evaluateArgs) (study.Verdict, error) {
	in, schedule := args.Instance.Get(env), args.Schedule.Get(env)
	if err := judge(env.Context(), in, args.Luck, schedule); err != nil {
		return study.Verdict{}, err
	}
	metrics, used := measure(in, schedule, args.Bounds.Get(env))
	if !env.Detail() {
		return study.Score(metrics), nil
	}
	return study.Score(metrics, detailTables(in, schedule, used)...), nil
})
