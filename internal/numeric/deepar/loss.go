package deepar

import (
	"fmt"
	"math"
)

// maxShards bounds the copies of the gradient, and so the threads that a batch can use.
const maxShards = 32

// shard is the result of a fixed part of a batch. Adding shards in order makes a batch's
// result independent of which thread ran which.
type shard struct {
	loss, weight float64
	err          error
}

// evaluator computes a batch's loss and, if it has transposed weights, its gradient.
type evaluator struct {
	model *Model
	crew  crew
	batch []Window
	// longest is the most steps in a window.
	longest int
	// unit is the largest weight. Dividing by it keeps gradients clear of the kernels' flush to zero.
	unit       float64
	shards     []shard
	transposed []float32
	dropoutKey uint64
	// gradients has a row of model.size per shard.
	gradients []float32
}

func newEvaluator(m *Model) *evaluator {
	e := &evaluator{model: m, shards: make([]shard, 0, maxShards)}
	e.crew.work = e.runShard
	return e
}

// differentiating makes the evaluator compute gradients.
func (e *evaluator) differentiating() *evaluator {
	e.transposed = aligned(e.model.size)
	e.crew.reserve = func(p *pass) {
		p.begin(e.model, groupRows, e.longest, e.longest)
		p.reserveBackward()
	}
	return e
}

// Loss returns the weighted mean of the negative log-likelihood per observed step, with no
// dropout. Its errors are those of [Trainer.Step].
func (m *Model) Loss(batch []Window, threads int) (float64, error) {
	loss, _, err := newEvaluator(m).run(batch, threads)
	return loss, err
}

// run returns the mean loss, and the weight by which to divide the sum of e.gradients.
func (e *evaluator) run(batch []Window, threads int) (loss, weight float64, err error) {
	if err := e.prepare(batch); err != nil {
		return 0, 0, err
	}
	e.batch = batch
	e.crew.run(len(e.shards), threads)
	e.batch = nil
	for _, s := range e.shards {
		if s.err != nil {
			return 0, 0, s.err
		}
		loss += s.loss
		weight += s.weight
	}
	if weight == 0 {
		return 0, 0, ErrNoTargets
	}
	if loss /= weight; !isSize(math.Abs(loss)) {
		return 0, 0, fmt.Errorf("%w: the loss is %g", ErrNotFinite, loss)
	}
	return loss, weight, nil
}

func (e *evaluator) prepare(batch []Window) error {
	var largest float32
	e.longest = 0
	for i := range batch {
		w := &batch[i]
		if err := w.checkShape(&e.model.config); err != nil {
			return fmt.Errorf("deepar: window %d: %w", i, err)
		}
		e.longest = max(e.longest, len(w.Target))
		if w.Weight == nil {
			largest = max(largest, 1)
		}
		for _, weight := range w.Weight {
			if weight > largest {
				largest = weight
			}
		}
	}
	e.unit = float64(largest)
	e.shards = e.shards[:min(maxShards, roundUp(len(batch), groupRows)/groupRows)]
	if e.transposed != nil {
		e.gradients = resize(e.gradients, len(e.shards)*e.model.size)
		e.model.transposeInto(e.transposed)
	}
	return nil
}

func (e *evaluator) runShard(p *pass, index int) {
	var result shard
	var gradient []float32
	if e.transposed != nil {
		gradient = e.gradients[index*e.model.size:][:e.model.size]
		clear(gradient)
	}
	for first := index * groupRows; first < len(e.batch) && result.err == nil; first += len(e.shards) * groupRows {
		e.runGroup(p, first, gradient, &result)
	}
	e.shards[index] = result
}

// runGroup adds the group of windows from first on to a shard and to its gradient, if any.
func (e *evaluator) runGroup(p *pass, first int, gradient []float32, result *shard) {
	group, steps := e.batch[first:min(first+groupRows, len(e.batch))], 0
	for row := range group {
		if err := group[row].checkValues(&e.model.config); err != nil {
			result.err = fmt.Errorf("deepar: window %d: %w", first+row, err)
			return
		}
		steps = max(steps, len(group[row].Target))
	}
	training := gradient != nil
	if training {
		p.begin(e.model, len(group), steps, steps)
		p.dropout, p.dropoutKey = e.model.config.Dropout, derive(e.dropoutKey, uint64(first))
	} else {
		p.begin(e.model, len(group), steps, spanSteps)
	}
	for row := range group {
		p.load(row, &group[row])
	}
	for t, slot := 0, 0; t < steps; {
		count := p.spanFrom(t, steps)
		p.forward(t, slot, count)
		e.score(p, group, t, slot, count, result)
		t += count
		if training {
			slot = t
		} else {
			p.rewind(count)
		}
	}
	if training {
		p.backward(steps, e.transposed, gradient)
	}
}

// score adds a span's loss to a shard, and replaces the head's outputs by their gradients.
func (e *evaluator) score(p *pass, group []Window, t, slot, count int, result *shard) {
	for s := range count {
		for row := range group {
			w, raw := &group[row], p.rawAt(slot+s, row)
			weight := float64(w.weight(t + s))
			if weight == 0 {
				p.fillIn(row, t+s, slot+s, w.scale())
				clear(raw)
				continue
			}
			weight /= e.unit
			loss, slopes := p.family.loss(raw, float64(w.Target[t+s]), float64(w.scale()))
			result.loss += weight * loss
			result.weight += weight
			for i, slope := range slopes {
				raw[i] = flushTiny(weight * slope)
			}
		}
	}
}
