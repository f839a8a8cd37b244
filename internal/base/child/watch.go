package child

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"
)

// Watch knows which program a piece of work is waiting for, so that a silent one
// can be shown. The zero Watch is ready for use.
type Watch struct{ current atomic.Pointer[wait] }

type wait struct {
	program string
	since   time.Time
	limit   time.Duration
}

type watchKey struct{}

// Context returns a context whose calls of Await report to w.
func (w *Watch) Context(ctx context.Context) context.Context {
	return context.WithValue(ctx, watchKey{}, w)
}

// Await tells the context's Watch, if it has one, that a program owes an answer
// within a limit, until the returned function is called.
func Await(ctx context.Context, program string, limit time.Duration) (answered func()) {
	w, watched := ctx.Value(watchKey{}).(*Watch)
	if !watched {
		return func() {}
	}
	began := &wait{program, time.Now(), limit}
	w.current.Store(began)
	return func() { w.current.CompareAndSwap(began, nil) }
}

// silentAfter is well above the time of an ordinary answer.
const silentAfter = 5 * time.Second

// Silence describes the wait at a moment, or is empty unless that has been long.
// Its time moves in growing steps, so that a log can have a line for each change.
func (w *Watch) Silence(now time.Time) string {
	current := w.current.Load()
	if current == nil || now.Sub(current.since) < silentAfter {
		return ""
	}
	waited := now.Sub(current.since)
	step := silentAfter
	for _, coarser := range []time.Duration{15 * time.Second, time.Minute, 10 * time.Minute} {
		if waited >= coarser {
			step = coarser
		}
	}
	return fmt.Sprintf("%s has given no answer for %s; its time limit is %s", current.program, waited.Truncate(step), current.limit)
}
