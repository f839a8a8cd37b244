package forecast

import (
	"math"
	"reflect"
	"slices"
	"testing"
	"time"
)

func TestTheFutureChangesNoForecast(t *testing.T) {
	const refresh, split = 5 * time.Hour, 10 * 24
	values := sunny(13, time.Hour)
	covariate := changed(values, func(i int, y float64) float64 { return y + float64(i%7) })
	for name, model := range models {
		base := withCovariate(lastOf(values, time.Hour, 3), covariate)
		want := roll(t, base, model(t, base), refresh, day)
		for _, origin := range []int{0, 2, 7} {
			now := split + 5*origin
			other := withCovariate(
				lastOf(changed(values, func(i int, y float64) float64 { return y - 5000*indicator(i >= now) }), time.Hour, 3),
				changed(covariate, func(i int, y float64) float64 { return y + 5000*indicator(i >= now+24) }))
			got := roll(t, other, model(t, other), refresh, day)
			if !reflect.DeepEqual(got[:origin+1], want[:origin+1]) {
				t.Errorf("%s: the values from origin %d on changed a forecast made by then", name, origin)
			}
			if reflect.DeepEqual(got[origin+1], want[origin+1]) {
				t.Errorf("%s: the forecast after origin %d ignores the new values", name, origin)
			}
		}
	}
}

func TestAForecastDoesNotDependOnEarlierOrigins(t *testing.T) {
	target := lastOf(sunny(12, time.Hour), time.Hour, 3)
	for name, model := range models {
		if name == "ensemble" {
			continue // it learns from its own forecasts
		}
		often, seldom := roll(t, target, model(t, target), 6*time.Hour, day), roll(t, target, model(t, target), 60*time.Hour, day)
		if !reflect.DeepEqual(often[10], seldom[1]) {
			t.Errorf("%s: the refresh changes the forecast at one origin", name)
		}
	}
}

func TestAnOriginWithinAStepDoesNotSeeThatStep(t *testing.T) {
	target := lastOf([]float64{1, 2, 3, 4, 5, 6}, 12*time.Hour, 1)
	target.Split = target.Split.Add(time.Hour)
	f := roll(t, target, SeasonalNaive(target), day, day)[0]
	if !f.Start.Equal(epoch.Add(2*day)) || !slices.Equal(f.Quantiles(0.5, 2), []float64{3, 4}) {
		t.Errorf("the forecast is %+v", f)
	}
}

func TestTheLastDayRepeatsPastTheHorizon(t *testing.T) {
	target := lastOf([]float64{1, 2, 3, 4, 5, 6, 7, 8, 9}, 8*time.Hour, 2)
	for horizon, want := range map[time.Duration][]float64{
		32 * time.Hour: {4, 5, 6, 7, 5, 6, 7, 5},
		8 * time.Hour:  {4, 2, 3, 4, 2, 3, 4, 2},
	} {
		rolling := roll(t, target, Oracle(target), day, horizon)
		if got := rolling.Latest(target.Split.Add(day-1)).Quantiles(0.3, 8); !slices.Equal(got, want) {
			t.Errorf("with a horizon of %s the forecast is %v, want %v", horizon, got, want)
		}
		if next := target.Split.Add(day); rolling.Latest(next).At(next).Mean != 7 {
			t.Errorf("with a horizon of %s the second forecast is not in force at its origin", horizon)
		}
	}
}

func TestBaselinesBridgeGaps(t *testing.T) {
	target := lastOf([]float64{1, nan, 3, 4, nan, nan, nan, 8, 9}, 8*time.Hour, 1)
	for name, c := range map[string]struct {
		f    Forecaster
		want []float64
	}{
		"seasonal-naive": {SeasonalNaive(target), []float64{4, 4, 3}},
		"empirical":      {Empirical(target), []float64{2.5, 2.5, 3}},
		"oracle":         {Oracle(target), []float64{4, 8, 9}},
	} {
		if got := roll(t, target, c.f, day, day)[0].Quantiles(0.5, 3); !slices.Equal(got, c.want) {
			t.Errorf("%s gives %v, want %v", name, got, c.want)
		}
	}
}

func TestAConstantSeriesGivesThatConstant(t *testing.T) {
	for name, model := range models {
		for _, level := range []float64{0, 0.1, 500, -3} {
			values := slices.Repeat([]float64{level}, 15*24)
			values[30] = nan
			target := lastOf(values, time.Hour, 2)
			for _, d := range roll(t, target, model(t, target), day, day)[1].Steps {
				if !reflect.DeepEqual(d, certain(level)) {
					t.Fatalf("%s forecasts %+v of a constant %v", name, d, level)
				}
			}
		}
	}
}

// awkward series are all solar, with 20 days of hourly steps.
var awkward = map[string]func(i int, y float64) float64{
	"plain":              func(_ int, y float64) float64 { return y },
	"tiny":               func(_ int, y float64) float64 { return y * 1e-12 },
	"huge":               func(_ int, y float64) float64 { return y * 1e12 },
	"mostly gaps":        func(i int, y float64) float64 { return missingIf(i*i%97 > 15, y) },
	"a late start":       func(i int, y float64) float64 { return missingIf(i < 13*24, y) },
	"an outage":          func(i int, y float64) float64 { return missingIf(i > 9*24 && i < 17*24, y) },
	"snow, then sun":     func(i int, y float64) float64 { return y * indicator(i > 15*24) },
	"sun, then snow":     func(i int, y float64) float64 { return y * indicator(i < 14*24) },
	"a glimmer, and sun": func(i int, y float64) float64 { return y * max(1e-4, indicator(i > 14*24)) },
}

func missingIf(missing bool, y float64) float64 {
	if missing {
		return nan
	}
	return y
}

func TestAwkwardSeriesGetSensibleForecasts(t *testing.T) {
	for kind, change := range awkward {
		values := changed(sunny(20, time.Hour), change)
		target, peak := lastOf(values, time.Hour, 5), slices.Max(observed(values))
		for name, model := range models {
			// Roll itself refuses what is not finite.
			for _, f := range roll(t, target, model(t, target), day, 2*day) {
				for k, d := range f.Steps {
					low, high := d.Quantile(0), d.Quantile(1)
					sensible := slices.IsSorted(d.Knots) && low <= d.Mean && d.Mean <= high
					if name != "deepar-paper" {
						sensible = sensible && low >= 0 && high <= 1.25*peak && (k%24 > 3 || high == 0)
					}
					if !sensible {
						t.Fatalf("%s: %s gives %+v at step %d from %s", kind, name, d, k, stamp(f.Origin))
					}
				}
			}
		}
	}
}

func TestAnyStepWorks(t *testing.T) {
	for _, step := range []time.Duration{7 * time.Minute, 90 * time.Minute, 12 * time.Hour, day, 7 * day} {
		values := changed(make([]float64, 12*stepsPerDay(step)), func(i int, _ float64) float64 { return 10 + math.Sin(float64(i)) })
		target := lastOf(values, step, 0)
		for _, paper := range []bool{false, true} {
			f := roll(t, target, trained(small(paper, 30))(t, target), day, day)[0]
			if median := f.Steps[0].Quantile(0.5); len(f.Steps) != target.Steps(day) || math.Abs(median-10) > 6 {
				t.Errorf("with steps of %s, %d steps begin at %v", step, len(f.Steps), median)
			}
		}
	}
}
