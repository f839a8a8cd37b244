// Package placement is the study of placing VMs on hosts for profit, after
// Berral, Gavaldà and Torres, "Adaptive scheduling on power-aware managed
// data-centers using machine learning" (2011).
package placement

import (
	_ "embed"

	"github.com/wattflow/wattflow/datasets/vms"
	"github.com/wattflow/wattflow/internal/study"
)

//go:embed example.yaml
var exampleSpec string

// Study places VMs on hosts, round by round, from predictions of their needs.
var Study = study.Define(study.Definition[inputs, params, metrics]{
	Name:     "placement",
	Summary:  "place VMs on hosts for the most profit after the power bill, from learned models",
	Example:  exampleSpec,
	Policies: policies.Info(),
	Outside:  true,
	Headline: []string{"profit", "profit_bound", "mean_sla", "energy_kwh", "migrations"},
	Tables:   []study.Schema{scheduleTable.Schema, hostTable.Schema, roundTable.Schema, modelTable.Schema},
	Pictures: pictures,
	Plan:     plan,
})

var (
	timelineStage = study.NewStage(study.Prepare, "placement.timeline", 1, cutTimeline)
	fleetStage    = study.NewStage(study.Prepare, "placement.fleet", 1, buildFleet)
	instanceStage = study.NewStage(study.Prepare, "placement.instance", 1, checkInstance)
	sizeStage     = study.NewStage(study.Prepare, "placement.size", 1, warnOfSize)
	trainStage    = study.NewStage(study.Train, "placement.train", 1, train)
	forecastStage = study.NewStage(study.Forecast, "placement.forecast", 1, predict)
	scheduleStage = study.NewStage(study.Schedule, "placement.schedule", 1, runPolicy)
	boundStage    = study.NewStage(study.Derive, "placement.bound", 1, bounds)
	evaluateStage = study.NewStage(study.Evaluate, "placement.evaluate", 2, evaluate)
)

func plan(t trial) (study.Ref[study.Verdict], error) {
	p := t.Params
	read := settings{Prices: p.Prices}
	if t.Policy.Program == nil {
		var err error
		if read, err = policies.Named(t.Policy.Builtin).reads(t); err != nil {
			return study.Ref[study.Verdict]{}, err
		}
	}
	load := timelineStage.Of(timelineArgs{study.Input[vms.Load](t.Inputs.Load, t.Seed), p.Timing})
	in := instanceStage.Of(instanceArgs{load, fleetStage.Of(p.Hosts)})
	var trained study.Ref[models]
	if p.Predictor == learned {
		trained = trainStage.Of(load)
	}
	predicted := forecastStage.Of(forecastArgs{load, trained, p.Predictor})
	var warning study.Ref[struct{}]
	if read.Solver != "" {
		warning = sizeStage.Of(load)
	}
	placed := scheduleStage.Of(scheduleArgs{in, predicted, p.MinGrant, t.Policy, read, warning})
	bound := boundStage.Of(boundArgs{in, prices{VM: p.Prices.VM, Energy: p.Prices.Energy, Alpha: p.Prices.Alpha}})
	return evaluateStage.Of(evaluateArgs{in, trained, predicted, placed, bound, p.Prices, p.MinGrant}), nil
}
