//go:build unix

package e2e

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
	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/interp"
	"mvdan.cc/sh/v3/syntax"

	"github.com/wattflow/wattflow/internal/testenv"
)

// A reader follows one page of the manual from top to bottom, in one shell, in a
// folder that holds the examples.
type reader struct {
	*site
	page, text string

	// added are more arguments for the starter commands that begin with some words.
	added map[string][]string
	// A fragment of a spec goes into the one that init prints for this study, under this key.
	study, under string
	// servers are the only addresses that a command may be pointed at.
	servers []string
	// standIns take the place of programs that the test must not run.
	standIns map[string]func(ctx context.Context, args []string) error

	shell       *interp.Runner
	output      lockedBuffer
	validations [][]string
}

func newReader(t *testing.T, page string) *reader {
	t.Helper()
	r := &reader{site: newSite(t), page: page, added: smallerExamples(), study: strings.TrimSuffix(filepath.Base(page), ".md")}
	var err error
	r.text, err = readMarkdown(page)
	r.must(err)
	r.must(os.CopyFS(r.path("examples"), os.DirFS(filepath.Join(testenv.Root(), "examples"))))
	// No page may find the credentials of the user's own cloud.
	r.env = []string{"OS_CLIENT_CONFIG_FILE=" + r.path("clouds.yaml")}
	r.write("clouds.yaml", "clouds: {}\n")
	return r
}

// replace changes the page for this reader, and fails if there is nothing to change.
func (r *reader) replace(old, with string) {
	r.Helper()
	if !strings.Contains(r.text, old) {
		r.Fatalf("%s no longer has %q", r.page, old)
	}
	r.text = strings.ReplaceAll(r.text, old, with)
}

func (r *reader) follow() {
	r.shell = r.newShell(r.dir, r.execute)
	for _, b := range blocksOf(r.text) {
		if err := r.take(b); err != nil {
			r.Fatalf("%s:%d: %v\n%s", r.page, b.line, err, r.output.String())
		}
	}
	// Only now does the reader have every file that the specs name.
	for _, args := range r.validations {
		r.run(0, append([]string{"validate"}, args...)...)
	}
	for _, span := range spansOf(r.text) {
		if err := r.checkSpan(span); err != nil {
			r.Errorf("%s: `%s`: %v", r.page, span, err)
		}
	}
}

var helpExamples = regexp.MustCompile(`(?s)\nExamples:\n(.*?\n)(\n|$)`)

func (r *reader) take(b block) error {
	switch b.language {
	case "sh":
		return r.interpret(r.shell, b.text)
	case "console":
		return r.replay(b.text)
	case "yaml":
		r.saveSpec(b)
	case "csv":
		r.write(b.fileName(), b.text)
		r.run(0, "datasets", "inspect", b.fileName(), "--as", "table")
	case "json":
		return json.Unmarshal([]byte(b.text), new(any))
	case "python":
		r.runPython(b.text)
	case "text", "":
		if examples := helpExamples.FindStringSubmatch(b.text); examples != nil {
			return r.checkQuoted(examples[1])
		}
		if first, _, _ := strings.Cut(b.text, "\n"); strings.HasPrefix(first, "$ ") || isCommand(first) {
			return errors.New("commands belong in a block of sh or console")
		}
	case "go", "mermaid":
	default:
		return fmt.Errorf("no test knows blocks of %s", b.language)
	}
	return nil
}

// replay runs a command after its prompt, and looks for the output that the page shows.
func (r *reader) replay(session string) error {
	command, shown, _ := strings.Cut(strings.TrimPrefix(session, "$ "), "\n")
	before := len(r.output.String())
	if err := r.interpret(r.shell, command); err != nil {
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
func (r *reader) saveSpec(b block) {
	if !studyKey.MatchString(b.text) {
		var fragment map[string]any
		r.must(yaml.Unmarshal([]byte(b.text), &fragment))
		r.write("whole.yaml", r.run(0, "init", r.study).stdout.String())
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
func (r *reader) runPython(code string) {
	var modules []string
	for _, match := range imports.FindAllStringSubmatch(code, -1) {
		modules = append(modules, match[1])
	}
	if slices.Contains(modules, "pandas") {
		modules = append(modules, "pyarrow")
	}
	r.write("snippet.py", code+skipShutdown)
	cmd := exec.Command(needPython(r, modules...), "snippet.py")
	cmd.Stdin = strings.NewReader(`{"type": "hello", "protocol": 1}` + "\n")
	r.launchCommand(cmd).wait(0).says(`\S`)
}

func (r *reader) newShell(dir string, handler interp.ExecHandlerFunc) *interp.Runner {
	shell, err := interp.New(interp.Dir(dir), interp.Env(expand.ListEnviron(r.environment()...)), interp.StdIO(nil, &r.output, &r.output),
		interp.ExecHandlers(func(interp.ExecHandlerFunc) interp.ExecHandlerFunc { return handler }))
	r.must(err)
	return shell
}

// interpret stops at the first statement that fails.
func (r *reader) interpret(shell *interp.Runner, script string) error {
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(r.Context(), 4*patience)
	defer cancel()
	for _, statement := range file.Stmts {
		if err := shell.Run(ctx, statement); err != nil {
			return fmt.Errorf("%s: %w", script[statement.Pos().Offset():statement.End().Offset()], err)
		}
	}
	return nil
}

// execute runs a command if a test can, and otherwise checks it.
func (r *reader) execute(ctx context.Context, args []string) error {
	if len(args) > 2 && slices.Equal(args[:3], []string{"go", "run", "./starter"}) {
		args = append([]string{"starter"}, args[3:]...)
	}
	switch name := args[0]; {
	case r.standIns[name] != nil:
		return r.standIns[name](ctx, args)
	case name == "starter" && !slices.Contains(args, "serve") && r.staysHere(interp.HandlerCtx(ctx).Env, args):
		if len(args) > 2 {
			args = append(args, r.added[args[1]+" "+args[2]]...)
		}
		return runForReal(ctx, program(r, "starter"), args[1:])
	case name == "python3":
		return runForReal(ctx, needPython(r), args[1:])
	case slices.Contains([]string{"cat", "chmod", "cp", "grep", "mkdir", "mv", "touch"}, name), strings.HasPrefix(name, "./"):
		return runForReal(ctx, name, args[1:])
	}
	return r.check(args)
}

// runForReal ends the script when a program fails, wherever in a pipeline or a list.
func runForReal(ctx context.Context, path string, args []string) error {
	err := interp.DefaultExecHandler(0)(ctx, append([]string{path}, args...))
	if status, failed := errors.AsType[interp.ExitStatus](err); failed {
		return fmt.Errorf("exit code %d", int(status))
	}
	return err
}

// staysHere reports whether a command names no server but the test's own.
func (r *reader) staysHere(env expand.Environ, args []string) bool {
	for _, name := range []string{"WATTFLOW_ADDRESS", "WATTFLOW_STORE"} {
		value := env.Get(name).String()
		if value != "" && !slices.ContainsFunc(r.servers, func(server string) bool { return strings.HasSuffix(value, server) }) {
			return false
		}
	}
	return !slices.ContainsFunc(args, func(arg string) bool { return strings.HasPrefix(arg, "--address") || strings.Contains(arg, "://") })
}
