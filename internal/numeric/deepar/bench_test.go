package deepar

import (
	"fmt"
	"testing"
)

// paperConfig is the solar paper's network, on the previous value and seven features.
func paperConfig(cell Cell, likelihood Likelihood) Config {
	return Config{
		Lags: []int{1}, Features: 7, Layers: 2, Hidden: 40, Dropout: 0.1,
		Cell: cell, Likelihood: likelihood, LearningRate: 1e-3, Clip: 10, Seed: 1,
	}
}

func BenchmarkStep(b *testing.B) {
	for _, config := range []Config{
		paperConfig(LSTM, Gaussian), paperConfig(GRU, Gaussian), paperConfig(LSTM, StudentT), paperConfig(LSTM, NegativeBinomial),
	} {
		for _, threads := range []int{1, 2} {
			b.Run(fmt.Sprintf("%s/%s/threads=%d", config.Cell, config.Likelihood, threads), func(b *testing.B) {
				trainer, batch := mustTrainer(b, config), randomBatch(config, 1, 50, 288)
				mustStep(b, trainer, batch, threads)
				b.ReportAllocs()
				for b.Loop() {
					mustStep(b, trainer, batch, threads)
				}
			})
		}
	}
}

func BenchmarkSample(b *testing.B) {
	config := paperConfig(LSTM, Gaussian)
	model, windows := mustTrainer(b, config).Model(), randomBatch(config, 1, 2, 144)
	for b.Loop() {
		mustSample(b, model, Request{Context: windows[0], Horizon: 144, Features: windows[1].Features, Paths: 100}, 1)
	}
}
