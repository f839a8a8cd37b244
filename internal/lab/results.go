package lab

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/wattflow/wattflow/internal/results"
	"github.com/wattflow/wattflow/internal/runner"
	"github.com/wattflow/wattflow/internal/store"
)

const damagedResult = "the stored result is damaged; writing it again from the stored stages"

// Results writes an experiment's results folder, or the finished part of it, in
// one of results.Formats. With no out, a whole result goes where its run wanted it.
func (l *Lab) Results(ctx context.Context, job *runner.Job, out, format string) (status Status, err error) {
	if job.Out, err = filepath.Abs(cmp.Or(out, job.Out)); err == nil {
		err = results.CheckDestination(job.Out)
	}
	if err != nil {
		return statusOf(job), Wrong(err)
	}
	if status, err = l.Status(ctx, job); err != nil {
		return status, err
	}
	if out == "" && status.State != Completed {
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
		l.Say(damagedResult)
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
