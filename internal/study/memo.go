package study

import (
	"container/list"
	"context"
	"reflect"
	"sync"
)

const (
	memoBytes = 24 << 20
	// memoFloor entries stay whatever their size, so that one trial's large
	// inputs are read once.
	memoFloor = 12
)

// Memo keeps recent outputs in memory, and lets goroutines that want the same
// output share one computation. The zero Memo is ready for use.
type Memo struct {
	mu      sync.Mutex
	entries map[Key]*memoEntry
	recent  list.List // of finished entries' keys, the newest first
	bytes   int
}

type memoEntry struct {
	done   chan struct{}
	output any
	size   int
	place  *list.Element // nil until the output is there
}

func (m *Memo) get(ctx context.Context, key Key, compute func() (any, error)) (any, error) {
	for {
		m.mu.Lock()
		entry := m.entries[key]
		switch {
		case entry == nil:
			entry = &memoEntry{done: make(chan struct{})}
			if m.entries == nil {
				m.entries = map[Key]*memoEntry{}
			}
			m.entries[key] = entry
			m.mu.Unlock()
			return m.fill(key, entry, compute)
		case entry.place != nil:
			m.recent.MoveToFront(entry.place)
			m.mu.Unlock()
			return entry.output, nil
		}
		m.mu.Unlock()
		select {
		case <-entry.done:
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
}

// fill keeps no error: the next to ask tries for itself.
func (m *Memo) fill(key Key, entry *memoEntry, compute func() (any, error)) (any, error) {
	kept := false
	defer func() {
		m.mu.Lock()
		defer m.mu.Unlock()
		defer close(entry.done)
		if !kept {
			delete(m.entries, key)
			return
		}
		entry.place = m.recent.PushFront(key)
		m.bytes += entry.size
		for m.bytes > memoBytes && m.recent.Len() > memoFloor {
			oldest := m.recent.Remove(m.recent.Back()).(Key)
			m.bytes -= m.entries[oldest].size
			delete(m.entries, oldest)
		}
	}()
	output, err := compute()
	if err != nil {
		return nil, err
	}
	const overhead = 512
	entry.output, entry.size, kept = output, overhead+heapSize(reflect.ValueOf(output), 0), true
	return output, nil
}

// heapSize estimates the bytes that v points to. It takes a slice's middle item
// as typical of the rest.
func heapSize(v reflect.Value, depth int) int {
	const maxDepth = 8
	if depth > maxDepth {
		return 0
	}
	switch v.Kind() {
	case reflect.String:
		return v.Len()
	case reflect.Pointer, reflect.Interface:
		if !v.IsNil() {
			return int(v.Elem().Type().Size()) + heapSize(v.Elem(), depth+1)
		}
	case reflect.Slice:
		if v.Len() > 0 {
			return v.Len() * (int(v.Type().Elem().Size()) + heapSize(v.Index(v.Len()/2), depth+1))
		}
	case reflect.Map:
		return 2 * v.Len() * int(v.Type().Key().Size()+v.Type().Elem().Size())
	case reflect.Struct:
		size := 0
		for i := range v.NumField() {
			size += heapSize(v.Field(i), depth+1)
		}
		return size
	}
	return 0
}
