package dag

import (
	"context"
	"slices"

	"github.com/wattflow/wattflow/datasets/dags"
)

// none stands for no task, copy or processor.
const none = -1

// arc is one end of an edge.
type arc struct {
	node     int32
	transfer float64
}

// adjacency lists the arcs of each node.
type adjacency struct {
	first []int32 // with one entry more than there are nodes
	arcs  []arc
}

func newAdjacency(nodes, arcs int) adjacency {
	return adjacency{make([]int32, 1, nodes+1), make([]arc, 0, arcs)}
}

func (a *adjacency) of(node int32) []arc { return a.arcs[a.first[node]:a.first[node+1]] }

// closeNode gives the next node the arcs appended since the last call.
func (a *adjacency) closeNode() { a.first = append(a.first, int32(len(a.arcs))) }

// reversed turns every arc round. Each node's arcs come out in rising order.
func (a *adjacency) reversed() adjacency {
	back := adjacency{make([]int32, len(a.first)), make([]arc, len(a.arcs))}
	for _, e := range a.arcs {
		back.first[e.node+1]++
	}
	for i := 1; i < len(back.first); i++ {
		back.first[i] += back.first[i-1]
	}
	free := slices.Clone(back.first)
	for v := range int32(len(a.first) - 1) {
		for _, e := range a.of(v) {
			back.arcs[free[e.node]] = arc{v, e.transfer}
			free[e.node]++
		}
	}
	return back
}

// graph is several DAGs side by side, with their tasks numbered in input order.
type graph struct {
	work              []float64
	parents, children adjacency
	firstTask         []int32 // of each DAG, and then the number of tasks
	order             []int32 // parents before children, DAG by DAG
	rank              []int32 // each task's position in order
}

func (g *graph) tasks() int32 { return int32(len(g.work)) }
func (g *graph) dags() int    { return len(g.firstTask) - 1 }

// index fills in what follows from the parents.
func (g *graph) index() {
	g.children = g.parents.reversed()
	g.order, g.rank = make([]int32, 0, g.tasks()), make([]int32, g.tasks())
	placed := make([]int, g.tasks())
	for dag := range g.dags() {
		for v := g.firstTask[dag]; v < g.firstTask[dag+1]; v++ {
			if len(g.parents.of(v)) == 0 {
				g.order = append(g.order, v)
			}
		}
		for i := g.firstTask[dag]; i < g.firstTask[dag+1]; i++ {
			g.rank[g.order[i]] = i
			for _, child := range g.children.of(g.order[i]) {
				placed[child.node]++
				if placed[child.node] == len(g.parents.of(child.node)) {
					g.order = append(g.order, child.node)
				}
			}
		}
	}
}

// instance is the workflows, both as they were read and as one graph.
type instance struct {
	graph
	workflows []dags.Graph
}

// names returns the name of a task's DAG, and the task's ID.
func (in *instance) names(task int32) (dag, id string) {
	after, _ := slices.BinarySearch(in.firstTask, task+1)
	workflow := &in.workflows[after-1]
	return workflow.Name, workflow.Tasks[task-in.firstTask[after-1]].ID
}

// run is one copy of a task in a schedule.
type run struct {
	Task, Processor int32
	Start, Speed    float64
}

// setting is the part of the parameters that prices a schedule.
type setting struct {
	Power power
	Span  bool // a processor is on from its first start to its last end
	Slack float64
}

// problem is what a policy solves.
type problem struct {
	*graph
	setting
	ctx      context.Context
	deadline float64
	// shared marks a batch among several. Its makespan is not its own to choose,
	// so it counts on every processor being on until the deadline.
	shared bool
}

// stopped reports that the answer is no longer wanted. Policies then return
// early with any schedule, and the stage drops it.
func (p *problem) stopped() bool { return p.ctx.Err() != nil }

// meets reports whether a time is within a limit but for rounding. It is
// stricter than the referee.
func meets(time, limit float64) bool { return time <= limit*(1+1e-11) }

func filled[T any](n int, value T) []T {
	return slices.Repeat([]T{value}, n)
}

// thin returns at most count items, evenly spread, with the first and the last.
func thin[T any](items []T, count int) []T {
	if len(items) <= count {
		return items
	}
	kept := make([]T, count)
	for i := range kept {
		kept[i] = items[i*(len(items)-1)/(count-1)]
	}
	return kept
}

// newProblem sets the deadline from traditional's schedule, which it returns too.
func newProblem(ctx context.Context, in *instance, s setting) (*problem, *network) {
	p := &problem{graph: &in.graph, setting: s, ctx: ctx}
	reference := traditional(p, knobs{})
	p.deadline = reference.makespan() * (1 + s.Slack)
	return p, reference
}
