// Package placement is the study of placing VMs on hosts for profit, after
// Berral, Gavaldà and Torres, "Adaptive scheduling on power-aware managed
// data-centers using machine learning" (2011).
package placement

import (
	_ "embed"
	"math"

	"gonum.org/v1/gonum/stat"

	"github.com/wattflow/wattflow/datasets/vms"
	"github.com/wattflow/wattflow/internal/study"
)

//go:embed example.yaml
var example string

// Study places VMs on hosts, round by round, from predictions of their needs.
var Study = study.Define(study.Definition[inputs, params, metrics]{
	Name:     "placement",
	Summary:  "place VMs on hosts for the most profit after the power bill, from learned models",
	Example:  example,
	Policies: policies.Info(),
	Outside:  true,
	Headline: []string{"profit", "profit_bound", "mean_sla", "energy_kwh", "migrations"},
	Tables:   []study.Schema{scheduleTable.Schema, hostTable.Schema, roundTable.Schema, modelTable.Schema},
	Pictures: pictures,
	Graph:    trialGraph,
})

var (
	trainStage    = study.NewStage(study.Train, "placement.train", 1, train)
	forecastStage = study.NewStage(study.Forecast, "placement.forecast", 1, predict)
	scheduleStage = study.NewStage(study.Schedule, "placement.schedule", 1, runPolicy)
	boundStage    = study.NewStage(study.Derive, "placement.bound", 1, bounds)
	evaluateStage = study.NewStage(study.Evaluate, "placement.evaluate", 2, evaluate)
)

func trialGraph(t trial) (study.Ref[study.Verdict], error) {
	p := t.Params
	read, err := policies.Chosen(t.Policy, outsider).reads(t)
	if err != nil {
		return study.Ref[study.Verdict]{}, err
	}
	load := timelineStage.Of(timelineArgs{study.Input[vms.Load](t.Inputs.Load, t.Seed), p.Timing})
	in := instanceStage.Of(instanceArgs{load, fleetStage.Of(p.Hosts)})
	var trained study.Ref[models]
	if p.Predictor == learned {
		trained = trainStage.Of(load)
	}
	predicted := forecastStage.Of(forecastArgs{load, trained, p.Predictor})
	if p.Predictor == oracle {
		predicted = predicted.Foreseen()
	}
	var warning study.Ref[struct{}]
	if read.Solver != "" {
		warning = sizeStage.Of(load)
	}
	placed := scheduleStage.Of(scheduleArgs{in, predicted, p.MinGrant, t.Policy, read, warning})
	bound := boundStage.Of(boundArgs{in, prices{VM: p.Prices.VM, Energy: p.Prices.Energy, Alpha: p.Prices.Alpha}})
	return evaluateStage.Of(evaluateArgs{in, trained, predicted, placed, bound, p.Prices, p.MinGrant}).JudgedBy(p.terms), nil
}

type evaluateArgs struct {
	Instance study.Ref[instance]
	Models   study.Ref[models]
	Forecast study.Ref[forecast]
	Schedule study.Ref[schedule]
	Bounds   study.Ref[[]float64]
	Prices   prices
	MinGrant float64
}

func evaluate(env *study.Env, args evaluateArgs) (study.Verdict, error) {
	ref := referee{args.Instance.Get(env), args.Forecast.Get(env), args.Prices, args.MinGrant}
	s, trained := args.Schedule.Get(env), args.Models.Get(env)
	l := &ledger{bounds: args.Bounds.Get(env), detail: env.Detail()}
	if err := ref.judge(s, l, env.Context().Err); err != nil {
		return study.Verdict{}, err
	}
	l.RTModelRMSE, l.MIPGap = trained.ResponseRMSE, math.NaN()
	if len(s.Gaps) > 0 {
		l.MIPGap = stat.Mean(s.Gaps, nil)
	}
	if !env.Detail() {
		return study.Score(l.metrics), nil
	}
	var printed []modelRow
	if args.Models.Given() {
		tree, regression := trained.lines(ref.timeline)
		for i, line := range tree {
			printed = append(printed, modelRow{"cpu", i + 1, line})
		}
		printed = append(printed, modelRow{"response_time", 1, regression})
	}
	return study.Score(l.metrics, scheduleTable.Rows(l.schedule), hostTable.Rows(l.hosts), roundTable.Rows(l.rounds), modelTable.Rows(printed)), nil
}

type trial = study.Trial[inputs, params]
