package deepar

import (
	"bytes"
	"errors"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/wattflow/wattflow/internal/numeric/deepar/kernel"
)

func TestSameBitsFromAnyThreadsAndKernels(t *testing.T) {
	eachKind(t, func(t *testing.T, config Config) {
		if config.Likelihood != Gaussian {
			skipIfShort(t)
		}
		config.Hidden = 19
		run := func(kernels string, threads ...int) []any {
			t.Setenv("WATTFLOW_KERNELS", kernels)
			trainer := mustTrainer(t, config)
			if name := trainer.model.kernels.Name; name != kernels {
				t.Fatalf("asked for %s, got %s", kernels, name)
			}
			var results []any
			for step, n := range threads {
				results = append(results, mustStep(t, trainer, awkwardBatch(config, uint64(step), 13, spanSteps+5), n))
			}
			batch := awkwardBatch(config, 9, 12, 8)
			loss, err := trainer.Model().Loss(batch, threads[0])
			request := Request{Context: batch[1], Horizon: 8, Features: batch[0].Features, Paths: 12, Seed: 3}
			return append(results, loss, err, mustMarshal(t, trainer), mustSample(t, trainer.Model(), request, threads[0]))
		}
		want := run("portable", 1, 1, 1)
		for _, set := range kernel.Available() {
			if !reflect.DeepEqual(run(set.Name, 3, 0, 2), want) {
				t.Errorf("%s on several threads differs from portable on one", set.Name)
			}
		}
	})
}

func TestStepAllocatesNothing(t *testing.T) {
	skipIfShort(t)
	eachKind(t, func(t *testing.T, config Config) {
		trainer, batch := mustTrainer(t, config), awkwardBatch(config, 1, 12, 20)
		for _, threads := range []int{1, 2} {
			if allocations := testing.AllocsPerRun(20, func() { mustStep(t, trainer, batch, threads) }); allocations != 0 {
				t.Errorf("%d threads: %g allocations a step", threads, allocations)
			}
		}
	})
}

// The process is y(t) = 0.8·y(t-3) + x(t) + 0.2·noise, with a known x and some values missing.
func TestLearnsAKnownProcess(t *testing.T) {
	skipIfShort(t)
	random := rand.New(rand.NewPCG(1, 1))
	xs := fill(20_000, func() float64 { return random.NormFloat64() / 2 })
	ys := make([]float32, len(xs))
	for i := 3; i < len(ys); i++ {
		ys[i] = 0.8*ys[i-3] + xs[i] + 0.2*float32(random.NormFloat64())
	}
	gappy := slices.Clone(ys)
	for i := 50; i < len(gappy); i += 97 {
		gappy[i] = nan
	}
	window := func(ys []float32, start, steps int) Window {
		return Window{Past: ys[:start], Target: ys[start:][:steps], Features: xs[start:][:steps]}
	}
	for _, cell := range []Cell{LSTM, GRU} {
		trainer := mustTrainer(t, Config{
			Lags: []int{1, 3}, Features: 1, Layers: 1, Hidden: 12, Cell: cell, Likelihood: Gaussian, LearningRate: 0.02, Clip: 1,
		})
		batch := make([]Window, 10)
		for step := range 500 {
			for i := range batch {
				batch[i] = window(gappy, 3+random.IntN(15_000), 12)
			}
			trainer.model.config.LearningRate = 0.02 * (1 - float64(step)/500)
			mustStep(t, trainer, batch, 1)
		}
		var heldOut []Window
		for start := 16_000; start < 19_900; start += 12 {
			heldOut = append(heldOut, window(ys, start, 12))
		}
		entropy := math.Log(0.2 * math.Sqrt(2*math.Pi*math.E))
		if loss := mustLoss(t, trainer.Model(), heldOut); math.Abs(loss-entropy) > 0.06 {
			t.Errorf("%s: held-out loss %g, the process's entropy is %g", cell, loss, entropy)
		}
		// Three steps see one noise term; the next three add 0.8 of an earlier draw's.
		paths := mustSample(t, trainer.Model(), Request{Context: window(ys, 17_000, 4), Horizon: 6, Features: make([]float32, 6), Paths: 2000}, 1)
		for step, want := range map[int][2]float64{1: {0.8, 0.2}, 4: {0.64, 0.2 * math.Hypot(1, 0.8)}} {
			mean, sd := moments(paths, step)
			if wantMean := want[0] * float64(ys[17_002]); math.Abs(mean-wantMean) > 0.06 || math.Abs(sd-want[1]) > 0.03 {
				t.Errorf("%s, step %d: mean %g and deviation %g, want %g and %g", cell, step, mean, sd, wantMean, want[1])
			}
		}
	}
}

func TestFailedStepChangesNothing(t *testing.T) {
	config := smallConfig(LSTM, NegativeBinomial)
	infinite := float32(math.Inf(1))
	for want, spoil := range map[string]func(w *Window){
		"window 6: 2 weights for 9 steps":        func(w *Window) { w.Weight = []float32{1, 1} },
		"window 6: 17 feature values":            func(w *Window) { w.Features = w.Features[1:] },
		"window 6: the scale is -1":              func(w *Window) { w.Scale = -1 },
		"window 6: the target at step 2 is +Inf": func(w *Window) { w.Target[2] = infinite },
		"window 6: the target at step 2 is -1":   func(w *Window) { w.Target[2] = -1 },
		"window 6: a past value is +Inf":         func(w *Window) { w.Past[9] = infinite },
		"window 6: the weight at step 0 is NaN":  func(w *Window) { w.Weight = slices.Repeat([]float32{nan}, 9) },
		"window 6: feature 1 at step 2 is NaN":   func(w *Window) { w.Features[5] = nan },
		"diverged":                               func(w *Window) { w.Target[2], w.Scale = 1e38, 1e-9 },
	} {
		trainer, batch := mustTrainer(t, config), randomBatch(config, 1, 8, 9)
		undisturbed := mustTrainer(t, config)
		spoil(&batch[6])
		if _, err := trainer.Step(batch, 2); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
		batch = randomBatch(config, 2, 8, 9)
		mustStep(t, trainer, batch, 2)
		mustStep(t, undisturbed, batch, 2)
		if !bytes.Equal(mustMarshal(t, trainer), mustMarshal(t, undisturbed)) {
			t.Errorf("%q left a trace", want)
		}
	}
}

func TestSentinelErrors(t *testing.T) {
	config := smallConfig(GRU, Gaussian)
	trainer, features := mustTrainer(t, config), make([]float32, 2)
	before := mustMarshal(t, trainer.Model())
	for _, batch := range [][]Window{
		nil, {{}}, {{Target: []float32{nan}, Features: features}}, {{Target: []float32{1}, Weight: []float32{0}, Features: features}},
	} {
		if _, err := trainer.Step(batch, 2); !errors.Is(err, ErrNoTargets) {
			t.Errorf("%v gave %v", batch, err)
		}
	}
	if _, err := trainer.Step([]Window{{Target: []float32{1e30}, Features: features}}, 1); !errors.Is(err, ErrNotFinite) {
		t.Errorf("an overflowing gradient gave %v", err)
	}
	rate := &trainer.model.config.LearningRate
	*rate = 1e300
	if _, err := trainer.Step(randomBatch(config, 1, 2, 5), 1); !errors.Is(err, ErrNotFinite) {
		t.Errorf("an overflowing update gave %v", err)
	}
	if *rate = config.LearningRate; trainer.steps != 0 || !bytes.Equal(before, mustMarshal(t, trainer.Model())) {
		t.Error("failed steps changed the model")
	}
}

func TestConstantSeriesStaysFinite(t *testing.T) {
	skipIfShort(t)
	eachKind(t, func(t *testing.T, config Config) {
		config.LearningRate, config.Features = 0.1, 0
		trainer, batch := mustTrainer(t, config), []Window{{Target: make([]float32, 20)}}
		for step := range 400 {
			trainer.model.config.LearningRate = 0.1 * (1 - float64(step)/400)
			mustStep(t, trainer, batch, 1)
		}
		paths := mustSample(t, trainer.Model(), Request{Context: batch[0], Horizon: 1, Paths: 200}, 1)
		if mean, sd := moments(paths, 0); math.Abs(mean) > 0.05 || sd > 0.15 {
			t.Errorf("a series of zeros gives mean %g and deviation %g", mean, sd)
		}
	})
}

func TestPaddingStaysZero(t *testing.T) {
	eachKind(t, func(t *testing.T, config Config) {
		trainer := mustTrainer(t, config)
		for step := range 3 {
			mustStep(t, trainer, awkwardBatch(config, uint64(step), 6, 20), 1)
		}
		padding := slices.Clone(trainer.model.weights)
		trainer.model.eachWeight(func(i int) { padding[i] = 0 })
		if slices.Min(padding) != 0 || slices.Max(padding) != 0 {
			t.Error("a padding weight moved")
		}
	})
}

func TestValidateNamesEveryFault(t *testing.T) {
	_, err := NewTrainer(Config{Lags: []int{0}, Features: -1, Dropout: 1, Cell: "rnn", LearningRate: math.NaN(), Clip: -1, WeightDecay: math.Inf(1)})
	for _, want := range []string{"lag", "features", "layers", "hidden", "dropout", `"rnn"`, "likelihood", "learning rate", "clip", "decay"} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q is not in: %v", want, err)
		}
	}
	huge := smallConfig(LSTM, Gaussian)
	huge.Hidden = math.MaxInt
	if _, err := NewTrainer(huge); err == nil || !strings.Contains(err.Error(), "too large") {
		t.Errorf("a huge network gave %v", err)
	}
}
