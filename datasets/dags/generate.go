package dags

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"

	"github.com/wattflow/wattflow/internal/base/param"
	"github.com/wattflow/wattflow/internal/numeric/rng"
)

const maxGeneratedTasks = 2_000_000

// Generator makes layered random DAGs whose times are whole seconds. Each DAG
// has a random stream of its own, so a larger count adds DAGs to the same ones.
type Generator struct {
	Count        int  `param:"count" default:"10" min:"1" max:"100000" doc:"number of DAGs"`
	Tasks        int  `param:"tasks" default:"20" min:"1" max:"1000000" doc:"tasks in each DAG"`
	Width        *int `param:"width" min:"1" max:"1000000" unset:"the square root of tasks" doc:"mean number of tasks in a layer; 1 gives a chain"`
	Parents      int  `param:"parents" default:"3" min:"1" max:"20" doc:"most parents of a task, all from the layer above"`
	MaxWorkS     int  `param:"max_work_s" default:"10" min:"1" max:"1000000000" unit:"s" doc:"run times are uniform from 1 to this"`
	MaxTransferS int  `param:"max_transfer_s" default:"10" min:"0" max:"1000000000" unit:"s" doc:"transfer times are uniform from 1 to this; 0 gives none"`
}

// Validate checks the size.
func (g Generator) Validate() error {
	if total := int64(g.Count) * int64(g.Tasks); total > maxGeneratedTasks {
		return param.Errorf("count", "count times tasks is %d; at most %d tasks can be generated", total, maxGeneratedTasks)
	}
	return nil
}

func (g Generator) generate(ctx context.Context, seed int64) ([]Graph, error) {
	graphs := make([]Graph, g.Count)
	for i := range graphs {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		name := "dag" + strconv.Itoa(i+1)
		graphs[i] = g.layered(name, rng.New(seed, "dags "+name))
	}
	return graphs, nil
}

func (g Generator) layered(name string, random *rand.Rand) Graph {
	root := int(math.Round(math.Sqrt(float64(g.Tasks))))
	width := *cmp.Or(g.Width, &root)
	graph := Graph{Name: name, Format: "generated", Tasks: make([]Task, g.Tasks)}
	for above, first := 0, 0; first < g.Tasks; {
		end := min(g.Tasks, first+1+random.IntN(2*width-1))
		for task := first; task < end; task++ {
			graph.Tasks[task] = Task{"t" + strconv.Itoa(task+1), float64(1 + random.IntN(g.MaxWorkS))}
			for _, parent := range g.parentsAmong(first-above, random) {
				transfer := min(1+random.IntN(max(g.MaxTransferS, 1)), g.MaxTransferS)
				graph.Edges = append(graph.Edges, Edge{From: int32(above + parent), To: int32(task), TransferS: float64(transfer)})
			}
		}
		above, first = first, end
	}
	return graph
}

// parentsAmong draws distinct positions in a layer of some size.
func (g Generator) parentsAmong(size int, random *rand.Rand) []int {
	var parents []int
	for count := min(size, 1+random.IntN(g.Parents)); len(parents) < count; {
		if parent := random.IntN(size); !slices.Contains(parents, parent) {
			parents = append(parents, parent)
		}
	}
	slices.Sort(parents)
	return parents
}
