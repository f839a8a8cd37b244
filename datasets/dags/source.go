// Package dags reads and generates workflows: directed acyclic graphs of tasks.
// It reads WfFormat 1.0 to 1.5, Pegasus DAX, STG, DOT and a plain JSON form,
// and tells them apart by content.
package dags

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"

	"github.com/wattflow/wattflow/datasets"
	"github.com/wattflow/wattflow/datasets/internal/naming"
	"github.com/wattflow/wattflow/internal/base/param"
)

// Graph is one workflow. It has at least one task, no cycle, and no two edges
// between the same tasks. Tasks and edges keep the order of the input.
type Graph struct {
	Name   string
	Format string
	Tasks  []Task
	Edges  []Edge
}

// Task is a piece of work with an ID that is unique in its graph.
type Task struct {
	ID    string
	WorkS float64 // run time at full speed
}

// Edge says that task To needs the output of task From. Between processors it
// takes TransferS, plus the time to send Bytes; a format gives one or the other.
type Edge struct {
	From, To  int32 // indices of Tasks
	TransferS float64
	Bytes     float64
}

// Source is one or more workflows, from files or from the generator.
type Source struct {
	Path     param.Files `param:"path,short" doc:"a file, a folder, a glob or a list of those: WfFormat, DAX, STG, DOT or plain JSON"`
	Flops    float64     `param:"flops" default:"1e9" min:"1" unit:"flop/s" doc:"full speed, for DOT tasks whose size counts operations"`
	Generate *Generator  `param:"generate" unset:"none" doc:"layered random DAGs, in place of files"`
}

// Seeded reports whether the workflows are generated.
func (s Source) Seeded() bool { return s.Generate != nil }

// Version changes when the same input would give other workflows.
func (s Source) Version() int { return 1 + datasets.VersionOf(s.Path.Items...) }

// Validate checks what can be checked without reading.
func (s Source) Validate() error {
	if s.Path.Given() == (s.Generate != nil) {
		return errors.New("give either files or generate")
	}
	return nil
}

// Load returns the workflows in the order of the files, with distinct names.
// Assumptions go to note, which may be nil.
func (s Source) Load(ctx context.Context, seed int64, note func(string)) ([]Graph, error) {
	if s.Generate != nil {
		return s.Generate.generate(ctx, seed)
	}
	var graphs []Graph
	taken := naming.Taken{}
	for _, file := range s.Path.Items {
		found, err := s.read(file, taken, note)
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return nil, err
		}
		graphs = append(graphs, found...)
	}
	return graphs, nil
}

func (s Source) read(file param.File, taken naming.Taken, note func(string)) ([]Graph, error) {
	text, err := datasets.ReadText(file)
	if err != nil {
		return nil, err
	}
	drafts, err := parse(text, s.Flops)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", file.Name, err)
	}
	graphs := make([]Graph, len(drafts))
	for i, d := range drafts {
		part := file
		if len(drafts) > 1 {
			part.Name = fmt.Sprintf("%s: workflow %d", file.Name, i+1)
		}
		d.name = taken.Apart(cmp.Or(d.name, naming.Stem(file.Label)))
		if graphs[i], err = d.finish(); err != nil {
			return nil, fmt.Errorf("%s: %w", part.Name, err)
		}
		for _, sentence := range d.notes {
			datasets.Noter(part, note)("%s", sentence)
		}
	}
	return graphs, nil
}

var (
	opensAsDOT           = regexp.MustCompile(`(?i)^(?:\s|(?:#|//)[^\n]*\n|/\*(?s:.*?)\*/)*(?:strict\s+)?(?:di)?graph\b`)
	opensAsCommentedJSON = regexp.MustCompile(`^(?:\s|(?:#|//)[^\n]*\n|/\*(?s:.*?)\*/)+[{\[]`)
	opensAsSTG           = regexp.MustCompile(`^(?:\s|#[^\n]*\n)*\d+[ \t]*(?:#[^\n]*)?(?:\n|$)`)
)

// ErrNoWorkflow marks a file that is something else, and not a faulty workflow.
var ErrNoWorkflow = errors.New("this is no workflow")

func parse(text []byte, flops float64) ([]*draft, error) {
	trimmed := bytes.TrimSpace(text)
	switch {
	case len(trimmed) == 0:
		return nil, fmt.Errorf("%w: the file is empty", ErrNoWorkflow)
	case trimmed[0] == '{' || trimmed[0] == '[':
		return parseJSON(text)
	case trimmed[0] == '<':
		return parseDAX(text)
	case opensAsSTG.Match(trimmed):
		return parseSTG(text)
	case opensAsDOT.Match(trimmed):
		return parseDOT(text, flops)
	case opensAsCommentedJSON.Match(trimmed):
		return nil, fmt.Errorf("%w: JSON has no comments; remove the one that the file begins with", ErrNoWorkflow)
	}
	return nil, fmt.Errorf("%w: expected WfFormat JSON, Pegasus DAX, STG, DOT, or JSON with tasks and edges", ErrNoWorkflow)
}
