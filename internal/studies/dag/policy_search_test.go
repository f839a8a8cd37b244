package dag

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/optimize/convex/lp"
)

// leastByLP states a placement's energy for a general solver. Its variables are
// the makespan, and each run's start and seconds at each level; all else is slack.
func leastByLP(t *testing.T, n *network) float64 {
	levels := n.Power.Levels
	start := func(v int32) int { return 1 + int(v)*(1+len(levels)) }
	width := start(n.size())
	cost := make([]float64, width)
	var rows [][]float64
	var limits []float64
	add := func(limit float64) []float64 {
		rows, limits = append(rows, make([]float64, width)), append(limits, limit)
		return rows[len(rows)-1]
	}
	addEnd := func(row []float64, v int32, weight float64) []float64 {
		for i := range 1 + len(levels) {
			row[start(v)+i] += weight
		}
		return row
	}
	links := 0.0
	for v := range n.size() {
		work := add(n.work[n.runs[v].Task])
		for i, level := range levels {
			work[start(v)+1+i], cost[start(v)+1+i] = level.Speed, level.Watts-n.Power.IdleW
		}
	}
	add(n.deadline)[0] = 1
	queues, _ := n.sequences()
	for processor, queue := range queues {
		for i, v := range queue {
			if i > 0 {
				addEnd(add(0), queue[i-1], 1)[start(v)]--
			}
			for _, feed := range n.feeds.of(v) {
				addEnd(add(-n.lag(feed, int32(processor))), feed.node, 1)[start(v)]--
				links += n.Power.LinkW * n.lag(feed, int32(processor))
			}
		}
		addEnd(add(0), queue[len(queue)-1], 1)[0]--
		if n.Span {
			addEnd(cost, queue[len(queue)-1], n.Power.IdleW)[start(queue[0])] -= n.Power.IdleW
		} else {
			cost[0] += n.Power.IdleW
		}
	}
	slacks := len(rows) - len(n.runs)
	a := mat.NewDense(len(rows), width+slacks, nil)
	for i, row := range rows {
		if a.SetRow(i, append(row, make([]float64, slacks)...)); i >= len(n.runs) {
			a.Set(i, width+i-len(n.runs), 1)
		}
	}
	least, _, err := lp.Simplex(append(cost, make([]float64, slacks)...), a, limits, 1e-9, nil)
	if err != nil {
		t.Fatal(err)
	}
	return least + links
}

func TestSpeedsAreThoseOfALinearProgram(t *testing.T) {
	convex := power{IdleW: 10, LinkW: 4, Levels: []level{{0.25, 16}, {0.5, 30}, {1, 100}}}
	for seed := range int64(16) {
		b := newBench(t, generated(t, 1, 7, 2, seed), setting{convex, seed%2 == 0, 0.1 + float64(seed%3)})
		n := traditional(b.problem, knobs{})
		if got, want := b.score(t, n.optimallyTimed()).Energy, leastByLP(t, n); math.Abs(got-want) > 1e-6*want {
			t.Errorf("seed %d: %g J, and the linear program gives %g J", seed, got, want)
		}
	}
}
