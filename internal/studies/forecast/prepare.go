package forecast

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/wattflow/wattflow/datasets"
	"github.com/wattflow/wattflow/internal/base/param"
	"github.com/wattflow/wattflow/internal/energy/forecast"
	"github.com/wattflow/wattflow/internal/energy/forecasting"
	"github.com/wattflow/wattflow/internal/study"
)

// backtest says how the inputs are cut into a training period and windows.
type backtest struct {
	Series, Covariates study.Ref[[]datasets.Series]
	Windows            int
	Horizon            time.Duration
	History            *time.Duration
}

// strided is a backtest with the time between its origins.
type strided struct {
	Backtest backtest
	Stride   time.Duration
}

// reach returns the end of a target's last window.
func (s strided) reach(t forecast.Target) time.Time {
	return t.Until.Add(s.Backtest.Horizon - s.Stride)
}

func (s strided) targets(env *study.Env) ([]forecast.Target, error) {
	var targets []forecast.Target
	b := s.Backtest
	for _, series := range b.Series.Get(env) {
		period, err := s.period(env, series)
		if err != nil {
			return nil, err
		}
		t := forecasting.NewTarget(series, period, b.History)
		for _, covariate := range b.Covariates.Get(env) {
			if err := addCovariate(env, &t, covariate, s.reach(t)); err != nil {
				return nil, err
			}
		}
		targets = append(targets, t)
	}
	if b.Covariates.Given() {
		env.Note("covariates are taken as known in advance, which suits a calendar; weather stitched from the newest runs is the future, so give runs as inputs.weather")
	}
	s.withholdFutures(env, targets)
	return targets, nil
}

// period returns the time in which a series' origins lie. Its last window ends with the series.
func (s strided) period(env *study.Env, series datasets.Series) (forecasting.Period, error) {
	b := s.Backtest
	for i, length := range []time.Duration{b.Horizon, s.Stride} {
		if length%series.Step != 0 {
			return forecasting.Period{}, fmt.Errorf("params.%s, %s, is not a whole number of the steps of series %q, which are %s",
				[]string{"horizon", "stride"}[i], param.FormatDuration(length), series.Name, param.FormatDuration(series.Step))
		}
	}
	steps, end := int(b.Horizon/series.Step), series.Len()
	for end > 0 && math.IsNaN(series.Values[end-1]) {
		end--
	}
	// A table's empty last rows belong to its longer series, or to its covariates.
	if series.Len()-end < steps {
		end = series.Len()
	} else {
		env.Note("series %q has no values from %s on, which is taken as its end", series.Name, stamp(series.Time(end)))
	}
	stride, taken := int(s.Stride/series.Step), 0
	if b.Windows > 0 {
		taken = (b.Windows-1)*stride + steps
	}
	if taken >= end {
		return forecasting.Period{}, fmt.Errorf("series %q is too short: it has %d steps, and %d windows of %s take %d, which leaves none to learn from",
			series.Name, end, b.Windows, param.FormatDuration(b.Horizon), taken)
	}
	first := end - taken
	return forecasting.Period{Start: series.Time(first), End: series.Time(first + max(b.Windows, 1)*stride)}, nil
}

// addCovariate puts a covariate on a target's steps, up to the end of its windows.
func addCovariate(env *study.Env, t *forecast.Target, covariate datasets.Series, end time.Time) error {
	own := covariate.Resample(t.Start, t.Step, t.Index(end))
	training, windows := own.Slice(t.Start, t.Split), own.Slice(t.Split, end)
	switch {
	case covariate.End().Before(end) || windows.Missing() == windows.Len():
		return fmt.Errorf("covariate %q must be known in advance for the windows of series %q, from %s to %s, but its values end before that",
			covariate.Name, t.Name, stamp(t.Split), stamp(end))
	case training.Missing() == training.Len():
		return fmt.Errorf("covariate %q has no values in the training period of series %q, from %s to %s",
			covariate.Name, t.Name, stamp(t.Start), stamp(t.Split))
	case own.Missing() > 0:
		env.Note("covariate %q lacks %d of the %d steps of series %q, and is read as its usual value there",
			covariate.Name, own.Missing(), own.Len(), t.Name)
	}
	if slices.Equal(windows.Values, t.Slice(t.Split, end).Values) {
		env.Note("covariate %q equals series %q in its windows, so the forecast is shown the truth", covariate.Name, t.Name)
	}
	t.Covariates = append(t.Covariates, own)
	return nil
}

// withholdFutures ends every series' lessons at the earliest origin of those that run beside
// it. Series often share their weather, and one's past may be another's future.
func (s strided) withholdFutures(env *study.Env, targets []forecast.Target) {
	splits := make([]time.Time, len(targets))
	for i, t := range targets {
		splits[i] = t.Split
	}
	slices.SortFunc(splits, time.Time.Compare)
	for i := range targets {
		t := &targets[i]
		first, _ := slices.BinarySearchFunc(splits, t.Start.Add(1), time.Time.Compare)
		if first < len(splits) && splits[first].Before(t.Split) {
			t.Withheld = t.Split.Sub(splits[first])
			env.Note("a network trains on series %q only up to %s, where another's windows begin", t.Name, stamp(splits[first]))
		}
		switch {
		case slices.ContainsFunc(targets, func(o forecast.Target) bool { return !t.Start.Before(o.Split) && t.Start.Before(s.reach(o)) }):
			t.Withheld = t.Split.Sub(t.Start)
			env.Note("a network does not train on series %q, which begins during another's windows", t.Name)
		case first > 0:
			env.Note("series %q begins after another's windows, and is taken to say nothing of them", t.Name)
		}
	}
}

func stamp(t time.Time) string { return t.UTC().Format(time.RFC3339) }

var targetsStage = study.NewStage(study.Prepare, "forecast.windows", 1, func(env *study.Env, b backtest) ([]forecast.Target, error) {
	return strided{b, b.Horizon}.targets(env)
})

// stridedStage stands apart so that the stride is not in the keys of models that have none.
var stridedStage = study.NewStage(study.Prepare, "forecast.strided", 1, func(env *study.Env, s strided) ([]forecast.Target, error) {
	return s.targets(env)
})
