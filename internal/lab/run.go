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
	job, err := l.newJob(spec)
	if job.Out = options.Out; err != nil {
		return statusOf(job), err
	}
	release, err := claimFolder(ctx, job, options.Detach)
	if err != nil {
		return statusOf(job), err
	}
	defer release()
	if status, err := l.storedResult(ctx, job, options, spec); status.Stored || err != nil {
		return status, err
	}
	if l.embedded() && !options.Detach && !l.mayCarry(job) && !l.served(job) {
		return statusOf(job), errNoCommands
	}
	if job.Assumptions, err = l.readInputs(ctx, spec); err != nil {
		return statusOf(job), err
	}
	l.SayNotes(job.Assumptions)
	if err := job.Submit(ctx, l.store, spec.Files); err != nil {
		return statusOf(job), err
	}
	return l.see(ctx, job, options)
}

// Resume sees a submitted experiment through, without its spec file.
func (l *Lab) Resume(ctx context.Context, job *runner.Job, options RunOptions) (Status, error) {
	job.Out = options.Out
	release, err := claimFolder(ctx, job, options.Detach)
	if err != nil {
		return statusOf(job), err
	}
	defer release()
	if status, err := l.storedResult(ctx, job, options, nil); status.Stored || err != nil {
		return status, err
	}
	if l.embedded() && !l.mayCarry(job) && !l.served(job) {
		return statusOf(job), errNoCommands
	}
	return l.see(ctx, job, options)
}

// storedResult installs an earlier run's result, if that stands and is whole.
func (l *Lab) storedResult(ctx context.Context, job *runner.Job, options RunOptions, spec *config.Spec) (Status, error) {
	status := statusOf(job)
	record, err := l.record(ctx, job.ID)
	if record == nil || err != nil || options.Fresh || record.Failed > record.Infeasible {
		return status, err
	}
	if spec != nil {
		if !job.Pinned() {
			l.sayWhyAgain(job)
			return status, nil
		}
		if job.Assumptions, err = l.touch(ctx, job, spec); err != nil {
			return status, err
		}
	}
	if status, err = l.Status(ctx, job); err != nil || status.State != Completed {
		return statusOf(job), err
	}
	if installed, err := l.installStored(ctx, status, results.Parquet); err != nil {
		return status, err
	} else if !installed {
		return statusOf(job), nil
	}
	status.Stored = true
	for kind, count := range status.Stages {
		status.Stages[kind] = runner.Count{Cached: count.Computed + count.Cached}
	}
	return status, nil
}

// touch marks an experiment as used now, so that a prune keeps it.
func (l *Lab) touch(ctx context.Context, job *runner.Job, spec *config.Spec) (assumptions []string, err error) {
	var earlier runner.Job
	if err = l.store.Record(ctx, store.Experiments, job.ID, &earlier); errors.Is(err, store.ErrAbsent) {
		earlier.Assumptions, err = l.readInputs(ctx, spec)
	}
	if err != nil {
		return nil, err
	}
	job.Assumptions = earlier.Assumptions
	return job.Assumptions, job.Submit(ctx, l.store, spec.Files)
}

func (l *Lab) see(ctx context.Context, job *runner.Job, options RunOptions) (Status, error) {
	status, started := statusOf(job), false
	// From here on, only the server knows whether an earlier result still stands.
	if err := l.markClosed(ctx, job.ID, func(*runner.Record) bool { return false }); err != nil {
		return status, err
	}
	carries := !options.Detach && l.mayCarry(job)
	err := l.withServer(ctx, func(ctx context.Context, link *Link) (err error) {
		defer func() {
			if started && !options.Detach && status.State != Completed {
				l.sayServersUp(ctx, link, job.ID)
			}
		}()
		carrier := l.newCarrier(link, job.ID)
		defer carrier.stop()
		if carries {
			// Before the start, so that this process's flags apply, and not a serve's.
			if _, err := carrier.claim(); err != nil {
				return err
			}
		}
		if !started {
			joined, err := l.start(ctx, link, job, options.Fresh)
			if started = err == nil; err != nil {
				return err
			}
			if l.announce(ctx, link, job, joined, options.Detach); joined && options.Fresh {
				l.Say("--fresh joins the run that is under way, as it was started; to begin again, `starter cancel %s` first", job.ID)
			}
		}
		if options.Detach {
			status, err = l.describe(ctx, link, job)
			return err
		}
		return l.follow(ctx, link, job, &status, func() error {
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

func (l *Lab) announce(ctx context.Context, link *Link, job *runner.Job, joined, detached bool) {
	verb := "started"
	if joined {
		verb = "continuing"
	}
	l.Say("%s %s: %d trials", verb, job.ID, job.Trials)
	if url := link.url(job.ID); url != "" && (!detached || !link.hosted()) {
		l.Say("Web UI: %s", url)
	}
	if l.embedded() && detached && !l.served(job) && !l.held(carryLock(job.ID)) {
		l.Say("no server is running to carry it, so it waits: keep `starter serve` running, or use `starter resume %s`%s",
			job.ID, map[bool]string{true: ", with --allow-commands"}[job.Programs])
	}
	l.sayIfNoWorkerPolls(ctx, link)
}
