package param

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// YAML returns v as a document that Parse reads back to the same values.
func (v *Value) YAML() []byte {
	return render(v.node(false))
}

// String returns a scalar as it was typed, and anything else as one line of YAML.
func (v *Value) String() string {
	if v.Kind != List && v.Kind != Map {
		return v.Text
	}
	return strings.TrimSpace(string(render(v.node(true))))
}

func render(node *yaml.Node) []byte {
	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	if err := encoder.Encode(node); err != nil {
		panic(err) // a tree of valid UTF-8 scalars always encodes
	}
	return out.Bytes()
}

func (v *Value) node(flow bool) *yaml.Node {
	node := &yaml.Node{Kind: yaml.ScalarNode, Value: v.Text}
	switch v.Kind {
	case Null:
		node.Value = "null"
	case String:
		node.Tag = "!!str"
		if plainKind(v.Text) != String {
			node.Style = yaml.DoubleQuotedStyle
		}
	case List:
		node.Kind = yaml.SequenceNode
		flow = flow || !slices.ContainsFunc(v.Items, func(item *Value) bool { return item.Kind >= List })
		for _, item := range v.Items {
			node.Content = append(node.Content, item.node(flow))
		}
	case Map:
		node.Kind = yaml.MappingNode
		for _, field := range v.Fields {
			node.Content = append(node.Content, Text(field.Key).node(flow), field.Value.node(flow))
		}
	}
	if flow && v.Kind >= List {
		node.Style = yaml.FlowStyle
	}
	return node
}

// MarshalJSON writes v as plain JSON, with a map's keys sorted.
func (v *Value) MarshalJSON() ([]byte, error) {
	switch v.Kind {
	case Null:
		return []byte("null"), nil
	case Bool:
		return []byte(strings.ToLower(v.Text)), nil
	case Int, Float:
		if whole, err := v.Int(); err == nil {
			return json.Marshal(whole)
		}
		number, err := v.Float()
		if err != nil {
			return nil, err
		}
		return json.Marshal(number)
	case List:
		return json.Marshal(append([]*Value{}, v.Items...))
	case Map:
		fields := map[string]*Value{}
		for _, field := range v.Fields {
			fields[field.Key] = field.Value
		}
		return json.Marshal(fields)
	default:
		return json.Marshal(v.Text)
	}
}
