// Package manual follows the pages of the manual as a reader would, with the real starter.
// Its tests stand apart from the other end-to-end tests, so that editing a page leaves
// those in Go's cache.
package manual

// With this, `go test` compiles the server before it starts these tests' clock. On
// a fresh machine, compiling it inside a test would use up the ten minutes allowed.
import _ "github.com/wattflow/wattflow/internal/devserver"
