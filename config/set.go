package config

import (
	"errors"
	"slices"
	"strings"

	"github.com/wattflow/wattflow/internal/param"
)

func applySet(d *param.Decoder, root *param.Value, set string) *param.Value {
	source := "--set " + set
	key, text, ok := strings.Cut(set, "=")
	path := strings.Split(strings.TrimSpace(key), ".")
	if !ok || slices.Contains(path, "") {
		d.Problems.Add(param.Pos{Source: source}, "", "expected key=value, such as params.quantile=0.3")
		return root
	}
	value, err := param.ParseFlag(source, text)
	if err != nil {
		var problems param.Problems
		errors.As(err, &problems)
		d.Problems = append(d.Problems, problems...)
		return root
	}
	if path[0] == "sweep" && len(path) > 1 {
		return root.With([]string{"sweep", strings.Join(path[1:], ".")}, value)
	}
	return pinSwept(d, root, strings.Join(path, "."), value).With(path, value)
}

// pinSwept takes out of the sweep the keys that a flag gives a value; the sweep
// would otherwise undo the flag in silence.
func pinSwept(d *param.Decoder, root *param.Value, key string, value *param.Value) *param.Value {
	sweep := root.Get("sweep")
	if sweep == nil {
		return root
	}
	for _, swept := range sweep.Fields {
		if strings.HasPrefix(key, swept.Key+".") {
			d.Problems.Add(value.Pos, "", "the sweep replaces all of %s, so this would have no effect; set or sweep the whole of it, or sweep one of its keys", swept.Key)
		}
		rest, under := strings.CutPrefix(swept.Key+".", key+".")
		given := value
		for part := range strings.FieldsFuncSeq(rest, func(r rune) bool { return r == '.' }) {
			if given != nil && given.Kind == param.Map {
				given = given.Get(part)
			}
		}
		if under && given != nil {
			root = root.Without([]string{"sweep", swept.Key})
		}
	}
	return root
}

func collectScalars(v *param.Value, into map[string]bool) {
	into[v.Text] = true
	for _, item := range v.Items {
		collectScalars(item, into)
	}
	for _, field := range v.Fields {
		collectScalars(field.Value, into)
	}
}
