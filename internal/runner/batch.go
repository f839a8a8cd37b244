package runner

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/wattflow/wattflow/config"
	"github.com/wattflow/wattflow/internal/study"
)

// flushEvery bounds the finished work that a crash can lose.
const flushEvery = 2500 * time.Millisecond

// Compute stores the missing stages of one kind for some trials, in order. It
// stops early once enough returns true, and returns how many trials it finished.
func (r *Runner) Compute(ctx context.Context, run Run, attempt Attempt, kind study.Kind, trials Spans, enough func() bool) (done int, err error) {
	w, err := r.begin(ctx, run, attempt)
	if err != nil {
		return 0, err
	}
	defer w.keepFlushing()(&done, &err)
	for trial := range trialsOf(w.cursor, trials) {
		if done > 0 && enough() {
			break
		}
		if err := errors.Join(ctx.Err(), w.ensure(ctx, trial, kind)); err != nil {
			return done, err
		}
		done++
	}
	return done, nil
}

// keepFlushing stores outputs while a long stage runs after them. The function
// that it returns ends that, and stores the rest; if it cannot, nothing is done.
func (w *work) keepFlushing() func(done *int, err *error) {
	stop := make(chan struct{})
	var flusher sync.WaitGroup
	flusher.Go(func() {
		for tick := time.Tick(flushEvery); ; {
			select {
			case <-tick:
				_ = w.view.Flush() // the outputs stay pending, and the last flush reports
			case <-stop:
				return
			}
		}
	})
	return func(done *int, err *error) {
		close(stop)
		flusher.Wait()
		if flushErr := w.view.Flush(); flushErr != nil {
			*done, *err = 0, flushErr
		}
	}
}

func (w *work) ensure(ctx context.Context, trial config.Trial, kind study.Kind) (err error) {
	if trial.Err != nil || trial.Last.Live != nil {
		return nil // the export gives the trial its row
	}
	// A schedule that is scored right away has no reader left in this run.
	w.session.Discard = nil
	if kind == study.Evaluate && !trial.Last.KeepsDetail() && w.run.Disposable.contains(trial.Policy) {
		w.session.Discard = w.view.PutReceipt
	}
	trial.Last.Walk(func(node *study.Node) bool {
		if err != nil || node.Stage.Kind.Stored() && w.view.Has(node.KeyUnder(w.view)) {
			return false
		}
		if node.Stage.Kind == kind {
			err = w.session.Ensure(ctx, node)
		}
		return node.Stage.Kind != kind
	})
	return err
}
