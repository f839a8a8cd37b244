package param

import (
	"fmt"
	"slices"
	"strconv"
)

// Kind is the form that a Value has in the text.
type Kind uint8

// The kinds of Value.
const (
	Null Kind = iota
	Bool
	Int
	Float
	String
	List
	Map
)

// Pos is where a value was written: a line of a file, or a flag.
type Pos struct {
	Source string
	Line   int
}

func (p Pos) String() string {
	if p.Line == 0 {
		return p.Source
	}
	return fmt.Sprintf("%s: line %d", p.Source, p.Line)
}

// Value is a node of a parsed document. It is never changed once built.
type Value struct {
	Kind   Kind
	Text   string // a scalar, as it was typed
	Items  []*Value
	Fields []Field
	Pos    Pos

	// short is the short form that this map replaced when With set a key in it.
	short *Value
}

// Field is one entry of a map.
type Field struct {
	Key   string
	Pos   Pos
	Value *Value
}

// Text returns a string value.
func Text(text string) *Value { return &Value{Kind: String, Text: text} }

// Get returns the value under a key of a map, or nil.
func (v *Value) Get(key string) *Value {
	if i := v.index(key); i >= 0 {
		return v.Fields[i].Value
	}
	return nil
}

// Short returns the text under a key that a short form fills, as `forward` stands for
// {name: forward}. It is empty if there is none.
func (v *Value) Short(key string) string {
	switch {
	case v.Get(key) != nil:
		return v.Get(key).Text
	case v.short != nil:
		return v.short.Text
	}
	return v.Text
}

func (v *Value) index(key string) int {
	if v == nil {
		return -1
	}
	return slices.IndexFunc(v.Fields, func(f Field) bool { return f.Key == key })
}

// With returns a copy of v, which may be nil, that has x at path. A number in
// the path picks an item of a list.
func (v *Value) With(path []string, x *Value) *Value {
	if len(path) == 0 {
		return x
	}
	out := Value{Kind: Map, Pos: x.Pos}
	switch {
	case v == nil || v.Kind == Null:
	case v.Kind == Map:
		out = *v
	default:
		if i, err := strconv.Atoi(path[0]); err == nil && i >= 0 && i < len(v.Items) {
			out = *v
			out.Items = slices.Clone(v.Items)
			out.Items[i] = v.Items[i].With(path[1:], x)
			return &out
		}
		out.Pos, out.short = v.Pos, v
	}
	out.Fields = slices.Clone(out.Fields)
	if i := out.index(path[0]); i >= 0 {
		out.Fields[i].Value = out.Fields[i].Value.With(path[1:], x)
	} else {
		out.Fields = append(out.Fields, Field{path[0], x.Pos, (*Value)(nil).With(path[1:], x)})
	}
	return &out
}

// Without returns a copy of v that lacks the map key at path.
func (v *Value) Without(path []string) *Value {
	i := v.index(path[0])
	if i < 0 {
		return v
	}
	out := *v
	out.Fields = slices.Clone(v.Fields)
	if len(path) == 1 {
		out.Fields = slices.Delete(out.Fields, i, i+1)
	} else {
		out.Fields[i].Value = v.Fields[i].Value.Without(path[1:])
	}
	return &out
}

// Overlay returns v with top laid over it: maps merge key by key, and anything
// else in top replaces what v has.
func (v *Value) Overlay(top *Value) *Value {
	if top == nil {
		return v
	}
	if v == nil || top.Kind != Map || top.short != nil || v.Kind != Map {
		return top
	}
	out := *v
	out.Pos, out.Fields = top.Pos, slices.Clone(v.Fields)
	for _, f := range top.Fields {
		if i := out.index(f.Key); i >= 0 {
			out.Fields[i] = Field{f.Key, f.Pos, out.Fields[i].Value.Overlay(f.Value)}
		} else {
			out.Fields = append(out.Fields, f)
		}
	}
	return &out
}

// noun describes v in an error message.
func (v *Value) noun() string {
	switch v.Kind {
	case Null:
		return "nothing"
	case List:
		return "a list"
	case Map:
		return "a map"
	case String:
		return strconv.Quote(v.Text)
	default:
		return v.Text
	}
}
