package store

import (
	"context"
	"slices"
)

const (
	// Outputs are mostly read in the order that they were written, so one read
	// fetches many; on S3 that is the difference between one request and thousands.
	readAhead   = 256 << 10
	keptWindows = 8
)

// window is a stretch of a pack that has been read.
type window struct {
	pack   *pack
	offset int64
	data   []byte
}

func (w *window) holds(in *pack, at location) bool {
	return w.pack == in && at.offset >= w.offset && at.offset+at.size <= w.offset+int64(len(w.data))
}

func (v *View) windowWith(in *pack, at location) *window {
	for _, windows := range [][]*window{v.prefetched, v.windows} {
		if i := slices.IndexFunc(windows, func(w *window) bool { return w.holds(in, at) }); i >= 0 {
			return windows[i]
		}
	}
	return nil
}

func (v *View) read(in *pack, at location) ([]byte, error) {
	if w := v.windowWith(in, at); w != nil {
		return w.data[at.offset-w.offset:][:at.size], nil
	}
	data, err := v.store.backend.read(v.ctx, in.name, at.offset, max(at.size, readAhead))
	if err != nil {
		return nil, v.store.wrap("read", err)
	}
	if int64(len(data)) < at.size {
		return nil, ErrAbsent
	}
	if at.size < readAhead {
		v.windows = slices.Insert(v.windows[:min(len(v.windows), keptWindows-1)], 0, &window{in, at.offset, data})
	}
	return data[:at.size], nil
}

// Prefetch reads, side by side, the small outputs that Get is about to be asked for.
// It keeps them until the next call, and leaves any error for Get to meet.
func (v *View) Prefetch(keys []Key) {
	v.mu.Lock()
	defer v.mu.Unlock()
	var kept, missing []*window
	for _, key := range keys {
		at, in := v.store.index.find(key, v.scope)
		if in == nil || at.isReceipt() || at.size >= readAhead {
			continue
		}
		willHold := func(w *window) bool {
			return w.pack == in && at.offset >= w.offset && at.offset+at.size <= w.offset+readAhead
		}
		if w := v.windowWith(in, at); w == nil && !slices.ContainsFunc(missing, willHold) {
			missing = append(missing, &window{pack: in, offset: at.offset})
		} else if w != nil && !slices.Contains(kept, w) {
			kept = append(kept, w)
		}
	}
	_ = inParallel(v.ctx, len(missing), func(ctx context.Context, i int) error {
		w := missing[i]
		if data, err := v.store.backend.read(ctx, w.pack.name, w.offset, readAhead); err == nil {
			w.data = data
		}
		return nil
	})
	v.prefetched = append(kept, missing...)
}
