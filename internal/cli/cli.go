// Package cli has the starter's commands, a file for each.
package cli

import (
	"context"
	"errors"
	"io"

	"github.com/spf13/cobra"

	"github.com/wattflow/wattflow/config"
	"github.com/wattflow/wattflow/internal/base/version"
	"github.com/wattflow/wattflow/internal/cli/console"
	"github.com/wattflow/wattflow/internal/lab"
)

const (
	exitFailed      = 1
	exitWrongInput  = 2
	exitInterrupted = 130
)

var commands = []func(*app) *cobra.Command{
	runCommand,
	validateCommand,
	initCommand,
	studiesCommand,
	schemaCommand,
	trialCommand,
	planCommand,
	steerCommand,
	fetchCommand,
	listCommand,
	statusCommand,
	watchCommand,
	cancelCommand,
	resumeCommand,
	resultsCommand,
	reportCommand,
	compareCommand,
	bundleCommand,
	resizeCommand,
	cleanupCommand,
	pruneCommand,
	datasetsCommand,
	serveCommand,
}

// Program is the starter, with what it needs from the process around it.
type Program struct {
	Stdout, Stderr io.Writer
	// StartServer embeds a Temporal server. It is handed in, so that the commands' tests need not link one.
	StartServer func(lab.ServerOptions) (lab.Server, error)
}

// Run runs a command line, and returns its exit code. The end of ctx is a Ctrl-C.
func (p Program) Run(ctx context.Context, args []string) int {
	a := &app{Program: p, console: console.New(p.Stderr)}
	root := rootCommand(a)
	root.SetArgs(args)
	root.SetOut(p.Stdout)
	root.SetErr(p.Stderr)
	command, err := root.ExecuteContextC(ctx)
	if a.bundle != nil {
		defer a.bundle.Close()
	}
	return a.exitCode(ctx, command, err)
}

func init() { cobra.EnableCommandSorting = false }

func rootCommand(a *app) *cobra.Command {
	root := &cobra.Command{
		Use:   "starter",
		Short: "Run experiments in energy-aware datacenter scheduling",
		Long: `Run experiments in energy-aware datacenter scheduling.

Settings come from flags, then WATTFLOW_* variables, then config.yaml in the state folder.
Exit codes: 0 done; 1 the run failed, or some trials did; 2 a wrong command line, spec or
input; 130 interrupted, and resumable.`,
		Example:       "  starter init solar > solar.yaml\n  starter run solar.yaml",
		Version:       version.Current().String(),
		SilenceErrors: true,
		SilenceUsage:  true,
		// Cobra checks required flags after this hook, and they belong to the command line.
		PersistentPreRunE: func(command *cobra.Command, _ []string) error {
			err := command.ValidateRequiredFlags()
			a.parsed = err == nil
			return err
		},
	}
	config.AddFlags(root.PersistentFlags(), "listen")
	for _, command := range commands {
		root.AddCommand(command(a))
	}
	return root
}

// errInterrupted is a run that stands still, and can be continued.
var errInterrupted = errors.New("interrupted")

func (a *app) exitCode(ctx context.Context, command *cobra.Command, err error) int {
	_, wrong := errors.AsType[lab.WrongInput](err)
	code := exitFailed
	switch {
	case err == nil:
		return 0
	case !a.parsed:
		a.console.Say("error: %v\nsee `%s --help`", err, command.CommandPath())
		return exitWrongInput
	case ctx.Err() != nil || errors.Is(err, errInterrupted):
		code, err = exitInterrupted, errInterrupted
	case wrong:
		code = exitWrongInput
	}
	if code != exitInterrupted {
		a.console.Say("error: %v", err)
	}
	if a.json && !a.printed {
		state := map[int]lab.State{exitFailed: lab.Failed, exitWrongInput: "invalid", exitInterrupted: lab.Interrupted}[code]
		_ = a.printJSON(map[string]any{"status": state, "error": err.Error()}) // the exit code tells as much
	}
	return code
}
