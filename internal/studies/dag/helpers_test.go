package dag

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/wattflow/wattflow/datasets/dags"
	"github.com/wattflow/wattflow/internal/base/param"
	"github.com/wattflow/wattflow/internal/study/studytest"
	"github.com/wattflow/wattflow/internal/testenv"
)

func defaultKnobs() knobs {
	defaults := param.Defaults[params]()
	return reads(readsAll).knobs(&defaults, 1)
}

// generated returns count DAGs; a width of 0 is the default.
func generated(tb testing.TB, count, tasks, width int, seed int64) *instance {
	tb.Helper()
	generator := param.Defaults[dags.Generator]()
	if generator.Count, generator.Tasks = count, tasks; width > 0 {
		generator.Width = &width
	}
	return load(tb, dags.Source{Generate: &generator}, seed)
}

// published returns the reference workflows that match some patterns.
func published(tb testing.TB, patterns ...string) *instance {
	tb.Helper()
	var source dags.Source
	for _, pattern := range patterns {
		files, err := new(param.Disk).Bind(testenv.Data(tb, "dags") + "/" + pattern)
		if err != nil {
			tb.Fatal(err)
		}
		source.Path.Items = append(source.Path.Items, files...)
	}
	return load(tb, source, 0)
}

func load(tb testing.TB, source dags.Source, seed int64) *instance {
	tb.Helper()
	workflows, err := source.Load(tb.Context(), seed, nil)
	if err != nil {
		tb.Fatal(err)
	}
	return newInstance(workflows, param.Defaults[params]().Bandwidth)
}

// handMade returns one DAG whose tasks are named a, b, c and so on.
func handMade(work []float64, edges ...dags.Edge) *instance {
	g := dags.Graph{Name: "w", Edges: edges}
	for i, w := range work {
		g.Tasks = append(g.Tasks, dags.Task{ID: string(rune('a' + i)), WorkS: w})
	}
	return newInstance([]dags.Graph{g}, 1)
}

func edge(from, to int, transfer float64) dags.Edge {
	return dags.Edge{From: int32(from), To: int32(to), TransferS: transfer}
}

// bench is an instance with all that solving and judging it takes.
type bench struct {
	*problem
	in        *instance
	yardstick yardstick
}

func newBench(tb testing.TB, in *instance, s setting) bench {
	tb.Helper()
	p, _ := newProblem(tb.Context(), in, s)
	y, err := newYardstick(tb.Context(), in, s)
	if err != nil {
		tb.Fatal(err)
	}
	return bench{p, in, y}
}

// score returns the referee's metrics, and fails the test on an infeasible schedule.
func (b bench) score(tb testing.TB, n *network) metrics {
	tb.Helper()
	a, err := judge(b.in, b.setting, b.yardstick.traditional.makespanS, n.runs)
	if err != nil {
		tb.Fatal(err)
	}
	return b.yardstick.metrics(b.in, a)
}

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

const small = `
name: small
study: dag
inputs: {dags: {generate: {count: 3, tasks: 8}}}
policies: [traditional, heft, ees, eadus, tebus, ead-pro, meo, mes, search]
params: {search_rounds: 1}
`

// forkSpec has an edge of a million bytes, at a million a second.
func forkSpec(t *testing.T) string {
	t.Helper()
	return fmt.Sprintf(`
name: fork
study: dag
inputs: {dags: [%s]}
policies: [traditional]
params:
  bandwidth: 1e6
  power: {idle_w: 10, link_w: 4, levels: [{speed: 1, watts: 100}, {speed: 0.5, watts: 30}]}
`, studytest.File(t, "fork.dot", `digraph { A [work_s=2]; "b.1" [work_s=5]; c [work_s=3]; A -> {"b.1" c} [bytes=1000000] }`))
}
