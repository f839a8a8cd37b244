package lab

import (
	"context"
	"sync"
	"time"

	"github.com/wattflow/wattflow/config"
	"github.com/wattflow/wattflow/internal/base/child"
	"github.com/wattflow/wattflow/internal/numeric/milp"
	"github.com/wattflow/wattflow/internal/runner"
	"github.com/wattflow/wattflow/internal/study"
)

// tools are this machine's only when it is also the worker.
func (l *Lab) tools() study.Tools {
	if l.embedded() {
		return study.FindTools()
	}
	return config.AnyTools
}

// newExperiment returns a spec's experiment, pinned to the workers' tools as far as those are known here.
func (l *Lab) newExperiment(spec *config.Spec) (*runner.Experiment, error) {
	experiment := runner.NewExperiment(spec)
	return experiment, Wrong(experiment.Pin(spec, l.tools()))
}

// sayWhyAgain explains why a finished experiment is not answered by its stored result.
func (l *Lab) sayWhyAgain(experiment *runner.Experiment) {
	if _, programs := experiment.Tools[study.Environment.Name]; programs {
		l.Say("%s has run before; its programs run again, since what they run on may have changed (`reuse: true` keeps a policy's trials)", experiment.ID)
	}
}

// supervise does for stages that run in the foreground what a worker does for an
// activity: it limits a solver's time, and tells of a program that stays silent.
func (l *Lab) supervise(ctx context.Context) (_ context.Context, stop func()) {
	watch, done := new(child.Watch), make(chan struct{})
	var watching sync.WaitGroup
	watching.Go(func() {
		said := map[string]bool{"": true}
		for tick := time.Tick(time.Second); ; {
			select {
			case now := <-tick:
				if silence := watch.Silence(now); !said[silence] {
					said[silence] = true
					l.Say("%s", silence)
				}
			case <-done:
				return
			}
		}
	})
	return watch.Context(milp.WithTimeLimit(ctx, l.Settings.SolverTimeout)), func() {
		close(done)
		watching.Wait()
	}
}
