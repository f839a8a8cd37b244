package config

import (
	"errors"

	"github.com/wattflow/wattflow/internal/base/param"
	"github.com/wattflow/wattflow/internal/study"
)

// Rewrite changes a spec after its overrides, and before its study reads it. It turns an input that
// is no file into one, which it may add to the disk's Bound.
type Rewrite func(root *param.Value, s *study.Study, disk *param.Disk) (*param.Value, error)

// rewrite applies each Rewrite in turn, and reports whether all succeeded.
func (s *Spec) rewrite(d *param.Decoder, rewrites []Rewrite) bool {
	for _, rewrite := range rewrites {
		root, err := rewrite(s.root, s.Study, s.binder.(*param.Disk))
		if problems, placed := errors.AsType[param.Problems](err); placed {
			d.Problems = append(d.Problems, problems...)
		} else {
			d.Blame("", s.root, err)
		}
		if err != nil {
			return false
		}
		s.root = root
	}
	return true
}

// InputForms returns the JSON Schemas of what a Rewrite takes in place of an input, given the input's own.
type InputForms func(s *study.Study, input string, own param.Schema) []param.Schema

func inputsSchema(s *study.Study, others []InputForms) param.Schema {
	schema := param.SchemaOf(s.Inputs)
	inputs, _ := schema["properties"].(param.Schema)
	for input, entry := range inputs {
		own := entry.(param.Schema)
		forms := []param.Schema{own}
		for _, other := range others {
			forms = append(forms, other(s, input, own)...)
		}
		if len(forms) > 1 {
			inputs[input] = param.Schema{"anyOf": forms, "description": own["description"]}
		}
	}
	return schema
}
