package store

import (
	"context"
	"errors"

	"github.com/wattflow/wattflow/internal/base/codec"
)

// The catalog repeats the contents of many packs, so that a new process reads one
// object and not every pack. It is only a cache: packs never change, so any version
// of it is right about those that the listing shows.
const (
	catalogName = "catalog"
	// catalogLag is how many packs the catalog may lack before it is written again.
	catalogLag = 32
	// A pack with more entries than this takes longer to transfer than to ask for, and is left out.
	catalogEntries = 4096
)

type catalog map[string]contents

// refresh brings the index up to date with the packs in the store.
func (s *Store) refresh(ctx context.Context) error {
	x := &s.index
	x.refreshing.Lock()
	defer x.refreshing.Unlock()
	gone, seen := x.snapshot()
	objects, err := s.backend.list(ctx, "packs")
	if err != nil {
		return s.wrap("list", err)
	}
	var added []object
	for _, o := range objects {
		if gone[o.name] == nil {
			added = append(added, o)
		}
		delete(gone, o.name)
	}
	if len(gone) > 0 {
		x.forgetPacks(gone)
	}
	if seen == 0 && len(added) >= catalogLag {
		return s.indexWithCatalog(ctx, added)
	}
	return s.indexPacks(ctx, added, func(int, contents) {})
}

// indexPacks reads packs' contents into the index. It calls each, from many
// goroutines, for those that are whole.
func (s *Store) indexPacks(ctx context.Context, packs []object, each func(i int, listed contents)) error {
	return inParallel(ctx, len(packs), func(ctx context.Context, i int) error {
		listed, err := s.readContents(ctx, packs[i])
		if err == nil {
			each(i, listed)
		} else if !errors.Is(err, ErrAbsent) {
			return err
		}
		s.index.add(packs[i].name, listed)
		return nil
	})
}

// indexWithCatalog fills an empty index with all the packs.
func (s *Store) indexWithCatalog(ctx context.Context, packs []object) error {
	stored, current := catalog{}, catalog{}
	payload, err := s.getSealed(ctx, catalogName)
	if err == nil {
		err = codec.Decode(payload, &stored)
	}
	if err := ignoreAbsent(err); err != nil {
		return err
	}
	var lacking []object
	for _, o := range packs {
		if listed, ok := stored[o.name]; ok {
			current[o.name] = listed
			s.index.add(o.name, listed)
		} else {
			lacking = append(lacking, o)
		}
	}
	small, before := make([]*contents, len(lacking)), len(current)
	err = s.indexPacks(ctx, lacking, func(i int, listed contents) {
		if len(listed.Entries) <= catalogEntries {
			small[i] = &listed
		}
	})
	if err != nil {
		return err
	}
	for i, listed := range small {
		if listed != nil {
			current[lacking[i].name] = *listed
		}
	}
	if len(current)-before >= catalogLag {
		_ = s.putSealed(ctx, catalogName, codec.Append(nil, &current, nil)) // a full or read-only store does without
	}
	return nil
}
