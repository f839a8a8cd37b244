package deepar

import (
	"encoding"
	"math"
	"math/rand/v2"
	"testing"
)

var nan = float32(math.NaN())

// smallConfig has a width that needs padding, and a lag longer than a span.
func smallConfig(cell Cell, likelihood Likelihood) Config {
	return Config{
		Lags: []int{1, 3, 20}, Features: 2, Layers: 2, Hidden: 5, Dropout: 0.25,
		Cell: cell, Likelihood: likelihood, LearningRate: 0.01, Clip: 1, WeightDecay: 0.01, Seed: 7,
	}
}

func skipIfShort(t *testing.T) {
	if testing.Short() {
		t.Skip("slow under emulation")
	}
}

func eachKind(t *testing.T, test func(t *testing.T, config Config)) {
	for _, cell := range []Cell{LSTM, GRU} {
		for _, likelihood := range []Likelihood{Gaussian, StudentT, NegativeBinomial} {
			t.Run(string(cell)+"/"+string(likelihood), func(t *testing.T) { test(t, smallConfig(cell, likelihood)) })
		}
	}
}

func fill(n int, value func() float64) []float32 {
	values := make([]float32, n)
	for i := range values {
		values[i] = float32(value())
	}
	return values
}

// randomBatch has counts for targets, which suit every likelihood.
func randomBatch(c Config, seed uint64, windows, steps int) []Window {
	random := rand.New(rand.NewPCG(seed, 0))
	count := func() float64 { return float64(random.IntN(6)) }
	batch := make([]Window, windows)
	for i := range batch {
		batch[i] = Window{
			Past: fill(10, count), Target: fill(steps, count),
			Features: fill(steps*c.Features, random.NormFloat64), Scale: 2,
		}
	}
	return batch
}

// awkwardBatch has uneven lengths, weights and scales, and missing values.
func awkwardBatch(c Config, seed uint64, windows, steps int) []Window {
	random := rand.New(rand.NewPCG(seed, 1))
	batch := randomBatch(c, seed, windows, steps)
	for i := range batch {
		w, n := &batch[i], steps-i%4
		w.Target, w.Features, w.Weight = w.Target[:n], w.Features[:n*c.Features], fill(n, random.Float64)
		w.Scale = float32(int(1) << (i % 3))
		w.Target[random.IntN(n)], w.Target[random.IntN(n)], w.Past[9-i%5] = nan, nan, nan
	}
	return batch
}

func mustTrainer(t testing.TB, c Config) *Trainer {
	t.Helper()
	trainer, err := NewTrainer(c)
	if err != nil {
		t.Fatal(err)
	}
	return trainer
}

func mustStep(t testing.TB, trainer *Trainer, batch []Window, threads int) float64 {
	loss, err := trainer.Step(batch, threads)
	if err != nil {
		t.Fatal(err)
	}
	return loss
}

func mustLoss(t testing.TB, m *Model, batch []Window) float64 {
	t.Helper()
	loss, err := m.Loss(batch, 1)
	if err != nil {
		t.Fatal(err)
	}
	return loss
}

func mustSample(t testing.TB, m *Model, request Request, threads int) [][]float32 {
	t.Helper()
	paths, err := m.Sample(request, threads)
	if err != nil {
		t.Fatal(err)
	}
	return paths
}

func mustMarshal(t testing.TB, value encoding.BinaryMarshaler) []byte {
	t.Helper()
	data, err := value.MarshalBinary()
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// mustGradient returns the loss that Step would, and its gradient.
func mustGradient(t testing.TB, trainer *Trainer, batch []Window) (float64, []float64) {
	loss, weight, err := trainer.differentiate(batch, 1)
	if err != nil {
		t.Fatal(err)
	}
	gradient := make([]float64, len(trainer.gradient))
	for i, sum := range trainer.gradient {
		gradient[i] = float64(sum) / weight
	}
	return loss, gradient
}
