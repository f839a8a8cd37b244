// Package rightsize chooses a server's size for each phase of a job, after Li,
// Li, Wang and Li's dynamic scheduling with a Kriging surrogate.
package rightsize

import (
	_ "embed"
	"errors"

	"github.com/wattflow/wattflow/internal/study"
)

//go:embed example.yaml
var example string

type trial = study.Trial[inputs, params]

// Study is the study named rightsize.
var Study = study.Define(study.Definition[inputs, params, metrics]{
	Name:     "rightsize",
	Summary:  "the right VM size for each phase of a job, on a simulated cloud or on OpenStack",
	Example:  example,
	Policies: policies.Info(),
	Headline: []string{"duration_s", "vcpu_s", "memory_gb_s", "regret", "probes"},
	Tables:   []study.Schema{scheduleTable.Schema, probesTable.Schema, surfaceTable.Schema},
	Pictures: pictures,
	Graph:    trialGraph,
})

type evaluateArgs struct {
	Instance instance
	Schedule study.Ref[schedule]
	Optima   study.Ref[[]float64]
}

var (
	scheduleStage = study.NewStage(study.Schedule, "rightsize.schedule", 1, simulate)
	optimaStage   = study.NewStage(study.Derive, "rightsize.optima", 1, func(_ *study.Env, in instance) ([]float64, error) {
		return optima(&in), nil
	})
	liveStage     = study.NewLiveStage("rightsize.live", 1)
	evaluateStage = study.NewStage(study.Evaluate, "rightsize.evaluate", 1, func(env *study.Env, a evaluateArgs) (study.Verdict, error) {
		return judge(&a.Instance, a.Schedule.Get(env), a.Optima.Get(env), env.Detail())
	})
)

func trialGraph(t trial) (study.Ref[study.Verdict], error) {
	if t.Inputs.Context.Given() && !t.Params.real() {
		return study.Ref[study.Verdict]{}, errors.New("inputs.context is for phases with a command; a modelled job reads no files")
	}
	l := newPhaseLoop(t)
	if t.Params.live() {
		return liveStage.Of(live(t, &l)).JudgedBy(t.Params.terms), nil
	}
	return evaluateStage.Of(evaluateArgs{l.Instance, scheduleStage.Of(l), optimaStage.Of(l.Instance)}).JudgedBy(t.Params.terms), nil
}

func live(t trial, l *phaseLoop) *study.Live {
	return &study.Live{
		Site: t.Params.OpenStack, Stepper: l, Commands: t.Params.real(), Context: t.Inputs.Context,
		Judge: func(state []byte, detail bool) (study.Verdict, error) {
			s, err := scheduleOf(state)
			if err != nil {
				return study.Verdict{}, err
			}
			return judge(&l.Instance, s, optima(&l.Instance), detail)
		},
	}
}
