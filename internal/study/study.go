package study

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/wattflow/wattflow/internal/base/codec"
)

// Definition is what a study declares. I and P are its inputs and parameters,
// with the tags of package param. M is its metrics, with the tags of Column.
type Definition[I, P, M any] struct {
	Name    string
	Summary string // one line
	// Example is a commented spec that runs as it is, with no files beside it.
	Example  string
	Policies []PolicyInfo
	// Outside says that a program may be a policy: see Env.Ask.
	Outside bool
	// Headline names the few metrics of the closing table; the first ranks the policies.
	Headline []string
	Tables   []Schema
	// Pictures are what the report draws from the Tables.
	Pictures []Picture
	// Graph builds a trial's graph. It runs several times for every trial, so it
	// must be quick and read no input. Its error is a mistake in the spec.
	Graph func(Trial[I, P]) (Ref[Verdict], error)
}

// Trial is one policy with one seed at one point of the sweep.
type Trial[I, P any] struct {
	Inputs *I
	Params *P
	Policy Choice
	Seed   int64

	tools Tools
}

// Study is a Definition with its types hidden, as the runner sees it.
type Study struct {
	Name, Summary, Example string
	Policies               []PolicyInfo
	Outside                bool
	Headline               []string
	Inputs, Params         reflect.Type
	Metrics                []Column
	Tables                 []Schema
	Pictures               []Picture

	graph   func(Request) (Ref[Verdict], error)
	columns []byte
}

// Request is a Trial with its types hidden.
type Request struct {
	Inputs, Params any // pointers to the study's types
	Policy         Choice
	Seed           int64
	Detail         bool
	Tools          Tools
}

// Define makes a Study. It panics on a mistake in the definition.
func Define[I, P, M any](d Definition[I, P, M]) *Study {
	s := &Study{
		Name: d.Name, Summary: d.Summary, Example: d.Example, Policies: d.Policies, Outside: d.Outside,
		Headline: d.Headline, Tables: d.Tables, Pictures: d.Pictures,
		Inputs: reflect.TypeFor[I](), Params: reflect.TypeFor[P](), Metrics: columnsOf(reflect.TypeFor[M]()),
		graph: func(r Request) (Ref[Verdict], error) {
			return d.Graph(Trial[I, P]{r.Inputs.(*I), r.Params.(*P), r.Policy, r.Seed, r.Tools})
		},
	}
	named := slices.Clone(d.Headline)
	for _, metric := range s.Metrics {
		if metric.Bound != "" {
			named = append(named, metric.Bound)
		}
	}
	for _, name := range named {
		if s.Metric(name) < 0 {
			panic(fmt.Sprintf("study %s has no metric %q", d.Name, name))
		}
	}
	for _, picture := range d.Pictures {
		if err := picture.Check(d.Tables); err != nil {
			panic(fmt.Sprintf("study %s: %v", d.Name, err))
		}
	}
	s.columns = s.columnsKey()
	return s
}

// columnsKey joins every verdict's key, since a verdict holds cells by position.
func (s *Study) columnsKey() []byte {
	var names []string
	for _, table := range append([]Schema{{Columns: s.Metrics}}, s.Tables...) {
		for _, column := range table.Columns {
			names = append(names, table.Name, column.Name, string(column.Type))
		}
	}
	key := hash(codec.Append(nil, &names, nil))
	return key[:]
}

// Metric returns the position of a metric in a Verdict, or -1.
func (s *Study) Metric(name string) int {
	return slices.IndexFunc(s.Metrics, func(c Column) bool { return c.Name == name })
}

// Graph returns the last node of a trial's graph, whose output is a Verdict.
func (s *Study) Graph(r Request) (_ *Node, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("building a trial of the %s study panicked: %v", s.Name, cause)
		}
	}()
	ref, err := s.graph(r)
	if err != nil {
		return nil, err
	}
	last := *ref.node
	last.Key = hash(codec.Append(slices.Concat(last.Key[:], s.columns), &r.Detail, nil))
	last.detail = r.Detail
	return &last, nil
}

// Registry is the list of studies that a binary knows.
type Registry []*Study

// Find returns the study with a name, or nil.
func (r Registry) Find(name string) *Study {
	if i := slices.Index(r.Names(), name); i >= 0 {
		return r[i]
	}
	return nil
}

// Names returns the studies' names.
func (r Registry) Names() []string {
	names := make([]string, len(r))
	for i, s := range r {
		names[i] = s.Name
	}
	return names
}
