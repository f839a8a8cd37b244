package cli

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/wattflow/wattflow/datasets"
	"github.com/wattflow/wattflow/datasets/dags"
	"github.com/wattflow/wattflow/datasets/grid"
	"github.com/wattflow/wattflow/datasets/vms"
	"github.com/wattflow/wattflow/internal/base/param"
	"github.com/wattflow/wattflow/internal/cli/console"
	"github.com/wattflow/wattflow/internal/lab"
)

func datasetsCommand(a *app) *cobra.Command {
	command := &cobra.Command{
		Use:   "datasets",
		Short: "List the built-in data, or show how a file is read",
		Args:  cobra.NoArgs,
		RunE:  func(command *cobra.Command, _ []string) error { return command.Help() },
	}
	command.AddCommand(datasetsListCommand(a), inspectCommand(a))
	return command
}

func datasetsListCommand(a *app) *cobra.Command {
	return a.addJSONFlag(&cobra.Command{
		Use:   "list",
		Short: "List the built-in data and the generators",
		Args:  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			entries := slices.Concat(datasets.Catalogue(), grid.Catalogue(), []datasets.Entry{
				datasets.GeneratorEntry[dags.Generator]("dags", "Layered random DAGs"),
				datasets.GeneratorEntry[vms.Generator]("vms", "Web VMs with daily cycles and bursts"),
			})
			if a.json {
				return a.printJSON(map[string]any{"datasets": entries})
			}
			for _, entry := range entries {
				fmt.Fprintf(a.Stdout, "%s: %s\n  %s\n", entry.Kind, entry.Name, entry.Description)
				if entry.Credit != "" {
					fmt.Fprintf(a.Stdout, "  Credit: %s\n", entry.Credit)
				}
				if entry.Parameters != nil {
					fmt.Fprintf(a.Stdout, "  Defaults: %s\n", strings.Join(entry.Parameters, ", "))
				}
			}
			return nil
		},
	})
}

func inspectCommand(a *app) *cobra.Command {
	var kind string
	kinds := slices.Concat(datasets.InspectKinds(), slices.Sorted(maps.Keys(inspectors)))
	command := &cobra.Command{
		Use:     "inspect FILE",
		Short:   "Show how a file is read: format, columns, units, zone, step, rows and gaps",
		Example: "  starter datasets inspect plant.csv --as solar --set timezone=Europe/Berlin --set unit=kW",
		Args:    oneArgument("a file"),
		RunE: func(command *cobra.Command, args []string) error {
			if err := checkChoice("kind", kind, kinds); kind != "" && err != nil {
				return fmt.Errorf("--as: %w", err)
			}
			found, err := inspect(command.Context(), args[0], kind, a.sets)
			if err != nil {
				return lab.Wrong(err)
			}
			if a.json {
				return a.printJSON(found)
			}
			for line := range strings.Lines(found.Text()) {
				fmt.Fprintln(a.Stdout, console.Printable(strings.TrimSuffix(line, "\n")))
			}
			return nil
		},
	}
	command.Flags().StringVar(&kind, "as", "", "read the file as this `kind`: "+strings.Join(kinds, ", ")+" (default: by its content)")
	command.Flags().StringArrayVar(&a.sets, "set", nil, "an option of the input, as `key=value`; may be repeated")
	completeFlag(command, "as", kinds)
	return a.addJSONFlag(command)
}

func inspect(ctx context.Context, path, kind string, sets []string) (*datasets.Inspection, error) {
	var options *param.Value
	for _, set := range sets {
		key, text, ok := strings.Cut(set, "=")
		if !ok {
			return nil, fmt.Errorf("--set %s: expected key=value, such as unit=kW", set)
		}
		value, err := param.ParseFlag("--set "+set, text)
		if err != nil {
			return nil, err
		}
		options = options.With(strings.Split(strings.TrimSpace(key), "."), value)
	}
	if inspector, ok := inspectors[kind]; ok {
		return inspector.inspect(ctx, path, kind, options)
	}
	input, err := decodeInput[struct {
		Path param.File `param:"path"`
	}](path, nil)
	if err != nil {
		return nil, err
	}
	found, err := datasets.Inspect(ctx, input.Path, kind, options)
	if kind == "" && options == nil && (err != nil || found.Kind == "table") {
		return inspectAsOthers(ctx, path, found, err)
	}
	return found, err
}
