package solar

import (
	"math"
	"slices"
	"testing"

	"github.com/wattflow/wattflow/internal/numeric/milp"
	"github.com/wattflow/wattflow/internal/numeric/rng"
	"github.com/wattflow/wattflow/internal/study/studytest"
	"github.com/wattflow/wattflow/internal/testenv"
)

// network cuts the period at every event, and returns the capacities of a graph
// from a source (0) through the tasks and the intervals in their windows to a sink (1).
func (w world) network() [][]float64 {
	const source, sink, firstTask = 0, 1, 2
	steps := w.site.steps
	cuts := []float64{steps.End}
	for k := range steps.Count {
		cuts = append(cuts, max(0, steps.Edge(k)))
	}
	for _, task := range w.load.tasks {
		cuts = append(cuts, task.EarliestStart(w.window), min(task.Deadline, steps.End))
	}
	cuts = slices.Compact(slices.Sorted(slices.Values(cuts)))
	capacity := make([][]float64, firstTask+len(w.load.tasks)+len(cuts))
	for i := range capacity {
		capacity[i] = make([]float64, len(capacity))
	}
	for c := 1; c < len(cuts); c++ {
		from, to, interval := cuts[c-1], cuts[c], firstTask+len(w.load.tasks)+c
		capacity[interval][sink] = (to - from) * w.site.speed[steps.At((from+to)/2)]
		for i, task := range w.load.tasks {
			if !task.Late() && task.EarliestStart(w.window) <= from && to <= task.Deadline {
				capacity[source][firstTask+i], capacity[firstTask+i][interval] = task.Work, to-from
			}
		}
	}
	return capacity
}

// augment sends flow to the sink along one path with room, as Ford and Fulkerson do.
func augment(capacity [][]float64, from int, flow float64, seen []bool) float64 {
	if from == 1 {
		return flow
	}
	seen[from] = true
	for to, room := range capacity[from] {
		if seen[to] || room < 1e-9 {
			continue
		}
		if sent := augment(capacity, to, min(flow, room), seen); sent > 0 {
			capacity[from][to] -= sent
			capacity[to][from] += sent
			return sent
		}
	}
	return 0
}

func TestBoundIsTheMaximumFlow(t *testing.T) {
	r := rng.New(1, "flow")
	for trial := range 500 {
		w := randomWorld(r, 20)
		capacity, flow := w.network(), 0.0
		for sent := 1.0; sent > 0; flow += sent {
			sent = augment(capacity, 0, math.Inf(1), make([]bool, len(capacity)))
		}
		if got := w.bound(t); !studytest.Near(got, flow) {
			t.Fatalf("world %d: the bound is %g, and the maximum flow %g", trial, got, flow)
		}
	}
}

func TestBoundIsTheOptimumOfALinearProgram(t *testing.T) {
	testenv.Program(t, "highs", "cbc")
	solver, err := milp.Open("")
	if err != nil {
		t.Fatal(err)
	}
	r := rng.New(1, "program")
	for trial := range 10 {
		w := randomWorld(r, 40)
		capacity, model := w.network(), milp.Model{Maximize: true}
		balance := make([][]milp.Term, len(capacity))
		for from := range capacity {
			for to, room := range capacity[from] {
				if room > 0 {
					flow := model.Real(0, room, map[int]float64{1: 1}[to])
					balance[from], balance[to] = append(balance[from], flow.Times(-1)), append(balance[to], flow.Times(1))
				}
			}
		}
		for _, terms := range balance[2:] {
			model.Equal(0, terms...)
		}
		solution, err := solver.Solve(t.Context(), &model, milp.Options{})
		if got := w.bound(t); err != nil || !studytest.Near(got, solution.Objective) {
			t.Fatalf("world %d: the bound is %g, and the optimum %g (%v)", trial, got, solution.Objective, err)
		}
	}
}
