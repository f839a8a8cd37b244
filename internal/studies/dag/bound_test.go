package dag

import (
	"math"
	"testing"

	"github.com/wattflow/wattflow/internal/numeric/rng"
)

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
		t.Errorf("%+v, want %g J", b.yardstick.energyBounds, want)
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
