package lab

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/wattflow/wattflow/config"
	"github.com/wattflow/wattflow/internal/results"
	"github.com/wattflow/wattflow/internal/runner"
	"github.com/wattflow/wattflow/internal/store"
	"github.com/wattflow/wattflow/internal/study"
)

var errNoCommands = Wrong(errors.New("the spec names a program to run; if you trust it, give --allow-commands"))

// RunOptions are the flags of a run.
type RunOptions struct {
	Out           string
	Fresh, Detach bool
	// Show gets the status several times a second while the run is under way.
	Show func(Status)
}

// Checked is what validating a spec found.
type Checked struct {
	ID          string                      `json:"id"`
	Trials      int                         `json:"trials"`
	Stages      map[study.Kind]runner.Count `json:"stages"`
	Assumptions []string                    `json:"assumptions"`
}

// Validate reads a spec's inputs, and counts the stages that a run would compute.
func (l *Lab) Validate(ctx context.Context, spec *config.Spec) (Checked, error) {
	checked := Checked{ID: runner.NewJob(spec).ID, Trials: spec.Trials()}
	notes, err := l.readInputs(ctx, spec)
	if checked.Assumptions = append([]string{}, notes...); err != nil {
		return checked, err
	}
	view, err := l.store.View(ctx, store.Origin{}, false)
	if err != nil {
		return checked, err
	}
	plan, err := runner.PlanSpec(ctx, spec, view, l.tools(), l.Settings.Threads)
	checked.Stages = plan.Stages.ByName()
	return checked, err
}

// tools are this machine's only when it is also the worker.
func (l *Lab) tools() study.Tools {
	if l.embedded() {
		return study.FindTools()
	}
	return config.AnyTools
}

func (l *Lab) readInputs(ctx context.Context, spec *config.Spec) ([]string, error) {
	notes, err := spec.ReadInputs(ctx, &l.runner.Memo, l.tools())
	return notes, Wrong(err)
}

func (l *Lab) sayNotes(notes []string) {
	for _, note := range notes {
		l.Say("note: %s", note)
	}
}

// Run submits a spec, or joins its run, and sees it through to a results folder.
// An error that leaves the run to be continued comes with its last status.
func (l *Lab) Run(ctx context.Context, spec *config.Spec, options RunOptions) (Status, error) {
	job := runner.NewJob(spec)
	job.Out = options.Out
	if err := results.CheckDestination(options.Out); err != nil {
		return statusOf(job), Wrong(err)
	}
	if status, err := l.storedResult(ctx, job, options, spec); status.Stored || err != nil {
		return status, err
	}
	if l.embedded() && !options.Detach && !l.mayCarry(job) && !l.served(job) {
		return statusOf(job), errNoCommands
	}
	var err error
	if job.Assumptions, err = l.readInputs(ctx, spec); err != nil {
		return statusOf(job), err
	}
	l.sayNotes(job.Assumptions)
	if err := job.Submit(ctx, l.store, spec.Files); err != nil {
		return statusOf(job), err
	}
	return l.see(ctx, job, options)
}

// Resume sees a submitted experiment through, without its spec file.
func (l *Lab) Resume(ctx context.Context, job *runner.Job, options RunOptions) (Status, error) {
	job.Out = options.Out
	if err := results.CheckDestination(options.Out); err != nil {
		return statusOf(job), Wrong(err)
	}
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
		if job.Assumptions, err = l.touch(ctx, job, spec); err != nil {
			return status, err
		}
	}
	statuses, err := l.Statuses(ctx, job)
	if err != nil || statuses[0].State != Completed {
		return status, err
	}
	status = statuses[0]
	if err := l.collect(ctx, status); errors.Is(err, store.ErrAbsent) {
		l.Say("the stored result is damaged; writing it again from the stored stages")
		return statusOf(job), nil
	} else if err != nil {
		return status, err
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
	err := l.WithServer(ctx, func(ctx context.Context, link *Link) (err error) {
		carrier := l.Carrier(link, job.ID)
		defer carrier.Stop()
		if carries {
			// Before the start, so that this process's flags apply, and not a serve's.
			if _, err := carrier.Claim(); err != nil {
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
			return carrier.Carry(ctx)
		})
	})
	if err == nil && status.State == Completed {
		err = l.collect(ctx, status)
	}
	return status, err
}

func (l *Lab) announce(ctx context.Context, link *Link, job *runner.Job, joined, detached bool) {
	verb := "started"
	if joined {
		verb = "continuing"
	}
	l.Say("%s %s: %d trials", verb, job.ID, job.Trials)
	if url := link.URL(job.ID); url != "" && (!detached || link.closers == nil) {
		l.Say("Web UI: %s", url)
	}
	if l.embedded() && detached && !l.served(job) && !l.held(carryLock(job.ID)) {
		l.Say("no server is running to carry it, so it waits: keep `starter serve` running, or use `starter resume %s`%s",
			job.ID, map[bool]string{true: ", with --allow-commands"}[job.Programs])
	}
	l.sayIfNoWorkerPolls(ctx, link)
}

// follow keeps *status current, and calls each, until the workflow has ended.
func (l *Lab) follow(ctx context.Context, link *Link, job *runner.Job, status *Status, each func() error) error {
	// A cluster's restart must not end the command that waits on it.
	const patience = 5 * time.Minute
	for heard, warned := time.Now(), false; ; {
		now, err := l.describe(ctx, link, job)
		switch {
		case err == nil:
			*status, heard, warned = now, time.Now(), false
			if !now.State.Open() {
				return nil
			}
			if err := each(); err != nil {
				return err
			}
		case ctx.Err() != nil || time.Since(heard) > patience:
			return fmt.Errorf("following %s: %w", job.ID, err)
		case !warned && !l.embedded():
			warned = true
			l.Say("the server does not answer (%v); still trying", err)
		}
		if err := pause(ctx, pollEvery); err != nil {
			return err
		}
	}
}
