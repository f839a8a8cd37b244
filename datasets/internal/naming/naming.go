// Package naming names what files hold, and keeps those names apart.
package naming

import (
	"fmt"
	"path"
	"strings"
)

// Stem returns a file's name without its extensions of format and compression.
func Stem(label string) string {
	for _, packing := range []string{".gz", ".zst", ".bz2"} {
		label = strings.TrimSuffix(label, packing)
	}
	return strings.TrimSuffix(label, path.Ext(label))
}

// Taken counts the uses of each name.
type Taken map[string]int

// Apart returns a name as it is the first time, and numbered after that: "a", "a (2)".
func (t Taken) Apart(name string) string {
	free := name
	for t[free] > 0 {
		t[name]++
		free = fmt.Sprintf("%s (%d)", name, t[name])
	}
	t[free] = 1
	return free
}
