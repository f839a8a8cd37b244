package store

import (
	"context"
	"slices"
	"sync"
	"time"
)

const (
	// A pack is written in the background once it has packSize bytes. Put waits for
	// that only if maxPending bytes are in memory.
	packSize   = 8 << 20
	maxPending = 2 * packSize
	// lastWrite is how long a write may take after its work was told to stop.
	lastWrite = 2 * time.Minute
)

// View is the stage outputs that one run may use, and where its own go.
type View struct {
	ctx    context.Context
	store  *Store
	origin Origin
	scope  scope

	shared       bool // other runs have stored outputs
	revisedPacks []string
	anyRevised   bool

	writing sync.Mutex // held while a pack is written

	mu          sync.Mutex
	queue       []output // what was Put and is not yet stored, in order
	queueSize   int64
	pending     map[Key]output // the same, by key
	windows     []*window
	prefetched  []*window
	checkpoints map[Key]bool
}

// View returns the outputs stored by now. A fresh view has only its own run's, and
// those take the place of the others for every later view. Call Flush to store what was Put.
func (s *Store) View(ctx context.Context, origin Origin, fresh bool) (*View, error) {
	if err := s.refresh(ctx); err != nil {
		return nil, err
	}
	present, seen := s.index.snapshot()
	v := &View{
		ctx: ctx, store: s, origin: origin, scope: scope{origin.Run, fresh, seen},
		pending: map[Key]output{}, checkpoints: map[Key]bool{},
	}
	for name, p := range present {
		v.shared = v.shared || p.origin.Run != origin.Run
		if isRevised(name) {
			v.revisedPacks = append(v.revisedPacks, name)
		}
	}
	slices.Sort(v.revisedPacks)
	// Another batch of a fresh run may revise an output at any moment.
	v.anyRevised = len(v.revisedPacks) > 0 || fresh && v.shared
	return v, nil
}

// Provenance says where an output came from.
type Provenance struct {
	Origin
	Pack    string // empty until it is flushed
	Seconds float64
	// Kept is false if there is only a receipt.
	Kept bool
}

// Provenance reports whether there is an output or a receipt for one, and its provenance.
func (v *View) Provenance(key Key) (Provenance, bool) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if o, ok := v.pending[key]; ok {
		return Provenance{v.origin, "", float64(o.Seconds), o.Size > 0}, true
	}
	at, in := v.store.index.find(key, v.scope)
	if in == nil {
		return Provenance{}, false
	}
	return Provenance{in.origin, in.name, float64(at.seconds), !at.isReceipt()}, true
}

// Has reports whether there is an output, without checking it for damage.
func (v *View) Has(key Key) bool {
	from, _ := v.Provenance(key)
	return from.Kept
}

// Get returns an output, or nil if it is absent or damaged.
func (v *View) Get(key Key) ([]byte, error) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if o, ok := v.pending[key]; ok {
		return o.data, nil
	}
	for {
		at, in := v.store.index.find(key, v.scope)
		if in == nil || at.isReceipt() {
			return nil, nil
		}
		data, err := v.read(in, at)
		if err == nil && checksum(data) == at.checksum {
			return data, nil
		}
		if err := ignoreAbsent(err); err != nil {
			return nil, err
		}
		v.store.index.markDamaged(key, at)
	}
}

// Put adds an output, which it keeps and which is never empty, to the next pack.
func (v *View) Put(key Key, data []byte, seconds float64, reusable bool) error {
	return v.enqueue(entry{key, int64(len(data)), checksum(data), float32(seconds), reusable}, data)
}

// PutReceipt records that an output was computed, and keeps only its checksum. That is
// enough for the timings, and for a fresh run to tell whether the output has changed.
func (v *View) PutReceipt(key Key, data []byte, seconds float64) error {
	return v.enqueue(entry{Key: key, Checksum: checksum(data), Seconds: float32(seconds), Reusable: true}, nil)
}

func (v *View) enqueue(e entry, data []byte) error {
	o := output{e, v.revisionFor(e), data}
	v.mu.Lock()
	v.queue, v.queueSize, v.pending[e.Key] = append(v.queue, o), v.queueSize+o.Size, o
	size := v.queueSize
	v.mu.Unlock()
	switch {
	case size >= maxPending:
		return v.Flush()
	case size >= packSize && v.writing.TryLock():
		go func() {
			defer v.writing.Unlock()
			_ = v.writeQueue() // the outputs stay pending, and Flush reports
		}()
	}
	return nil
}

// Flush stores all that was Put, even after the view's context has ended. It may
// be called from another goroutine, and holds up no reader.
func (v *View) Flush() error {
	v.writing.Lock()
	defer v.writing.Unlock()
	return v.writeQueue()
}

func (v *View) writeQueue() error {
	v.mu.Lock()
	outputs := v.queue
	v.mu.Unlock()
	if len(outputs) == 0 {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(v.ctx), lastWrite)
	defer cancel()
	if err := v.store.writePack(ctx, v.origin, outputs); err != nil {
		return err
	}
	v.removeCheckpoints(ctx, outputs)
	v.mu.Lock()
	defer v.mu.Unlock()
	for _, o := range outputs {
		delete(v.pending, o.Key)
		v.queueSize -= o.Size
	}
	v.queue = slices.Delete(v.queue, 0, len(outputs))
	for _, o := range v.queue {
		v.pending[o.Key] = o // it may have been Put twice
	}
	return nil
}
