package dag

import (
	"math"
	"slices"
	"testing"
)

// The example is that of Topcuoglu, Hariri and Wu (2002).
func TestHEFTGivesThePublishedSchedule(t *testing.T) {
	pools := []pool{
		{1, []float64{14, 13, 11, 13, 12, 13, 7, 5, 18, 21}},
		{1, []float64{16, 19, 13, 8, 13, 16, 15, 11, 12, 7}},
		{1, []float64{9, 18, 19, 17, 10, 9, 11, 14, 20, 16}},
	}
	in := handMade(pools[0].cost,
		edge(0, 1, 18), edge(0, 2, 12), edge(0, 3, 9), edge(0, 4, 11), edge(0, 5, 14), edge(1, 7, 19), edge(1, 8, 16), edge(2, 6, 23),
		edge(3, 7, 27), edge(3, 8, 23), edge(4, 8, 13), edge(5, 7, 15), edge(6, 9, 17), edge(7, 9, 11), edge(8, 9, 13))
	processors, starts := []int32{2, 0, 2, 1, 2, 1, 2, 0, 1, 1}, []float64{0, 27, 9, 18, 28, 26, 38, 57, 56, 73}
	makespan := 0.0
	for _, r := range earliestFinish(&in.graph, pools) {
		if r.Processor != processors[r.Task] || r.Start != starts[r.Task] {
			t.Errorf("%+v, want processor %d at %g", r, processors[r.Task], starts[r.Task])
		}
		makespan = max(makespan, r.Start+pools[r.Processor].cost[r.Task])
	}
	if makespan != 80 {
		t.Errorf("makespan %g, want 80", makespan)
	}
}

// earliestStartByScan tries a task at its ready time and after each run, on every processor.
func earliestStartByScan(h *heftState, placed []int32, v, processors int32) float64 {
	best := math.Inf(1)
	for processor := range processors {
		ready := 0.0
		for _, parent := range h.parents.of(v) {
			if ready = max(ready, h.ends[parent.node]); h.runs[parent.node].Processor != processor {
				ready = max(ready, h.ends[parent.node]+parent.transfer)
			}
		}
		for _, after := range append([]int32{v}, placed...) {
			start := max(ready, h.ends[after])
			if !slices.ContainsFunc(placed, func(u int32) bool {
				return h.runs[u].Processor == processor && h.runs[u].Start < start+h.work[v] && start < h.ends[u]
			}) {
				best = min(best, start)
			}
		}
	}
	return best
}

func TestHEFTsIndexFindsWhatAScanFinds(t *testing.T) {
	for seed := range int64(20) {
		in, processors := generated(t, 3, 15, 0, seed), 1+int32(seed%6)
		h := newHeftState(&in.graph, []pool{{int(processors), in.work}})
		for i, v := range in.order {
			want := earliestStartByScan(h, in.order[:i], v, processors)
			if h.place(v); h.runs[v].Start != want {
				t.Fatalf("seed %d: task %d starts at %g, and could at %g", seed, v, h.runs[v].Start, want)
			}
		}
	}
}
