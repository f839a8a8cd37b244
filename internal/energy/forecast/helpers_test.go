package forecast

import (
	"context"
	"errors"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/wattflow/wattflow/datasets"
	"github.com/wattflow/wattflow/internal/base/param"
	"github.com/wattflow/wattflow/internal/numeric/rng"
)

var (
	epoch = time.Date(2025, 3, 1, 0, 0, 0, 0, time.UTC)
	nan   = math.NaN()
)

// sunny returns days of solar power, from 6:00 to 18:00, under clouds that last some hours.
func sunny(days int, step time.Duration) []float64 {
	random, keep := rng.New(1, "clouds"), math.Exp(-step.Hours()/8)
	values, cloud := make([]float64, days*stepsPerDay(step)), 0.0
	for i := range values {
		cloud = keep*cloud + math.Sqrt(1-keep*keep)*random.NormFloat64()
		if hour := math.Mod(float64(i)*step.Hours(), 24); hour > 6 && hour < 18 {
			values[i] = 1000 * math.Sin((hour-6)/12*math.Pi) / (1 + math.Exp(-1.5*cloud))
		}
	}
	return values
}

// lastOf returns a target whose windows are its last days.
func lastOf(values []float64, step time.Duration, days int) Target {
	s := datasets.Series{Name: "plant", Start: epoch, Step: step, Values: values}
	return Target{Series: s, Split: s.End().Add(-time.Duration(days) * day), Until: s.End()}
}

func withCovariate(t Target, values []float64) Target {
	t.Covariates = []datasets.Series{{Name: "weather", Start: t.Start, Step: t.Step, Values: values}}
	return t
}

// small returns a recipe that trains in milliseconds. With 0 batches it stops early.
func small(paper bool, batches int) Recipe {
	r := Recipe{Network: param.Defaults[Network](), Paper: paper, Horizon: day, Seed: 1}
	r.Layers, r.Hidden, r.BatchSize, r.LearningRate = 1, 8, 5, 0.01
	if batches > 0 {
		r.Batches = &batches
	}
	return r
}

var errStopped = errors.New("stopped")

// host stops a training after every so many steps, if that is above 0, and keeps its checkpoint.
type host struct {
	threads, stopEvery, steps int
	saved                     []byte
}

func (h *host) Context() context.Context { return context.Background() }
func (h *host) Threads() int             { return h.threads + h.steps%2 }
func (h *host) Progress(int, int)        { h.steps++ }
func (h *host) Resume() ([]byte, error)  { return h.saved, nil }

func (h *host) Checkpoint(state func() ([]byte, error)) (err error) {
	if h.stopEvery > 0 && h.steps%h.stopEvery == 0 {
		h.saved, err = state()
		return errors.Join(err, errStopped)
	}
	return nil
}

func train(tb testing.TB, r Recipe, targets ...Target) Model {
	tb.Helper()
	m, err := Train(&host{}, r, targets)
	if err != nil {
		tb.Fatal(err)
	}
	return m
}

func roll(tb testing.TB, t Target, f Forecaster, refresh, horizon time.Duration) Rolling {
	tb.Helper()
	rolling, err := Roll(tb.Context(), t, f, t.Origins(refresh), horizon, func() {})
	if err != nil {
		tb.Fatal(err)
	}
	return rolling
}

func forecaster(tb testing.TB, m Model, t Target) Forecaster {
	tb.Helper()
	f, err := m.Forecaster(t, 50, func() int { return 1 })
	if err != nil {
		tb.Fatal(err)
	}
	return f
}

func score(tb testing.TB, t Target, f Forecaster, horizon time.Duration) Scores {
	tb.Helper()
	return Score([]Target{t}, []Rolling{roll(tb, t, f, horizon, horizon)})
}

// maker trains a model, if it needs that, and returns its forecaster.
type maker func(testing.TB, Target) Forecaster

func trained(r Recipe) maker {
	return func(tb testing.TB, t Target) Forecaster { return forecaster(tb, train(tb, r, t), t) }
}

func smallEnsemble(stride, horizon time.Duration) EnsembleRecipe {
	return EnsembleRecipe{DeepAR: small(false, 30), Stride: stride, Horizon: horizon}
}

func blended(stride, horizon, refit time.Duration) maker {
	return func(tb testing.TB, t Target) Forecaster {
		fits, err := Refit(&host{}, TrainEnsemble, smallEnsemble(stride, horizon), []Target{t}, Refits{Every: refit})
		if err != nil {
			tb.Fatal(err)
		}
		return EnsembleForecaster(fits, 0, t, 20, func() int { return 1 })
	}
}

// models are all those that may not see the future.
var models = map[string]maker{
	"seasonal-naive": func(_ testing.TB, t Target) Forecaster { return SeasonalNaive(t) },
	"empirical":      func(_ testing.TB, t Target) Forecaster { return Empirical(t) },
	"deepar":         trained(small(false, 0)),
	"ensemble":       blended(day, day, 0),
	"deepar-paper":   trained(small(true, 30)),
}

func changed(values []float64, change func(i int, y float64) float64) []float64 {
	values = slices.Clone(values)
	for i, y := range values {
		values[i] = change(i, y)
	}
	return values
}
