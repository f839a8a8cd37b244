// Package testenv finds what some tests need from outside the repository, and
// skips those tests, saying why, when it is absent.
package testenv

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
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
// With WATTFLOW_TEST_NEED_PROGRAMS set, as in CI, a missing one fails the test.
func Program(tb testing.TB, names ...string) string {
	tb.Helper()
	for _, name := range names {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	if os.Getenv("WATTFLOW_TEST_NEED_PROGRAMS") != "" {
		tb.Fatalf("none of %v is on PATH", names)
	}
	tb.Skipf("none of %v is on PATH", names)
	return ""
}
