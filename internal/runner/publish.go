package runner

import (
	"context"
	"errors"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/wattflow/wattflow/internal/base/child"
	"github.com/wattflow/wattflow/internal/base/disk"
	"github.com/wattflow/wattflow/internal/store"
)

// Result is what a finished run left in the store.
type Result struct {
	Run    string `json:"run"`
	Trials int    `json:"trials"`
	// Failed counts the trials that are not ok, the Infeasible among them.
	Failed     int    `json:"failed"`
	Infeasible int    `json:"infeasible"`
	Stages     Counts `json:"stages"`
	// Files maps the name of each file of the results folder to its blob.
	Files map[string]string `json:"files"`
	// Tools are the run's, without which its stages cannot be found again.
	Tools map[string]string `json:"tools,omitempty"`
	// Tuning is where the run's search ended, if it had one.
	Tuning *TuningProgress `json:"tuning,omitempty"`
}

// Settled reports whether no trial failed, so that another run would have nothing to try again.
func (r Result) Settled() bool {
	return r.Failed == r.Infeasible && (r.Tuning == nil || r.Tuning.Failed == 0)
}

// edition rises when the same stages give other statistics or another verdict than before.
const edition = 1

// Record is an experiment's entry on the store's results shelf.
type Record struct {
	Result
	// Packs are those that the result came from, which a prune keeps.
	Packs []string `json:"packs"`
	// RevisedPacks are those of fresh runs that the result took into account.
	RevisedPacks []string `json:"revised_packs,omitempty"`
	// Closed says that a starter has seen the workflow end, so that repeating the
	// command needs no server.
	Closed bool `json:"closed"`
	// Edition is that of the code that published the result.
	Edition int `json:"edition,omitempty"`
	// Search is set if a program was tuned.
	Search *SearchRecord `json:"search,omitempty"`
}

// Outdated reports whether an earlier release judged the result, by other rules than today's.
func (r *Record) Outdated() bool { return r.Edition < edition }

// Publish writes the results folder of a run whose stages are computed, and puts it in the store.
func (r *Runner) Publish(ctx context.Context, run Run, attempt Attempt) (result Result, err error) {
	w, err := r.begin(ctx, run, attempt)
	if err != nil {
		return Result{}, err
	}
	folder, remove, err := child.TempFolder("results")
	if err != nil {
		return Result{}, err
	}
	defer remove()
	e := &exporter{work: w}
	if err := errors.Join(e.export(ctx, folder, attempt.Progress), w.view.Flush()); err != nil {
		return Result{}, err
	}
	result = Result{Run: run.ID, Trials: e.manifest.Trials, Failed: e.manifest.Failed, Infeasible: e.manifest.Infeasible, Stages: e.counts, Tools: run.Tools}
	if result.Files, err = r.upload(ctx, folder); err != nil {
		return Result{}, err
	}
	record := Record{Result: result, Packs: slices.Sorted(maps.Keys(e.packs)), RevisedPacks: w.view.RevisedPacks(), Edition: edition}
	if e.search != nil {
		result.Tuning = &run.Tuning.TuningProgress
		record.Tuning, record.Search = result.Tuning, w.searchRecord(e.search)
	}
	if err := r.Store.PutRecord(ctx, store.Results, run.Experiment, record); err != nil {
		return Result{}, err
	}
	return result, r.Store.RemoveRecord(ctx, store.Runs, underwayName(run.ID))
}

// transfersAtOnce hides a bucket's latency for the few files of a results folder.
const transfersAtOnce = 8

func (r *Runner) upload(ctx context.Context, folder string) (map[string]string, error) {
	entries, err := os.ReadDir(folder)
	if err != nil {
		return nil, err
	}
	blobs := make([]string, len(entries))
	var transfers errgroup.Group
	transfers.SetLimit(transfersAtOnce)
	for i, entry := range entries {
		transfers.Go(func() error {
			file, err := os.Open(filepath.Join(folder, entry.Name()))
			if err != nil {
				return err
			}
			blobs[i], err = r.Store.PutBlob(ctx, file)
			return errors.Join(err, file.Close())
		})
	}
	if err := transfers.Wait(); err != nil {
		return nil, err
	}
	files := map[string]string{}
	for i, entry := range entries {
		files[entry.Name()] = blobs[i]
	}
	return files, nil
}

// Download copies a result's files from the store to an empty folder. If one is
// missing or damaged, the error is store.ErrAbsent.
func (r Result) Download(ctx context.Context, from *store.Store, folder string) error {
	var transfers errgroup.Group
	transfers.SetLimit(transfersAtOnce)
	for name, blob := range r.Files {
		transfers.Go(func() error {
			return disk.Create(filepath.Join(folder, filepath.Base(name)), func(w io.Writer) error { return from.CopyBlob(ctx, w, blob) })
		})
	}
	return transfers.Wait()
}
