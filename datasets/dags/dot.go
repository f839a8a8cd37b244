package dags

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/graph/formats/dot"
	"gonum.org/v1/gonum/graph/formats/dot/ast"
)

// DOT has no standard names for times. These are tried in order, in any case.
var (
	workKeys     = []string{"work_s", "runtime", "work", "time", "duration", "cost", "weight"}
	transferKeys = []string{"transfer_s", "transfer", "time", "cost"}
	byteKeys     = []string{"bytes", "size", "data"}
)

// Subgraphs joined by one arrow multiply their edges, and nested ones repeat
// their nodes at each depth.
const (
	maxDOTEdges = 10_000_000
	maxDOTDepth = 1000
)

type attributes map[string]string

// with returns a copy of the attributes under some more.
func (a attributes) with(more []*ast.Attr) attributes {
	if len(more) == 0 {
		return a
	}
	all := attributes{}
	maps.Copy(all, a)
	for _, attr := range more {
		all[strings.ToLower(unquote(attr.Key))] = unquote(attr.Val)
	}
	return all
}

func (a attributes) first(keys ...string) string {
	for _, key := range keys {
		if a[key] != "" {
			return a[key]
		}
	}
	return ""
}

func unquote(id string) string {
	if len(id) < 2 || id[0] != '"' {
		return id
	}
	return strings.ReplaceAll(id[1:len(id)-1], `\"`, `"`)
}

// dotScope holds the defaults that node and edge statements set.
type dotScope struct {
	node, edge attributes
	depth      int
}

type dotReader struct {
	*draft
	nodes  map[string]attributes // the defaults at its first mention, or else its own
	stated map[string]bool
}

func parseDOT(text []byte, flops float64) ([]*draft, error) {
	file, err := dot.ParseBytes(append(text[:len(text):len(text)], '\n'))
	if err != nil {
		return nil, fmt.Errorf("this is not valid DOT: %.300s", err.Error())
	}
	var drafts []*draft
	for _, graph := range file.Graphs {
		if !graph.Directed {
			return nil, errors.New("the graph is undirected; a workflow is a digraph")
		}
		r := dotReader{&draft{format: "DOT"}, map[string]attributes{}, map[string]bool{}}
		if len(file.Graphs) > 1 {
			r.name = unquote(graph.ID)
		}
		if _, err := r.statements(graph.Stmts, dotScope{}); err != nil {
			return nil, err
		}
		if err := r.timeTasks(flops); err != nil {
			return nil, err
		}
		drafts = append(drafts, r.draft)
	}
	return drafts, nil
}

// statements reads a graph or a subgraph, and returns the nodes that it mentions.
func (r *dotReader) statements(list []ast.Stmt, scope dotScope) ([]string, error) {
	if scope.depth++; scope.depth > maxDOTDepth {
		return nil, fmt.Errorf("subgraphs nest more than %d deep", maxDOTDepth)
	}
	var mentioned []string
	for _, statement := range list {
		var ids []string
		var err error
		switch s := statement.(type) {
		case *ast.AttrStmt:
			switch s.Kind {
			case ast.NodeKind:
				scope.node = scope.node.with(s.Attrs)
			case ast.EdgeKind:
				scope.edge = scope.edge.with(s.Attrs)
			}
		case *ast.NodeStmt:
			ids = []string{r.mention(s.Node, scope)}
			err = r.describe(ids[0], s.Attrs)
		case *ast.EdgeStmt:
			ids, err = r.chain(s, scope)
		case *ast.Subgraph:
			ids, err = r.statements(s.Stmts, scope)
		}
		if err != nil {
			return nil, err
		}
		mentioned = append(mentioned, ids...)
	}
	return mentioned, nil
}

func (r *dotReader) mention(node *ast.Node, scope dotScope) string {
	id := unquote(node.ID)
	if _, known := r.nodes[id]; !known {
		r.nodes[id] = scope.node
		r.tasks = append(r.tasks, draftTask{id: id})
	}
	return id
}

// describe gives a node its own run time. DOT lets a node have several statements,
// so only a second run time counts as a repeated ID.
func (r *dotReader) describe(id string, attrs []*ast.Attr) error {
	own := attributes{}.with(attrs)
	if own.first(workKeys...)+own["size"] == "" {
		return nil
	}
	if r.stated[id] {
		return fmt.Errorf("task %q: the ID is repeated, with a run time each time", id)
	}
	r.nodes[id], r.stated[id] = own, true
	return nil
}

func (r *dotReader) vertex(vertex ast.Vertex, scope dotScope) ([]string, error) {
	if subgraph, ok := vertex.(*ast.Subgraph); ok {
		return r.statements(subgraph.Stmts, scope)
	}
	return []string{r.mention(vertex.(*ast.Node), scope)}, nil
}

func (r *dotReader) chain(statement *ast.EdgeStmt, scope dotScope) ([]string, error) {
	parents, err := r.vertex(statement.From, scope)
	mentioned, edge := parents, r.cost(attributes{}.with(statement.Attrs), scope.edge)
	for link := statement.To; link != nil && err == nil; link = link.To {
		var children []string
		children, err = r.vertex(link.Vertex, scope)
		if !link.Directed {
			return nil, fmt.Errorf("the edge to %.40s has no direction; write ->", link.Vertex)
		}
		if len(r.edges)+len(parents)*len(children) > maxDOTEdges {
			return nil, fmt.Errorf("the graph has more than %d edges", maxDOTEdges)
		}
		for _, edge.from = range parents {
			for _, edge.to = range children {
				r.edges = append(r.edges, edge)
			}
		}
		parents, mentioned = children, append(mentioned, children...)
	}
	return mentioned, err
}

// cost prefers an edge's own attributes to the defaults, and takes weight and
// label last, since they also serve the drawing.
func (r *dotReader) cost(own, defaults attributes) draftEdge {
	for _, attrs := range []attributes{own, defaults} {
		if edge := (draftEdge{transfer: attrs.first(transferKeys...), bytes: attrs.first(byteKeys...)}); edge != (draftEdge{}) {
			return edge
		}
	}
	if weight := cmp.Or(own["weight"], defaults["weight"]); weight != "" {
		r.note("an edge's weight is read as its transfer time in seconds")
		return draftEdge{transfer: weight}
	}
	if _, err := amount(own["label"]); err == nil {
		r.note("an edge's label is read as its transfer time in seconds")
		return draftEdge{transfer: own["label"]}
	}
	r.note("edges with no transfer_s or bytes take no time")
	return draftEdge{}
}

func (r *dotReader) timeTasks(flops float64) error {
	for i := range r.tasks {
		task := &r.tasks[i]
		attrs := r.nodes[task.id]
		if task.work = attrs.first(workKeys...); task.work != "" {
			continue
		}
		if attrs["size"] == "" {
			return fmt.Errorf("task %q: the run time is missing; give the node one of %s", task.id, strings.Join(workKeys, ", "))
		}
		operations, err := amount(attrs["size"])
		if err != nil {
			return fmt.Errorf("task %q: the size, which gives the run time, %w", task.id, err)
		}
		task.work = strconv.FormatFloat(operations/flops, 'g', -1, 64)
		r.note(fmt.Sprintf("a task's size is read as operations, at %g a second; the input's flops sets that rate", flops))
	}
	return nil
}
