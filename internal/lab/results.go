package lab

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/wattflow/wattflow/internal/results"
	"github.com/wattflow/wattflow/internal/runner"
	"github.com/wattflow/wattflow/internal/store"
	"github.com/wattflow/wattflow/internal/study"
)

const (
	damagedResult    = "the stored result is damaged; writing it again from the stored stages"
	outdatedResult   = "an earlier release judged the stored result; writing it again from the stored stages"
	supersededResult = "a later --fresh run changed stages that the stored result came from; writing it again with those"
)

// Results writes an experiment's results folder, or the finished part of it, in
// one of results.Formats. With no out, a whole result goes where its run wanted it.
func (l *Lab) Results(ctx context.Context, experiment *runner.Experiment, out, format string) (status Status, err error) {
	if experiment.Out, err = filepath.Abs(cmp.Or(out, experiment.Out)); err != nil {
		return statusOf(experiment), Wrong(err)
	}
	release, err := l.claimFolder(ctx, experiment, false)
	if err != nil {
		return statusOf(experiment), err
	}
	defer release()
	if status, err = l.Status(ctx, experiment); err != nil {
		return status, err
	}
	if out == "" && status.State != Completed {
		return status, Wrong(fmt.Errorf("%s is %s, so only a part of it can be written; say where with --out", experiment.ID, status.State))
	}
	if status.result != nil {
		if installed, err := l.installStored(ctx, status, format); installed || err != nil {
			return status, err
		}
	}
	return status, l.install(ctx, status, format, func(folder string) error { return l.exportStages(ctx, status, folder) })
}

// exportStages writes the trials that are finished, which for a completed experiment must be all.
func (l *Lab) exportStages(ctx context.Context, status Status, folder string) error {
	run := status.Progress.Run
	if run.Experiment = status.ID; status.result != nil {
		run.ID, run.Fresh = status.result.Run, false
	}
	if status.result == nil && run.ID == "" {
		// The run has not begun, so no stored trial of a program that runs anew is its own.
		run.Tools = map[string]string{study.Environment.Name: "none yet"}
	}
	if err := l.runner.ExportFinished(ctx, run, folder); err != nil || status.result == nil {
		return err
	}
	manifest, err := results.ReadManifest(folder)
	if err == nil && manifest.Finished < manifest.Trials {
		err = fmt.Errorf("the store lacks %d of the %d trials; `starter resume %s` computes them again",
			manifest.Trials-manifest.Finished, manifest.Trials, status.ID)
	}
	return err
}

// installStored installs an earlier run's result if that stands and is whole, and otherwise says why not.
func (l *Lab) installStored(ctx context.Context, status Status, format string) (installed bool, err error) {
	record, err := l.record(ctx, status.ID)
	if err != nil {
		return false, err
	}
	if record != nil {
		if superseded, err := l.store.Superseded(ctx, record.Packs, record.RevisedPacks); err != nil {
			return false, err
		} else if superseded {
			l.Say(supersededResult)
			return false, nil
		}
	}
	if err = l.collect(ctx, status, format); errors.Is(err, store.ErrAbsent) {
		l.Say(damagedResult)
		return false, nil
	}
	return err == nil, err
}

// collect installs a completed run's results, and notes that its workflow has ended.
func (l *Lab) collect(ctx context.Context, status Status, format string) error {
	// A full or read-only store must not withhold the results: this note only spares a server's start.
	if err := l.markClosed(ctx, status.ID, func(record *runner.Record) bool { return record.Run == status.result.Run }); err != nil {
		l.Logger.Warn("noting that a run has ended", "experiment", status.ID, "error", err)
	}
	return l.install(ctx, status, format, func(folder string) error { return status.result.Download(ctx, l.store, folder) })
}

func (l *Lab) markClosed(ctx context.Context, id string, closed func(*runner.Record) bool) error {
	record, err := l.record(ctx, id)
	if record == nil || err != nil || record.Closed == closed(record) {
		return err
	}
	record.Closed = !record.Closed
	return l.store.PutRecord(ctx, store.Results, id, record)
}

// claimFolder keeps other experiments out of an experiment's results folder. A detached run
// does not stay to write it, and only checks it.
func (l *Lab) claimFolder(ctx context.Context, experiment *runner.Experiment, detached bool) (release func(), err error) {
	id := experiment.ID
	if detached {
		id = ""
	}
	release, err = results.Claim(ctx, experiment.Out, id, l.Say)
	return release, Wrong(err)
}

func (l *Lab) install(ctx context.Context, status Status, format string, fill func(folder string) error) error {
	err := results.Install(ctx, status.Out, status.ID, format, l.Say, fill)
	if _, refused := errors.AsType[results.Refusal](err); refused {
		return Wrong(err)
	} else if err != nil {
		return fmt.Errorf("writing the results to %s: %w", status.Out, err)
	}
	return nil
}
