package version

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
)

// sourceOfGoRun returns this package's folder if `go run` has just built the program
// from it, and otherwise "". Such a program lies in a folder named go-build.
func sourceOfGoRun() string {
	program, _ := os.Executable() // an unknown path is not go run's
	_, file, _, _ := runtime.Caller(0)
	if !strings.Contains(filepath.ToSlash(program), "/go-build") || !filepath.IsAbs(file) {
		return ""
	}
	return filepath.Dir(file)
}

// checkout returns the commit that a folder is at, or "", and whether it has changes beyond that.
func checkout(folder string) (commit string, dirty bool) {
	status, _ := exec.Command("git", "-C", folder, "--no-optional-locks", "status", "--porcelain=v2", "--branch").Output() // there may be no git
	for line := range strings.Lines(string(status)) {
		if id, found := strings.CutPrefix(strings.TrimSpace(line), "# branch.oid "); found && id != "(initial)" {
			commit = id
		}
		dirty = dirty || !strings.HasPrefix(line, "#")
	}
	return commit, dirty
}
