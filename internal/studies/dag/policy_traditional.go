package dag

import (
	"cmp"
	"slices"

	"github.com/wattflow/wattflow/internal/numeric/minheap"
)

// traditional gives each linear cluster a processor, and starts every task as
// early as it can at full speed.
func traditional(p *problem, _ knobs) *network {
	runs := make([]run, p.tasks())
	for processor, path := range p.linearClusters(1) {
		for _, task := range path {
			runs[p.rank[task]] = run{Task: task, Processor: int32(processor), Speed: 1}
		}
	}
	return p.wire(runs)
}

// linearClusters covers the graph with paths, DAG by DAG, as Kim and Browne
// (1988) do: it takes out the longest remaining path until no task is left.
// Transfers count with the given weight, and ties go by input order.
func (g *graph) linearClusters(transferWeight float64) [][]int32 {
	n := len(g.work)
	c := clustering{
		graph: g, transferWeight: transferWeight,
		length: make([]float64, n), next: make([]int32, n), parentsGone: make([]int, n), taken: make([]bool, n),
	}
	for _, v := range slices.Backward(g.order) {
		c.measure(v)
	}
	var paths [][]int32
	for dag := range g.dags() {
		for v := g.firstTask[dag]; v < g.firstTask[dag+1]; v++ {
			c.offer(v)
		}
		for len(c.heads) > 0 {
			// Lengths only fall, so an entry that is still true is the longest.
			if head := c.heads.Pop(); -head.Key == c.length[head.Item] {
				paths = append(paths, c.take(head.Item))
			} else {
				c.offer(head.Item)
			}
		}
	}
	return paths
}

type clustering struct {
	*graph
	transferWeight float64
	length         []float64 // of the longest remaining path from each task
	next           []int32   // on that path
	parentsGone    []int
	taken          []bool
	heads          minheap.Heap // where paths may start, the longest first
}

func (c *clustering) measure(v int32) {
	longest, next := 0.0, int32(none)
	for _, child := range c.children.of(v) {
		if length := c.transferWeight*child.transfer + c.length[child.node]; !c.taken[child.node] && (next == none || length > longest) {
			longest, next = length, child.node
		}
	}
	c.length[v], c.next[v] = c.work[v]+longest, next
}

// offer lets a path start at a task, if it has no parent left.
func (c *clustering) offer(v int32) {
	if !c.taken[v] && c.parentsGone[v] == len(c.parents.of(v)) {
		c.heads.Push(minheap.Entry{Key: -c.length[v], Tie: v, Item: v})
	}
}

// take removes the longest path from a task, and measures anew only the tasks
// whose own longest path ran into it.
func (c *clustering) take(head int32) []int32 {
	var path []int32
	for v := head; v != none; v = c.next[v] {
		path, c.taken[v] = append(path, v), true
	}
	stale := slices.Clone(path)
	for i := 0; i < len(stale); i++ {
		for _, parent := range c.parents.of(stale[i]) {
			if !c.taken[parent.node] && c.next[parent.node] == stale[i] {
				stale = append(stale, parent.node)
			}
		}
	}
	stale = stale[len(path):]
	slices.SortFunc(stale, func(a, b int32) int { return cmp.Compare(c.rank[b], c.rank[a]) })
	for _, v := range stale {
		c.measure(v)
	}
	for _, v := range path {
		for _, child := range c.children.of(v) {
			c.parentsGone[child.node]++
			c.offer(child.node)
		}
	}
	return path
}
