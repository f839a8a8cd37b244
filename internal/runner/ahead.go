package runner

import (
	"iter"

	"github.com/wattflow/wattflow/config"
	"github.com/wattflow/wattflow/internal/store"
	"github.com/wattflow/wattflow/internal/study"
)

// chunk is how many graphs are built at a stretch: that takes half the time of
// building each between two trials, which push its code out of the caches.
const chunk = 128

func buildChunk(cursor *config.Cursor, first, end int) []config.Trial {
	trials := make([]config.Trial, min(chunk, end-first))
	for i := range trials {
		trials[i] = cursor.At(first + i)
	}
	return trials
}

// trialsOf yields the trials of some spans.
func trialsOf(cursor *config.Cursor, spans Spans) iter.Seq[config.Trial] {
	return func(yield func(config.Trial) bool) {
		for _, span := range spans {
			for first := span[0]; first < span[1]; first += chunk {
				for _, trial := range buildChunk(cursor, first, span[1]) {
					if !yield(trial) {
						return
					}
				}
			}
		}
	}
}

// withVerdictsAtHand passes trials on, and fetches their verdicts some trials ahead:
// one request after another would take long if they lie in many packs of a bucket.
func withVerdictsAtHand(view *store.View, trials iter.Seq2[int, config.Trial]) iter.Seq2[int, config.Trial] {
	const ahead = 64
	return func(yield func(int, config.Trial) bool) {
		var waiting []config.Trial
		var keys []study.Key
		passed := 0
		passOn := func() bool {
			view.Prefetch(keys)
			for _, trial := range waiting {
				if !yield(passed, trial) {
					return false
				}
				passed++
			}
			waiting, keys = waiting[:0], keys[:0]
			return true
		}
		for _, trial := range trials {
			waiting = append(waiting, trial)
			if trial.Err == nil {
				keys = append(keys, trial.Last.KeyUnder(view))
			}
			if len(waiting) == ahead && !passOn() {
				return
			}
		}
		passOn()
	}
}

// trialsInOrder yields every trial of a spec with its number. Other goroutines
// build the graphs ahead, as that is most of the time that planning and exporting
// take, and both must go in order.
func trialsInOrder(spec *config.Spec, tools study.Tools, threads int) iter.Seq2[int, config.Trial] {
	return func(yield func(int, config.Trial) bool) {
		total, stop := spec.Trials(), make(chan struct{})
		defer close(stop)
		lanes := make([]chan []config.Trial, max(1, min(threads, total/chunk)))
		for lane := range lanes {
			lanes[lane] = make(chan []config.Trial, 1)
			go func() {
				cursor := spec.Cursor(tools)
				for first := lane * chunk; first < total; first += len(lanes) * chunk {
					select {
					case lanes[lane] <- buildChunk(cursor, first, total):
					case <-stop:
						return
					}
				}
			}()
		}
		for first := 0; first < total; first += chunk {
			for i, trial := range <-lanes[first/chunk%len(lanes)] {
				if !yield(first+i, trial) {
					return
				}
			}
		}
	}
}
