// Package quantilenet fits a small feed-forward network that gives several quantiles of a
// target at once, by minimising their pinball loss (Taylor, Journal of Forecasting, 2000).
//
// It has two hidden layers of rectified linear units, and runs on DeepAR's vector kernels. The
// result depends only on the examples, the configuration and the random stream.
package quantilenet

import (
	"context"
	"math"
	"math/rand/v2"

	"github.com/wattflow/wattflow/internal/numeric/deepar/kernel"
)

// Examples are rows of Width inputs, each with a target and a weight. All are finite, and of
// about unit size.
type Examples struct {
	Width                    int
	Inputs, Targets, Weights []float32
}

// Row returns the inputs of one example.
func (e *Examples) Row(i int) []float32 { return e.Inputs[i*e.Width:][:e.Width] }

// Config says what to fit, and for how long.
type Config struct {
	// Levels are those of the quantiles, from 0 to 1.
	Levels []float64
	// Hidden is the width of a hidden layer, a multiple of kernel.Lanes.
	Hidden int
	// Steps counts the batches. Rate, the step size of Adam, falls to zero over them.
	Steps int
	Rate  float64
	// Decay is the decoupled weight decay, and Dropout the share of inputs zeroed at random.
	Decay, Dropout float64
	// The inputs from Optional on are all zeroed in a share Hide of the rows that are drawn, so
	// that the network also learns to do without them.
	Optional int
	Hide     float64
}

// BatchSize is the number of rows in a step: a multiple of kernel.TileRows and of kernel.Lanes.
const BatchSize = 120

// Layer is a dense layer. Weights has a row of Outputs for each input, and then one of biases.
type Layer struct {
	Inputs, Outputs int
	Weights         []float32
}

// Network is a fitted network.
type Network [3]Layer

// Outputs is the length of a row of predictions, which begins with a quantile for each level.
// They may cross.
func (n *Network) Outputs() int { return n[len(n)-1].Outputs }

// Predict returns a row of predictions for each row of inputs, of which there is at least one.
func (n *Network) Predict(kernels *kernel.Set, inputs []float32) []float32 {
	rows := len(inputs) / n[0].Inputs
	values := n.buffers(rows)
	values[0] = inputs
	n.forward(kernels, values, rows)
	return values[len(n)]
}

// buffers returns room for what leaves each layer, after an empty place for the inputs.
func (n *Network) buffers(rows int) (values [4][]float32) {
	for i, l := range n {
		values[i+1] = make([]float32, rows*l.Outputs)
	}
	return values
}

func (n *Network) forward(kernels *kernel.Set, values [4][]float32, rows int) {
	for i, l := range n {
		out := values[i+1]
		kernels.MulAdd(kernel.Matrix{Data: out, Stride: l.Outputs}, kernel.Matrix{Data: l.Weights[l.Inputs*l.Outputs:]},
			kernel.Strided{Data: values[i], Row: l.Inputs, Col: 1}, kernel.Matrix{Data: l.Weights, Stride: l.Outputs}, rows, l.Outputs, l.Inputs)
		if i < len(n)-1 {
			for j, x := range out {
				out[j] = masked(x, ^signMask(x))
			}
		}
	}
}

// signMask is all ones for a negative number. Masks stand in for branches that would be
// mispredicted half of the time.
func signMask(x float32) uint32 { return uint32(int32(math.Float32bits(x)) >> 31) }

func masked(x float32, mask uint32) float32 { return math.Float32frombits(math.Float32bits(x) & mask) }

// Train fits a network to some rows of the examples, whose Width is a multiple of kernel.Lanes.
func Train(ctx context.Context, kernels *kernel.Set, c Config, e *Examples, rows []int, random *rand.Rand) (Network, error) {
	t := newTrainer(kernels, c, e.Width, random)
	for step := range c.Steps {
		if err := ctx.Err(); err != nil {
			return Network{}, err
		}
		t.draw(e, rows, random)
		t.differentiate()
		t.update(step)
	}
	return t.network, nil
}

type trainer struct {
	Config
	kernels *kernel.Set
	network Network
	// values holds what enters each layer and what leaves the last, and slopes the loss's gradient by those.
	values, slopes   [4][]float32
	targets, weights [BatchSize]float32
	// These have the shape of each layer's weights.
	gradient, mean, square [3][]float32
	transposed, zeros      []float32
}

func newTrainer(kernels *kernel.Set, c Config, width int, random *rand.Rand) *trainer {
	t := &trainer{Config: c, kernels: kernels}
	widths := [...]int{width, c.Hidden, c.Hidden, (len(c.Levels) + kernel.Lanes - 1) / kernel.Lanes * kernel.Lanes}
	for i := range t.network {
		l := Layer{widths[i], widths[i+1], make([]float32, (widths[i]+1)*widths[i+1])}
		for j := range l.Inputs * l.Outputs {
			l.Weights[j] = float32((2*random.Float64() - 1) / math.Sqrt(float64(l.Inputs)))
		}
		size := len(l.Weights)
		t.network[i], t.gradient[i], t.mean[i], t.square[i] = l, make([]float32, size), make([]float32, size), make([]float32, size)
	}
	// The quantiles start in order, as those of a logistic distribution.
	last := t.network[len(t.network)-1]
	for j, level := range c.Levels {
		last.Weights[last.Inputs*last.Outputs+j] = float32(math.Log(level/(1-level)) / 4)
	}
	t.values, t.slopes = t.network.buffers(BatchSize), t.network.buffers(BatchSize)
	t.values[0] = make([]float32, BatchSize*width)
	t.zeros = make([]float32, max(c.Hidden, last.Outputs))
	t.transposed = make([]float32, c.Hidden*len(t.zeros))
	return t
}

func (t *trainer) draw(e *Examples, rows []int, random *rand.Rand) {
	for i := range BatchSize {
		row, inputs := rows[random.IntN(len(rows))], t.values[0][i*e.Width:][:e.Width]
		copy(inputs, e.Row(row))
		if random.Float64() < t.Hide {
			clear(inputs[t.Optional:])
		}
		t.targets[i], t.weights[i] = e.Targets[row], e.Weights[row]
	}
	if t.Dropout > 0 {
		t.kernels.Dropout(t.values[0], t.values[0], random.Uint32(), t.Dropout)
	}
}

var one = []float32{1}

// differentiate sets the gradient of the batch's weighted sum of pinball losses.
func (t *trainer) differentiate() {
	n := &t.network
	n.forward(t.kernels, t.values, BatchSize)
	for i, y := range t.targets {
		quantiles, slopes, weight := t.values[len(n)][i*n.Outputs():], t.slopes[len(n)][i*n.Outputs():], t.weights[i]
		for j, level := range t.Levels {
			slopes[j] = masked(weight, signMask(y-quantiles[j])) - weight*float32(level)
		}
	}
	zero := kernel.Matrix{Data: t.zeros}
	for i := len(n) - 1; i >= 0; i-- {
		l := n[i]
		slopes := kernel.Matrix{Data: t.slopes[i+1], Stride: l.Outputs}
		t.kernels.MulAdd(kernel.Matrix{Data: t.gradient[i], Stride: l.Outputs}, zero,
			kernel.Strided{Data: t.values[i], Row: 1, Col: l.Inputs}, slopes, l.Inputs, l.Outputs, BatchSize)
		t.kernels.MulAdd(kernel.Matrix{Data: t.gradient[i][l.Inputs*l.Outputs:]}, zero, kernel.Strided{Data: one}, slopes, 1, l.Outputs, BatchSize)
		if i == 0 {
			break
		}
		for in := range l.Inputs {
			for out, w := range l.Weights[in*l.Outputs:][:l.Outputs] {
				t.transposed[out*l.Inputs+in] = w
			}
		}
		below := t.slopes[i]
		t.kernels.MulAdd(kernel.Matrix{Data: below, Stride: l.Inputs}, zero, kernel.Strided{Data: slopes.Data, Row: l.Outputs, Col: 1},
			kernel.Matrix{Data: t.transposed, Stride: l.Inputs}, BatchSize, l.Inputs, l.Outputs)
		for j, x := range t.values[i][:len(below)] {
			below[j] = masked(below[j], signMask(0-x))
		}
	}
}

// update takes a step of AdamW (Loshchilov and Hutter, ICLR 2019).
func (t *trainer) update(step int) {
	const (
		beta1, beta2, epsilon = 0.9, 0.99, 1e-4
		// tiny keeps the moments of an unused weight from becoming denormal, which is slow.
		tiny = 1e-12
	)
	age, rate := float64(step+1), t.Rate*(1-float64(step)/float64(t.Steps))
	size := float32(rate * math.Sqrt(1-math.Pow(beta2, age)) / (1 - math.Pow(beta1, age)))
	for i, l := range t.network {
		keep, biases := float32(1-rate*t.Decay), l.Inputs*l.Outputs
		weights, means, squares := l.Weights, t.mean[i][:len(l.Weights)], t.square[i][:len(l.Weights)]
		for j, g := range t.gradient[i][:len(weights)] {
			if j == biases {
				keep = 1
			}
			g += tiny
			mean, square := beta1*means[j]+(1-beta1)*g, beta2*squares[j]+(1-beta2)*g*g
			means[j], squares[j] = mean, square
			weights[j] = keep*weights[j] - size*mean/(float32(math.Sqrt(float64(square)))+epsilon)
		}
	}
}
