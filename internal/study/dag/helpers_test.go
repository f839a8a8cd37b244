package dag

import (
	"testing"

	"github.com/wattflow/wattflow/datasets/dags"
	"github.com/wattflow/wattflow/internal/param"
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
