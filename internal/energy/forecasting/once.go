package forecasting

import (
	"time"

	"github.com/wattflow/wattflow/datasets"
	"github.com/wattflow/wattflow/internal/energy/forecast"
	"github.com/wattflow/wattflow/internal/study"
)

// Once builds the stages of one forecast, at a target's Split, in place of the Request's series,
// period and weather. Their keys cover the target's values, and not the files that held them.
// The model serves origins at any hour.
func (r Request) Once(t forecast.Target) (Refs, error) {
	targets := givenTargetStage.Of(givenTarget{t.Series, t.Covariates, t.Split, t.Until, t.Withheld})
	if t.Weather != nil {
		targets = givenWeatherStage.Of(givenWeather{targets, t.Weather})
	}
	r.Params.Settings.Refit = 0
	return Pipeline{Targets: targets, Refresh: time.Hour, Params: r.Params, Seed: r.Seed, Role: r.Role}.Stages()
}

// givenTarget is a target without its weather. Its fields and its stage's name are in the keys of stored models.
type givenTarget struct {
	Series       datasets.Series
	Covariates   []datasets.Series
	Split, Until time.Time
	Withheld     time.Duration
}

var givenTargetStage = study.NewStage(study.Prepare, "carbon.targets", 1, func(_ *study.Env, t givenTarget) ([]forecast.Target, error) {
	return []forecast.Target{{Series: t.Series, Covariates: t.Covariates, Split: t.Split, Until: t.Until, Withheld: t.Withheld}}, nil
})

type givenWeather struct {
	Target  study.Ref[[]forecast.Target]
	Weather *forecast.Weather
}

var givenWeatherStage = study.NewStage(study.Prepare, "forecast.given-weather", 1, func(env *study.Env, a givenWeather) ([]forecast.Target, error) {
	t := a.Target.Get(env)[0]
	t.Weather = a.Weather
	return []forecast.Target{t}, nil
})
