package dags

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// maxAmount keeps every sum of times or bytes far from overflow.
const maxAmount = 1e18

// draft is a workflow as a file states it, with its numbers still as text.
// Every format is checked here, so that one fault gets one message.
type draft struct {
	name, format string
	tasks        []draftTask
	edges        []draftEdge
	notes        []string
}

type draftTask struct {
	id, work      string
	line          int // or 0
	reads, writes fileList
}

type draftEdge struct {
	from, to        string
	transfer, bytes string
	line            int
}

// fileList is the files that a task reads or writes, each with its size.
type fileList struct {
	names []string
	sizes map[string]string
}

func (l *fileList) add(name, size string) {
	if l.sizes == nil {
		l.sizes = map[string]string{}
	}
	if _, listed := l.sizes[name]; !listed {
		l.names, l.sizes[name] = append(l.names, name), size
	}
}

// use lists a file by the way that DAX and WfFormat link it to a task.
func (t *draftTask) use(link, name, size string) error {
	switch strings.ToLower(link) {
	case "input":
		t.reads.add(name, size)
	case "output":
		t.writes.add(name, size)
	case "inout":
		t.reads.add(name, size)
		t.writes.add(name, size)
	case "none", "checkpoint":
	default:
		return fault(t.line, "task %q: the link of file %q is %q; expected input or output", t.id, name, link)
	}
	return nil
}

// note records a sentence once.
func (d *draft) note(sentence string) {
	if !slices.Contains(d.notes, sentence) {
		d.notes = append(d.notes, sentence)
	}
}

func fault(line int, format string, args ...any) error {
	if line > 0 {
		return fmt.Errorf("line %d: %s", line, fmt.Sprintf(format, args...))
	}
	return fmt.Errorf(format, args...)
}

// amount reads a time or a size. Its error ends a sentence about the number.
func amount(text string) (float64, error) {
	text = strings.TrimSpace(text)
	x, err := strconv.ParseFloat(text, 64)
	switch {
	case text == "":
		return 0, errors.New("is missing")
	case err != nil && !errors.Is(err, strconv.ErrRange), math.IsNaN(x):
		return 0, fmt.Errorf("is not a number: %.40q", text)
	case x < 0:
		return 0, fmt.Errorf("is negative: %.40s", text)
	case x > maxAmount:
		return 0, fmt.Errorf("is too large: %.40s", text)
	}
	return math.Abs(x), nil // never -0
}

func (d *draft) finish() (Graph, error) {
	g := Graph{Name: d.name, Format: d.format, Tasks: make([]Task, len(d.tasks))}
	if len(d.tasks) == 0 {
		return g, errors.New("the workflow has no tasks")
	}
	index := make(map[string]int32, len(d.tasks))
	for i, task := range d.tasks {
		if task.id == "" {
			return g, fault(task.line, "task number %d has no ID", i+1)
		}
		if _, repeated := index[task.id]; repeated {
			return g, fault(task.line, "task %q: the ID is repeated", task.id)
		}
		work, err := amount(task.work)
		if err != nil {
			return g, fault(task.line, "task %q: the run time %v", task.id, err)
		}
		index[task.id], g.Tasks[i] = int32(i), Task{task.id, work}
	}
	var err error
	if g.Edges, err = d.resolveEdges(index); err != nil {
		return g, err
	}
	return g, g.checkAcyclic()
}

func (d *draft) resolveEdges(index map[string]int32) ([]Edge, error) {
	var edges []Edge
	position := map[[2]int32]int{}
	for _, stated := range d.edges {
		from, parentKnown := index[stated.from]
		to, childKnown := index[stated.to]
		if !parentKnown {
			return nil, fault(stated.line, "task %q: unknown parent %q", stated.to, stated.from)
		}
		if !childKnown {
			return nil, fault(stated.line, "task %q: unknown child %q", stated.from, stated.to)
		}
		edge := Edge{From: from, To: to}
		if err := d.weigh(&edge, stated); err != nil {
			return nil, fault(stated.line, "task %q, from its parent %q: %v", stated.to, stated.from, err)
		}
		if at, repeated := position[[2]int32{from, to}]; !repeated {
			position[[2]int32{from, to}] = len(edges)
			edges = append(edges, edge)
		} else if first := &edges[at]; *first != edge {
			d.note("an edge is given more than once with different costs; the largest counts")
			first.TransferS, first.Bytes = max(first.TransferS, edge.TransferS), max(first.Bytes, edge.Bytes)
		}
	}
	return edges, nil
}

func (d *draft) weigh(edge *Edge, stated draftEdge) (err error) {
	switch {
	case stated.transfer != "":
		if edge.TransferS, err = amount(stated.transfer); err != nil {
			return fmt.Errorf("the transfer time %w", err)
		}
	case stated.bytes != "":
		if edge.Bytes, err = amount(stated.bytes); err != nil {
			return fmt.Errorf("the size %w", err)
		}
	default:
		edge.Bytes, err = d.sharedBytes(d.tasks[edge.From].writes, d.tasks[edge.To].reads)
	}
	return err
}

// sharedBytes adds up the files that a child reads and its parent writes. Real
// files give one name several sizes, so each edge uses its own child's.
func (d *draft) sharedBytes(writes, reads fileList) (float64, error) {
	names := reads.names
	if len(writes.names) < len(names) {
		names = writes.names
	}
	total := 0.0
	for _, name := range names {
		size, isRead := reads.sizes[name]
		written, isWritten := writes.sizes[name]
		if !isRead || !isWritten {
			continue
		}
		if size == "" {
			size = written
		} else if written != "" && written != size {
			d.note("some files have one size where they are written and another where they are read; the size read counts")
		}
		bytes, err := amount(size)
		if err != nil {
			return 0, fmt.Errorf("the size of file %q %w", name, err)
		}
		total += bytes
	}
	return total, nil
}

// checkAcyclic peels off the tasks whose parents are all gone. Each one left
// has a parent that is left too, so walking up from it must meet a cycle.
func (g Graph) checkAcyclic() error {
	waiting, children := make([]int, len(g.Tasks)), make([][]int32, len(g.Tasks))
	for _, edge := range g.Edges {
		waiting[edge.To]++
		children[edge.From] = append(children[edge.From], edge.To)
	}
	var peeled []int32
	for task, parents := range waiting {
		if parents == 0 {
			peeled = append(peeled, int32(task))
		}
	}
	for i := 0; i < len(peeled); i++ {
		for _, child := range children[peeled[i]] {
			if waiting[child]--; waiting[child] == 0 {
				peeled = append(peeled, child)
			}
		}
	}
	if len(peeled) == len(g.Tasks) {
		return nil
	}
	parent, task := make([]int32, len(g.Tasks)), int32(0)
	for _, edge := range g.Edges {
		if waiting[edge.From] > 0 {
			parent[edge.To], task = edge.From, edge.To
		}
	}
	for range g.Tasks {
		task = parent[task]
	}
	return g.cycleThrough(task, parent)
}

func (g Graph) cycleThrough(task int32, parent []int32) error {
	const shown = 8
	id := g.Tasks[task].ID
	ids := []string{id}
	for above := parent[task]; above != task; above = parent[above] {
		ids = append(ids, g.Tasks[above].ID)
	}
	slices.Reverse(ids)
	if len(ids) > shown {
		ids = append(ids[:shown-1], "...", id)
	}
	return fmt.Errorf("task %q is on a cycle: %s -> %s", id, id, strings.Join(ids, " -> "))
}
