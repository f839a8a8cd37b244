package forecasting

import (
	"fmt"
	"time"

	"github.com/wattflow/wattflow/internal/energy/forecast"
	"github.com/wattflow/wattflow/internal/study"
)

// Weather stands for the runs of inputs.weather. It is the zero Ref if source is nil.
func Weather(source *forecast.WeatherSource, seed int64) study.Ref[*forecast.WeatherTable] {
	if source == nil {
		return study.Ref[*forecast.WeatherTable]{}
	}
	return study.Input(*source, seed)
}

type weatherArgs struct {
	Targets study.Ref[[]forecast.Target]
	Weather study.Ref[*forecast.WeatherTable]
	Role    string
}

var weatherStage = study.NewStage(study.Prepare, "forecast.weather", 1, func(env *study.Env, a weatherArgs) ([]forecast.Target, error) {
	weather := a.Weather.Get(env)
	if weather.Generated() {
		env.Caveat("the weather is generated from each series' own future, so it says nothing of what a real forecast is worth")
	}
	return weather.Attach(a.Targets.Get(env), a.Role, env.Note)
})

// withWeather gives the targets their weather. Only the models that read it call this, so the others' keys ignore it.
func (pipe Pipeline) withWeather() Pipeline {
	if pipe.Weather.Given() {
		pipe.Targets = weatherStage.Of(weatherArgs{pipe.Targets, pipe.Weather, pipe.Role.Name})
	}
	return pipe
}

type trainArgs struct {
	Targets study.Ref[[]forecast.Target]
	Recipe  forecast.Recipe
}

// trainableStage passes the targets on, so that validation reports what training would refuse.
var trainableStage = study.NewStage(study.Prepare, "forecast.trainable", 1, func(env *study.Env, a trainArgs) ([]forecast.Target, error) {
	targets := a.Targets.Get(env)
	return targets, a.Recipe.Check(targets)
})

// training returns what DeepAR trains on, and how.
func (pipe Pipeline) training(paper bool) trainArgs {
	recipe := forecast.Recipe{Network: pipe.Params.Settings.Network, Paper: paper, Horizon: pipe.Params.Settings.Horizon}
	if !paper {
		// A score forgets itself within a day, so one model serves every horizon.
		recipe.Horizon = 24 * time.Hour
	}
	targets := trainableStage.Of(trainArgs{pipe.Targets, recipe})
	recipe.Seed = pipe.Seed
	return trainArgs{targets, recipe}
}

var trainStage = study.NewStage(study.Train, "forecast.train", 1, func(env *study.Env, a trainArgs) (forecast.Model, error) {
	return forecast.Train(env, a.Recipe, a.Targets.Get(env))
})

// sampleArgs has a model of type M.
type sampleArgs[M any] struct {
	Roll    rollArgs
	Model   study.Ref[M]
	Samples int
}

var sampleStage = study.NewStage(study.Forecast, "forecast.sample", 1, func(env *study.Env, a sampleArgs[forecast.Model]) ([]forecast.Rolling, error) {
	return a.Roll.roll(env, func(_ int, t forecast.Target) (forecast.Forecaster, error) {
		return a.Model.Get(env).Forecaster(t, a.Samples, env.Threads)
	})
})

func network(paper bool) func(Pipeline) (Refs, error) {
	return func(pipe Pipeline) (Refs, error) {
		refs, settings := Refs{Targets: pipe.Targets}, pipe.Params.Settings
		pipe = pipe.withWeather()
		if args := pipe.training(paper); settings.Refit > 0 {
			refs.Refits = refitStage.Of(refitArgs[forecast.Recipe]{refittableStage.Of(refittableArgs{args.Targets, settings.Refit}), args.Recipe, forecast.Refits{Every: settings.Refit}})
			refs.Forecasts = sampleRefitsStage.Of(sampleArgs[forecast.Fits[forecast.Model]]{pipe.rollArgs(false), refs.Refits, settings.Samples})
		} else {
			refs.Model = trainStage.Of(args)
			refs.Forecasts = sampleStage.Of(sampleArgs[forecast.Model]{pipe.rollArgs(false), refs.Model, settings.Samples})
		}
		return refs, nil
	}
}

type refittableArgs struct {
	Targets study.Ref[[]forecast.Target]
	Refit   time.Duration
}

// maxFits turns a mistyped refit into an error before it takes days.
const maxFits = 1000

// refittableStage passes the targets on, so that validation reports too many trainings.
var refittableStage = study.NewStage(study.Prepare, "forecast.refittable", 1, func(env *study.Env, a refittableArgs) ([]forecast.Target, error) {
	targets := a.Targets.Get(env)
	if fits := forecast.CountFits(targets, a.Refit); fits > maxFits {
		return nil, fmt.Errorf("the model would train %d times, and the limit is %d: choose a longer refit", fits, maxFits)
	}
	return targets, nil
})

// refitArgs has a recipe of type R.
type refitArgs[R any] struct {
	Targets study.Ref[[]forecast.Target]
	Recipe  R
	Refits  forecast.Refits
}

var refitStage = study.NewStage(study.Train, "forecast.refit", 1, func(env *study.Env, a refitArgs[forecast.Recipe]) (forecast.Fits[forecast.Model], error) {
	return forecast.Refit(env, forecast.Train, a.Recipe, a.Targets.Get(env), a.Refits)
})

var sampleRefitsStage = study.NewStage(study.Forecast, "forecast.sample-refits", 1, func(env *study.Env, a sampleArgs[forecast.Fits[forecast.Model]]) ([]forecast.Rolling, error) {
	return a.Roll.roll(env, func(_ int, t forecast.Target) (forecast.Forecaster, error) {
		return a.Model.Get(env).InTurn(t, func(m forecast.Model, t forecast.Target) (forecast.Forecaster, error) {
			return m.Forecaster(t, a.Samples, env.Threads)
		}), nil
	})
})

var ensembleStage = study.NewStage(study.Train, "forecast.ensemble", 1, func(env *study.Env, a refitArgs[forecast.EnsembleRecipe]) (forecast.Fits[forecast.Ensemble], error) {
	return forecast.Refit(env, forecast.TrainEnsemble, a.Recipe, a.Targets.Get(env), a.Refits)
})

var blendStage = study.NewStage(study.Forecast, "forecast.blend", 1, func(env *study.Env, a sampleArgs[forecast.Fits[forecast.Ensemble]]) ([]forecast.Rolling, error) {
	return a.Roll.roll(env, func(place int, t forecast.Target) (forecast.Forecaster, error) {
		return forecast.EnsembleForecaster(a.Model.Get(env), place, t, a.Samples, env.Threads), nil
	})
})

func ensemble(pipe Pipeline) (Refs, error) {
	refs, settings := Refs{Targets: pipe.Targets}, pipe.Params.Settings
	pipe = pipe.withWeather()
	member := pipe.training(false)
	recipe := forecast.EnsembleRecipe{DeepAR: member.Recipe, Stride: pipe.Refresh, Horizon: settings.Horizon}
	refits := forecast.Refits{Every: settings.Refit, OnDoubling: settings.Refit == 0 && pipe.keepsLearning}
	refs.Ensemble = ensembleStage.Of(refitArgs[forecast.EnsembleRecipe]{refittableStage.Of(refittableArgs{member.Targets, settings.Refit}), recipe, refits})
	refs.Forecasts = blendStage.Of(sampleArgs[forecast.Fits[forecast.Ensemble]]{pipe.rollArgs(false), refs.Ensemble, settings.Samples})
	return refs, nil
}

// Curve returns the losses of DeepAR's first training, if there was one.
func (r Refs) Curve(env *study.Env) []forecast.Loss {
	switch {
	case r.Ensemble.Given():
		return r.Ensemble.Get(env).Models[0].DeepAR.Curve
	case r.Refits.Given():
		return r.Refits.Get(env).Models[0].Curve
	}
	return r.Model.Get(env).Curve
}
