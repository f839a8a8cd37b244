package config

import (
	"slices"
	"strconv"
	"strings"

	"github.com/wattflow/wattflow/internal/base/param"
)

// States reports whether the spec as it was written gives the baseline a value for a
// dotted key, or sweeps it, rather than leaving it to its default.
func (s *Spec) States(key string) bool {
	path := strings.Split(key, ".")
	for _, axis := range s.Axes {
		swept := axis.path
		if axis.Policy == s.Policies[s.Baseline].Name {
			swept = swept[2:]
		}
		if shared := min(len(path), len(swept)); slices.Equal(path[:shared], swept[:shared]) {
			return true
		}
	}
	return holds(s.written, path) || path[0] == "params" && holds(s.Policies[s.Baseline].entry.Params, path[1:])
}

func holds(v *param.Value, path []string) bool {
	switch {
	case v == nil || v.Kind == param.Null:
		return false
	case len(path) == 0:
		return true
	case v.Kind != param.List:
		return holds(v.Get(path[0]), path[1:])
	}
	if i, err := strconv.Atoi(path[0]); err == nil {
		return i < len(v.Items) && holds(v.Items[i], path[1:])
	}
	return len(v.Items) == 1 && holds(v.Items[0], path)
}
