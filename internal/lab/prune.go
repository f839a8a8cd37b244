package lab

import (
	"context"
	"time"

	"github.com/wattflow/wattflow/internal/runner"
	"github.com/wattflow/wattflow/internal/store"
)

// uploadTime is ample for a run to name, in its record, a file that it has begun to store.
const uploadTime = 30 * time.Minute

// Pruned is what a prune removed, or would remove.
type Pruned struct {
	Experiments []string `json:"experiments"`
	Kept        int      `json:"kept"`
	store.Freed
	DryRun bool `json:"dry_run"`
}

// Prune removes the experiments that were last submitted more than age ago, and
// all that no other experiment uses. One whose workflow is open always stays.
func (l *Lab) Prune(ctx context.Context, age time.Duration, dryRun bool) (Pruned, error) {
	now := time.Now()
	keep := store.Keep{
		Experiments: map[string]bool{}, Blobs: map[string]bool{}, Packs: map[string]bool{},
		Since: now, UnnamedSince: now, CheckpointsSince: now.Add(-age),
	}
	pruned := Pruned{Experiments: []string{}, DryRun: dryRun}
	jobs, err := l.jobs(ctx)
	if err != nil {
		return pruned, err
	}
	open, err := l.openExperiments(ctx, jobs)
	if err != nil {
		return pruned, err
	}
	for _, job := range jobs {
		if !open[job.ID] && job.Submitted.Before(now.Add(-age)) {
			pruned.Experiments = append(pruned.Experiments, job.ID)
			continue
		}
		if open[job.ID] {
			keep.CheckpointsSince = time.Time{}
			if !l.embedded() || l.held(carryLock(job.ID)) {
				keep.UnnamedSince = now.Add(-uploadTime)
			}
		}
		if err := l.mark(ctx, job, keep); err != nil {
			return pruned, err
		}
	}
	pruned.Kept = len(keep.Experiments)
	pruned.Freed, err = l.store.Sweep(ctx, keep, dryRun)
	return pruned, err
}

// openExperiments must work on a full disk, where the embedded server cannot
// start; then all that has not been seen to finish counts as open.
func (l *Lab) openExperiments(ctx context.Context, jobs []*runner.Job) (map[string]bool, error) {
	open := map[string]bool{}
	if l.embedded() && l.checkSpace() != nil {
		for _, job := range jobs {
			record, err := l.record(ctx, job.ID)
			open[job.ID] = err != nil || record == nil || !record.Closed
		}
		return open, nil
	}
	statuses, err := l.statuses(ctx, jobs...)
	for _, status := range statuses {
		open[status.ID] = status.State.Open()
	}
	return open, err
}

func (l *Lab) mark(ctx context.Context, job *runner.Job, keep store.Keep) error {
	keep.Experiments[job.ID] = true
	for _, files := range job.Files {
		for _, file := range files {
			keep.Blobs[file.Hash] = true
		}
	}
	record, err := l.record(ctx, job.ID)
	if record == nil || err != nil {
		return err
	}
	for _, blob := range record.Files {
		keep.Blobs[blob] = true
	}
	for _, pack := range record.Packs {
		keep.Packs[pack] = true
	}
	return nil
}
