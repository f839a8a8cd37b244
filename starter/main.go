// Command starter runs and manages wattflow experiments.
package main

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/wattflow/wattflow/config"
	"github.com/wattflow/wattflow/internal/console"
	"github.com/wattflow/wattflow/internal/lab"
	"github.com/wattflow/wattflow/internal/version"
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
	listCommand,
	statusCommand,
	watchCommand,
	cancelCommand,
	resumeCommand,
	resultsCommand,
	reportCommand,
	resizeCommand,
	cleanupCommand,
	pruneCommand,
	datasetsCommand,
	serveCommand,
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// A second Ctrl-C ends the process at once, which is as safe as any crash.
	context.AfterFunc(ctx, stop)
	a := &app{console: console.New(os.Stderr)}
	command, err := rootCommand(a).ExecuteContextC(ctx)
	os.Exit(a.exitCode(ctx, command, err))
}

func rootCommand(a *app) *cobra.Command {
	cobra.EnableCommandSorting = false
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
