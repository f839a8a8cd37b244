//go:build unix

package main

import (
	"cmp"
	"errors"
	"math/rand/v2"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/wattflow/wattflow/internal/numeric/deepar"
	"github.com/wattflow/wattflow/internal/numeric/deepar/kernel"
	"github.com/wattflow/wattflow/internal/testenv"
)

const (
	bareInputs = 8
	batchSize  = 50
	day        = 144
	paths      = 100
)

func paperConfig(lags []int, inputs int) deepar.Config {
	return deepar.Config{
		Lags: lags, Features: inputs - len(lags), Layers: 2, Hidden: 40, Dropout: 0.1,
		Cell: deepar.LSTM, Likelihood: deepar.Gaussian, LearningRate: 1e-3, Clip: 10,
	}
}

// stepFlops counts the matrix products of an LSTM's training step and nothing else: each
// weight works forward, backward and for its gradient, but no gradient flows to the inputs.
func stepFlops(c deepar.Config) float64 {
	gates := 4 * c.Hidden
	first, others := gates*(len(c.Lags)+c.Features), gates*c.Hidden*(2*c.Layers-1)+2*c.Hidden
	return float64(2 * batchSize * 2 * day * (2*first + 3*others))
}

// workload is a network and a fixed random batch. It keeps its first error.
type workload struct {
	trainer *deepar.Trainer
	batch   []deepar.Window
	err     error
}

func newWorkload(c deepar.Config) *workload {
	random := rand.New(rand.NewPCG(1, 1))
	values := func(n int) []float32 {
		values := make([]float32, n)
		for i := range values {
			values[i] = random.Float32()
		}
		return values
	}
	w := &workload{}
	for range batchSize {
		w.batch = append(w.batch, deepar.Window{Past: values(8 * day), Target: values(2 * day), Features: values(2 * day * c.Features)})
	}
	w.trainer, w.err = deepar.NewTrainer(c)
	return w
}

func (w *workload) step(threads int) {
	if w.err == nil {
		_, w.err = w.trainer.Step(w.batch, threads)
	}
}

func (w *workload) sample() {
	if w.err != nil {
		return
	}
	first := w.batch[0]
	half := len(first.Features) / 2
	context := deepar.Window{Past: first.Past, Target: first.Target[:day], Features: first.Features[:half]}
	_, w.err = w.trainer.Model().Sample(deepar.Request{Context: context, Horizon: day, Features: first.Features[half:], Paths: paths}, 1)
}

// cpuMs returns the CPU time of a call.
func cpuMs(f func()) float64 {
	start := testenv.CPUTime()
	f()
	return (testenv.CPUTime() - start).Seconds() * 1e3
}

// burstMs returns the wall time of a call among others, as in a training loop. The first is
// not timed: it lets the system spread the threads over its processors.
func burstMs(f func()) float64 {
	const calls = 3
	f()
	start := time.Now()
	for range calls {
		f()
	}
	return time.Since(start).Seconds() * 1e3 / calls
}

func median(rounds int, measure func() float64) float64 {
	values := make([]float64, rounds)
	for i := range values {
		values[i] = measure()
	}
	slices.Sort(values)
	return values[rounds/2]
}

func medianCPU(rounds int, f func()) float64 {
	return median(rounds, func() float64 { return cpuMs(f) })
}

// alone measures what needs no peer. Both sides of each ratio are timed in every round,
// so that a change in the machine's load falls on both.
func alone(rounds int) ([]row, error) {
	set, err := kernel.Select()
	if err != nil {
		return nil, err
	}
	config := paperConfig([]int{1}, bareInputs)
	flops, w := stepFlops(config), newWorkload(config)
	peakRounds := int(flops / set.Peak(1))
	peak := func() { set.Peak(peakRounds) }
	twoPeaks := func() {
		var both sync.WaitGroup
		both.Go(peak)
		peak()
		both.Wait()
	}
	one, two := func() { w.step(1) }, func() { w.step(2) }
	two()
	rows := []row{
		rowf("kernels", "%s, %d processors", set.Name, runtime.NumCPU()),
		rowf("training step", "%.1f ms for %.2f GFLOP", medianCPU(rounds, one), flops/1e9),
		rowf("FMA peak", "%.0f GFLOP/s", flops/1e6/medianCPU(rounds, peak)),
		rowf("share of the peak", "%.0f%%", 100*median(rounds, func() float64 { return cpuMs(peak) / cpuMs(one) })),
		rowf("two threads", "%.2f× one, by the wall clock", median(rounds, func() float64 { return burstMs(one) / burstMs(two) })),
		rowf("two threads of the peak loop", "%.2f× one", median(rounds, func() float64 { return 2 * burstMs(peak) / burstMs(twoPeaks) })),
		rowf("allocations in a step", "%.0f", median(rounds, func() float64 { return allocations(two) })),
		rowf("100 paths of 144 steps", "%.1f ms", medianCPU(rounds, w.sample)),
	}
	variants, err := variants(rounds, config, one)
	return append(rows, variants...), errors.Join(w.err, err)
}

// variants times the other cell and likelihoods against the paper's step.
func variants(rounds int, paper deepar.Config, paperStep func()) (rows []row, err error) {
	gru, student, count := paper, paper, paper
	gru.Cell, student.Likelihood, count.Likelihood = deepar.GRU, deepar.StudentT, deepar.NegativeBinomial
	for _, c := range []deepar.Config{gru, student, count} {
		w := newWorkload(c)
		ratio := median(rounds, func() float64 { return cpuMs(func() { w.step(1) }) / cpuMs(paperStep) })
		rows = append(rows, rowf(string(c.Cell)+", "+string(c.Likelihood), "%.2f× the time of a step", ratio))
		err = cmp.Or(err, w.err)
	}
	return rows, err
}

func allocations(f func()) float64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	f()
	runtime.ReadMemStats(&after)
	return float64(after.Mallocs - before.Mallocs)
}
