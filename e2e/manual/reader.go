package manual

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"
	"mvdan.cc/sh/v3/interp"

	"github.com/wattflow/wattflow/internal/base/child"
	"github.com/wattflow/wattflow/internal/feeds/feedstest"
	"github.com/wattflow/wattflow/internal/testenv"
)

// A Reader follows one page from top to bottom, in one shell, in a folder that holds the examples.
type Reader struct {
	*testing.T
	// Added are more arguments for the starter commands that begin with some words.
	Added map[string][]string
	// Servers are the only addresses that a command may be pointed at.
	Servers []string
	// StandIns take the place of programs that the test must not run.
	StandIns map[string]func(ctx context.Context, args []string) error

	page, text, dir, home string
	// A fragment of a spec goes into the one that init prints for this study, under this key.
	study, under string

	shell       *interp.Runner
	output      testenv.Buffer
	validations [][]string
}

// NewReader opens a page, named from the repository's root.
func NewReader(t *testing.T, page string) *Reader {
	t.Helper()
	if testing.Short() {
		t.Skip("it needs the starter, which takes a while to link")
	}
	r := &Reader{T: t, page: page, dir: t.TempDir(), home: t.TempDir(), Added: map[string][]string{}, study: strings.TrimSuffix(filepath.Base(page), ".md")}
	text, err := os.ReadFile(filepath.Join(testenv.Root(), page))
	r.must(err)
	r.text = string(text)
	r.must(os.CopyFS(r.Path("examples"), os.DirFS(filepath.Join(testenv.Root(), "examples"))))
	r.write("clouds.yaml", "clouds: {}\n")
	return r
}

// Path returns where a file of the reader's folder is.
func (r *Reader) Path(name string) string { return filepath.Join(r.dir, name) }

// Replace changes the page for this reader, and fails if there is nothing to change.
func (r *Reader) Replace(old, with string) {
	r.Helper()
	if !strings.Contains(r.text, old) {
		r.Fatalf("%s no longer has %q", r.page, old)
	}
	r.text = strings.ReplaceAll(r.text, old, with)
}

// Follow runs or saves each block of the page.
func (r *Reader) Follow() {
	r.shell = r.newShell()
	for _, b := range blocksOf(r.text) {
		if err := r.take(b); err != nil {
			r.Fatalf("%s:%d: %v\n%s", r.page, b.line, err, r.output.String())
		}
	}
	// Only now does the reader have every file that the specs name.
	for _, args := range r.validations {
		r.starter(append([]string{"validate"}, args...)...)
	}
}

func (r *Reader) take(b block) error {
	switch b.language {
	case "sh":
		return r.interpret(b.text)
	case "console":
		return r.replay(b.text)
	case "yaml":
		r.saveSpec(b)
	case "csv":
		r.write(b.fileName(), b.text)
		r.starter("datasets", "inspect", b.fileName(), "--as", "table")
	case "json":
		return json.Unmarshal([]byte(b.text), new(any))
	case "python":
		r.runPython(b.text)
	case "", "text", "go", "mermaid":
	default:
		return fmt.Errorf("no test knows blocks of %s", b.language)
	}
	return nil
}

// replay runs a command after its prompt, and looks for the output that the page shows.
func (r *Reader) replay(session string) error {
	command, shown, _ := strings.Cut(strings.TrimPrefix(session, "$ "), "\n")
	before := len(r.output.String())
	if err := r.interpret(command); err != nil {
		return err
	}
	words := func(text string) string { return strings.Join(strings.Fields(text), " ") }
	if !strings.Contains(words(r.output.String()[before:]), words(shown)) {
		return errors.New("the command no longer prints what the page shows")
	}
	return nil
}

var (
	studyKey = regexp.MustCompile(`(?m)^study:`)
	nameKey  = regexp.MustCompile(`(?m)^name: (\S+)`)
)

// saveSpec saves a whole spec under its name.
func (r *Reader) saveSpec(b block) {
	if !studyKey.MatchString(b.text) {
		var fragment map[string]any
		r.must(yaml.Unmarshal([]byte(b.text), &fragment))
		r.write("whole.yaml", r.starter("init", r.study))
		for key, value := range fragment {
			inOneLine, err := json.Marshal(value)
			r.must(err)
			r.validations = append(r.validations, []string{"whole.yaml", "--set", r.under + key + "=" + string(inOneLine)})
		}
		return
	}
	file := b.fileName()
	if name := nameKey.FindStringSubmatch(b.text); name != nil {
		file = name[1] + ".yaml"
	}
	r.write(file, b.text)
	r.validations = append(r.validations, []string{file})
}

var imports = regexp.MustCompile(`(?m)^(?:import|from) (\w+)`)

// runPython gives a snippet a policy's greeting, in case it reads its input.
func (r *Reader) runPython(code string) {
	var modules []string
	for _, match := range imports.FindAllStringSubmatch(code, -1) {
		if match[1] != "wattflow" { // which comes from the checkout
			modules = append(modules, match[1])
		}
	}
	if slices.Contains(modules, "pandas") || strings.Contains(code, "wattflow.load") {
		modules = append(modules, "pandas", "pyarrow")
	}
	r.write("snippet.py", code+testenv.SkipShutdown)
	cmd := r.command(testenv.Python(r, modules...), "snippet.py")
	cmd.Env = append(cmd.Env, "WATTFLOW_STARTER="+testenv.Built(r, "starter"))
	cmd.Stdin = strings.NewReader(`{"type": "hello", "protocol": 1, "study": "grid", "seed": 1, "options": {}}` + "\n")
	if strings.TrimSpace(r.outputOf(cmd)) == "" {
		r.Errorf("%s has a snippet that prints nothing", r.page)
	}
}

// environment has none of the user's own settings, and no way to the credentials of their cloud.
func (r *Reader) environment() []string {
	inherited := slices.DeleteFunc(child.Environment(), func(entry string) bool { return strings.HasPrefix(entry, "WATTFLOW_") })
	return append(slices.Concat(inherited, feedstest.Offline()), "WATTFLOW_HOME="+r.home, "WATTFLOW_PORT=0", "WATTFLOW_UI_PORT=0",
		"OS_CLIENT_CONFIG_FILE="+r.Path("clouds.yaml"), "PYTHONPATH="+filepath.Join(testenv.Root(), "python", "src"), "PYTHONDONTWRITEBYTECODE=1")
}

func (r *Reader) command(path string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(r.Context(), path, args...)
	cmd.Dir, cmd.Env = r.dir, r.environment()
	return cmd
}

func (r *Reader) outputOf(cmd *exec.Cmd) string {
	r.Helper()
	var stderr strings.Builder
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()
	if err != nil {
		r.Fatalf("%s: %v: %v\n%s%s", r.page, cmd.Args, err, stdout, &stderr)
	}
	return string(stdout)
}

// starter returns the standard output of a command that must succeed.
func (r *Reader) starter(args ...string) string {
	r.Helper()
	return r.outputOf(r.command(testenv.Built(r, "starter"), args...))
}

func (r *Reader) write(name, content string) {
	r.Helper()
	r.must(os.MkdirAll(filepath.Dir(r.Path(name)), 0o755))
	r.must(os.WriteFile(r.Path(name), []byte(content), 0o644))
}

func (r *Reader) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}
