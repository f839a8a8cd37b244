package forecasting

import (
	"errors"
	"fmt"
	"time"

	"github.com/wattflow/wattflow/datasets"
	"github.com/wattflow/wattflow/internal/base/param"
	"github.com/wattflow/wattflow/internal/energy/forecast"
	"github.com/wattflow/wattflow/internal/study"
)

const (
	ensembleModel = "ensemble"
	fileModel     = "file"
	oracleModel   = "oracle"
)

// Models are the models that a user can choose among, but for the oracle.
var Models = study.Policies[func(Pipeline) (Refs, error)]{
	{Name: "deepar", Summary: "DeepAR on the departure from each time of day's recent distribution", Use: network(false)},
	{Name: "deepar-paper", Summary: "DeepAR on the series itself, as in the paper", Use: network(true)},
	{Name: ensembleModel, Summary: "DeepAR, ridge regressions and quantile networks, weighted by their record; the one for weather", Use: ensemble},
	{Name: "seasonal-naive", Summary: "the day before", Use: baseline("seasonal-naive", forecast.SeasonalNaive, true)},
	{Name: "empirical", Summary: "each time of day's quantiles over the last seven days", Use: baseline("empirical", forecast.Empirical, true)},
	{Name: fileModel, Summary: "a forecast made elsewhere, from params.file", Use: fromFile},
}

var truth = baseline(oracleModel, forecast.Oracle, false)

func oracle(pipe Pipeline) (Refs, error) {
	refs, err := truth(pipe)
	refs.Forecasts = refs.Forecasts.Foreseen()
	return refs, err
}

// rollArgs says where and how far to forecast.
type rollArgs struct {
	Targets          study.Ref[[]forecast.Target]
	Refresh, Horizon time.Duration
}

func (pipe Pipeline) rollArgs(needsPast bool) rollArgs {
	args := rollArgs{pipe.Targets, pipe.Refresh, pipe.Params.Settings.Horizon}
	args.Targets = checkStage.Of(checkArgs{args, needsPast})
	return args
}

type checkArgs struct {
	Roll      rollArgs
	NeedsPast bool
}

// maxSteps, over all the forecasts of a trial, turns a mistyped size into an error before it
// exhausts the memory.
const maxSteps = 2e7

// checkStage passes the targets on, so that validation reports what cannot be forecast.
var checkStage = study.NewStage(study.Prepare, "forecast.check", 1, func(env *study.Env, a checkArgs) ([]forecast.Target, error) {
	targets, steps := a.Roll.Targets.Get(env), 0.0
	for _, t := range targets {
		if err := t.CheckPast(); err != nil && a.NeedsPast {
			return nil, err
		}
		steps += max(1, t.Until.Sub(t.Split).Seconds()/a.Roll.Refresh.Seconds()) * float64(t.Steps(max(a.Roll.Horizon, 24*time.Hour)))
	}
	if steps > maxSteps {
		return nil, fmt.Errorf("the forecasts would hold %.0f steps, and the limit is %.0f: forecast less often or less far, or give the input a longer step", steps, maxSteps)
	}
	return targets, nil
})

func (a rollArgs) roll(env *study.Env, forecaster func(place int, t forecast.Target) (forecast.Forecaster, error)) ([]forecast.Rolling, error) {
	targets := a.Targets.Get(env)
	var done, total int
	for _, t := range targets {
		total += len(t.Origins(a.Refresh))
	}
	all := make([]forecast.Rolling, len(targets))
	for i, t := range targets {
		f, err := forecaster(i, t)
		if err != nil {
			return nil, err
		}
		all[i], err = forecast.Roll(env.Context(), t, f, t.Origins(a.Refresh), a.Horizon, func() {
			done++
			env.Progress(done, total)
		})
		if err != nil {
			return nil, err
		}
	}
	return all, nil
}

func baseline(name string, forecaster func(forecast.Target) forecast.Forecaster, needsPast bool) func(Pipeline) (Refs, error) {
	stage := study.NewStage(study.Forecast, "forecast."+name, 1, func(env *study.Env, a rollArgs) ([]forecast.Rolling, error) {
		return a.roll(env, func(_ int, t forecast.Target) (forecast.Forecaster, error) { return forecaster(t), nil })
	})
	return func(pipe Pipeline) (Refs, error) {
		return Refs{Targets: pipe.Targets, Forecasts: stage.Of(pipe.rollArgs(needsPast))}, nil
	}
}

type fileArgs struct {
	Roll rollArgs
	File param.File
	Role Role
}

// fileStage is a Prepare stage, so that validation reports the steps that a file lacks.
var fileStage = study.NewStage(study.Prepare, "forecast.file", datasets.ReaderVersion+1, func(env *study.Env, a fileArgs) ([]forecast.Rolling, error) {
	targets := a.Roll.Targets.Get(env)
	file, err := forecast.ReadFile(env.Context(), a.File, targets[0].Zone, func(note string) { env.Note("%s", note) })
	if err != nil {
		return nil, err
	}
	return a.Roll.roll(env, func(_ int, t forecast.Target) (forecast.Forecaster, error) {
		shared := a.Role.Beside.Given()
		switch {
		case a.Role.Name != "" && file.Has(a.Role.Name):
			t.Name = a.Role.Name
		case shared && (t.Name == "" || !file.Has(t.Name) || t.Name == a.Role.Beside.Get(env).Name):
			return nil, fmt.Errorf("%s is given as the forecast of both solar power and carbon intensity, and does not say which rows are which; "+
				"give it for one, as in params.forecast.solar: {model: file, file: %[1]s}, or add a series column that says solar or carbon", a.File.Name)
		}
		return file.Forecaster(t, t.Origins(a.Roll.Refresh), len(targets) == 1)
	})
})

// undatedStage tells whether a file leaves open when its forecasts were made.
var undatedStage = study.NewStage(study.Prepare, "forecast.undated", datasets.ReaderVersion, func(env *study.Env, a fileArgs) (bool, error) {
	file, err := forecast.ReadFile(env.Context(), a.File, a.Roll.Targets.Get(env)[0].Zone, func(string) {})
	return err == nil && file.LacksOrigins(), err
})

func fromFile(pipe Pipeline) (Refs, error) {
	if !pipe.Params.Settings.File.Given() {
		return Refs{}, errors.New("the file policy needs params.file, the path of a forecast made elsewhere")
	}
	args := fileArgs{pipe.rollArgs(false), pipe.Params.Settings.File, pipe.Role}
	return Refs{Targets: pipe.Targets, Forecasts: fileStage.Of(args).ForeseenIf(undatedStage.Of(args))}, nil
}
