package solar

import (
	"context"
	"time"

	"github.com/wattflow/wattflow/internal/energy/tasks"
	"github.com/wattflow/wattflow/internal/numeric/minheap"
)

// greenWorkBound returns the most work that the green node could do, knowing the
// future and splitting tasks freely between itself and the grid.
//
// That is a maximum flow from tasks, each supplying its work, to the instants of
// its window, each taking the node's speed. Windows are intervals, so the greedy
// rule is exact: always serve the open window that closes first (Glover, "Maximum
// matching in a convex bipartite graph", 1967). Time is measured in the work that the
// node could have done so far, so that its speed is 1. Late tasks never reach the node.
func greenWorkBound(ctx context.Context, s *site, all []tasks.Task, window time.Duration) (float64, error) {
	var open minheap.Heap
	var clock, done float64
	left := make([]float64, len(all))
	serveUntil := func(until float64) {
		for len(open) > 0 && clock < until {
			first := open[0]
			stop := min(until, first.Key)
			if work := left[first.Item]; clock+work <= stop {
				clock += work
				done += work
				open.Pop()
				continue
			}
			served := max(0, stop-clock)
			clock = max(clock, stop)
			done += served
			left[first.Item] -= served
			if first.Key <= until {
				open.Pop()
			}
		}
		clock = until
	}
	starts := tasks.ByEarliestStart(all, window)
	for next, ok := starts.Next(); ok; next, ok = starts.Next() {
		if next.Task%checkEvery == 0 && ctx.Err() != nil {
			return 0, ctx.Err()
		}
		if task := &all[next.Task]; !task.Late() {
			serveUntil(s.workBy(next.At))
			left[next.Task] = task.Work
			open.Push(minheap.Entry{Key: s.workBy(task.Deadline), Item: int32(next.Task)})
		}
	}
	serveUntil(s.workBy(s.steps.End))
	return done, nil
}
