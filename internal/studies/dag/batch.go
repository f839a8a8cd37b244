package dag

import (
	"slices"

	"github.com/wattflow/wattflow/internal/numeric/stats"
)

// Merging and searching take more than linear time, so many DAGs are solved in
// batches that share no processor. A batch has enough work to fill many
// processors, so that its last, half-used one matters little.
const (
	batchTasks      = 1000
	batchProcessors = 16
	maxBatchTasks   = 10000
)

// split is a problem cut into parts along its DAGs.
type split struct {
	whole *problem
	parts []*problem
	tasks [][]int32 // of each part, by their numbers in the whole
}

// batches deals the DAGs out by falling work, so that each batch gets a like mix.
func (p *problem) batches() split {
	works, total := make([]float64, p.dags()), 0.0
	for dag := range works {
		for _, work := range p.work[p.firstTask[dag]:p.firstTask[dag+1]] {
			works[dag] += work
		}
		total += works[dag]
	}
	count := min(len(p.work)/batchTasks, p.dags())
	if busy := total / batchProcessors; busy < float64(count)*p.deadline {
		count = min(count, max(int(busy/p.deadline), len(p.work)/maxBatchTasks))
	}
	groups := make([][]int32, max(count, 1))
	for i, dag := range stats.Order(len(works), func(dag int32) float64 { return -works[dag] }) {
		groups[i%len(groups)] = append(groups[i%len(groups)], dag)
	}
	return p.cut(groups)
}

// eachDAG makes every DAG a part.
func (p *problem) eachDAG() split {
	groups := make([][]int32, p.dags())
	for dag := range groups {
		groups[dag] = []int32{int32(dag)}
	}
	return p.cut(groups)
}

func (p *problem) cut(groups [][]int32) split {
	s := split{whole: p}
	for _, group := range groups {
		slices.Sort(group)
		g := &graph{firstTask: []int32{0}, parents: newAdjacency(0, 0)}
		var tasks []int32
		for _, dag := range group {
			shift := g.tasks() - p.firstTask[dag]
			for v := p.firstTask[dag]; v < p.firstTask[dag+1]; v++ {
				tasks, g.work = append(tasks, v), append(g.work, p.work[v])
				for _, parent := range p.parents.of(v) {
					g.parents.arcs = append(g.parents.arcs, arc{parent.node + shift, parent.transfer})
				}
				g.parents.closeNode()
			}
			g.firstTask = append(g.firstTask, g.tasks())
		}
		g.index()
		part := *p
		part.graph, part.shared = g, len(groups) > 1
		s.parts, s.tasks = append(s.parts, &part), append(s.tasks, tasks)
	}
	return s
}

// join solves each part, and puts the answers side by side with their times.
func (s split) join(solve func(part int) *network) *network {
	var runs []run
	processors := int32(0)
	for part, tasks := range s.tasks {
		n := solve(part)
		for _, r := range n.runs {
			runs = append(runs, run{tasks[r.Task], processors + r.Processor, r.Start, r.Speed})
		}
		processors += int32(n.processors)
	}
	joined := s.whole.wire(runs)
	// Under span, a run may have been put off on purpose.
	if s.whole.Span {
		opens := filled(int(processors), s.whole.deadline)
		for _, r := range runs {
			opens[r.Processor] = min(opens[r.Processor], r.Start)
		}
		if joined.processors == len(opens) {
			joined.startEarly(opens)
		}
	}
	return joined
}

// share returns each part's runs in a schedule of the whole.
func (s split) share(n *network) [][]run {
	owner, number := make([]int, len(n.work)), make([]int32, len(n.work))
	for part, tasks := range s.tasks {
		for i, task := range tasks {
			owner[task], number[task] = part, int32(i)
		}
	}
	shares, local := make([][]run, len(s.parts)), map[[2]int]int32{}
	used := make([]int32, len(s.parts))
	for _, r := range n.runs {
		part := owner[r.Task]
		key := [2]int{part, int(r.Processor)}
		if _, ok := local[key]; !ok {
			local[key] = used[part]
			used[part]++
		}
		shares[part] = append(shares[part], run{number[r.Task], local[key], r.Start, r.Speed})
	}
	return shares
}
