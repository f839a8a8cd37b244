// Package forecasting holds the Train and Forecast stages, the parameters and the forecast
// table that several studies share. It is not a study itself.
//
// A study that plans on a forecast has [Params] as its parameter "forecast", and in its plan:
//
//	refs, err := forecasting.Stages(forecasting.Request{
//		Series: solar, Period: period, Refresh: p.Refresh, Params: p.Forecast, Seed: t.Seed,
//	})
//
// It puts refs among the arguments of its Schedule stage, where
// refs.Rolling(env).Latest(now).At(then).Quantile(level) is the forecast in force. Its Evaluate
// stage takes refs.Scores(), and refs for Table.Rows(refs.Rows(env)).
//
// The stages' keys cover the series, the period, and only the parameters that each reads. So
// the stage that gives the period must not depend on the tasks or on any scheduling parameter.
package forecasting

import (
	"fmt"
	"time"

	"github.com/wattflow/wattflow/datasets"
	"github.com/wattflow/wattflow/internal/energy/forecast"
	"github.com/wattflow/wattflow/internal/study"
)

// Period is when forecasts are made: at Start, and after every refresh that precedes End. The
// model trains on what precedes Start. The series need not reach End, nor even Start.
type Period struct{ Start, End time.Time }

// Request asks for rolling forecasts of one series, which may have gaps.
type Request struct {
	Series  study.Ref[datasets.Series]
	Period  study.Ref[Period]
	Refresh time.Duration
	Params  Params
	Seed    int64
	Role    Role
	// Weather is the zero Ref if there is none.
	Weather study.Ref[*forecast.WeatherTable]
}

// Role tells a series from the others that its study forecasts. It may be left zero if there are none.
type Role struct {
	// Name is that of its input, by which a forecast file or a weather table may call it.
	Name string
	// Beside is another series whose forecast is read from the same file, if there is one.
	Beside study.Ref[datasets.Series]
}

// Refs stands for the outputs of the stages. It can be an argument of a stage.
type Refs struct {
	Targets study.Ref[[]forecast.Target]
	// A model that trains has one of these: DeepAR trained once, DeepAR with refits, or the ensemble.
	Model    study.Ref[forecast.Model]
	Refits   study.Ref[forecast.Fits[forecast.Model]]
	Ensemble study.Ref[forecast.Fits[forecast.Ensemble]]
	// Forecasts has the forecasts of each target.
	Forecasts study.Ref[[]forecast.Rolling]
}

// Rolling returns the forecasts that a Request asked for.
func (r Refs) Rolling(env *study.Env) forecast.Rolling { return r.Forecasts.Get(env)[0] }

// Stages builds the stages of a Request. Its error is a mistake in the spec.
func Stages(r Request) (Refs, error) {
	args := targetArgs{r.Series, r.Period, r.Params.Settings.History}
	return Pipeline{targetStage.Of(args), r.Refresh, r.Params, r.Seed, r.Role, r.Weather, r.Weather.Given()}.Stages()
}

// Pipeline is a Request for any number of targets.
type Pipeline struct {
	Targets study.Ref[[]forecast.Target]
	Refresh time.Duration
	Params  Params
	Seed    int64
	Role    Role
	Weather study.Ref[*forecast.WeatherTable]
	// keepsLearning retrains the ensemble unasked. What a few weeks taught of the weather is worse than nothing in another season.
	keepsLearning bool
}

// Stages builds the stages of a Pipeline. Its error is a mistake in the spec.
func (pipe Pipeline) Stages() (Refs, error) {
	if pipe.Refresh <= 0 {
		return Refs{}, fmt.Errorf("forecasts cannot be refreshed every %s", pipe.Refresh)
	}
	if pipe.Params.IsOracle() {
		return oracle(pipe)
	}
	return Models.Named(pipe.Params.OrDefault(pipe.Weather.Given()).Model)(pipe)
}

type targetArgs struct {
	Series  study.Ref[datasets.Series]
	Period  study.Ref[Period]
	History *time.Duration
}

var targetStage = study.NewStage(study.Prepare, "forecast.target", 1, func(env *study.Env, a targetArgs) ([]forecast.Target, error) {
	return []forecast.Target{NewTarget(a.Series.Get(env), a.Period.Get(env), a.History)}, nil
})

// NewTarget returns a series as a target, without what lies more than history before the period.
func NewTarget(series datasets.Series, period Period, history *time.Duration) forecast.Target {
	if series.Constant {
		const week = 7 * 24 * time.Hour
		series = series.Resample(period.Start.Add(-week), time.Hour, int((week+period.End.Sub(period.Start))/time.Hour))
	}
	t := forecast.Target{Series: series, Split: period.Start, Until: period.End}
	if history != nil {
		return t.Recent(*history)
	}
	return t
}
