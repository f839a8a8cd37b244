package config

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/wattflow/wattflow/internal/base/param"
)

// A key such as policies.mine.options.lam names a policy. Its path in the document has the
// policy's position in place of the name: policies, 1, options, lam.
const (
	policiesPart = "policies"
	optionsPart  = "options"
	paramsPart   = "params"
	// ownDepth is where the path of a policy's key goes on below its options or params.
	ownDepth = 3
)

// listPolicies returns the document with its policies in a list, even if there is only one.
func listPolicies(root *param.Value) *param.Value {
	lone := root.Get(policiesPart)
	if lone == nil || lone.Kind == param.List || lone.Kind == param.Null {
		return root
	}
	return root.With([]string{policiesPart}, &param.Value{Kind: param.List, Items: []*param.Value{lone}, Pos: lone.Pos})
}

// policyNames returns the name of each entry of a document's policies.
func policyNames(root *param.Value) (names []string) {
	if listed := root.Get(policiesPart); listed != nil {
		for _, entry := range listed.Items {
			names = append(names, entry.Short("name"))
		}
	}
	return names
}

// policyPath returns the path of a key that begins with policies.NAME. A name may have
// dots in it, so the longest that fits is meant.
func policyPath(names []string, key string) ([]string, error) {
	parts := strings.Split(key, ".")
	for end := len(parts); end > 1; end-- {
		if i := slices.Index(names, strings.Join(parts[1:end], ".")); i >= 0 {
			return append([]string{policiesPart, strconv.Itoa(i)}, parts[end:]...), nil
		}
	}
	end := slices.IndexFunc(parts[2:], func(part string) bool { return part == optionsPart || part == paramsPart })
	name := strings.Join(parts[1:2+max(end, 0)], ".")
	return nil, fmt.Errorf("%q is not among the policies; %s", name, param.Suggest(name, names))
}

// checkOwnKey refuses a path that names no single option or parameter of its policy.
func checkOwnKey(root *param.Value, path []string) error {
	if len(path) <= ownDepth || path[2] != optionsPart && path[2] != paramsPart {
		return errors.New("a policy's key is policies.NAME.options.KEY or policies.NAME.params.KEY")
	}
	if path[2] == paramsPart {
		return nil
	}
	if valueAt(root, path[:2]).Get("command") == nil {
		return errors.New("only a program has options; a built-in policy's keys are policies.NAME.params.KEY")
	}
	// Options have no declared types, so nothing later would notice a list or a number turned into a map.
	for depth := ownDepth; depth < len(path); depth++ {
		v := valueAt(root, path[:depth])
		if v != nil && v.Kind != param.Null && v.Kind != param.Map && valueAt(v, path[depth:depth+1]) == nil {
			return fmt.Errorf("%s is %s, which has no %q", strings.Join(path[2:depth], "."), v, path[depth])
		}
	}
	return nil
}

// valueAt returns the value at a path, or nil.
func valueAt(v *param.Value, path []string) *param.Value {
	for _, part := range path {
		if i, err := strconv.Atoi(part); err == nil && v != nil && i >= 0 && i < len(v.Items) {
			v = v.Items[i]
		} else {
			v = v.Get(part)
		}
	}
	return v
}

// withValue returns the document with a value at a path. A policy's list replaces the
// spec's, so to change one item for a policy it first gives the policy a copy of the list.
func withValue(root *param.Value, path []string, value *param.Value) *param.Value {
	if len(path) > ownDepth && path[0] == policiesPart && path[2] == paramsPart {
		for depth := ownDepth + 1; depth < len(path); depth++ {
			if shared := valueAt(root, path[2:depth]); shared != nil && shared.Kind == param.List && valueAt(root, path[:depth]) == nil {
				root = root.With(path[:depth], shared)
			}
		}
	}
	return root.With(path, value)
}

// optionShape infers the type of a program's option from the values that it is swept over.
func optionShape(written *param.Value) param.Shape {
	values := written.Items
	for _, field := range written.Fields {
		values = append(values, field.Value)
	}
	all := func(kinds ...param.Kind) bool {
		return !slices.ContainsFunc(values, func(v *param.Value) bool { return !slices.Contains(kinds, v.Kind) })
	}
	isDuration := func(v *param.Value) bool {
		_, err := v.Duration()
		return err == nil
	}
	switch {
	case all(param.Int):
		return param.ShapeInt
	case all(param.Int, param.Float):
		return param.ShapeFloat
	case all(param.Bool):
		return param.ShapeBool
	case written.Get("to") != nil && isDuration(written.Get("to")):
		return param.ShapeDuration
	}
	return param.ShapeString
}
