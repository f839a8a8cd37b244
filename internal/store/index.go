package store

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
)

type pack struct {
	name   string
	origin Origin
}

// location holds no pointer, so that the garbage collector skips a large index.
type location struct {
	offset   int64
	size     int64
	pack     int32 // a position in index.packs
	checksum uint32
	seconds  float32
	reusable bool
}

// index knows where each key's outputs are, over all the packs seen so far.
type index struct {
	refreshing sync.Mutex

	mu      sync.RWMutex
	packs   []*pack
	present map[string]bool // by the packs' names
	first   map[Key]location
	// later holds the rare outputs that were stored again under a key: by a
	// retry, by a fresh run, or after damage.
	later map[Key][]location
}

func (s *Store) refresh(ctx context.Context) error {
	x := &s.index
	x.refreshing.Lock()
	defer x.refreshing.Unlock()
	known := x.names()
	objects, err := s.backend.list(ctx, "packs")
	if err != nil {
		return s.wrap("list", err)
	}
	for _, o := range objects {
		if known[o.name] {
			delete(known, o.name)
			continue
		}
		listed, err := s.readContents(ctx, o)
		if err != nil && !errors.Is(err, ErrAbsent) {
			return err
		}
		x.add(o.name, listed)
	}
	if len(known) > 0 {
		x.forgetPacks(known)
	}
	return nil
}

func (x *index) names() map[string]bool {
	x.mu.RLock()
	defer x.mu.RUnlock()
	return maps.Clone(x.present)
}

func (x *index) add(name string, listed contents) {
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.present == nil {
		x.present, x.first, x.later = map[string]bool{}, map[Key]location{}, map[Key][]location{}
	}
	if x.present[name] {
		return
	}
	x.present[name], x.packs = true, append(x.packs, &pack{name, listed.Origin})
	offset := int64(0)
	for _, e := range listed.Entries {
		at := location{offset, e.Size, int32(len(x.packs) - 1), e.Checksum, e.Seconds, e.Reusable}
		offset += e.Size
		if _, taken := x.first[e.Key]; taken {
			x.later[e.Key] = append(x.later[e.Key], at)
		} else {
			x.first[e.Key] = at
		}
	}
}

// find returns the oldest of a key's outputs that a run may use, and its pack,
// which is nil if there is none.
func (x *index) find(key Key, run string, fresh bool) (best location, in *pack) {
	x.mu.RLock()
	defer x.mu.RUnlock()
	first, present := x.first[key]
	if !present {
		return location{}, nil
	}
	consider := func(at location) {
		if p := x.packs[at.pack]; (p.origin.Run == run || at.reusable && !fresh) && (in == nil || p.name < in.name) {
			best, in = at, p
		}
	}
	consider(first)
	for _, at := range x.later[key] {
		consider(at)
	}
	return best, in
}

func (x *index) forget(key Key, damaged location) {
	x.mu.Lock()
	defer x.mu.Unlock()
	x.drop(key, func(at location) bool { return at == damaged })
}

func (x *index) forgetPacks(gone map[string]bool) {
	x.mu.Lock()
	defer x.mu.Unlock()
	for key := range x.first {
		x.drop(key, func(at location) bool { return gone[x.packs[at.pack].name] })
	}
	for name := range gone {
		delete(x.present, name)
	}
}

func (x *index) drop(key Key, unwanted func(location) bool) {
	first, present := x.first[key]
	if !present {
		return
	}
	left := slices.DeleteFunc(append([]location{first}, x.later[key]...), unwanted)
	delete(x.later, key)
	if len(left) == 0 {
		delete(x.first, key)
		return
	}
	if x.first[key] = left[0]; len(left) > 1 {
		x.later[key] = left[1:]
	}
}
