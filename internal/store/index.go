package store

import (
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
	revision uint32
	reusable bool
	// A damaged output stays in the index, or the revision before it would stand again.
	damaged bool
}

func (at location) isReceipt() bool { return at.size == 0 }

// index knows where each key's outputs are, over all the packs seen so far.
type index struct {
	refreshing sync.Mutex

	mu      sync.RWMutex
	packs   []*pack
	present map[string]*pack // by name
	first   map[Key]location
	// later holds the rare outputs that were stored again under a key: by a
	// retry, by a fresh run, or after damage.
	later map[Key][]location
}

// snapshot returns the packs that are present, and the number seen so far.
func (x *index) snapshot() (present map[string]*pack, seen int) {
	x.mu.RLock()
	defer x.mu.RUnlock()
	return maps.Clone(x.present), len(x.packs)
}

func (x *index) add(name string, listed contents) {
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.present == nil {
		x.present, x.first, x.later = map[string]*pack{}, map[Key]location{}, map[Key][]location{}
	}
	if x.present[name] != nil {
		return
	}
	added := &pack{name, listed.Origin}
	x.present[name], x.packs = added, append(x.packs, added)
	offset := int64(0)
	for i, e := range listed.Entries {
		at := location{offset: offset, size: e.Size, pack: int32(len(x.packs) - 1), checksum: e.Checksum, seconds: e.Seconds, reusable: e.Reusable}
		if i < len(listed.Revisions) {
			at.revision = listed.Revisions[i]
		}
		offset += e.Size
		if _, taken := x.first[e.Key]; taken {
			x.later[e.Key] = append(x.later[e.Key], at)
		} else {
			x.first[e.Key] = at
		}
	}
}

// scope says which outputs a run may use.
type scope struct {
	run   string
	fresh bool
	// horizon counts the packs that were known when the view was opened. What other
	// runs revise after that is left for the next view, so that none mixes the two.
	horizon int
}

// find returns the output that stands under a key, and its pack: of the highest
// revision's outputs, the oldest that the run may use. Failing that, it returns a
// receipt, the run's own if it has one. If there is none, the pack is nil and the
// location has only the revision.
func (x *index) find(key Key, within scope) (best location, in *pack) {
	x.mu.RLock()
	defer x.mu.RUnlock()
	first, present := x.first[key]
	if !present {
		return location{}, nil
	}
	precedes := func(at location, p *pack) bool {
		own, bestOwn := p.origin.Run == within.run, in.origin.Run == within.run
		switch {
		case at.isReceipt() != best.isReceipt():
			return best.isReceipt()
		case at.isReceipt() && own != bestOwn:
			return own
		}
		return p.name < in.name
	}
	consider := func(at location) {
		p := x.packs[at.pack]
		own := p.origin.Run == within.run
		if !own && (within.fresh || at.revision > 0 && int(at.pack) >= within.horizon) {
			return
		}
		if at.revision > best.revision {
			best, in = location{revision: at.revision}, nil
		}
		if at.revision == best.revision && !at.damaged && (own || at.reusable) && (in == nil || precedes(at, p)) {
			best, in = at, p
		}
	}
	consider(first)
	for _, at := range x.later[key] {
		consider(at)
	}
	return best, in
}

func (x *index) markDamaged(key Key, at location) {
	x.mu.Lock()
	defer x.mu.Unlock()
	marked := at
	marked.damaged = true
	if first, present := x.first[key]; present && first == at {
		x.first[key] = marked
	} else if i := slices.Index(x.later[key], at); i >= 0 {
		x.later[key][i] = marked
	}
}

func (x *index) forgetPacks(gone map[string]*pack) {
	x.mu.Lock()
	defer x.mu.Unlock()
	for key, first := range x.first {
		left := slices.DeleteFunc(append([]location{first}, x.later[key]...), func(at location) bool { return gone[x.packs[at.pack].name] != nil })
		delete(x.later, key)
		if len(left) == 0 {
			delete(x.first, key)
			continue
		}
		x.first[key] = left[0]
		if len(left) > 1 {
			x.later[key] = left[1:]
		}
	}
	for name := range gone {
		delete(x.present, name)
	}
}
