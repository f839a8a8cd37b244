package dag

import (
	"context"
	"math"
	"slices"
	"testing"

	"github.com/wattflow/wattflow/internal/numeric/rng"
)

func checkEveryPolicy(t *testing.T, b bench, k knobs) {
	t.Helper()
	scores := map[string]metrics{}
	for _, p := range policies {
		n := p.Use.solve(b.problem, k)
		m := b.score(t, n)
		scores[p.Name] = m
		if p.Use.punctual && (m.Late > 0 || m.Saving < -1e-9) {
			t.Errorf("%s is late by %g s and saves %g", p.Name, m.Late, m.Saving)
		}
		if m.Energy < m.Bound {
			t.Errorf("%s takes %v J, below the bound of %v J", p.Name, m.Energy, m.Bound)
		}
		if m.Energy > n.energy()*(1+1e-9) {
			t.Errorf("%s counts %g J, and the referee %g J", p.Name, n.energy(), m.Energy)
		}
	}
	for name, m := range scores {
		if own := scores["search"].Energy; m.Late == 0 && own > m.Energy*(1+1e-9) {
			t.Errorf("search takes %g J, and %s only %g J", own, name, m.Energy)
		}
	}
	if before, after := scores["eadus"], scores["ead-pro"]; after.Processors > before.Processors || after.Makespan > before.Makespan*(1+1e-9) {
		t.Errorf("ead-pro made %+v of %+v", after, before)
	}
}

func TestEveryScheduleIsFeasiblePunctualAndAboveTheBound(t *testing.T) {
	for seed := range int64(300) {
		random := rng.New(seed, "properties")
		k := defaultKnobs()
		if k.Rounds, k.MergeNodes = int(max(0, 1-seed%3)), 200; seed%4 == 0 {
			k.EadusJ, k.TebusW, k.Processors = new(1e30), new(50.0), 1+random.IntN(3)
		}
		if checkEveryPolicy(t, newBench(t, awkward(random, 3, 9), anySetting(random)), k); t.Failed() {
			t.Fatalf("with seed %d", seed)
		}
	}
}

func TestSeveralBatchesJoinIntoOneSchedule(t *testing.T) {
	for _, s := range []setting{{presets["server"], false, 0.2}, {presets["phone"], true, 0}} {
		b := newBench(t, generated(t, 101, 20, 0, 1), s)
		if got := len(b.batches().parts); got != 2 {
			t.Fatalf("%d batches, want 2", got)
		}
		checkEveryPolicy(t, b, knobs{})
	}
}

func TestRealWorkflows(t *testing.T) {
	in := published(t, "dax/Sipht_30.xml", "wfformat/methylseq*", "stg/100-rand0000.stg")
	checkEveryPolicy(t, newBench(t, in, setting{Power: presets["server"]}), knobs{MergeNodes: 200, Rounds: 1})
}

func TestNoWorkAtAll(t *testing.T) {
	for _, transfer := range []float64{0, 3} {
		in := handMade([]float64{0, 0, 0}, edge(0, 1, transfer), edge(0, 2, transfer))
		checkEveryPolicy(t, newBench(t, in, setting{Power: plain}), defaultKnobs())
	}
}

func TestACancelledPolicyReturns(t *testing.T) {
	b := newBench(t, generated(t, 10, 20, 0, 1), setting{Power: plain})
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	b.ctx = ctx
	b.score(t, search(b.problem, knobs{MergeNodes: math.MaxInt, Rounds: 1_000_000}))
}

func TestTraditionalTakesTheLongestPathAndBreaksTiesByInputOrder(t *testing.T) {
	// With transfers a-c-e is as long as a-d-e, and both are longer than a-b-e.
	in := handMade([]float64{1, 5, 2, 3, 1}, edge(0, 3, 2), edge(0, 1, 0), edge(0, 2, 3), edge(1, 4, 1), edge(2, 4, 2), edge(3, 4, 2))
	if got, want := in.linearClusters(1), [][]int32{{0, 2, 4}, {1}, {3}}; !slices.EqualFunc(got, want, slices.Equal) {
		t.Errorf("clusters %v, want %v", got, want)
	}
	b := newBench(t, in, setting{plain, false, 0.5})
	// d runs from 3 to 6, so e from 8 to 9.
	if m := b.score(t, traditional(b.problem, knobs{})); m.Makespan != 9 || m.Deadline != 13.5 || m.Energy != 12*100+(27-12)*10+5*4 {
		t.Errorf("%+v", m)
	}
}

func TestEESSharesSlackAndKeepsToLevels(t *testing.T) {
	// b and c have 2 s to spare beside a: a step down for each, or two for one.
	p := power{IdleW: 10, Levels: []level{{0.5, 30}, {2.0 / 3, 45}, {1, 100}}}
	b := newBench(t, handMade([]float64{6, 2, 2}, edge(1, 2, 0)), setting{Power: p})
	for _, r := range ees(b.problem, knobs{}).runs {
		if want := []float64{1, 2.0 / 3, 2.0 / 3}[r.Task]; r.Speed != want {
			t.Errorf("%+v, want speed %g", r, want)
		}
	}
}

func TestThresholdsDecideWhatIsCopied(t *testing.T) {
	// A copy of a adds 100 × 1 - 4 × 5 = 80 J.
	b := newBench(t, handMade([]float64{1, 4, 4}, edge(0, 1, 5), edge(0, 2, 5)), setting{Power: plain})
	for name, c := range map[string]struct {
		n        *network
		copies   int
		makespan float64
	}{
		"eadus under": {eadus(b.problem, knobs{EadusJ: new(79.0)}), 0, 10},
		"eadus at":    {eadus(b.problem, knobs{EadusJ: new(80.0)}), 1, 5},
		"tebus under": {tebus(b.problem, knobs{TebusW: new(15.9)}), 0, 10},
		"tebus at":    {tebus(b.problem, knobs{TebusW: new(16.0)}), 1, 5},
		"tuned":       {eadus(b.problem, knobs{}), 1, 5},
	} {
		if m := b.score(t, c.n); m.Duplicates != c.copies || m.Makespan != c.makespan {
			t.Errorf("%s: %d copies and %g s, want %d and %g", name, m.Duplicates, m.Makespan, c.copies, c.makespan)
		}
	}
}

func TestCopiesReplaceDearTransfers(t *testing.T) {
	// No two of b, c and d fit on one processor, and a costs less than its output.
	in := handMade([]float64{1, 50, 50, 50}, edge(0, 1, 40), edge(0, 2, 40), edge(0, 3, 40))
	b := newBench(t, in, setting{Power: power{IdleW: 10, LinkW: 4, Levels: []level{{1, 100}}}})
	for _, name := range []string{"eadus", "tebus", "ead-pro", "meo", "mes", "search"} {
		if m := b.score(t, policies.Named(name).solve(b.problem, defaultKnobs())); m.Duplicates != 2 || m.Energy != 153*100 {
			t.Errorf("%s: %d copies and %g J", name, m.Duplicates, m.Energy)
		}
	}
}
