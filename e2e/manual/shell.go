package manual

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/interp"
	"mvdan.cc/sh/v3/syntax"

	"github.com/wattflow/wattflow/internal/testenv"
)

// patience is long because no page is about speed, and CI machines are busy.
const patience = 20 * time.Minute

var (
	fileCommands = []string{"cat", "chmod", "cp", "grep", "mkdir", "mv", "touch"}
	// passedOver are the programs that build, install or serve. Any other that a page names fails its test.
	passedOver = []string{
		".ci/run", "apt-get", "bin/worker", "brew", "conda", "docker", "go", "micromamba", "pip", "scripts/devcloud", "scripts/test-cloud",
		"scripts/test-notebooks", "starter", "worker",
	}
)

func (r *Reader) newShell() *interp.Runner {
	shell, err := interp.New(interp.Dir(r.dir), interp.Env(expand.ListEnviron(r.environment()...)), interp.StdIO(nil, &r.output, &r.output),
		interp.ExecHandlers(func(interp.ExecHandlerFunc) interp.ExecHandlerFunc { return r.execute }))
	r.must(err)
	return shell
}

// interpret stops at the first statement that fails.
func (r *Reader) interpret(script string) error {
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(r.Context(), patience)
	defer cancel()
	for _, statement := range file.Stmts {
		if err := r.shell.Run(ctx, statement); err != nil {
			return fmt.Errorf("%s: %w", script[statement.Pos().Offset():statement.End().Offset()], err)
		}
	}
	return nil
}

func (r *Reader) execute(ctx context.Context, args []string) error {
	if len(args) > 2 && slices.Equal(args[:3], []string{"go", "run", "./starter"}) {
		args = append([]string{"starter"}, args[3:]...)
	}
	switch name := args[0]; {
	case r.StandIns[name] != nil:
		return r.StandIns[name](ctx, args)
	case name == "starter" && !slices.Contains(args, "serve") && r.staysHere(interp.HandlerCtx(ctx).Env, args):
		if len(args) > 2 {
			args = append(args, r.Added[args[1]+" "+args[2]]...)
		}
		return runForReal(ctx, testenv.Built(r, "starter"), args[1:])
	case name == "python3":
		return runForReal(ctx, testenv.Python(r), args[1:])
	case slices.Contains(fileCommands, name), strings.HasPrefix(name, "./"):
		return runForReal(ctx, name, args[1:])
	case slices.Contains(passedOver, name):
		return nil
	}
	return fmt.Errorf("no test knows whether to run %s", args[0])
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
func (r *Reader) staysHere(env expand.Environ, args []string) bool {
	for _, name := range []string{"WATTFLOW_ADDRESS", "WATTFLOW_STORE"} {
		value := env.Get(name).String()
		if value != "" && !slices.ContainsFunc(r.Servers, func(server string) bool { return strings.HasSuffix(value, server) }) {
			return false
		}
	}
	return !slices.ContainsFunc(args, func(arg string) bool { return strings.HasPrefix(arg, "--address") || strings.Contains(arg, "://") })
}
