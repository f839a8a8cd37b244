// Package testenv finds what some tests need from outside the repository, and
// skips those tests, saying why, when it is absent.
package testenv

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

// Root returns the top folder of the repository.
func Root() string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(file), "..", "..")
}

// Data returns the path of a file or folder of public reference data, which
// cannot be shipped because several of its sources state no licence.
// WATTFLOW_TEST_DATA names the folder that holds it.
func Data(tb testing.TB, name string) string {
	tb.Helper()
	folder := os.Getenv("WATTFLOW_TEST_DATA")
	if folder == "" {
		folder = filepath.Join(Root(), "..", "shared", "data")
	}
	path := filepath.Join(folder, filepath.FromSlash(name))
	if _, err := os.Stat(path); err != nil {
		tb.Skipf("the reference data %s is absent; set WATTFLOW_TEST_DATA to its folder", name)
	}
	return path
}

// Program returns the path of the first of the named programs that is on PATH.
func Program(tb testing.TB, names ...string) string {
	tb.Helper()
	for _, name := range names {
		if path, err := exec.LookPath(name); err == nil && !isPlaceholder(name, path) {
			return path
		}
	}
	Lacks(tb, strings.Join(names, " or "))
	return ""
}

// isPlaceholder spots the python3 of Windows and macOS that only offers to install Python.
func isPlaceholder(name, path string) bool {
	return name == "python3" && exec.Command(path, "--version").Run() != nil
}

// Lacks skips a test for want of a program. With WATTFLOW_TEST_NEED_PROGRAMS set,
// as in CI, it fails the test instead.
func Lacks(tb testing.TB, what string) {
	tb.Helper()
	if os.Getenv("WATTFLOW_TEST_NEED_PROGRAMS") != "" {
		tb.Fatalf("%s is not installed", what)
	}
	tb.Skipf("%s is not installed", what)
}

// CPUSeconds is CPUTime as a benchmark's metric.
func CPUSeconds(testing.TB) float64 { return CPUTime().Seconds() }
