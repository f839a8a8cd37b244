// Package toy is the smallest study with all four stages, for tests of the runner.
// Its policies guess a number, and the referee measures how far off they are.
package toy

import (
	"context"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/wattflow/wattflow/internal/base/param"
	"github.com/wattflow/wattflow/internal/numeric/rng"
	"github.com/wattflow/wattflow/internal/study"
)

type inputs struct {
	Target target `param:"target" doc:"the number to guess"`
}

type target struct {
	File param.File `param:"path,short" unset:"drawn from the seed" doc:"a file with one number"`
}

func (t target) Seeded() bool { return !t.File.Given() }
func (t target) Version() int { return 1 }

func (t target) Load(_ context.Context, seed int64, note func(string)) (float64, error) {
	if t.Seeded() {
		return rng.New(seed, "target").Float64(), nil
	}
	data, err := t.File.Bytes()
	if err != nil {
		return 0, err
	}
	note(t.File.Name + " is taken as it is")
	return strconv.ParseFloat(strings.TrimSpace(string(data)), 64)
}

type params struct {
	Digits    int           `param:"digits" default:"1" min:"0" doc:"digits of the target that training learns"`
	Offset    float64       `param:"offset" default:"0" doc:"what a policy adds to the forecast"`
	Wait      time.Duration `param:"wait" default:"0s" min:"0" doc:"how long a policy takes"`
	Loud      bool          `param:"loud" default:"false" doc:"has no effect"`
	PanicSeed int64         `param:"panic_seed" unset:"none" doc:"the seed at which the policy high panics"`
}

type metrics struct {
	Miss    float64 `col:"miss" doc:"distance from the target" better:"lower" bound:"miss_bound"`
	Bound   float64 `col:"miss_bound" doc:"the least distance"`
	Guesses int     `col:"guesses" doc:"guesses made"`
}

type guessRow struct {
	Guess float64 `col:"guess" doc:"the guess"`
}

var guesses = study.NewTable[guessRow]("schedule", "a row per guess")

var policies = study.Policies[func(forecast float64) float64]{
	{Name: "low", Summary: "guesses the forecast", Use: func(x float64) float64 { return x }},
	{Name: "high", Summary: "guesses a little more", Use: func(x float64) float64 { return x + 0.05 }},
	{Name: "wild", Summary: "breaks the rule", Use: func(float64) float64 { return -1 }},
}

// Study is the toy study.
var Study = study.Define(study.Definition[inputs, params, metrics]{
	Name: "toy", Summary: "guess a number", Example: "study: toy\npolicies: [low, high]\n",
	Policies: policies.Info(), Outside: true, Headline: []string{"miss"}, Tables: []study.Schema{guesses.Schema},
	Graph: func(t study.Trial[inputs, params]) (study.Ref[study.Verdict], error) {
		truth := study.Input(t.Inputs.Target, t.Seed)
		forecast := forecastStage.Of(trainStage.Of(trainArgs{truth, t.Params.Digits}))
		panics := t.Seed == t.Params.PanicSeed && t.Policy.Builtin == "high"
		guess := scheduleStage.Of(scheduleArgs{forecast, t.Policy, t.Params.Offset, t.Params.Wait, panics})
		return evaluateStage.Of(evaluateArgs{truth, guess}), nil
	},
})

type trainArgs struct {
	Truth  study.Ref[float64]
	Digits int
}

var trainStage = study.NewStage(study.Train, "toy.train", 1, func(env *study.Env, a trainArgs) (string, error) {
	return fmt.Sprintf("%.*f", a.Digits, a.Truth.Get(env)), nil
})

var forecastStage = study.NewStage(study.Forecast, "toy.forecast", 1, func(env *study.Env, model study.Ref[string]) (float64, error) {
	return strconv.ParseFloat(model.Get(env), 64)
})

type scheduleArgs struct {
	Forecast study.Ref[float64]
	Policy   study.Choice
	Offset   float64
	Wait     time.Duration
	Panics   bool
}

var scheduleStage = study.NewStage(study.Schedule, "toy.schedule", 1, func(env *study.Env, a scheduleArgs) (guess float64, err error) {
	if time.Sleep(a.Wait); a.Panics {
		panic("on purpose")
	}
	if a.Policy.Program != nil {
		err = env.Ask(a.Policy.Program, "guess", a.Forecast.Get(env), &guess)
		return guess, err
	}
	return policies.Named(a.Policy.Builtin)(a.Forecast.Get(env)) + a.Offset, nil
})

type evaluateArgs struct{ Truth, Guess study.Ref[float64] }

var evaluateStage = study.NewStage(study.Evaluate, "toy.evaluate", 1, func(env *study.Env, a evaluateArgs) (study.Verdict, error) {
	guess := a.Guess.Get(env)
	if guess < 0 {
		return study.Verdict{}, study.Infeasible("a guess is never negative, and this is %g", guess)
	}
	return study.Score(metrics{Miss: math.Abs(guess - a.Truth.Get(env)), Guesses: 1}, guesses.Rows([]guessRow{{guess}})), nil
})
