package lab

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"path/filepath"
	"time"

	"github.com/wattflow/wattflow/internal/results"
	"github.com/wattflow/wattflow/internal/runner"
	"github.com/wattflow/wattflow/internal/store"
)

var errGiveUp = errors.New("stop following")

// Watch follows an experiment until it ends, or until no process carries it.
func (l *Lab) Watch(ctx context.Context, job *runner.Job, show func(Status)) (Status, error) {
	// A carrier that takes over the server lets go of the run for a moment.
	const patience = 3 * time.Second
	statuses, err := l.Statuses(ctx, job)
	if err != nil {
		return statusOf(job), err
	}
	status := statuses[0]
	if !status.State.Open() {
		return status, nil
	}
	err = l.WithServer(ctx, func(ctx context.Context, link *Link) error {
		carried := time.Now()
		return l.follow(ctx, link, job, &status, func() error {
			if show(status); status.State != Interrupted {
				carried = time.Now()
			} else if time.Since(carried) > patience {
				return errGiveUp
			}
			return nil
		})
	})
	if errors.Is(err, errGiveUp) {
		err = nil
	}
	return status, err
}

// Cancel ends an experiment's run, and waits until it has cleaned up. Stored stages stay.
func (l *Lab) Cancel(ctx context.Context, job *runner.Job) (status Status, err error) {
	// With no worker, a cluster holds the request until one comes.
	const patience = 30 * time.Second
	err = l.WithServer(ctx, func(ctx context.Context, link *Link) error {
		if err := ignoreNotFound(link.Client.CancelWorkflow(ctx, job.ID, "")); err != nil {
			return err
		}
		carrier, asked := l.Carrier(link, job.ID), time.Now()
		defer carrier.Stop()
		return l.follow(ctx, link, job, &status, func() error {
			if !l.embedded() && (time.Since(asked) > patience || countPollers(ctx, link.Client, l.Settings.TaskQueue) == 0) {
				return errGiveUp
			}
			return carrier.Carry(ctx)
		})
	})
	if errors.Is(err, errGiveUp) {
		l.Say("the cancellation is recorded, and ends the run once a worker has acted on it")
		err = nil
	}
	return status, err
}

// Results writes an experiment's results folder, or the finished part of it, in
// one of results.Formats. With no out, a whole result goes where its run wanted it.
func (l *Lab) Results(ctx context.Context, job *runner.Job, out, format string) (status Status, err error) {
	if job.Out, err = filepath.Abs(cmp.Or(out, job.Out)); err == nil {
		err = results.CheckDestination(job.Out)
	}
	if err != nil {
		return statusOf(job), Wrong(err)
	}
	statuses, err := l.Statuses(ctx, job)
	if err != nil {
		return statusOf(job), err
	}
	if status = statuses[0]; out == "" && status.State != Completed {
		return status, Wrong(fmt.Errorf("%s is %s, so only a part of it can be written; say where with --out", job.ID, status.State))
	}
	fromStages := func(folder string) error {
		run := status.Progress.Run
		if run.Experiment = job.ID; status.result != nil {
			run.ID = status.result.Run
		}
		return l.runner.ExportFinished(ctx, run, folder)
	}
	install := func(fill func(string) error) error {
		return l.install(ctx, job.Out, func(folder string) error {
			if err := fill(folder); err != nil {
				return err
			}
			return results.Convert(folder, format)
		})
	}
	if status.result != nil {
		err := install(func(folder string) error { return status.result.Download(ctx, l.store, folder) })
		if !errors.Is(err, store.ErrAbsent) {
			return status, err
		}
		l.Say("the stored result is damaged; writing it again from the stored stages")
	}
	return status, install(fromStages)
}

// collect installs a completed run's results, and notes that its workflow has ended.
func (l *Lab) collect(ctx context.Context, status Status) error {
	if err := l.markClosed(ctx, status.ID, func(record *runner.Record) bool { return record.Run == status.result.Run }); err != nil {
		return err
	}
	return l.install(ctx, status.Out, func(folder string) error { return status.result.Download(ctx, l.store, folder) })
}

func (l *Lab) markClosed(ctx context.Context, id string, closed func(*runner.Record) bool) error {
	record, err := l.record(ctx, id)
	if record == nil || err != nil || record.Closed == closed(record) {
		return err
	}
	record.Closed = !record.Closed
	return l.store.PutRecord(ctx, store.Results, id, record)
}

func (l *Lab) install(ctx context.Context, out string, fill func(folder string) error) error {
	path, err := filepath.Abs(out)
	if err != nil {
		return err
	}
	lock := l.lock(fmt.Sprintf("out-%.8x", sha256.Sum256([]byte(path))))
	defer lock.Close()
	if _, err := lock.TryLockContext(ctx, pollEvery/4); err != nil {
		return err
	}
	if err := results.Install(path, fill); err != nil {
		return fmt.Errorf("writing the results to %s: %w", out, err)
	}
	return nil
}
