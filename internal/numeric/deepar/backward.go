package deepar

import "github.com/wattflow/wattflow/internal/numeric/deepar/kernel"

// backwardScratch is the memory of backpropagation, none of which grows with the window.
type backwardScratch struct {
	// dOutput is the gradient of a layer's outputs over a span, and dGates of its gate sums.
	dOutput, dGates []float32
	// later holds, per layer, the gate gradients of the step after the span, and carry the
	// gradient of the state.
	later, carry []float32
	zeros        []float32
}

// ones is a row of any length, which sums the rows of what it multiplies.
var ones = kernel.Strided{Data: []float32{1}}

// transposed views the transpose of a block in a vector that transposeInto has filled.
func (b block) transposed(vector []float32) kernel.Matrix {
	return block{b.start, b.cols, b.rows}.in(vector)
}

func (b block) transposeInto(dst, src []float32) {
	dst, src = b.in(dst).Data, b.in(src).Data
	for col := range b.cols {
		column := dst[col*b.rows:][:b.rows]
		for row := range column {
			column[row] = src[row*b.cols+col]
		}
	}
}

// transposeInto packs the matrices that gradients flow back through.
func (m *Model) transposeInto(dst []float32) {
	for i, l := range m.layers {
		if i > 0 {
			l.input.transposeInto(dst, m.weights)
		}
		l.recurrent.transposeInto(dst, m.weights)
	}
	m.head.transposeInto(dst, m.weights)
}

func (p *pass) reserveBackward() {
	cells := groupRows * p.width
	p.dOutput, p.dGates = resize(p.dOutput, spanSteps*cells), resize(p.dGates, 4*spanSteps*cells)
	p.later, p.carry = resize(p.later, 4*cells*len(p.layers)), resize(p.carry, cells*len(p.layers))
	p.zeros = resize(p.zeros, p.width)
}

// backward adds to gradient that of the recorded steps, given that of the head's outputs in p.raw.
func (p *pass) backward(steps int, transposed, gradient []float32) {
	clear(p.later)
	clear(p.carry)
	for end := steps; end > 0; end -= spanSteps {
		slot := max(0, end-spanSteps)
		p.backwardHead(slot, end-slot, transposed, gradient)
		for i := len(p.layers) - 1; i >= 0; i-- {
			p.backwardCells(i, slot, end-slot, transposed)
			p.backwardWeights(i, slot, end-slot, gradient)
			if i > 0 {
				p.backwardInput(i, slot, end-slot, transposed)
			}
		}
	}
}

// accumulate adds inputᵀ·delta, over n rows, to the gradient of a block.
func (p *pass) accumulate(b block, gradient []float32, input kernel.Strided, delta kernel.Matrix, n int) {
	sum := b.in(gradient)
	p.kernels.MulAdd(sum, sum, input, delta, b.rows, b.cols, n)
}

func (p *pass) backwardHead(slot, count int, transposed, gradient []float32) {
	n := count * p.rows
	dRaw := kernel.Matrix{Data: p.raw[slot*p.rows*kernel.Lanes:], Stride: kernel.Lanes}
	top := p.tapes[len(p.tapes)-1].output[(slot+1)*p.rows*p.width:]
	p.accumulate(p.head, gradient, byColumns(top, p.width), dRaw, n)
	p.accumulate(p.headBias, gradient, ones, dRaw, n)
	p.kernels.MulAdd(kernel.Matrix{Data: p.dOutput, Stride: p.width}, kernel.Matrix{Data: p.zeros},
		byRows(dRaw.Data, kernel.Lanes), p.head.transposed(transposed), n, p.width, p.family.outputs)
}

// backwardCells turns p.dOutput into p.dGates, last step first.
func (p *pass) backwardCells(i, slot, count int, transposed []float32) {
	l, cells := &p.layers[i], p.rows*p.width
	recurrent, lstm := l.recurrent.transposed(transposed), p.config.Cell == LSTM
	kept, carry := p.later[4*i*cells:][:4*cells], p.carry[i*cells:]
	later := kept
	for s := count - 1; s >= 0; s-- {
		dOutput := kernel.Matrix{Data: p.dOutput[s*cells:], Stride: p.width}
		p.kernels.MulAdd(dOutput, dOutput, byRows(later[p.recurrentGate:], 4*p.width), recurrent, p.rows, p.width, l.recurrent.cols)
		step := p.step(&p.tapes[i], slot+s)
		step.Upcoming = p.tapes[i].gates[4*max(0, slot+s-2)*cells:]
		later = p.dGates[4*s*cells:]
		p.kernels.Backward(lstm, &step, dOutput.Data, carry, later)
	}
	copy(kept, later)
}

func (p *pass) backwardWeights(i, slot, count int, gradient []float32) {
	l, n := &p.layers[i], count*p.rows
	dGates := kernel.Matrix{Data: p.dGates, Stride: 4 * p.width}
	p.accumulate(l.bias, gradient, ones, dGates, n)
	p.accumulate(l.input, gradient, byColumns(p.layerInput(i, slot, count), l.input.rows), dGates, n)
	dGates.Data = dGates.Data[p.recurrentGate:]
	p.accumulate(l.recurrent, gradient, byColumns(p.tapes[i].output[slot*p.rows*p.width:], p.width), dGates, n)
}

// backwardInput turns p.dGates into p.dOutput for the layer below.
func (p *pass) backwardInput(i, slot, count int, transposed []float32) {
	l, n := &p.layers[i], count*p.rows
	dOutput := p.dOutput[:n*p.width]
	p.kernels.MulAdd(kernel.Matrix{Data: dOutput, Stride: p.width}, kernel.Matrix{Data: p.zeros},
		byRows(p.dGates, 4*p.width), l.input.transposed(transposed), n, p.width, l.input.cols)
	if p.dropout > 0 {
		p.drop(dOutput, dOutput, i, slot)
	}
}
