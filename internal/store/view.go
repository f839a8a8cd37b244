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

	writing sync.Mutex // held while a pack is written

	mu          sync.Mutex
	queue       []output // what was Put and is not yet stored, in order
	queueSize   int64
	pending     map[Key]output // the same, by key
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
	v := &View{ctx: ctx, store: s, origin: origin, fresh: fresh, pending: map[Key]output{}, checkpoints: map[Key]bool{}}
	return v, s.refresh(ctx)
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
	if o, ok := v.pending[key]; ok {
		return Provenance{v.origin, "", float64(o.Seconds)}, true
	}
	at, in := v.store.index.find(key, v.origin.Run, v.fresh)
	if in == nil {
		return Provenance{}, false
	}
	return Provenance{in.origin, in.name, float64(at.seconds)}, true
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
	if o, ok := v.pending[key]; ok {
		return o.data, nil
	}
	for {
		at, in := v.store.index.find(key, v.origin.Run, v.fresh)
		if in == nil {
			return nil, nil
		}
		data, err := v.read(in, at)
		if err == nil && checksum(data) == at.checksum {
			return data, nil
		}
		if err := ignoreAbsent(err); err != nil {
			return nil, err
		}
		v.store.index.forget(key, at)
	}
}

func (v *View) read(in *pack, at location) ([]byte, error) {
	for _, w := range v.windows {
		if start := at.offset - w.offset; w.pack == in && start >= 0 && start+at.size <= int64(len(w.data)) {
			return w.data[start : start+at.size], nil
		}
	}
	data, err := v.store.backend.read(v.ctx, in.name, at.offset, max(at.size, readAhead))
	if err != nil {
		return nil, v.store.wrap("read", err)
	}
	if int64(len(data)) < at.size {
		return nil, ErrAbsent
	}
	if at.size < readAhead {
		v.windows = slices.Insert(v.windows[:min(len(v.windows), keptWindows-1)], 0, window{in, at.offset, data})
	}
	return data[:at.size], nil
}

// Put adds an output, which it keeps, to the next pack.
func (v *View) Put(key Key, data []byte, seconds float64, reusable bool) error {
	o := output{entry{key, int64(len(data)), checksum(data), float32(seconds), reusable}, data}
	v.mu.Lock()
	v.queue, v.queueSize, v.pending[key] = append(v.queue, o), v.queueSize+o.Size, o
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
