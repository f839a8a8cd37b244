package config

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/wattflow/wattflow/internal/base/param"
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
	for _, section := range []string{sweepSection, repeatSection} {
		if path[0] == section && len(path) > 1 {
			return setAxis(root, section, path[1:], value)
		}
	}
	if len(path) > 2 && path[0] == tuneSection && path[1] == spacePart {
		return root.With(path[:1], setTunedKey(root.Get(tuneSection), path[2:], value))
	}
	key = strings.Join(path, ".")
	if path[0] == policiesPart && len(path) > 1 {
		root = listPolicies(root)
		if key, path, err = policySetting(root, path); err != nil {
			d.Problems.Add(value.Pos, "", "%v", err)
			return root
		}
	}
	for _, section := range []string{sweepSection, repeatSection} {
		root = pin(d, root, section, key, value)
	}
	return withValue(root, path, value)
}

// policySetting takes a flag's key, which picks a policy by its position or its name. It
// returns the key as a sweep writes it, and the path.
func policySetting(root *param.Value, parts []string) (key string, path []string, err error) {
	names := policyNames(root)
	key, path = strings.Join(parts, "."), parts
	if i, notNumber := strconv.Atoi(parts[1]); notNumber == nil && i >= 0 && i < len(names) {
		key = strings.Join(append([]string{policiesPart, names[i]}, parts[2:]...), ".")
	} else if path, err = policyPath(names, key); err != nil {
		return "", nil, err
	}
	if len(path) > ownDepth && path[2] == optionsPart {
		err = checkOwnKey(root, path)
	}
	return key, path, err
}

// setAxis gives a key its values, or changes the from, to or step of the range that it has.
func setAxis(root *param.Value, section string, path []string, value *param.Value) *param.Value {
	key, last := strings.Join(path[:len(path)-1], "."), path[len(path)-1]
	if root.Get(section).Get(key).Get(last) != nil && value.Kind != param.List && value.Kind != param.Map {
		return root.With([]string{section, key, last}, value)
	}
	return root.With([]string{section, strings.Join(path, ".")}, value)
}

// setTunedKey is setAxis for the space of a tuning, where a range may also gain a log or a step.
func setTunedKey(tune *param.Value, path []string, value *param.Value) *param.Value {
	key, last := strings.Join(path[:len(path)-1], "."), path[len(path)-1]
	if tune.Get(spacePart).Get(key).Get("to") != nil && (last == "log" || last == "step") {
		return tune.With([]string{spacePart, key, last}, value)
	}
	return setAxis(tune, spacePart, path, value)
}

// pin takes out of the sweep, or the repeat, the keys that a flag gives a value; their
// values would otherwise undo the flag in silence.
func pin(d *param.Decoder, root *param.Value, section, key string, value *param.Value) *param.Value {
	axes := root.Get(section)
	if axes == nil {
		return root
	}
	for _, swept := range axes.Fields {
		if strings.HasPrefix(key, swept.Key+".") {
			d.Problems.Add(value.Pos, "", "the %s replaces all of %s, so this would have no effect; set or %[1]s the whole of it, or %[1]s one of its keys", section, swept.Key)
		}
		rest, under := strings.CutPrefix(swept.Key+".", key+".")
		given := value
		for part := range strings.FieldsFuncSeq(rest, func(r rune) bool { return r == '.' }) {
			if given != nil && given.Kind == param.Map {
				given = given.Get(part)
			}
		}
		if under && given != nil {
			root = root.Without([]string{section, swept.Key})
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
