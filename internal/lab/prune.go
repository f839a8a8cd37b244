package lab

import (
	"context"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/wattflow/wattflow/internal/base/disk"
	"github.com/wattflow/wattflow/internal/runner"
	"github.com/wattflow/wattflow/internal/store"
)

const (
	// uploadTime is ample for a run to name, in its record, a file that it has begun to store.
	uploadTime = 30 * time.Minute
	// roomToWork is what a run needs of a disk to go on at all: two packs.
	roomToWork = 16 << 20
)

// PruneOptions are the flags of a prune.
type PruneOptions struct {
	// Age chooses the experiments that were last submitted longer ago; 0 is all.
	Age time.Duration
	// Only, if it has any IDs, chooses those instead, even if they may be running elsewhere.
	Only   []string
	DryRun bool
}

// Pruned is what a prune removed, or would remove.
type Pruned struct {
	Experiments []string `json:"experiments"`
	Kept        int      `json:"kept"`
	// Elsewhere are those that stay because another state folder or cluster may be running them.
	Elsewhere []string `json:"elsewhere"`
	// Emptied are the unfinished experiments that stay, but lose their stages to a full disk.
	Emptied []string `json:"emptied"`
	store.Freed
	DryRun bool `json:"dry_run"`
}

// Prune removes the chosen experiments, and all that no other experiment uses. One whose
// workflow is open stays. If all were chosen and the store's disk is still full, the
// interrupted ones lose their stages: otherwise there would be no room even to cancel them.
func (l *Lab) Prune(ctx context.Context, options PruneOptions) (Pruned, error) {
	p := pruning{Lab: l, PruneOptions: options}
	p.pruned = Pruned{Experiments: []string{}, Emptied: []string{}, DryRun: options.DryRun}
	err := p.pass(ctx, false)
	guessed := p.guessed
	all := options.Age == 0 && len(options.Only) == 0
	if err == nil && all && (!options.DryRun || p.pruned.Bytes < roomToWork) && disk.CheckRoom(l.Settings.Store, roomToWork) != nil {
		if options.DryRun {
			p.pruned.Experiments, p.pruned.Freed = []string{}, store.Freed{}
		}
		err = p.pass(ctx, true)
	}
	if err == nil && guessed && !options.DryRun && l.checkSpace() == nil {
		err = p.pass(ctx, false)
	}
	return p.pruned, err
}

type pruning struct {
	*Lab
	PruneOptions
	pruned Pruned
	// guessed says that the last pass had no server to ask.
	guessed bool
}

// pass sweeps the store once.
func (p *pruning) pass(ctx context.Context, emptyInterrupted bool) error {
	now := time.Now()
	keep := store.Keep{
		Experiments: map[string]bool{}, Writers: map[string]bool{}, Runs: map[string]bool{}, Blobs: map[string]bool{}, Packs: map[string]bool{},
		BlobsSince: now, ScratchSince: now, CheckpointsSince: now.Add(-p.Age),
	}
	inventory, err := p.store.Inventory(ctx)
	if err != nil {
		return err
	}
	uses, guessed, err := p.findUses(ctx)
	if err != nil {
		return err
	}
	p.guessed, p.pruned.Elsewhere = guessed, []string{}
	var removed []string
	for _, u := range uses {
		named := slices.Contains(p.Only, u.experiment.ID)
		chosen := named || len(p.Only) == 0 && u.experiment.Submitted.Before(now.Add(-p.Age))
		switch {
		case named && u.here:
			return Wrong(fmt.Errorf("%s has not ended; `starter cancel %[1]s` ends it", u.experiment.ID))
		case named || chosen && !u.here && !u.elsewhere:
			removed = append(removed, u.experiment.ID)
			continue
		case chosen && !u.here:
			p.pruned.Elsewhere = append(p.pruned.Elsewhere, u.experiment.ID)
		}
		u.markFiles(&keep)
		open := u.here || u.elsewhere
		live := open && p.mayActLive(ctx, u.experiment.ID)
		if emptyInterrupted && u.record == nil && u.here && !live && p.interruptedHere(u.experiment) {
			p.pruned.Emptied = append(p.pruned.Emptied, u.experiment.ID)
			continue
		}
		keep.Writers[u.experiment.ID] = true
		if open {
			p.markOpen(u, live, now, &keep)
		}
	}
	freed, err := p.store.Sweep(ctx, inventory, keep, p.DryRun)
	p.pruned.Experiments, p.pruned.Kept = append(p.pruned.Experiments, removed...), len(keep.Experiments)
	p.pruned.Files, p.pruned.Bytes = p.pruned.Files+freed.Files, p.pruned.Bytes+freed.Bytes
	return err
}

// mayActLive is false only if an experiment is sure to have no trial on a real cloud.
func (l *Lab) mayActLive(ctx context.Context, id string) bool {
	needs, err := l.runner.NeedsCloud(ctx, id)
	return needs || err != nil
}

// interruptedHere reports whether this state folder has carried an experiment, and does so no more.
func (l *Lab) interruptedHere(experiment *runner.Experiment) bool {
	_, err := os.Stat(l.lock(carryLock(experiment.ID)).Path())
	return l.embedded() && err == nil && !l.held(carryLock(experiment.ID)) && !l.served(experiment)
}

// markFiles keeps an experiment's records, its inputs and its result.
func (u use) markFiles(keep *store.Keep) {
	keep.Experiments[u.experiment.ID] = true
	for _, files := range u.experiment.Files {
		for _, file := range files {
			keep.Blobs[file.Hash] = true
		}
	}
	for _, run := range u.runs {
		keep.Runs[run.Name()] = u.here || u.elsewhere
	}
	if u.record == nil {
		return
	}
	for _, blob := range u.record.Files {
		keep.Blobs[blob] = true
	}
	for _, pack := range u.record.Packs {
		keep.Packs[pack] = true
	}
}

// markOpen keeps what a run that has not ended may need.
func (l *Lab) markOpen(u use, live bool, now time.Time, keep *store.Keep) {
	keep.CheckpointsSince = time.Time{}
	for _, run := range u.runs {
		for _, pack := range run.Packs {
			keep.Packs[pack] = true
		}
	}
	if u.elsewhere || !l.interruptedHere(u.experiment) {
		keep.ScratchSince = now.Add(-uploadTime)
	}
	if live {
		// Only its workflow knows the blobs of a live trial's state and context, and they may be of any age.
		keep.BlobsSince = time.Time{}
	} else if keep.ScratchSince.Before(keep.BlobsSince) {
		keep.BlobsSince = keep.ScratchSince
	}
}
