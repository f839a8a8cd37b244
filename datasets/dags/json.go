package dags

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/wattflow/wattflow/internal/base/param"
)

// scalar is a JSON string or number as text, so that 7 may be an ID and a bad
// run time is blamed on its task. Null is the empty string.
type scalar string

func (s *scalar) UnmarshalJSON(data []byte) error {
	if data[0] == '"' || data[0] == 'n' {
		return json.Unmarshal(data, (*string)(s))
	}
	*s = scalar(data)
	return nil
}

// key is a member's name in lower case.
type key string

func (k *key) UnmarshalText(text []byte) error {
	*k = key(bytes.ToLower(text))
	return nil
}

type object = map[key]scalar

// document is either WfFormat, which has a workflow, or the plain form.
type document struct {
	Name     scalar      `json:"name"`
	Version  scalar      `json:"schemaVersion"`
	Workflow *wfWorkflow `json:"workflow"`
	Tasks    []object    `json:"tasks"`
	Edges    []object    `json:"edges"`
}

// parseJSON reads a workflow, or a list of them.
func parseJSON(text []byte) ([]*draft, error) {
	documents := make([]json.RawMessage, 1)
	var target any = &documents[0]
	if bytes.TrimSpace(text)[0] == '[' {
		target = &documents
	}
	if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(text, target)); ok { // any valid JSON fits the target
		return nil, fmt.Errorf("line %d: this is not valid JSON (%w), so %w", 1+bytes.Count(text[:syntax.Offset], []byte("\n")), syntax, ErrNoWorkflow)
	}
	if len(documents) == 0 {
		return nil, fmt.Errorf("%w: the list holds no workflow", ErrNoWorkflow)
	}
	drafts := make([]*draft, len(documents))
	for i, raw := range documents {
		var err error
		if drafts[i], err = parseDocument(raw); err != nil {
			return nil, err
		}
	}
	return drafts, nil
}

func parseDocument(raw json.RawMessage) (*draft, error) {
	var doc document
	err := json.Unmarshal(raw, &doc)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		expected := "an object"
		if wrong.Type.Kind() == reflect.Slice {
			expected = "a list"
		}
		place := ErrNoWorkflow
		if wrong.Field != "" {
			place = errors.New(wrong.Field)
		}
		return nil, fmt.Errorf("%w: expected %s, found a JSON %s", place, expected, wrong.Value)
	}
	switch {
	case err != nil:
		return nil, err
	case doc.Workflow != nil:
		return doc.Workflow.draft(strings.TrimSpace("WfFormat " + string(doc.Version)))
	case doc.Tasks == nil:
		return nil, fmt.Errorf(`%w: the JSON has neither "tasks" nor, as WfFormat does, "workflow"`, ErrNoWorkflow)
	}
	var top object
	d := &draft{name: string(doc.Name), format: "plain"}
	for _, task := range doc.Tasks {
		d.tasks = append(d.tasks, draftTask{id: string(task["id"]), work: string(task["work_s"])})
	}
	for _, edge := range doc.Edges {
		d.edges = append(d.edges, draftEdge{
			from: string(edge["from"]), to: string(edge["to"]), transfer: string(edge["transfer_s"]), bytes: string(edge["bytes"]),
		})
		if edge["transfer_s"] == "" && edge["bytes"] == "" {
			d.note("edges with no transfer_s take no time")
		}
	}
	err = json.Unmarshal(raw, &top)
	d.noteUnread([]object{top}, "name", "tasks", "edges")
	d.noteUnread(doc.Tasks, "id", "work_s")
	d.noteUnread(doc.Edges, "from", "to", "transfer_s", "bytes")
	return d, err
}

// noteUnread keeps a mistyped key, which would drop edges or their costs, from
// passing in silence.
func (d *draft) noteUnread(objects []object, known ...string) {
	const shown = 5
	all := object{}
	for _, one := range objects {
		maps.Copy(all, one)
	}
	keys := slices.DeleteFunc(slices.Sorted(maps.Keys(all)), func(k key) bool { return slices.Contains(known, string(k)) })
	for _, k := range keys[:min(len(keys), shown)] {
		d.note(fmt.Sprintf("the key %q is not read; %s", k, param.Suggest(string(k), known)))
	}
}
