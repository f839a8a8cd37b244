package store

import (
	"context"
	"maps"
	"path"
	"regexp"
	"strings"
	"time"

	"github.com/wattflow/wattflow/internal/base/disk"
)

// Keep says what a sweep leaves in the store.
type Keep struct {
	Experiments map[string]bool // their records
	Writers     map[string]bool // the experiments whose packs stay
	Runs        map[string]bool // records on that shelf
	Blobs       map[string]bool
	Packs       map[string]bool
	// Blobs, scratch files and checkpoints that are newer than these stay, named or not.
	BlobsSince, ScratchSince, CheckpointsSince time.Time
}

// Freed counts what a sweep removed.
type Freed struct {
	Files int   `json:"files"`
	Bytes int64 `json:"bytes"`
}

// sweepOrder puts records first, so that a sweep cut short leaves none that lacks
// its files, and revised packs last, so that it leaves no output that they replaced.
// The patterns keep it off any file that is not ours.
var sweepOrder = []struct {
	folder string
	ours   *regexp.Regexp
}{
	{string(Results), regexp.MustCompile(`-[0-9a-f]{12}$`)},
	{string(Experiments), regexp.MustCompile(`-[0-9a-f]{12}$`)},
	{string(Runs), regexp.MustCompile(`^[0-9a-f]{32}$`)},
	{"blobs", regexp.MustCompile(`^[0-9a-f]{64}$`)},
	{"packs", regexp.MustCompile(`^[0-9a-f]{16}-[A-Z2-7]{8}$`)},
	{"packs", regexp.MustCompile(`^[0-9a-f]{16}-[A-Z2-7]{8}` + revisedSuffix + `$`)},
	{"checkpoints", regexp.MustCompile(`^[0-9a-f]{32}(-|$)`)},
	{scratch, regexp.MustCompile(`^` + disk.TemporaryPrefix)},
}

// Inventory has the time of each object that a sweep could remove, by the store's own clock.
type Inventory map[string]time.Time

// Inventory lists the store. Call it before deciding what to keep.
func (s *Store) Inventory(ctx context.Context) (Inventory, error) {
	inventory := Inventory{}
	for _, place := range sweepOrder {
		objects, err := s.backend.list(ctx, place.folder)
		if err != nil {
			return nil, s.wrap("list", err)
		}
		for _, o := range objects {
			inventory[o.name] = o.modified
		}
	}
	return inventory, nil
}

// Sweep removes all that keep does not name and that is still as in the inventory; in a dry
// run it only counts it. So what was written meanwhile stays, even if the store's clock is behind.
func (s *Store) Sweep(ctx context.Context, before Inventory, keep Keep, dryRun bool) (freed Freed, err error) {
	if keep.Packs, err = s.packsToKeep(ctx, keep); err != nil {
		return freed, err
	}
	for _, place := range sweepOrder {
		objects, err := s.backend.list(ctx, place.folder)
		if err != nil {
			return freed, s.wrap("list", err)
		}
		var unused []string
		for _, o := range objects {
			modified, listed := before[o.name]
			if listed && modified.Equal(o.modified) && place.ours.MatchString(path.Base(o.name)) && !keep.has(o) {
				unused = append(unused, o.name)
				freed.Files, freed.Bytes = freed.Files+1, freed.Bytes+o.size
			}
		}
		if dryRun || len(unused) == 0 {
			continue
		}
		if place.folder == "packs" {
			unused = append(unused, catalogName)
		}
		if err := inParallel(ctx, len(unused), func(ctx context.Context, i int) error { return s.backend.remove(ctx, unused[i]) }); err != nil {
			return freed, s.wrap("write", err)
		}
	}
	return freed, nil
}

// packsToKeep includes what a fresh run computed in place of an output that stays.
func (s *Store) packsToKeep(ctx context.Context, keep Keep) (map[string]bool, error) {
	if err := s.refresh(ctx); err != nil {
		return nil, err
	}
	kept := map[string]bool{}
	present, _ := s.index.snapshot()
	for name, p := range present {
		if keep.Packs[name] || keep.Writers[p.origin.Experiment] {
			kept[name] = true
		}
	}
	for {
		superseding := s.index.superseding(func(p *pack) bool { return kept[p.name] })
		if len(superseding) == 0 {
			return kept, nil
		}
		maps.Copy(kept, superseding)
	}
}

func (keep Keep) has(o object) bool {
	folder, name, _ := strings.Cut(o.name, "/")
	switch folder {
	case "blobs":
		return keep.Blobs[name] || o.modified.After(keep.BlobsSince)
	case "checkpoints":
		return o.modified.After(keep.CheckpointsSince)
	case "packs":
		return keep.Packs[o.name]
	case scratch:
		return o.modified.After(keep.ScratchSince)
	case string(Runs):
		return keep.Runs[name]
	}
	return keep.Experiments[name]
}
