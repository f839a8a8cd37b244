package dag

import (
	"math"
	"testing"

	"github.com/wattflow/wattflow/datasets/dags"
	"github.com/wattflow/wattflow/internal/numeric/rng"
)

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

func TestOnlyMESRunsBetweenLevels(t *testing.T) {
	b := newBench(t, handMade([]float64{4, 3}), setting{Power: plain})
	if byLevel, between := b.score(t, meo(b.problem, knobs{})), b.score(t, mes(b.problem, knobs{})); byLevel.Energy != 710 || !near(between.Energy, 400+4*65) {
		t.Errorf("meo takes %g J, and mes %g J", byLevel.Energy, between.Energy)
	}
}

func TestOnlyMEOAndMESMergeAcrossDAGs(t *testing.T) {
	single := func(work float64) dags.Graph { return dags.Graph{Tasks: []dags.Task{{ID: "t", WorkS: work}}} }
	b := newBench(t, newInstance([]dags.Graph{single(10), single(5), single(5)}, 1), setting{Power: plain})
	for name, want := range map[string]int{"traditional": 3, "ees": 3, "ead-pro": 3, "meo": 2, "mes": 2} {
		if got := policies.Named(name).solve(b.problem, defaultKnobs()).processors; got != want {
			t.Errorf("%s uses %d processors, want %d", name, got, want)
		}
	}
}
