package testenv

import (
	"os/exec"
	"strings"
	"testing"
)

// Python returns a Python that has some modules.
func Python(tb testing.TB, modules ...string) string {
	tb.Helper()
	python := Program(tb, "python3")
	const find = "import importlib.util, sys; sys.exit(not all(map(importlib.util.find_spec, sys.argv[1:])))"
	if len(modules) > 0 && exec.Command(python, append([]string{"-c", find}, modules...)...).Run() != nil {
		Lacks(tb, "one of Python's "+strings.Join(modules, ", "))
	}
	return python
}

// SkipShutdown ends a Python script that has run to its last line. After pandas.read_parquet,
// one of Arrow's threads may still hold a Python buffer, and it aborts an interpreter that
// is shutting down: https://github.com/apache/arrow/issues/34314.
const SkipShutdown = "\nimport os, sys; sys.stdout.flush(); os._exit(0)\n"
