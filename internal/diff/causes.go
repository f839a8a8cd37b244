package diff

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/wattflow/wattflow/internal/base/param"
	"github.com/wattflow/wattflow/internal/results"
)

// Causes are the differences in what went into two experiments.
type Causes struct {
	Spec   []Difference `json:"spec"`
	Inputs []Difference `json:"inputs"`
	Build  []Difference `json:"build"`
}

// Difference is a key with two values. A side that lacks the key has an empty one.
type Difference struct {
	Key string `json:"key"`
	A   string `json:"a"`
	B   string `json:"b"`
}

func differences(a, b map[string]string) []Difference {
	both := maps.Clone(a)
	maps.Copy(both, b)
	found := []Difference{}
	for _, key := range slices.Sorted(maps.Keys(both)) {
		if a[key] != b[key] {
			found = append(found, Difference{key, a[key], b[key]})
		}
	}
	return found
}

// readSpecKeys returns the values of a folder's spec by dotted key. A policy's keys go by its name,
// so that one added policy does not seem to change those after it. What a tuning chose counts as a part of the spec.
func readSpecKeys(folder string, tuning *results.Tuning) (map[string]string, error) {
	path := filepath.Join(folder, results.SpecFile)
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	root, err := param.Parse(path, data)
	if err != nil {
		return nil, err
	}
	keys := map[string]string{}
	flatten(keys, "", root.Without([]string{"policies"}))
	if policies := root.Get("policies"); policies != nil {
		var names []string
		for _, policy := range policies.Items {
			name := policy.Text
			if named := policy.Get("name"); named != nil {
				name = named.Text
				flatten(keys, "policies."+name+".", policy.Without([]string{"name"}))
			}
			names = append(names, name)
		}
		keys["policies"] = strings.Join(names, ", ")
	}
	if tuning != nil {
		for key, value := range tuning.Values {
			keys["tuned."+key] = string(value)
		}
	}
	return keys, nil
}

func flatten(keys map[string]string, prefix string, value *param.Value) {
	for _, field := range value.Fields {
		if field.Value.Kind == param.Map {
			flatten(keys, prefix+field.Key+".", field.Value)
		} else {
			keys[prefix+field.Key] = field.Value.String()
		}
	}
}

// inputDifferences leaves out a file that only moved, which the spec's differences show.
func inputDifferences(a, b *results.Manifest) []Difference {
	byPath := func(m *results.Manifest) (contents map[string]string, has map[string]bool) {
		contents, has = map[string]string{}, map[string]bool{}
		for _, input := range m.Inputs {
			content := fmt.Sprintf("%d bytes, SHA-256 %.12s", input.Bytes, input.SHA256)
			contents[input.Path], has[content] = content, true
		}
		return contents, has
	}
	inA, aHas := byPath(a)
	inB, bHas := byPath(b)
	return slices.DeleteFunc(differences(inA, inB), func(d Difference) bool {
		return d.A == "" && aHas[d.B] || d.B == "" && bHas[d.A]
	})
}

// buildDifferences covers the binary, the tools such as a solver, and the stages that both results used.
func buildDifferences(a, b *results.Manifest) []Difference {
	describe := func(m, other *results.Manifest) map[string]string {
		keys := map[string]string{"version": m.Build.Version, "commit": m.Build.Commit, "go": m.Build.Go, "platform": m.Build.Platform}
		for name, tool := range m.Tools {
			keys["tools."+name] = tool
		}
		for name, version := range m.StageVersions {
			if _, shared := other.StageVersions[name]; shared {
				keys["stage_versions."+name] = fmt.Sprint(version)
			}
		}
		return keys
	}
	return differences(describe(a, b), describe(b, a))
}
