// Package naming keeps apart the names of what several files hold.
package naming

import "fmt"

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
