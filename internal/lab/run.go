package lab

import (
	"context"
	"errors"

	"github.com/wattflow/wattflow/config"
	"github.com/wattflow/wattflow/internal/results"
	"github.com/wattflow/wattflow/internal/runner"
	"github.com/wattflow/wattflow/internal/store"
)

var errNoCommands = Wrong(errors.New("the spec names a program to run; if you trust it, give --allow-commands"))

// RunOptions are the flags of a run.
type RunOptions struct {
	Out           string
	Fresh, Detach bool
	// Show gets the status several times a second while the run is under way.
	Show func(Status)
}

// Run submits a spec, or joins its run, and sees it through to a results folder.
// An error that leaves the run to be continued comes with its last status.
func (l *Lab) Run(ctx context.Context, spec *config.Spec, options RunOptions) (Status, error) {
	experiment, err := l.newExperiment(spec)
	if experiment.Out = options.Out; err != nil {
		return statusOf(experiment), err
	}
	release, err := l.claimFolder(ctx, experiment, options.Detach)
	if err != nil {
		return statusOf(experiment), err
	}
	defer release()
	if status, err := l.storedResult(ctx, experiment, options, spec); status.Stored || err != nil {
		return status, err
	}
	if l.embedded() && !options.Detach && !l.mayCarry(experiment) && !l.served(experiment) {
		return statusOf(experiment), errNoCommands
	}
	if experiment.Assumptions, err = l.readInputs(ctx, spec); err != nil {
		return statusOf(experiment), err
	}
	l.SayNotes(experiment.Assumptions)
	if err := experiment.Submit(ctx, l.store, spec.Files); err != nil {
		return statusOf(experiment), err
	}
	return l.see(ctx, experiment, options)
}

// Resume sees a submitted experiment through, without its spec file.
func (l *Lab) Resume(ctx context.Context, experiment *runner.Experiment, options RunOptions) (Status, error) {
	experiment.Out = options.Out
	release, err := l.claimFolder(ctx, experiment, options.Detach)
	if err != nil {
		return statusOf(experiment), err
	}
	defer release()
	if status, err := l.storedResult(ctx, experiment, options, nil); status.Stored || err != nil {
		return status, err
	}
	if l.embedded() && !l.mayCarry(experiment) && !l.served(experiment) {
		return statusOf(experiment), errNoCommands
	}
	if spec := l.runner.Outdated(experiment); spec != nil {
		release() // the new ID claims the folder
		return l.renew(ctx, experiment, spec, options)
	}
	return l.see(ctx, experiment, options)
}

// storedResult installs an earlier run's result, if that stands and is whole.
func (l *Lab) storedResult(ctx context.Context, experiment *runner.Experiment, options RunOptions, spec *config.Spec) (Status, error) {
	status := statusOf(experiment)
	record, err := l.record(ctx, experiment.ID)
	if record == nil || err != nil || options.Fresh || !record.Settled() {
		return status, err
	}
	if spec != nil {
		if !experiment.Pinned() {
			l.sayWhyAgain(experiment)
			return status, nil
		}
		// A trial on a real cloud has no stored stages to judge again, and would create servers.
		if record.Outdated() && !l.mayActLive(ctx, experiment.ID) {
			l.Say(outdatedResult)
			return status, nil
		}
		if experiment.Assumptions, err = l.touch(ctx, experiment, spec); err != nil {
			return status, err
		}
	}
	if status, err = l.Status(ctx, experiment); err != nil || status.State != Completed {
		return statusOf(experiment), err
	}
	if installed, err := l.installStored(ctx, status, results.Parquet); err != nil {
		return status, err
	} else if !installed {
		return statusOf(experiment), nil
	}
	status.Stored = true
	for kind, count := range status.Stages {
		status.Stages[kind] = runner.Count{Cached: count.Computed + count.Cached}
	}
	return status, nil
}

// touch marks an experiment as used now, so that a prune keeps it.
func (l *Lab) touch(ctx context.Context, experiment *runner.Experiment, spec *config.Spec) (assumptions []string, err error) {
	var earlier runner.Experiment
	if err = l.store.Record(ctx, store.Experiments, experiment.ID, &earlier); errors.Is(err, store.ErrAbsent) {
		earlier.Assumptions, err = l.readInputs(ctx, spec)
	}
	if err != nil {
		return nil, err
	}
	experiment.Assumptions = earlier.Assumptions
	return experiment.Assumptions, experiment.Submit(ctx, l.store, spec.Files)
}

func (l *Lab) see(ctx context.Context, experiment *runner.Experiment, options RunOptions) (Status, error) {
	status, started := statusOf(experiment), false
	// From here on, only the server knows whether an earlier result still stands.
	if err := l.markClosed(ctx, experiment.ID, func(*runner.Record) bool { return false }); err != nil {
		return status, err
	}
	carries := !options.Detach && l.mayCarry(experiment)
	err := l.withServer(ctx, func(ctx context.Context, link *Link) (err error) {
		defer func() {
			if started && !options.Detach && status.State != Completed {
				l.sayServersUp(ctx, link, experiment.ID)
			}
		}()
		carrier := l.newCarrier(link, experiment.ID)
		defer carrier.stop()
		if carries {
			// Before the start, so that this process's flags apply, and not a serve's.
			if _, err := carrier.claim(); err != nil {
				return err
			}
		}
		if !started {
			joined, err := l.start(ctx, link, experiment, options.Fresh)
			if started = err == nil; err != nil {
				return err
			}
			if l.announce(ctx, link, experiment, joined, options.Detach); joined && options.Fresh {
				l.Say("--fresh joins the run that is under way, as it was started; to begin again, `starter cancel %s` first", experiment.ID)
			}
		}
		if options.Detach {
			status, err = l.describe(ctx, link, experiment)
			return err
		}
		return l.follow(ctx, link, experiment, &status, func() error {
			if options.Show(status); !carries {
				return nil
			}
			return carrier.carry(ctx)
		})
	})
	if err == nil && status.State == Completed {
		err = l.collect(ctx, status, results.Parquet)
	}
	return status, err
}

func (l *Lab) announce(ctx context.Context, link *Link, experiment *runner.Experiment, joined, detached bool) {
	verb := "started"
	if joined {
		verb = "continuing"
	}
	l.Say("%s %s: %d trials", verb, experiment.ID, experiment.Trials)
	if url := link.url(experiment.ID); url != "" && (!detached || !link.hosted()) {
		l.Say("Web UI: %s", url)
	}
	if l.embedded() && detached && !l.served(experiment) && !l.held(carryLock(experiment.ID)) {
		l.Say("no server is running to carry it, so it waits: keep `starter serve` running, or use `starter resume %s`%s",
			experiment.ID, map[bool]string{true: ", with --allow-commands"}[experiment.Programs])
	}
	l.sayIfNoWorkerPolls(ctx, link)
}
