package cli

import (
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/wattflow/wattflow/internal/feeds/feedstest"
	"github.com/wattflow/wattflow/internal/lab"
	"github.com/wattflow/wattflow/internal/testenv"
)

// user runs commands in this process, in a working folder and a state folder of its own.
// A command that asks for a server fails the test: those are tested in e2e.
type user struct{ *testing.T }

func newUser(t *testing.T) user {
	for _, entry := range os.Environ() {
		if name, _, _ := strings.Cut(entry, "="); strings.HasPrefix(name, "WATTFLOW_") && !strings.HasPrefix(name, "WATTFLOW_TEST_") {
			t.Setenv(name, "")
		}
	}
	for _, entry := range feedstest.Offline() {
		name, value, _ := strings.Cut(entry, "=")
		t.Setenv(name, value)
	}
	t.Setenv("WATTFLOW_HOME", t.TempDir())
	t.Chdir(t.TempDir())
	return user{t}
}

func (u user) must(err error) {
	u.Helper()
	if err != nil {
		u.Fatal(err)
	}
}

func (u user) write(name, content string) {
	u.Helper()
	u.must(os.MkdirAll(filepath.Dir(name), 0o755))
	u.must(os.WriteFile(name, []byte(content), 0o644))
}

// printed is what a command wrote.
type printed struct {
	*testing.T
	stdout, stderr testenv.Buffer
}

func (p *printed) String() string { return p.stdout.String() + p.stderr.String() }

// run runs a command line, and checks its exit code.
func (u user) run(code int, args ...string) *printed {
	u.Helper()
	p := &printed{T: u.T}
	program := Program{Stdout: &p.stdout, Stderr: &p.stderr, StartServer: func(lab.ServerOptions) (lab.Server, error) {
		u.Errorf("%v asked for a server", args)
		return nil, errors.New("these tests have no server")
	}}
	if got := program.Run(u.Context(), args); got != code {
		u.Fatalf("%v: exit code %d, want %d:\n%s", args, got, code, p)
	}
	return p
}

func (p *printed) says(patterns ...string) *printed {
	p.Helper()
	for _, pattern := range patterns {
		if !regexp.MustCompile(pattern).MatchString(p.String()) {
			p.Errorf("%q is not in:\n%s", pattern, p)
		}
	}
	return p
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}
