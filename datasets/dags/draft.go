package dags

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/wattflow/wattflow/datasets/internal/cell"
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

// fileList is the sizes of the files that a task reads or writes, by name.
type fileList map[string]string

func (l *fileList) add(name, size string) {
	if *l == nil {
		*l = fileList{}
	}
	(*l)[name] = cmp.Or((*l)[name], size)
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
	fewer, total := reads, 0.0
	if len(writes) < len(reads) {
		fewer = writes
	}
	for _, name := range slices.Sorted(maps.Keys(fewer)) {
		size, isRead := reads[name]
		written, isWritten := writes[name]
		if !isRead || !isWritten {
			continue
		}
		if size != "" && written != "" && written != size {
			d.note("some files have one size where they are written and another where they are read; the size read counts")
		}
		bytes, err := amount(cmp.Or(size, written))
		if err != nil {
			return 0, fmt.Errorf("the size of file %q %w", name, err)
		}
		total += bytes
	}
	return total, nil
}

// checkAcyclic searches depth first. A task that is reached again from below itself is on a cycle.
func (g Graph) checkAcyclic() error {
	children := make([][]int32, len(g.Tasks))
	for _, edge := range g.Edges {
		children[edge.From] = append(children[edge.From], edge.To)
	}
	var path []string
	var leadsToCycle func(task int32) bool
	entered, cleared := make([]bool, len(g.Tasks)), make([]bool, len(g.Tasks))
	leadsToCycle = func(task int32) bool {
		if path = append(path, g.Tasks[task].ID); entered[task] && !cleared[task] {
			return true
		}
		if entered[task] = true; !cleared[task] && slices.ContainsFunc(children[task], leadsToCycle) {
			return true
		}
		cleared[task], path = true, path[:len(path)-1]
		return false
	}
	for task := range g.Tasks {
		if leadsToCycle(int32(task)) {
			id := path[len(path)-1]
			return fmt.Errorf("task %q is on a cycle: %s", id, strings.Trim(cell.Quote(strings.Join(path[slices.Index(path, id):], " -> ")), `"`))
		}
	}
	return nil
}
