package dag

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/optimize/convex/lp"

	"github.com/wattflow/wattflow/internal/rng"
)

// eachPartition calls visit with the group of each item, for every partition.
func eachPartition(items int, visit func(group []int32)) {
	var extend func(group []int32, groups int32)
	extend = func(group []int32, groups int32) {
		if len(group) == items {
			visit(group)
			return
		}
		for next := range groups + 1 {
			extend(append(group, next), max(groups, next+1))
		}
	}
	extend(nil, 0)
}

func regrouped(n *network, group []int32) *network {
	runs := slices.Clone(n.runs)
	for v := range runs {
		runs[v].Processor = group[runs[v].Processor]
	}
	return n.wire(runs)
}

func TestBranchAndBoundEqualsExhaustiveSearch(t *testing.T) {
	beatsGreedy := 0
	for seed := range int64(80) {
		b := newBench(t, generated(t, 2, 6, 2, seed), anySetting(rng.New(seed, "merging")))
		list := traditional(b.problem, knobs{}).reordered(0.5, b.deadline)
		if list.processors > 7 {
			continue
		}
		least := math.Inf(1)
		eachPartition(list.processors, func(group []int32) {
			if m := b.score(t, regrouped(list, group)); m.Late == 0 {
				least = min(least, m.Energy)
			}
		})
		greedy := list.mergedGreedily(false)
		for _, known := range []*network{list, greedy} {
			if m := b.score(t, branchAndBound(list, known, math.MaxInt)); !near(m.Energy, least) || m.Late > 0 {
				t.Fatalf("seed %d: %g J and %g s late; exhaustive search gives %g J", seed, m.Energy, m.Late, least)
			}
		}
		if !near(greedy.energy(), least) {
			beatsGreedy++
		}
	}
	if beatsGreedy < 5 {
		t.Errorf("only %d instances needed backtracking", beatsGreedy)
	}
}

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

func TestBoundIsReachedWhereOptimaAreKnown(t *testing.T) {
	fast := power{IdleW: 10, LinkW: 4, Levels: []level{{1, 100}}}
	for name, c := range map[string]struct {
		in *instance
		setting
		want float64
	}{
		"a chain with no slack runs at full speed": {handMade([]float64{2, 3}, edge(0, 1, 1)), setting{plain, true, 0}, 500},
		"a chain with slack runs between levels":   {handMade([]float64{3, 3}, edge(0, 1, 1)), setting{plain, false, 1.0 / 3}, 8 * 65},
		"a second processor must idle":             {handMade([]float64{4, 3}), setting{fast, false, 0}, 710},
		"but not under span":                       {handMade([]float64{4, 3}), setting{fast, true, 0}, 700},
		"a join needs two processors":              {handMade([]float64{4, 4, 1}, edge(0, 2, 0), edge(1, 2, 0)), setting{fast, false, 0}, 910},
	} {
		b := newBench(t, c.in, c.setting)
		if m := b.score(t, search(b.problem, defaultKnobs())); math.Abs(m.Bound-c.want) > 1e-6*c.want || !near(m.Energy, c.want) {
			t.Errorf("%s: bound %g J and search %g J, want %g J", name, m.Bound, m.Energy, c.want)
		}
	}
}

func TestBoundCountsTransfersThatCannotBeAvoided(t *testing.T) {
	// By the deadline, d's processor has time for one and a half of its parents.
	in := handMade([]float64{4, 4, 4, 1}, edge(0, 3, 2), edge(1, 3, 2), edge(2, 3, 2))
	b := newBench(t, in, setting{Power: power{LinkW: 4, Levels: []level{{1, 100}}}})
	if want := 1300 + 1.5*2*4; math.Abs(b.yardstick.onTime-want) > 1e-3 || !near(b.yardstick.anyTime, 1300) {
		t.Errorf("%+v, want %g J", b.yardstick.floors, want)
	}
}

func TestNoPlacementOfSmallDAGsIsBelowTheBound(t *testing.T) {
	for seed := range int64(200) {
		random := rng.New(seed, "bound")
		b := newBench(t, awkward(random, 1, 5), anySetting(random))
		var runs []run
		for i, task := range b.order {
			runs = append(runs, run{Task: task, Processor: int32(i), Speed: 1})
		}
		apart := b.wire(runs)
		eachPartition(len(runs), func(group []int32) {
			if n := regrouped(apart, group).withCopies(); n.onTime() {
				if m := b.score(t, n.optimallyTimed()); m.Energy < m.Bound || m.Late > 0 {
					t.Fatalf("seed %d: %+v", seed, m)
				}
			}
		})
	}
}
