package testenv

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/gofrs/flock"
)

var builds sync.Map

// Built returns the program of one of the module's main packages. It is built into
// bin/test, or taken from the folder that WATTFLOW_TEST_BIN names if it is there.
func Built(tb testing.TB, pkg string) string {
	tb.Helper()
	given := os.Getenv("WATTFLOW_TEST_BIN")
	folder := cmp.Or(given, filepath.Join(Root(), "bin", "test"))
	path := filepath.Join(folder, filepath.Base(pkg))
	build, _ := builds.LoadOrStore(pkg, sync.OnceValue(func() error {
		// The tests of several packages run at once, and one link serves them all.
		lock := flock.New(path + ".lock")
		if err := errors.Join(os.MkdirAll(folder, 0o755), lock.Lock()); err != nil {
			return err
		}
		defer lock.Close()
		if given != "" {
			if _, err := exec.LookPath(path); err == nil {
				return nil
			}
		}
		// A stamp of the commit would have every commit link the server again.
		if _, err := goCommand("build", "-buildvcs=false", "-ldflags=-s -w", "-o", folder+string(filepath.Separator), "./"+pkg); err != nil {
			return err
		}
		return statSources(pkg)
	}))
	if err := build.(func() error)(); err != nil {
		tb.Fatal(err)
	}
	return path
}

// statSources shows Go's test cache which files a program is made of, and no others.
func statSources(pkg string) error {
	const files = `{{if and .Module .Module.Main}}{{.Dir}}
{{range .GoFiles}}{{$.Dir}}/{{.}}
{{end}}{{range .SFiles}}{{$.Dir}}/{{.}}
{{end}}{{range .EmbedFiles}}{{$.Dir}}/{{.}}
{{end}}{{.Module.GoMod}}{{end}}`
	listed, err := goCommand("list", "-deps", "-f", files, "./"+pkg)
	for line := range strings.Lines(listed) {
		_, statErr := os.Stat(strings.TrimSuffix(line, "\n"))
		err = errors.Join(err, statErr)
	}
	return err
}

func goCommand(args ...string) (string, error) {
	cmd := exec.Command("go", args...)
	cmd.Dir = Root()
	output, err := cmd.Output()
	if failed, ok := errors.AsType[*exec.ExitError](err); ok {
		err = fmt.Errorf("go %s: %w\n%s", args[0], err, failed.Stderr)
	}
	return string(output), err
}
