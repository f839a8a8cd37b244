package dag

import (
	"cmp"
	"slices"

	"github.com/wattflow/wattflow/datasets/dags"
	"github.com/wattflow/wattflow/internal/study"
)

type instanceArgs struct {
	Workflows study.Ref[[]dags.Graph]
	Bandwidth float64
}

var instanceStage = study.NewStage(study.Prepare, "dag.instance", 1, func(env *study.Env, a instanceArgs) (*instance, error) {
	return newInstance(a.Workflows.Get(env), a.Bandwidth), nil
})

func newInstance(workflows []dags.Graph, bandwidth float64) *instance {
	g := graph{firstTask: []int32{0}}
	children := newAdjacency(0, 0)
	for _, workflow := range workflows {
		offset := g.tasks()
		edges := slices.SortedFunc(slices.Values(workflow.Edges), func(a, b dags.Edge) int { return cmp.Compare(a.From, b.From) })
		for i, task := range workflow.Tasks {
			g.work = append(g.work, task.WorkS)
			for ; len(edges) > 0 && int(edges[0].From) == i; edges = edges[1:] {
				children.arcs = append(children.arcs, arc{offset + edges[0].To, edges[0].TransferS + edges[0].Bytes/bandwidth})
			}
			children.closeNode()
		}
		g.firstTask = append(g.firstTask, g.tasks())
	}
	g.parents = children.reversed()
	g.index()
	return &instance{g, workflows}
}
