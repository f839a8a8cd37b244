package deepar

import (
	"errors"
	"fmt"
	"math"

	"github.com/wattflow/wattflow/internal/numeric/deepar/kernel"
)

// Adam's constants, from Kingma and Ba (ICLR 2015).
const (
	beta1   = 0.9
	beta2   = 0.999
	epsilon = 1e-8
)

// Trainer fits a model by maximum likelihood, with backpropagation through time and Adam.
// It is for one goroutine at a time, and needs no closing.
type Trainer struct {
	model *Model
	steps int
	// now is the state after the last step, and shares the model's weights. A step writes
	// next, and keeps it only if it is finite.
	now, next adamState
	evaluator *evaluator
	gradient  []float32
}

// adamState holds the weights, and the moving means of their gradients and squared gradients.
type adamState struct{ weights, mean, square []float32 }

// NewTrainer returns a trainer whose model has random weights, drawn from config.Seed.
func NewTrainer(config Config) (*Trainer, error) {
	m, err := newModel(config)
	if err != nil {
		return nil, err
	}
	m.initialize()
	return newTrainer(m), nil
}

func newTrainer(m *Model) *Trainer {
	return &Trainer{
		model:     m,
		now:       adamState{m.weights, aligned(m.size), aligned(m.size)},
		next:      adamState{aligned(m.size), aligned(m.size), aligned(m.size)},
		evaluator: newEvaluator(m).differentiating(),
		gradient:  aligned(m.size),
	}
}

// Model returns the model in training, not a copy: each Step changes it.
func (t *Trainer) Model() *Model { return t.model }

// Step takes one step of Adam, and returns the loss before it: the weighted mean of the
// negative log-likelihood per observed step, with dropout. The windows may differ in length;
// they run in groups of five, so a multiple of five per thread is fastest.
//
// The result does not depend on threads, of which fewer than 1 means 1. Step allocates only
// when the batch or the thread count is larger than any before.
//
// The error is [ErrNotFinite] for a loss, gradient or update that is not finite,
// [ErrNoTargets] if there is nothing to learn from, or else names a malformed window.
// After an error the trainer is as it was.
func (t *Trainer) Step(batch []Window, threads int) (float64, error) {
	if &t.model.weights[0] != &t.now.weights[0] {
		return 0, errors.New("deepar: the trainer's model was replaced")
	}
	loss, weight, err := t.differentiate(batch, threads)
	if err != nil {
		return 0, err
	}
	var squares float64
	for _, g := range t.gradient {
		squares += float64(g) * float64(g)
	}
	norm, scale := math.Sqrt(squares)/weight, 1/weight
	if !isSize(norm) {
		return 0, fmt.Errorf("%w: the gradient's norm is %g", ErrNotFinite, norm)
	}
	if clip := t.model.config.Clip; clip > 0 && norm > clip {
		scale *= clip / norm
	}
	if !t.propose(scale) {
		return 0, fmt.Errorf("%w: a weight or its moment overflowed", ErrNotFinite)
	}
	t.now, t.next = t.next, t.now
	t.model.weights = t.now.weights
	t.steps++
	return loss, nil
}

// differentiate returns the batch's loss, whose gradient is t.gradient divided by weight.
func (t *Trainer) differentiate(batch []Window, threads int) (loss, weight float64, err error) {
	e, m := t.evaluator, t.model
	e.dropoutKey = derive(derive(m.config.Seed, streamDropout), uint64(t.steps))
	if loss, weight, err = e.run(batch, threads); err != nil {
		return 0, 0, err
	}
	clear(t.gradient)
	sum := kernel.Matrix{Data: t.gradient}
	m.kernels.MulAdd(sum, sum, ones, kernel.Matrix{Data: e.gradients, Stride: m.size}, 1, m.size, len(e.shards))
	return loss, weight, nil
}

// propose writes the state after a step along scale·t.gradient to t.next, and reports
// whether it is finite.
func (t *Trainer) propose(scale float64) bool {
	age, config := float64(t.steps+1), &t.model.config
	root := math.Sqrt(1 - math.Pow(beta2, age))
	rate, floor := config.LearningRate*root/(1-math.Pow(beta1, age)), epsilon*root
	keep := 1 - config.LearningRate*config.WeightDecay
	finite, n := true, len(t.gradient)
	weights, means, squares := t.now.weights[:n], t.now.mean[:n], t.now.square[:n]
	nextWeights, nextMeans, nextSquares := t.next.weights[:n], t.next.mean[:n], t.next.square[:n]
	for i, sum := range t.gradient {
		g := scale * float64(sum)
		mean := beta1*float64(means[i]) + (1-beta1)*g
		square := beta2*float64(squares[i]) + (1-beta2)*g*g
		weight := flushTiny(keep*float64(weights[i]) - rate*mean/(math.Sqrt(square)+floor))
		nextWeights[i], nextMeans[i], nextSquares[i] = weight, flushTiny(mean), flushTiny(square)
		finite = finite && isFinite(weight) && isFinite(float32(square))
	}
	return finite
}
