package cli

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/wattflow/wattflow/config"
	"github.com/wattflow/wattflow/internal/base/param"
	"github.com/wattflow/wattflow/internal/bundle"
	"github.com/wattflow/wattflow/internal/cli/console"
	"github.com/wattflow/wattflow/internal/lab"
	"github.com/wattflow/wattflow/internal/runner"
	"github.com/wattflow/wattflow/internal/studies"
	"github.com/wattflow/wattflow/internal/study"
)

// app is what the commands share.
type app struct {
	Program
	console *console.Console
	json    bool
	sets    []string
	folders []string
	bundle  *bundle.Bundle // if the spec came from one

	parsed  bool // the command line was understood
	printed bool // standard output has its JSON object
}

func (a *app) addJSONFlag(command *cobra.Command) *cobra.Command {
	command.Flags().BoolVar(&a.json, "json", false, "print one JSON object on standard output")
	return command
}

// takeSpec makes a command take one spec file, with --set and --files.
func (a *app) takeSpec(command *cobra.Command) *cobra.Command {
	command.Args = oneArgument("a spec file")
	command.ValidArgsFunction = cobra.FixedCompletions([]string{"yaml", "yml", "json", "zip"}, cobra.ShellCompDirectiveFilterFileExt)
	command.Flags().StringArrayVar(&a.sets, "set", nil, "override a dotted `key=value` of the spec; may be repeated")
	command.Flags().StringArrayVar(&a.folders, "files", nil, "another `folder` to find the spec's files in")
	return command
}

func oneArgument(what string) cobra.PositionalArgs {
	return func(command *cobra.Command, args []string) error {
		if len(args) != 1 {
			return fmt.Errorf("%s takes %s, and got %d arguments", command.Name(), what, len(args))
		}
		return nil
	}
}

func (a *app) openLab(command *cobra.Command) (*lab.Lab, error) {
	settings, err := config.LoadSettings(command.Flags())
	if err != nil {
		return nil, lab.Wrong(err)
	}
	return lab.Open(command.Context(), lab.Options{Settings: settings, Studies: studies.All, StartServer: a.StartServer, Say: a.console.Say})
}

func (a *app) loadSpec(path string, rewrites ...config.Rewrite) (spec *config.Spec, err error) {
	if !bundle.Named(path) {
		return config.LoadWithFolders(path, a.folders, a.sets, studies.All, rewrites...)
	}
	if a.bundle, err = bundle.Open(path); err != nil {
		return nil, err
	}
	return a.bundle.Spec(a.folders, a.sets, studies.All)
}

// onExperiment makes a command take one experiment's ID.
func (a *app) onExperiment(command *cobra.Command, run func(*cobra.Command, *lab.Lab, *runner.Experiment) error) *cobra.Command {
	command.Args = oneArgument("an experiment's ID or name")
	command.ValidArgsFunction = a.completeIDs
	command.RunE = func(command *cobra.Command, args []string) error {
		l, err := a.openLab(command)
		if err != nil {
			return err
		}
		experiment, err := l.Find(command.Context(), args[0])
		if err != nil {
			return err
		}
		return run(command, l, experiment)
	}
	return a.addJSONFlag(command)
}

func (a *app) completeIDs(command *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
	var ids []string
	if l, err := a.openLab(command); err == nil && len(args) == 0 {
		ids, _ = l.IDs(command.Context()) // completion has nowhere to report
	}
	return ids, cobra.ShellCompDirectiveNoFileComp
}

// completeFlag offers a flag's choices to the shell.
func completeFlag(command *cobra.Command, flag string, choices []string) {
	cobra.CheckErr(command.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp)))
}

func checkChoice(what, given string, choices []string) error {
	if slices.Contains(choices, given) {
		return nil
	}
	return lab.Wrong(fmt.Errorf("unknown %s %q; %s", what, given, param.Suggest(given, choices)))
}

func findStudy(name string) (*study.Study, error) {
	if s := studies.All.Find(name); s != nil {
		return s, nil
	}
	return nil, checkChoice("study", name, studies.All.Names())
}

func (a *app) printJSON(value any) error {
	a.printed = true
	encoder := json.NewEncoder(a.Stdout)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

// printTable aligns rows on standard output.
func (a *app) printTable(rows [][]string) error {
	table := tabwriter.NewWriter(a.Stdout, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		fmt.Fprintln(table, console.Printable(strings.Join(row, "\t")))
	}
	return table.Flush()
}
