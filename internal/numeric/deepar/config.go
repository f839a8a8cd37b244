// Package deepar trains and samples DeepAR, the autoregressive recurrent network of Salinas,
// Flunkert, Gasthaus and Januschowski (International Journal of Forecasting 36(3), 2020).
//
// The package knows nothing of time or files. The caller cuts [Window]s, a [Trainer] fits a
// [Model] to batches of them, and [Model.Sample] draws paths. Results are a function of the
// inputs and the seed: neither the thread count nor the choice of kernels changes a bit.
package deepar

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/wattflow/wattflow/internal/numeric/deepar/kernel"
)

// Cell is the kind of recurrent unit.
type Cell string

// The cells follow the equations of PyTorch's nn.LSTM and nn.GRU.
const (
	LSTM Cell = "lstm"
	GRU  Cell = "gru"
)

// Likelihood is the family of the distribution that the network gives at each step.
type Likelihood string

// StudentT learns its degrees of freedom, which stay above 2. NegativeBinomial draws whole
// numbers, and takes any target that is not negative.
const (
	Gaussian         Likelihood = "gaussian"
	StudentT         Likelihood = "student-t"
	NegativeBinomial Likelihood = "negative-binomial"
)

// Config describes a network and its optimiser. No field has a hidden default.
type Config struct {
	// Lags are the autoregressive inputs, in steps: 1 is the previous value.
	Lags []int `json:"lags"`
	// Features counts the inputs per step that are known in advance.
	// The network's input width is len(Lags) + Features.
	Features int `json:"features"`

	Layers int `json:"layers"`
	// Hidden is the number of cells in a layer.
	Hidden int `json:"hidden"`
	// Dropout is the share of a layer's outputs that training hides from the next layer.
	Dropout    float64    `json:"dropout"`
	Cell       Cell       `json:"cell"`
	Likelihood Likelihood `json:"likelihood"`

	// LearningRate is Adam's step size.
	LearningRate float64 `json:"learning_rate"`
	// Clip caps the Euclidean norm of the whole gradient; 0 leaves it alone.
	Clip float64 `json:"clip"`
	// WeightDecay is decoupled, as in AdamW: a step shrinks each weight by rate·WeightDecay.
	WeightDecay float64 `json:"weight_decay"`
	// Seed decides the first weights and the dropout.
	Seed uint64 `json:"seed"`
}

// These limits turn a mistyped size into an error before it exhausts the memory.
const (
	maxWeights = 1 << 26
	maxLayers  = 64
	maxLag     = 1 << 22
)

// Validate reports every field that is out of range.
func (c Config) Validate() error {
	var problems []error
	need := func(ok bool, format string, args ...any) {
		if !ok {
			problems = append(problems, fmt.Errorf("deepar: "+format, args...))
		}
	}
	for _, lag := range c.Lags {
		need(lag >= 1 && lag <= maxLag, "a lag must be from 1 to %d, not %d", maxLag, lag)
	}
	need(c.Features >= 0, "features must not be negative, but is %d", c.Features)
	need(len(c.Lags) > 0 || c.Features > 0, "the network needs a lag or a feature")
	need(c.Layers >= 1 && c.Layers <= maxLayers, "layers must be from 1 to %d, not %d", maxLayers, c.Layers)
	need(c.Hidden >= 1, "hidden must be at least 1, not %d", c.Hidden)
	width := float64(c.Hidden) + kernel.Lanes
	need(4*width*(2*width*float64(c.Layers)+float64(c.Features)+float64(len(c.Lags))) <= maxWeights,
		"%d layers of %d cells are too large: the limit is about %d weights", c.Layers, c.Hidden, maxWeights)
	need(c.Dropout >= 0 && c.Dropout < 1, "dropout must be at least 0 and below 1, not %g", c.Dropout)
	need(c.Cell == LSTM || c.Cell == GRU, "cell must be lstm or gru, not %q", c.Cell)
	need(families[c.Likelihood] != nil, "likelihood must be gaussian, student-t or negative-binomial, not %q", c.Likelihood)
	need(isSize(c.LearningRate) && c.LearningRate > 0, "the learning rate must be above 0, not %g", c.LearningRate)
	need(isSize(c.Clip), "the gradient clip must be at least 0, not %g", c.Clip)
	need(isSize(c.WeightDecay), "the weight decay must be at least 0, not %g", c.WeightDecay)
	return errors.Join(problems...)
}

// reach is the longest lag.
func (c *Config) reach() int {
	if len(c.Lags) == 0 {
		return 0
	}
	return slices.Max(c.Lags)
}

// isSize reports whether x is finite and not negative.
func isSize(x float64) bool { return x >= 0 && x <= math.MaxFloat64 }

func isFinite(x float32) bool { return math.Float32bits(x)<<1 < 0xff000000 }

func isMissing(x float32) bool { return math.Float32bits(x)<<1 > 0xff000000 }
