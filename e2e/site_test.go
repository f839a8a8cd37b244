package e2e

import (
	"encoding/json"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"go.temporal.io/sdk/log"

	"github.com/wattflow/wattflow/internal/base/child"
	"github.com/wattflow/wattflow/internal/feeds/feedstest"
	"github.com/wattflow/wattflow/internal/testenv"
)

// patience is long because no test here is about speed, and CI machines are busy.
const patience = 5 * time.Minute

var quiet = log.NewStructuredLogger(slog.New(slog.DiscardHandler))

// site is a user's working folder, with a state folder of its own.
type site struct {
	testing.TB
	dir, home string
	env       []string
}

func newSite(tb testing.TB) *site {
	tb.Helper()
	if testing.Short() {
		tb.Skip("it needs the starter, which takes a while to link")
	}
	root := tb.TempDir()
	s := &site{TB: tb, dir: filepath.Join(root, "work"), home: filepath.Join(root, "state #1 50%")}
	s.must(os.Mkdir(s.dir, 0o755))
	return s
}

func (s *site) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s *site) path(name string) string { return filepath.Join(s.dir, name) }

func (s *site) write(name, content string) {
	s.Helper()
	s.must(os.MkdirAll(filepath.Dir(s.path(name)), 0o755))
	s.must(os.WriteFile(s.path(name), []byte(content), 0o644))
}

func (s *site) read(name string) string {
	s.Helper()
	data, err := os.ReadFile(s.path(name))
	s.must(err)
	return string(data)
}

// environment has none of the user's own settings or credentials.
func (s *site) environment() []string {
	inherited := slices.DeleteFunc(child.Environment(), func(entry string) bool { return strings.HasPrefix(entry, "WATTFLOW_") })
	return slices.Concat(inherited, feedstest.Offline(), []string{"WATTFLOW_HOME=" + s.home, "WATTFLOW_PORT=0", "WATTFLOW_UI_PORT=0"}, s.env)
}

// process is a running program, which the test's end kills.
type process struct {
	testing.TB
	cmd            *exec.Cmd
	stdout, stderr testenv.Buffer
	exited         chan struct{}
}

func (s *site) launch(path string, args ...string) *process {
	s.Helper()
	return s.launchCommand(exec.Command(path, args...))
}

func (s *site) launchCommand(cmd *exec.Cmd) *process {
	s.Helper()
	p := &process{TB: s.TB, cmd: cmd, exited: make(chan struct{})}
	cmd.Env = s.environment()
	if cmd.Stdout, cmd.Stderr, cmd.WaitDelay = &p.stdout, &p.stderr, time.Second; cmd.Dir == "" {
		cmd.Dir = s.dir
	}
	if cmd.SysProcAttr == nil {
		child.Bind(cmd)
	}
	s.must(cmd.Start())
	go func() {
		defer close(p.exited)
		_ = cmd.Wait()
	}()
	s.Cleanup(p.kill)
	return p
}

func (s *site) start(args ...string) *process {
	s.Helper()
	return s.launch(program(s, "starter"), args...)
}

// run runs the starter to its end, and checks its exit code.
func (s *site) run(code int, args ...string) *process {
	s.Helper()
	return s.start(args...).wait(code)
}

func (p *process) wait(code int) *process {
	p.Helper()
	select {
	case <-p.exited:
	case <-time.After(patience):
		p.Fatalf("it does not end: %s", p)
	}
	if got := p.cmd.ProcessState.ExitCode(); got != code {
		p.Fatalf("exit code %d, want %d: %s", got, code, p)
	}
	return p
}

func (p *process) String() string {
	return fmt.Sprintf("%v\n--- stdout\n%s--- stderr\n%s", p.cmd.Args, p.stdout.String(), p.stderr.String())
}

func (p *process) ended() bool {
	select {
	case <-p.exited:
		return true
	default:
		return false
	}
}

// kill is SIGKILL.
func (p *process) kill() {
	_ = p.cmd.Process.Kill()
	<-p.exited
}

func (p *process) signal(signal os.Signal) *process {
	p.Helper()
	if runtime.GOOS == "windows" {
		p.Skip("Windows cannot send a signal to one process")
	}
	if err := p.cmd.Process.Signal(signal); err != nil {
		p.Fatalf("%v: %s", err, p)
	}
	return p
}

// await waits for a pattern on either stream, and returns it with its groups.
func (p *process) await(pattern string) (match []string) {
	p.Helper()
	wanted := regexp.MustCompile(pattern)
	eventually(p, pattern, func() bool {
		ended := p.ended()
		if match = wanted.FindStringSubmatch(p.stdout.String() + p.stderr.String()); match == nil && ended {
			p.Fatalf("it ended without printing %q: %s", pattern, p)
		}
		return match != nil
	})
	return match
}

// says checks that an ended process printed each pattern.
func (p *process) says(patterns ...string) *process {
	p.Helper()
	for _, pattern := range patterns {
		p.await(pattern)
	}
	return p
}

func eventually(tb testing.TB, what string, holds func() bool) {
	tb.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			tb.Fatalf("gave up waiting for %s", what)
		}
	}
}

// outcome is what --json prints, with the names that users' programs rely on.
type outcome struct {
	ID     string `json:"id"`
	Status string `json:"status"`
	Out    string `json:"out"`
	Trials int    `json:"trials"`
	Failed int    `json:"failed"`
	Stages map[string]struct {
		Computed int `json:"computed"`
		Cached   int `json:"cached"`
	} `json:"stages"`
	Stored      bool      `json:"stored"`
	Best        string    `json:"best"`
	Finished    int       `json:"finished"`
	Error       string    `json:"error"`
	Experiments []outcome `json:"experiments"`
}

func (p *process) outcome() (o outcome) {
	p.Helper()
	if err := json.Unmarshal([]byte(p.stdout.String()), &o); err != nil {
		p.Fatalf("standard output is not one JSON object (%v): %s", err, p)
	}
	return o
}

// counts gives computed+cached for train, forecast, schedule and evaluate.
func (o outcome) counts() string {
	var counts []string
	for _, stage := range []string{"train", "forecast", "schedule", "evaluate"} {
		counts = append(counts, fmt.Sprintf("%d+%d", o.Stages[stage].Computed, o.Stages[stage].Cached))
	}
	return strings.Join(counts, " ")
}

func equal[T comparable](tb testing.TB, what string, got, want T) {
	tb.Helper()
	if got != want {
		tb.Errorf("%s: got %v, want %v", what, got, want)
	}
}
