package runner

import (
	"iter"

	"github.com/wattflow/wattflow/config"
	"github.com/wattflow/wattflow/internal/study"
)

// trialsInOrder yields every trial of a spec with its number. Other goroutines
// build the graphs ahead, as that is most of the time that planning and exporting
// take, and both must go in order.
func trialsInOrder(spec *config.Spec, tools study.Tools, threads int) iter.Seq2[int, config.Trial] {
	const chunk = 256
	return func(yield func(int, config.Trial) bool) {
		total, stop := spec.Trials(), make(chan struct{})
		defer close(stop)
		lanes := make([]chan []config.Trial, max(1, min(threads, total/chunk)))
		for lane := range lanes {
			lanes[lane] = make(chan []config.Trial, 1)
			go func() {
				cursor := spec.Cursor(tools)
				for first := lane * chunk; first < total; first += len(lanes) * chunk {
					trials := make([]config.Trial, min(chunk, total-first))
					for i := range trials {
						trials[i] = cursor.At(first + i)
					}
					select {
					case lanes[lane] <- trials:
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
