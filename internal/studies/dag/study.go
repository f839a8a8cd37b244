// Package dag is the study of many workflows on few processors, after Xue and
// Shao, "Multi DAG energy saving scheduling algorithm under mobile cloud
// environment" (2017).
package dag

import (
	_ "embed"

	"github.com/wattflow/wattflow/internal/study"
)

//go:embed example.yaml
var example string

// Study is the dag study.
var Study = study.Define(study.Definition[inputs, params, metrics]{
	Name:     "dag",
	Summary:  "Schedule many workflows on few processors, for the least energy by a deadline",
	Example:  example,
	Policies: policies.Info(),
	Outside:  true,
	Headline: []string{"energy_j", "saving", "processors", "makespan_s", "late_s"},
	Tables:   []study.Schema{scheduleTable.Schema},
	Pictures: pictures,
	Graph:    trialGraph,
})

func trialGraph(t study.Trial[inputs, params]) (study.Ref[study.Verdict], error) {
	p := t.Params
	workflows := study.Input(t.Inputs.Dags, t.Seed)
	priced := pricedArgs{instanceStage.Of(instanceArgs{workflows, p.Bandwidth}), setting{p.Power.resolve(), p.Idle == "span", p.Slack}}
	chosen := policies.Chosen(t.Policy, outsider)
	scheduling, punctual := scheduleArgs{priced, t.Policy, chosen.reads.knobs(p, t.Seed)}, p.HardDeadline || chosen.punctual
	if chosen.reads&readsSetting == 0 {
		scheduling.Priced.Setting = setting{}
	}
	return evaluateStage.Of(evaluateArgs{priced, yardstickStage.Of(priced), scheduleStage.Of(scheduling), punctual}).JudgedBy(p.terms), nil
}

type pricedArgs struct {
	Instance study.Ref[*instance]
	Setting  setting
}

type scheduleArgs struct {
	Priced pricedArgs
	Policy study.Choice
	Knobs  knobs
}

var scheduleStage = study.NewStage(study.Schedule, "dag.schedule", 1, func(env *study.Env, a scheduleArgs) ([]run, error) {
	in := a.Priced.Instance.Get(env)
	p, _ := newProblem(env.Context(), in, a.Priced.Setting)
	if a.Policy.Program != nil {
		return askProgram(env, a.Policy.Program, in, p)
	}
	runs := policies.Named(a.Policy.Builtin).solve(p, a.Knobs).runs
	return runs, env.Context().Err()
})

var yardstickStage = study.NewStage(study.Derive, "dag.yardstick", 1, func(env *study.Env, a pricedArgs) (yardstick, error) {
	return newYardstick(env.Context(), a.Instance.Get(env), a.Setting)
})

type evaluateArgs struct {
	Priced    pricedArgs
	Yardstick study.Ref[yardstick]
	Schedule  study.Ref[[]run]
	Punctual  bool
}

var evaluateStage = study.NewStage(study.Evaluate, "dag.evaluate", 1, func(env *study.Env, a evaluateArgs) (study.Verdict, error) {
	in, y := a.Priced.Instance.Get(env), a.Yardstick.Get(env)
	taken, err := judge(in, a.Priced.Setting, y.traditional.makespanS, a.Schedule.Get(env))
	if err != nil {
		return study.Verdict{}, err
	}
	if a.Punctual && y.lateness(taken.makespanS) > 0 {
		return study.Verdict{}, study.Infeasible("the last task ends at %g s, after the deadline of %g s", taken.makespanS, y.deadline)
	}
	if !env.Detail() {
		return study.Score(y.metrics(in, taken)), nil
	}
	return study.Score(y.metrics(in, taken), scheduleRows(in, taken.runs)), nil
})
