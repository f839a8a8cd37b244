package store

import (
	"context"
	"encoding/hex"
	"errors"
	"slices"
	"sync"
	"time"
)

const (
	// maxPending bounds the outputs that wait in memory for their pack.
	maxPending = 8 << 20
	// Outputs are mostly read in the order that they were written, so one read
	// fetches many; on S3 that is the difference between one request and thousands.
	readAhead   = 256 << 10
	keptWindows = 8
	// lastWrite is how long a write may take after its work was told to stop.
	lastWrite = 2 * time.Minute
)

// View is the stage outputs that one run may use, and where its own go.
type View struct {
	ctx    context.Context
	store  *Store
	origin Origin
	fresh  bool

	mu          sync.Mutex
	outputs     [][]byte
	entries     []entry
	pendingSize int
	pending     map[Key]int // positions in outputs and entries
	windows     []window
	checkpoints map[Key]bool
}

type window struct {
	pack   *pack
	offset int64
	data   []byte
}

// View returns the outputs stored by now. A fresh view has only its own run's.
// Call Flush to store what was Put.
func (s *Store) View(ctx context.Context, origin Origin, fresh bool) (*View, error) {
	v := &View{ctx: ctx, store: s, origin: origin, fresh: fresh, pending: map[Key]int{}, checkpoints: map[Key]bool{}}
	return v, s.refresh(ctx)
}

func (v *View) accepts(at location) bool {
	return at.pack.origin.Run == v.origin.Run || at.reusable && !v.fresh
}

// Provenance says where an output came from.
type Provenance struct {
	Origin
	Pack    string // empty until it is flushed
	Seconds float64
}

// Provenance reports whether there is an output, and its provenance.
func (v *View) Provenance(key Key) (Provenance, bool) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if i, ok := v.pending[key]; ok {
		return Provenance{v.origin, "", float64(v.entries[i].Seconds)}, true
	}
	at, ok := v.store.index.find(key, v.accepts)
	if !ok {
		return Provenance{}, false
	}
	return Provenance{at.pack.origin, at.pack.name, float64(at.seconds)}, true
}

// Has reports whether there is an output, without checking it for damage.
func (v *View) Has(key Key) bool {
	_, ok := v.Provenance(key)
	return ok
}

// Get returns an output, or nil if it is absent or damaged.
func (v *View) Get(key Key) ([]byte, error) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if i, ok := v.pending[key]; ok {
		return v.outputs[i], nil
	}
	for {
		at, ok := v.store.index.find(key, v.accepts)
		if !ok {
			return nil, nil
		}
		data, err := v.read(at)
		if err == nil && checksum(data) == at.checksum {
			return data, nil
		}
		if err := ignoreAbsent(err); err != nil {
			return nil, err
		}
		v.store.index.forget(key, at)
	}
}

func (v *View) read(at location) ([]byte, error) {
	for _, w := range v.windows {
		if start := at.offset - w.offset; w.pack == at.pack && start >= 0 && start+at.size <= int64(len(w.data)) {
			return w.data[start : start+at.size], nil
		}
	}
	data, err := v.store.backend.read(v.ctx, at.pack.name, at.offset, max(at.size, readAhead))
	if err != nil {
		return nil, v.store.wrap("read", err)
	}
	if int64(len(data)) < at.size {
		return nil, ErrAbsent
	}
	if at.size < readAhead {
		v.windows = slices.Insert(v.windows[:min(len(v.windows), keptWindows-1)], 0, window{at.pack, at.offset, data})
	}
	return data[:at.size], nil
}

// Put adds an output, which it keeps, to the next pack.
func (v *View) Put(key Key, data []byte, seconds float64, reusable bool) error {
	v.mu.Lock()
	v.pending[key], v.pendingSize = len(v.outputs), v.pendingSize+len(data)
	v.outputs = append(v.outputs, data)
	v.entries = append(v.entries, entry{key, int64(len(data)), checksum(data), float32(seconds), reusable})
	full := v.pendingSize >= maxPending
	v.mu.Unlock()
	if full {
		return v.Flush()
	}
	return nil
}

// Flush stores what was Put as one pack, even after the view's context has ended.
// It may be called from another goroutine.
func (v *View) Flush() error {
	v.mu.Lock()
	defer v.mu.Unlock()
	if len(v.entries) == 0 {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(v.ctx), lastWrite)
	defer cancel()
	listed := contents{v.origin, v.entries}
	name, err := v.store.writePack(ctx, v.outputs, listed)
	if err != nil {
		return err
	}
	v.store.index.add(name, listed)
	for key := range v.checkpoints {
		if _, done := v.pending[key]; done {
			delete(v.checkpoints, key)
			_ = v.store.backend.remove(ctx, v.checkpointName(key)) // a leftover is pruned later
		}
	}
	v.outputs, v.entries, v.pendingSize = nil, nil, 0
	clear(v.pending)
	return nil
}

func (v *View) checkpointName(key Key) string {
	name := "checkpoints/" + hex.EncodeToString(key[:])
	if v.fresh {
		name += "-" + v.origin.Run
	}
	return name
}

func (v *View) noteCheckpoint(key Key) {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.checkpoints[key] = true
}

// Checkpoint returns the last saved state of a stage, or nil.
func (v *View) Checkpoint(key Key) ([]byte, error) {
	data, err := v.store.getSealed(v.ctx, v.checkpointName(key))
	if !errors.Is(err, ErrAbsent) {
		v.noteCheckpoint(key)
	}
	return data, ignoreAbsent(err)
}

// SaveCheckpoint stores a stage's state, until its output is stored.
func (v *View) SaveCheckpoint(key Key, state []byte) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(v.ctx), lastWrite)
	defer cancel()
	v.noteCheckpoint(key)
	return v.store.putSealed(ctx, v.checkpointName(key), state)
}
