package deepar

import "github.com/wattflow/wattflow/internal/numeric/deepar/kernel"

const (
	// groupRows sequences run together: one register tile of the recurrent product.
	groupRows = kernel.TileRows
	// spanSteps steps of one layer run before the next layer's, so that a matrix of weights
	// is used many times while it is in the first-level cache.
	spanSteps = 16
)

// tape records one layer over time. Slot s of gates holds all rows of one step; output and
// state have a slot more, the first, for the step before.
type tape struct{ gates, output, state []float32 }

// pass runs a group of sequences through the network. One thread owns it, and reuses its memory.
type pass struct {
	*Model
	rows, reach int
	// values holds, per row, the scaled values that lags read: reach past ones, then the steps.
	values   [groupRows][]float32
	features [groupRows][]float32
	input    []float32
	tapes    []tape
	// raw is the head's output per slot and row, kernel.Lanes wide; then its gradient.
	raw []float32
	// dropout is the rate in force, and dropoutKey decides which outputs it hides.
	dropout    float64
	dropoutKey uint64
	dropped    []float32
	backwardScratch
}

// begin prepares rows sequences of the given steps, from a zero state, with a tape of slots steps.
func (p *pass) begin(m *Model, rows, steps, slots int) {
	p.Model, p.rows, p.reach, p.dropout = m, rows, m.config.reach(), 0
	for row := range p.values {
		p.values[row] = resize(p.values[row], p.reach+steps)
	}
	if p.tapes == nil {
		p.tapes = make([]tape, len(m.layers))
	}
	// Sizing for a full group means that a short one never causes a second allocation.
	cells := groupRows * m.width
	for i := range p.tapes {
		t := &p.tapes[i]
		t.gates, t.output = resize(t.gates, 4*slots*cells), resize(t.output, (slots+1)*cells)
		if m.config.Cell == LSTM {
			t.state = resize(t.state, (slots+1)*cells)
		} else {
			t.state = t.output
		}
		clear(t.output[:cells])
		clear(t.state[:cells])
	}
	p.input = resize(p.input, slots*groupRows*m.inputs)
	p.raw = resize(p.raw, slots*groupRows*kernel.Lanes)
	p.dropped = resize(p.dropped, spanSteps*cells)
}

// load makes a window the sequence of a row, padded with zeros. Missing targets stay NaN
// until they are filled in.
func (p *pass) load(row int, w *Window) {
	values, scale := p.values[row], w.scale()
	clear(values)
	past := w.Past[max(0, len(w.Past)-p.reach):]
	for i, y := range past {
		if !isMissing(y) {
			values[p.reach-len(past)+i] = flushTiny(float64(y / scale))
		}
	}
	for t, y := range w.Target {
		values[p.reach+t] = flushTiny(float64(y / scale))
	}
	p.features[row] = w.Features
}

// spanFrom counts the steps from t on that can run together. A missing value ends a span,
// since the next step may need the network's prediction of it.
func (p *pass) spanFrom(t, steps int) int {
	count := min(spanSteps, steps-t)
	for _, values := range p.values[:p.rows] {
		for i, y := range values[p.reach+t:][:count] {
			if isMissing(y) {
				count = i + 1
				break
			}
		}
	}
	return count
}

// fillIn replaces a row's value at step t, if missing, by the mean predicted in a slot.
func (p *pass) fillIn(row, t, slot int, scale float32) {
	if value := &p.values[row][p.reach+t]; isMissing(*value) {
		*value = float32(p.family.mean(p.rawAt(slot, row), float64(scale))) / scale
	}
}

func (p *pass) rawAt(slot, row int) []float32 {
	return p.raw[(slot*p.rows+row)*kernel.Lanes:][:kernel.Lanes]
}

// forward runs count steps from step t on, at most spanSteps, recording from slot on.
func (p *pass) forward(t, slot, count int) {
	p.gather(t, slot, count)
	for i := range p.layers {
		p.forwardLayer(i, slot, count)
	}
	top := p.tapes[len(p.tapes)-1].output[(slot+1)*p.rows*p.width:]
	raw := kernel.Matrix{Data: p.raw[slot*p.rows*kernel.Lanes:], Stride: kernel.Lanes}
	p.kernels.MulAdd(raw, p.headBias.repeated(p.weights), byRows(top, p.width), p.head.in(p.weights),
		count*p.rows, kernel.Lanes, p.width)
}

// gather writes the first layer's inputs.
func (p *pass) gather(t, slot, count int) {
	lags, width := p.config.Lags, p.config.Features
	for row := range p.rows {
		values, features := p.values[row], p.features[row]
		for s := range count {
			input := p.input[((slot+s)*p.rows+row)*p.inputs:][:p.inputs]
			for i, lag := range lags {
				input[i] = values[p.reach+t+s-lag]
			}
			if start := (t + s) * width; start < len(features) {
				copy(input[len(lags):], features[start:])
			} else {
				clear(input[len(lags):])
			}
		}
	}
}

// layerInput returns what layer i reads in count slots: the inputs, or the outputs of the
// layer below after dropout.
func (p *pass) layerInput(i, slot, count int) []float32 {
	if i == 0 {
		return p.input[slot*p.rows*p.inputs:]
	}
	cells := p.rows * p.width
	below := p.tapes[i-1].output[(slot+1)*cells:][:count*cells]
	if p.dropout == 0 {
		return below
	}
	p.drop(p.dropped, below, i, slot)
	return p.dropped
}

// drop applies the dropout mask of layer i's input from slot on.
func (p *pass) drop(dst, src []float32, i, slot int) {
	counter := uint32(derive(p.dropoutKey, uint64(i))) + uint32(slot*p.rows*p.width)
	p.kernels.Dropout(dst, src, counter, p.dropout)
}

func (p *pass) forwardLayer(i, slot, count int) {
	l, tape := &p.layers[i], &p.tapes[i]
	cells, stride := p.rows*p.width, 4*p.width
	gates := tape.gates[4*slot*cells:]
	bias := l.bias.repeated(p.weights)
	p.kernels.MulAdd(kernel.Matrix{Data: gates, Stride: stride}, bias,
		byRows(p.layerInput(i, slot, count), l.input.rows), l.input.in(p.weights), count*p.rows, l.input.cols, l.input.rows)
	if l.input.cols < stride {
		// A GRU's last gate sum takes no input.
		for row := range count * p.rows {
			copy(gates[row*stride+l.input.cols:], bias.Data[l.input.cols:])
		}
	}
	recurrent, lstm := l.recurrent.in(p.weights), p.config.Cell == LSTM
	for s := slot; s < slot+count; s++ {
		step := p.step(tape, s)
		step.Upcoming = step.Gates[min(4*count*cells, len(step.Gates)):]
		sums := kernel.Matrix{Data: step.Gates[p.recurrentGate:], Stride: stride}
		p.kernels.MulAdd(sums, sums, byRows(tape.output[s*cells:], p.width), recurrent, p.rows, l.recurrent.cols, p.width)
		p.kernels.Forward(lstm, &step, tape.output[(s+1)*cells:])
	}
}

func (p *pass) step(t *tape, slot int) kernel.Step {
	cells := p.rows * p.width
	return kernel.Step{
		Gates: t.gates[4*slot*cells:], Before: t.state[slot*cells:], State: t.state[(slot+1)*cells:],
		Rows: p.rows, Width: p.width,
	}
}

// rewind makes the state after count slots the first, for a run that keeps no record.
func (p *pass) rewind(count int) {
	cells := p.rows * p.width
	for _, t := range p.tapes {
		copy(t.output[:cells], t.output[count*cells:])
		copy(t.state[:cells], t.state[count*cells:])
	}
}

// byRows views row-major data, and byColumns its transpose.
func byRows(data []float32, stride int) kernel.Strided {
	return kernel.Strided{Data: data, Row: stride, Col: 1}
}

func byColumns(data []float32, stride int) kernel.Strided {
	return kernel.Strided{Data: data, Row: 1, Col: stride}
}
