package store

import (
	"context"
	"path"
	"regexp"
	"time"

	"github.com/wattflow/wattflow/internal/disk"
)

// Keep says what a sweep leaves in the store.
type Keep struct {
	Experiments map[string]bool // their records, and the packs that they wrote
	Blobs       map[string]bool
	Packs       map[string]bool
	// Since protects all that is written once the sweep has begun.
	Since time.Time
	// UnnamedSince protects the blobs and scratch files that a run under way may have yet to name.
	UnnamedSince time.Time
	// Checkpoints older than this go.
	CheckpointsSince time.Time
}

// Freed counts what a sweep removed.
type Freed struct {
	Files int   `json:"files"`
	Bytes int64 `json:"bytes"`
}

// sweepOrder puts records first, so that a sweep cut short leaves none that lacks
// its files. The patterns keep it off any file that is not ours.
var sweepOrder = []struct {
	folder string
	ours   *regexp.Regexp
}{
	{string(Results), regexp.MustCompile(`-[0-9a-f]{12}$`)},
	{string(Experiments), regexp.MustCompile(`-[0-9a-f]{12}$`)},
	{"blobs", regexp.MustCompile(`^[0-9a-f]{64}$`)},
	{"packs", regexp.MustCompile(`^[0-9a-f]{16}-[A-Z2-7]{8}$`)},
	{"checkpoints", regexp.MustCompile(`^[0-9a-f]{32}(-|$)`)},
	{scratch, regexp.MustCompile(`^` + disk.TemporaryPrefix)},
}

// Sweep removes all that keep does not name; in a dry run it only counts it.
func (s *Store) Sweep(ctx context.Context, keep Keep, dryRun bool) (Freed, error) {
	var freed Freed
	for _, place := range sweepOrder {
		objects, err := s.backend.list(ctx, place.folder)
		if err != nil {
			return freed, s.wrap("list", err)
		}
		for _, o := range objects {
			if !place.ours.MatchString(path.Base(o.name)) || !o.modified.Before(keep.Since) {
				continue
			}
			kept, err := s.keeps(ctx, keep, place.folder, o)
			if err == nil && !kept && !dryRun {
				err = s.wrap("write", s.backend.remove(ctx, o.name))
			}
			if err != nil {
				return freed, err
			}
			if !kept {
				freed.Files, freed.Bytes = freed.Files+1, freed.Bytes+o.size
			}
		}
	}
	return freed, nil
}

func (s *Store) keeps(ctx context.Context, keep Keep, folder string, o object) (bool, error) {
	switch folder {
	case "blobs":
		return keep.Blobs[path.Base(o.name)] || o.modified.After(keep.UnnamedSince), nil
	case "checkpoints":
		return o.modified.After(keep.CheckpointsSince), nil
	case "packs":
		listed, err := s.readContents(ctx, o)
		return err == nil && (keep.Packs[o.name] || keep.Experiments[listed.Origin.Experiment]), ignoreAbsent(err)
	case scratch:
		return o.modified.After(keep.UnnamedSince), nil
	}
	return keep.Experiments[path.Base(o.name)], nil
}
