package deepar

import (
	"math"
	"slices"
	"unsafe"

	"github.com/wattflow/wattflow/internal/numeric/deepar/kernel"
)

// Model is a network's weights. Its methods may run at once in several goroutines, as long
// as none changes it: UnmarshalBinary and its Trainer's Step do.
type Model struct {
	config  Config
	family  *family
	kernels *kernel.Set
	layout
	weights []float32
}

// block places a row-major matrix in a vector of weights, or of their gradients.
type block struct{ start, rows, cols int }

func (b block) in(vector []float32) kernel.Matrix {
	return kernel.Matrix{Data: vector[b.start : b.start+b.rows*b.cols], Stride: b.cols}
}

// repeated views a one-row block as a matrix of any height.
func (b block) repeated(vector []float32) kernel.Matrix {
	return kernel.Matrix{Data: vector[b.start : b.start+b.cols]}
}

// layer holds a row of weights for each input, and a column for each gate of each cell.
type layer struct{ input, recurrent, bias block }

// layout places a network's weights. Layers are padded to a multiple of kernel.Lanes with
// cells whose weights are zero; their outputs and gradients are zero too, so they stay so.
type layout struct {
	inputs, width  int
	layers         []layer
	head, headBias block
	// recurrentGate is the first gate column that the recurrent weights feed.
	recurrentGate int
	size          int
}

func newLayout(c *Config) layout {
	l := layout{inputs: len(c.Lags) + c.Features, width: roundUp(c.Hidden, kernel.Lanes)}
	place := func(rows, cols int) block {
		b := block{l.size, rows, cols}
		l.size += roundUp(rows*cols, lineFloats)
		return b
	}
	gates := 4 * l.width
	if c.Cell == GRU {
		gates, l.recurrentGate = 3*l.width, l.width
	}
	below := l.inputs
	for range c.Layers {
		l.layers = append(l.layers, layer{place(below, gates), place(l.width, gates), place(1, 4*l.width)})
		below = l.width
	}
	l.head, l.headBias = place(l.width, kernel.Lanes), place(1, kernel.Lanes)
	return l
}

// newModel returns a model whose weights are zero.
func newModel(c Config) (*Model, error) {
	if err := c.Validate(); err != nil {
		return nil, err
	}
	kernels, err := kernel.Select()
	if err != nil {
		return nil, err
	}
	c.Lags = slices.Clone(c.Lags)
	m := &Model{config: c, family: families[c.Likelihood], kernels: kernels, layout: newLayout(&c)}
	m.weights = aligned(m.size)
	return m, nil
}

// eachWeight visits the index of every weight that is not padding: per layer the input
// weights, recurrent weights and biases, then the head's weights and biases, row by row.
func (m *Model) eachWeight(visit func(index int)) {
	walk := func(b block, rows, group, used int) {
		for row := range rows {
			for col := range b.cols {
				if col%group < used {
					visit(b.start + row*b.cols + col)
				}
			}
		}
	}
	hidden, below := m.config.Hidden, m.inputs
	for _, l := range m.layers {
		walk(l.input, below, m.width, hidden)
		walk(l.recurrent, hidden, m.width, hidden)
		walk(l.bias, 1, m.width, hidden)
		below = hidden
	}
	walk(m.head, hidden, kernel.Lanes, m.family.outputs)
	walk(m.headBias, 1, kernel.Lanes, m.family.outputs)
}

// initialize draws weights uniformly within ±1/√hidden, and adds 1 to an LSTM's forget bias.
func (m *Model) initialize() {
	random := newRandom(m.config.Seed, streamWeights, 0)
	limit := 1 / math.Sqrt(float64(m.config.Hidden))
	m.eachWeight(func(i int) { m.weights[i] = float32(limit * (2*random.Float64() - 1)) })
	if m.config.Cell != LSTM {
		return
	}
	for _, l := range m.layers {
		for cell := range m.config.Hidden {
			m.weights[l.bias.start+m.width+cell]++
		}
	}
}

// Clone returns a copy that later training leaves alone.
func (m *Model) Clone() *Model {
	clone := *m
	clone.weights = aligned(m.size)
	copy(clone.weights, m.weights)
	return &clone
}

// flushTiny rounds to float32, and to zero where a product could become denormal.
func flushTiny(x float64) float32 {
	if math.Abs(x) < 1e-20 {
		return 0
	}
	return float32(x)
}

// lineFloats is the length of a cache line.
const lineFloats = 16

// aligned returns n zeros that start on a cache line, so that no vector load spans two.
func aligned(n int) []float32 {
	data := make([]float32, n+lineFloats)
	skip := int(-uintptr(unsafe.Pointer(&data[0])) / 4 % lineFloats)
	return data[skip : skip+n : skip+n]
}

// resize returns n floats of any value, in data's memory if they fit.
func resize(data []float32, n int) []float32 {
	if n <= cap(data) {
		return data[:n]
	}
	return aligned(n)
}

func roundUp(n, multiple int) int { return (n + multiple - 1) / multiple * multiple }
