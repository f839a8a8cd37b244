package forecast

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strconv"

	"github.com/wattflow/wattflow/internal/base/codec"
	"github.com/wattflow/wattflow/internal/numeric/deepar"
	"github.com/wattflow/wattflow/internal/numeric/rng"
)

// Host is where training runs.
type Host interface {
	Context() context.Context
	Threads() int
	Progress(done, total int)
	// Resume returns the last checkpoint, or nil.
	Resume() ([]byte, error)
	// Checkpoint follows every step, and may save the state. Its error ends the training.
	Checkpoint(state func() ([]byte, error)) error
}

// stopping is a rule of early stopping, in batches: how often the held-out days are scored,
// how long to wait for a better score, and the most to train, on the last so many days of a series.
type stopping struct{ every, patience, most, days int }

func (r Recipe) stopping() stopping {
	if !r.learnsDeparture() {
		return stopping{every: 50, patience: 400, most: 2500, days: maxDays}
	}
	return stopping{every: 25, patience: 150, most: 800, days: maxDays}
}

// minGain is the least fall of the held-out loss that counts as better.
const minGain = 1e-3

// progress is the state of a training, and so its checkpoint.
type progress struct {
	Trainer *deepar.Trainer
	Curve   []Loss
	// Best is the model that scored BestLoss on the held-out days, after BestAt batches.
	Best     *deepar.Model
	BestLoss float64
	BestAt   int
}

// Train fits one network to the training periods of the targets. With Batches unset, it holds
// out every fifth day, and keeps the weights that did best on those. The result has the same
// bits whatever the threads, and wherever the training was resumed.
func Train(host Host, recipe Recipe, targets []Target) (Model, error) {
	return trainBy(host, recipe, recipe.stopping(), targets)
}

func trainBy(host Host, recipe Recipe, rule stopping, targets []Target) (Model, error) {
	if err := recipe.Check(targets); err != nil {
		return Model{}, err
	}
	targets = learnable(targets)
	model := Model{Recipe: recipe, Weekly: showsWeeks(targets)}
	c, err := newCourse(host.Context(), model, targets, rule.days, recipe.Batches == nil)
	if err != nil || len(c.lessons) == 0 {
		return model, err
	}
	p, err := begin(host, recipe.config(c.lags, c.features))
	if err == nil {
		err = p.run(host, recipe, rule, c)
	}
	if errors.Is(err, deepar.ErrNotFinite) || err == nil && p.diverged() {
		return Model{}, fmt.Errorf("the training diverged after %d batches: try a learning_rate below %g", len(p.Curve), recipe.LearningRate)
	}
	if err != nil {
		return Model{}, err
	}
	if p.Best == nil {
		p.Best = p.Trainer.Model()
	}
	if recipe.learnsDeparture() {
		if model.Trust, err = fitTrust(p.Best, c.heldOut, priorTrust(targets), recipe.Seed, host.Threads()); err != nil {
			return Model{}, err
		}
	}
	model.Curve = p.Curve
	model.Weights, err = p.Best.MarshalBinary()
	return model, err
}

// learnable returns those of the learnt targets that have a day.
func learnable(targets []Target) []Target {
	var kept []Target
	for _, t := range targets {
		t = t.learnt()
		if len(t.Values) >= t.season() {
			kept = append(kept, t)
		}
	}
	return kept
}

// newCourse holds days out if it is asked to, and if that leaves any to learn from.
func newCourse(ctx context.Context, m Model, targets []Target, days int, holdOut bool) (*course, error) {
	c := &course{holdOut: holdOut, days: min(days, max(minDays, maxDays/max(1, len(targets))))}
	for _, t := range targets {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if !isConstant(t.Values) {
			m.Recipe.encoder(t, m.Weekly).teach(c)
		}
	}
	if len(c.lessons) == 0 && len(c.heldOut) > 0 {
		return newCourse(ctx, m, targets, days, false)
	}
	c.thin()
	return c, nil
}

func begin(host Host, config deepar.Config) (*progress, error) {
	p := new(progress)
	saved, err := host.Resume()
	if err != nil || saved != nil && codec.Decode(saved, p) == nil {
		return p, err
	}
	trainer, err := deepar.NewTrainer(config)
	return &progress{Trainer: trainer}, err
}

func (p *progress) run(host Host, recipe Recipe, rule stopping, c *course) error {
	switch {
	case recipe.Batches != nil:
		rule.most = *recipe.Batches
	case len(c.heldOut) == 0:
		rule.most = rule.patience
	}
	batch := make([]deepar.Window, recipe.BatchSize)
	state := func() ([]byte, error) { return codec.Append(nil, p, nil), nil }
	for len(p.Curve) < rule.most && (p.Best == nil || len(p.Curve) < p.BestAt+rule.patience) {
		c.draw(batch, rng.New(recipe.Seed, "batch "+strconv.Itoa(len(p.Curve))))
		loss, err := p.Trainer.Step(batch, host.Threads())
		if err != nil {
			return err
		}
		p.Curve = append(p.Curve, Loss{loss, math.NaN()})
		if len(c.heldOut) > 0 && len(p.Curve)%rule.every == 0 {
			if err := p.validate(c, host.Threads()); err != nil {
				return err
			}
		}
		host.Progress(len(p.Curve), rule.most)
		if err := host.Checkpoint(state); err != nil {
			return err
		}
	}
	return nil
}

func (p *progress) validate(c *course, threads int) error {
	loss, err := p.Trainer.Model().Loss(c.heldOut, threads)
	if err != nil {
		return err
	}
	p.Curve[len(p.Curve)-1].Validation = loss
	if p.Best == nil || loss < p.BestLoss-minGain {
		p.Best, p.BestLoss, p.BestAt = p.Trainer.Model().Clone(), loss, len(p.Curve)
	}
	return nil
}

// diverged reports whether the kept weights did far worse than the random ones: each of their
// last batches was at least e² times less likely, step for step, than the first.
func (p *progress) diverged() bool {
	const last = 5
	curve, margin := p.Curve, 2.0
	if p.Best != nil {
		curve = curve[:p.BestAt]
	}
	if len(curve) <= last {
		// So few batches can differ that much by chance.
		margin = 1000
	}
	for _, loss := range curve[max(1, len(curve)-last):] {
		if loss.Training < curve[0].Training+margin {
			return false
		}
	}
	return len(curve) > 1
}
