package forecast

import (
	"bytes"
	"errors"
	"math"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/wattflow/wattflow/internal/base/codec"
	"github.com/wattflow/wattflow/internal/numeric/rng"
)

func TestAnEnsembleWithRefitsResumesToTheSameBits(t *testing.T) {
	sun := withRuns(lastOf(sunny(16, time.Hour), time.Hour, 4), day)
	targets := []Target{sun, withRuns(lastOf(windy(16), time.Hour, 4), day), sun}
	whole := &host{}
	want, err := Refit(whole, TrainEnsemble, smallEnsemble(day, day), targets, Refits{Every: 2 * day})
	if err != nil || len(want.Models) != 2 || !slices.Equal(want.Models[1].Groups[1].Targets, []int{0, 2}) {
		t.Fatalf("there are %d fits (%v)", len(want.Models), err)
	}
	// Stopping at every checkpoint visits those within DeepAR, between the groups and between the fits.
	h := &host{threads: 3, stopEvery: 1}
	got, err := Fits[Ensemble]{}, errStopped
	for errors.Is(err, errStopped) {
		got, err = Refit(h, TrainEnsemble, smallEnsemble(day, day), targets, Refits{Every: 2 * day})
	}
	if err != nil || h.steps != whole.steps || !bytes.Equal(codec.Append(nil, &got, nil), codec.Append(nil, &want, nil)) {
		t.Errorf("the stopped training took %d steps for %d, and gave another model (%v)", h.steps, whole.steps, err)
	}
}

func TestRefitsOnDoublingCountOnlyTheDaysWithWeather(t *testing.T) {
	target := lastOf(make([]float64, 100*24), time.Hour, 0)
	target.Split, target.Until = target.Start.Add(30*day), target.Start.Add(100*day)
	for firstRun, want := range map[time.Duration][]time.Duration{
		-day:                 {0, 30 * day},
		20*day + 5*time.Hour: {0, 10 * day, 30 * day},
		40 * day:             {0, day, 3 * day, 7 * day, 15 * day, 31 * day, 63 * day},
	} {
		target.Weather = &Weather{Runs: []Run{{Published: target.Start.Add(firstRun)}}}
		if got := (Refits{OnDoubling: true}).delays([]Target{target}); !slices.Equal(got, want) {
			t.Errorf("with weather from %v, it trains after %v, want %v", firstRun, got, want)
		}
	}
}

func TestARefitIsATrainingAtThatOrigin(t *testing.T) {
	values, recipe := sunny(14, time.Hour), small(false, 20)
	target, last := lastOf(values, time.Hour, 5), lastOf(values, time.Hour, 1)
	fits, err := Refit(&host{}, Train, recipe, []Target{target}, Refits{Every: 2 * day})
	if err != nil || len(fits.Models) != 3 {
		t.Fatalf("there are %d fits (%v)", len(fits.Models), err)
	}
	got := roll(t, target, fits.InTurn(target, func(m Model, target Target) (Forecaster, error) { return forecaster(t, m, target), nil }), day, day)
	once, late := roll(t, target, trained(recipe)(t, target), day, day), roll(t, last, trained(recipe)(t, last), day, day)
	if !reflect.DeepEqual(got[:2], once[:2]) || reflect.DeepEqual(got[2], once[2]) || !reflect.DeepEqual(got[4], late[0]) {
		t.Error("the forecasts are not those of the latest fit")
	}
}

func TestABlendFindsTheGoodMemberAndTheRightBand(t *testing.T) {
	for good := range members {
		random, r := rng.New(1, "truth"), new(Record)
		for range 2000 {
			o := &opinion{record: r}
			for m := range members {
				// The good member's band is a third too narrow, and the others guess.
				centre := 5 * random.NormFloat64() * indicator(m != good)
				for i, score := range knotScores {
					o.quantiles[m][i] = centre + score/1.5
				}
			}
			o.join(r.weights(0))
			o.learn(random.NormFloat64(), 0.1, false)
		}
		if w := r.weights(0); w[good] < 0.95 || math.Abs(r.stretch()-1.45) > 0.12 {
			t.Errorf("with member %d the good one, the weights are %v and the stretch is %v", good, w, r.stretch())
		}
	}
}

func TestAnEnsembleTakesAnyStepSignAndVariable(t *testing.T) {
	for _, step := range []time.Duration{7 * time.Minute, 90 * time.Minute, 12 * time.Hour, day, 7 * day} {
		for _, level := range []float64{0, 10} {
			values := changed(make([]float64, max(60, 12*stepsPerDay(step))), func(i int, _ float64) float64 { return level + math.Sin(float64(i)) })
			target := lastOf(values, step, 0)
			target.Split = target.Split.Add(-2 * step)
			target = withRuns(withCovariate(target, changed(values, func(i int, y float64) float64 { return 1e20 * y })), day)
			f := roll(t, target, blended(step, 2*step, 0)(t, target), step, 2*step)[0]
			if median, truth := f.Steps[0].Quantile(0.5), target.Actual(&f, 0); math.Abs(median-truth) > 0.5 {
				t.Errorf("with steps of %s, the median is %v and the truth %v", step, median, truth)
			}
		}
	}
}

func TestPinballAndMAPE(t *testing.T) {
	target := lastOf([]float64{1, 1, 1, 50, 0, nan}, 8*time.Hour, 1)
	uniform := Distribution{50, []float64{0, 100}}
	forecasts := []Rolling{{{Start: target.Split, Step: target.Step, Steps: []Distribution{certain(40), uniform, uniform}}}}
	// At 0, the level p loses (1 - p) 100 p, whose mean over the percentiles is 101/6.
	s, byLead := Score([]Target{target}, forecasts), ScoreByLead([]Target{target}, forecasts)
	if math.Abs(s.Pinball-(5+101.0/6)/2) > 1e-9 || s.MAPE != 20 {
		t.Errorf("the scores are %+v", s)
	}
	if len(byLead) != 2 || byLead[0].Pinball != 5 || byLead[1].Lead != 8*time.Hour || byLead[1].MAE != 50 || !math.IsNaN(byLead[1].MAPE) {
		t.Errorf("the scores by lead are %+v", byLead)
	}
}
