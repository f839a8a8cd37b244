// Package e2e tests the starter and the worker as users meet them: real
// processes, with a real Temporal server. The tests build both once, or take
// them from the folder that WATTFLOW_TEST_BIN names.
package e2e

// With this, `go test` compiles the server before it starts these tests' clock. On
// a fresh machine, compiling it inside a test would use up the ten minutes allowed.
import _ "github.com/wattflow/wattflow/internal/devserver"
