// Package child keeps the programs that a worker starts from outliving it, and
// from seeing its credentials.
package child

import (
	"os"
	"slices"
	"strings"
)

var secretPrefixes = []string{"WATTFLOW_API_KEY=", "AWS_", "MINIO_", "OS_"}

// Environment returns this process's environment without the credentials of
// Temporal, the store and OpenStack.
func Environment() []string {
	return slices.DeleteFunc(os.Environ(), func(entry string) bool {
		return slices.ContainsFunc(secretPrefixes, func(prefix string) bool { return strings.HasPrefix(entry, prefix) })
	})
}
