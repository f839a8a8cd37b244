package forecast

import (
	"time"

	"github.com/wattflow/wattflow/internal/base/codec"
)

// Refits says when a model trains again. The zero value never does.
type Refits struct {
	Every time.Duration
	// OnDoubling, in place of Every, is whenever the days with both values and weather have doubled.
	// All the trainings then cost about twice the last one.
	OnDoubling bool
}

// delays returns the time from the first origin to each training.
func (r Refits) delays(targets []Target) []time.Duration {
	delays := make([]time.Duration, CountFits(targets, r.Every))
	for fit := range delays {
		delays[fit] = time.Duration(fit) * r.Every
	}
	if t := targets[0]; r.OnDoubling && t.Weather != nil && len(t.Weather.Runs) > 0 {
		known := max(day, min(t.Split.Sub(t.Start), t.Split.Sub(t.Weather.Runs[0].Published)).Round(day))
		for delay := known; delay < t.Until.Sub(t.Split); delay = 2*delay + known {
			delays = append(delays, delay)
		}
	}
	return delays
}

// CountFits returns how often a model trains for some targets, if it does so again after every refit.
// With a refit of 0 it trains once.
func CountFits(targets []Target, refit time.Duration) int {
	fits := 1
	for _, t := range targets {
		if refit > 0 {
			fits = max(fits, int((t.Until.Sub(t.Split)-1)/refit)+1)
		}
	}
	return fits
}

// later returns the target with a training period that is longer by some time.
func (t Target) later(by time.Duration) Target {
	if t.Withheld > 0 && !t.Split.Add(-t.Withheld).After(t.Start) {
		t.Withheld += by // what is wholly withheld stays so
	}
	t.Split = t.Split.Add(by)
	return t
}

// Fits are the models that were trained at the first origin and later, each after its delay.
type Fits[M any] struct {
	Models []M
	Delays []time.Duration
}

// Refit trains each of the fits on all that is known by its time. It resumes to the same bits if train does.
func Refit[R, M any](host Host, train func(Host, R, []Target) (M, error), recipe R, targets []Target, refits Refits) (Fits[M], error) {
	var models []M
	delays := refits.delays(targets)
	part, err := resumeParts(host, &models)
	for part.total = len(delays); err == nil && len(models) < part.total; {
		moved := make([]Target, len(targets))
		for i, t := range targets {
			moved[i] = t.later(delays[len(models)])
		}
		var m M
		part.index = len(models)
		if m, err = train(part, recipe, moved); err == nil {
			models = append(models, m)
			err = part.finish()
		}
	}
	return Fits[M]{models, delays}, err
}

// InTurn returns a forecaster that uses the latest of the models at each origin. Start makes the
// forecaster of one model, and is given the target as that was trained on it.
func (f Fits[M]) InTurn(t Target, start func(M, Target) (Forecaster, error)) Forecaster {
	var current Forecaster
	fit := -1
	return func(past []float64, steps int) (_ []Distribution, err error) {
		due := max(0, fit)
		for due+1 < len(f.Models) && t.Index(t.Split.Add(f.Delays[due+1])) <= len(past) {
			due++
		}
		if due != fit {
			if current, err = start(f.Models[due], t.later(f.Delays[due])); err != nil {
				return nil, err
			}
			fit = due
		}
		return current(past, steps)
	}
}

// partHost is the host of each part of a training in turn. Its checkpoints hold what the
// finished parts gave, and the checkpoint of the part in hand.
type partHost[T any] struct {
	Host
	finished     *T
	saved        []byte
	index, total int
}

type partCheckpoint[T any] struct {
	Finished T
	Part     []byte
}

// resumeParts fills finished from the host's checkpoint, if there is one.
func resumeParts[T any](host Host, finished *T) (*partHost[T], error) {
	var c partCheckpoint[T]
	saved, err := host.Resume()
	if saved == nil || codec.Decode(saved, &c) != nil {
		return &partHost[T]{Host: host, finished: finished}, err
	}
	*finished = c.Finished
	return &partHost[T]{Host: host, finished: finished, saved: c.Part}, err
}

func (p *partHost[T]) Resume() ([]byte, error) { return p.saved, nil }

func (p *partHost[T]) Progress(done, total int) {
	const shares = 100
	p.Host.Progress(p.index*shares+done*shares/total, p.total*shares)
}

func (p *partHost[T]) Checkpoint(state func() ([]byte, error)) error {
	return p.Host.Checkpoint(func() ([]byte, error) {
		part, err := state()
		return codec.Append(nil, &partCheckpoint[T]{*p.finished, part}, nil), err
	})
}

// finish follows a part, once its result is among the finished.
func (p *partHost[T]) finish() error {
	p.saved = nil
	p.Progress(1, 1)
	return p.Checkpoint(func() ([]byte, error) { return nil, nil })
}
