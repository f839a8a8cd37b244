package dag

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/wattflow/wattflow/datasets/dags"
	"github.com/wattflow/wattflow/internal/rng"
)

// plain has round figures, so that tests can work energies out on paper.
var plain = power{IdleW: 10, LinkW: 4, Levels: []level{{0.5, 30}, {1, 100}}}

func near(a, b float64) bool { return math.Abs(a-b) <= 1e-9*max(1, math.Abs(b)) }

// awkward returns small DAGs in no topological order, with times that may be
// zero, fractional or far apart.
func awkward(random *rand.Rand, maxDAGs, maxTasks int) *instance {
	time := func(scale float64) float64 {
		return scale * []float64{0, float64(1 + random.IntN(10)), float64(1 + random.IntN(3)), 10 * random.Float64()}[random.IntN(4)]
	}
	unit := []float64{1, 1, 1e-4, 1e5}[random.IntN(4)]
	linkUnit := unit * []float64{0, 0.1, 1, 1, 10}[random.IntN(5)]
	workflows := make([]dags.Graph, 1+random.IntN(maxDAGs))
	for i := range workflows {
		g, order, density := &workflows[i], random.Perm(1+random.IntN(maxTasks)), 0.6*random.Float64()
		for j, to := range order {
			g.Tasks = append(g.Tasks, dags.Task{ID: string(rune('a' + j)), WorkS: time(unit)})
			for _, from := range order[:j] {
				if random.Float64() < density {
					g.Edges = append(g.Edges, edge(from, to, time(linkUnit)))
				}
			}
		}
	}
	return newInstance(workflows, 1)
}

// anySetting includes levels that are not convex, not rising, or below idle power.
func anySetting(random *rand.Rand) setting {
	s := setting{Span: random.IntN(2) == 0, Slack: []float64{0, 0, 0.1, 1, 20}[random.IntN(5)]}
	if s.Power = []power{presets["server"], presets["phone"], {}, {}}[random.IntN(4)]; s.Power.Levels != nil {
		return s
	}
	s.Power = power{IdleW: 20 * float64(random.IntN(4)), LinkW: 30 * float64(random.IntN(4))}
	for speed := 1.0; speed > 0.1; speed -= 0.05 + random.Float64() {
		s.Power.Levels = slices.Insert(s.Power.Levels, 0, level{speed, 100 * random.Float64() * math.Pow(speed, 2*random.Float64())})
	}
	return s
}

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

func TestOnlyMESRunsBetweenLevels(t *testing.T) {
	b := newBench(t, handMade([]float64{4, 3}), setting{Power: plain})
	if byLevel, between := b.score(t, meo(b.problem, knobs{})), b.score(t, mes(b.problem, knobs{})); byLevel.Energy != 710 || !near(between.Energy, 400+4*65) {
		t.Errorf("meo takes %g J, and mes %g J", byLevel.Energy, between.Energy)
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

func TestOnlyMEOAndMESMergeAcrossDAGs(t *testing.T) {
	single := func(work float64) dags.Graph { return dags.Graph{Tasks: []dags.Task{{ID: "t", WorkS: work}}} }
	b := newBench(t, newInstance([]dags.Graph{single(10), single(5), single(5)}, 1), setting{Power: plain})
	for name, want := range map[string]int{"traditional": 3, "ees": 3, "ead-pro": 3, "meo": 2, "mes": 2} {
		if got := policies.Named(name).solve(b.problem, defaultKnobs()).processors; got != want {
			t.Errorf("%s uses %d processors, want %d", name, got, want)
		}
	}
}
