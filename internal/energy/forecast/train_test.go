package forecast

import (
	"bytes"
	"errors"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/wattflow/wattflow/internal/base/codec"
	"github.com/wattflow/wattflow/internal/numeric/deepar"
)

func TestTrainingResumesToTheSameBits(t *testing.T) {
	targets := []Target{lastOf(sunny(10, 2*time.Hour), 2*time.Hour, 1)}
	for name, recipe := range map[string]Recipe{"ours": small(false, 0), "the paper's": small(true, 0), "fixed": small(false, 75)} {
		want := train(t, recipe, targets...)
		// 25 stops at every check of the held-out days, and at the very end.
		for _, every := range []int{13, 25} {
			h := &host{threads: 2, stopEvery: every}
			got, err := Train(h, recipe, targets)
			for errors.Is(err, errStopped) {
				got, err = Train(h, recipe, targets)
			}
			if err != nil || h.steps != len(want.Curve) || !bytes.Equal(codec.Append(nil, &got, nil), codec.Append(nil, &want, nil)) {
				t.Errorf("%s, stopped every %d steps, took %d steps for %d and gave another model (%v)", name, every, h.steps, len(want.Curve), err)
			}
		}
	}
}

func TestBatchesIsExact(t *testing.T) {
	for _, paper := range []bool{false, true} {
		curve := train(t, small(paper, 57), lastOf(sunny(10, time.Hour), time.Hour, 1)).Curve
		if len(curve) != 57 || slices.ContainsFunc(curve, func(l Loss) bool { return !math.IsNaN(l.Validation) }) {
			t.Errorf("the curve is %v", curve)
		}
	}
}

func TestEarlyStoppingKeepsTheBestWeights(t *testing.T) {
	targets := []Target{lastOf(sunny(10, time.Hour), time.Hour, 1)}
	m := train(t, small(false, 0), targets...)
	rule, best := m.Recipe.stopping(), len(m.Curve)-m.Recipe.stopping().patience-1
	if len(m.Curve) >= rule.most {
		t.Fatal("the training did not stop early")
	}
	var network deepar.Model
	if err := network.UnmarshalBinary(m.Weights); err != nil {
		t.Fatal(err)
	}
	c, err := newCourse(t.Context(), m, learnable(targets), maxDays, true)
	if err != nil {
		t.Fatal(err)
	}
	kept, err := network.Loss(c.heldOut, 1)
	if err != nil || kept != m.Curve[best].Validation {
		t.Errorf("the kept weights score %v, and the best %v (%v)", kept, m.Curve[best].Validation, err)
	}
	if slices.ContainsFunc(m.Curve, func(l Loss) bool { return l.Validation < kept-minGain }) {
		t.Errorf("better weights than those of %v were seen", kept)
	}
}

func TestDivergenceIsAClearError(t *testing.T) {
	for _, recipe := range []Recipe{small(false, 40), small(true, 40), small(false, 0), small(true, 0)} {
		for _, recipe.LearningRate = range []float64{1e3, 1e30, 1e300} {
			_, err := Train(&host{}, recipe, []Target{lastOf(sunny(10, time.Hour), time.Hour, 1)})
			if err == nil || !strings.Contains(err.Error(), "diverged") || !strings.Contains(err.Error(), "learning_rate") {
				t.Errorf("at a rate of %g the error is %v", recipe.LearningRate, err)
			}
		}
	}
}

func TestUntrainableSeriesAreClearErrors(t *testing.T) {
	week := sunny(7, time.Hour)
	long, counts := small(false, 1), small(true, 1)
	long.Context, counts.Likelihood = 6*day, "negative-binomial"
	for want, c := range map[string]struct {
		recipe  Recipe
		targets []Target
	}{
		"too short":   {long, []Target{lastOf(week, time.Hour, 1)}},
		"mostly gaps": {small(false, 1), []Target{lastOf(changed(week, func(i int, y float64) float64 { return missingIf(i%50 > 0, y) }), time.Hour, 1)}},
		"same step":   {small(false, 1), []Target{lastOf(week, time.Hour, 1), lastOf(week, 2*time.Hour, 1)}},
		"no negative": {counts, []Target{lastOf(changed(week, func(_ int, y float64) float64 { return y - 1 }), time.Hour, 1)}},
	} {
		if _, err := Train(&host{}, c.recipe, c.targets); err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), `"plant"`) {
			t.Errorf("the error is %v, want %q", err, want)
		}
	}
}

func TestEveryCellAndLikelihoodLearns(t *testing.T) {
	target := lastOf(changed(sunny(40, time.Hour), func(_ int, y float64) float64 { return math.Round(y / 20) }), time.Hour, 10)
	const soon = 2 * time.Hour
	naive := score(t, target, SeasonalNaive(target), soon).WQL
	for _, paper := range []bool{false, true} {
		recipe := small(paper, 200)
		for _, choice := range [][2]string{{"lstm", "gaussian"}, {"gru", "student-t"}, {"gru", "negative-binomial"}} {
			recipe.Cell, recipe.Likelihood = choice[0], choice[1]
			if wql := score(t, target, trained(recipe)(t, target), soon).WQL; !(wql < 0.8*naive) {
				t.Errorf("%v (paper: %v) has a WQL of %v, and the naive forecast %v", choice, paper, wql, naive)
			}
		}
	}
}

func TestOursBeatsEmpiricalAndItsNetworkMatters(t *testing.T) {
	target := lastOf(sunny(120, time.Hour), time.Hour, 60)
	m := train(t, small(false, 0), target)
	ours, empirical := score(t, target, forecaster(t, m, target), day), score(t, target, Empirical(target), day)
	if !(ours.WQL < empirical.WQL && ours.Coverage80Daylight > 0.7 && ours.Coverage80Daylight < 0.9) {
		t.Errorf("a day ahead, ours scores %+v, and the empirical forecast %+v", ours, empirical)
	}
	with := score(t, target, forecaster(t, m, target), 3*time.Hour).WQL
	m.Weights = nil
	if without := score(t, target, forecaster(t, m, target), 3*time.Hour).WQL; !(with < 0.85*without) {
		t.Errorf("three hours ahead, the WQL is %v with the network and %v without", with, without)
	}
}

func TestAGoodCovariateHelps(t *testing.T) {
	plain := lastOf(sunny(50, time.Hour), time.Hour, 10)
	informed := withCovariate(plain, changed(plain.Values, func(i int, y float64) float64 { return y * (3 + 0.1*math.Sin(float64(i))) }))
	for share, recipe := range map[float64]Recipe{0.4: small(false, 0), 0.9: small(true, 400)} {
		model := trained(recipe)
		with, without := score(t, informed, model(t, informed), day).WQL, score(t, plain, model(t, plain), day).WQL
		if !(with < share*without) {
			t.Errorf("the WQL is %v with the covariate and %v without (paper: %v)", with, without, recipe.Paper)
		}
	}
}
