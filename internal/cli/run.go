package cli

import (
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/wattflow/wattflow/internal/lab"
	"github.com/wattflow/wattflow/internal/runner"
)

func runCommand(a *app) *cobra.Command {
	options := lab.RunOptions{Show: a.console.Show}
	command := &cobra.Command{
		Use:   "run SPEC",
		Short: "Run an experiment to the end, or continue it",
		Long: `Run an experiment to the end, and write its results folder.

After a crash, the same command continues the same experiment. After success, it returns
the stored result at once. SPEC may be a bundle, whose tables are then checked.`,
		RunE: func(command *cobra.Command, args []string) error {
			l, spec, err := a.openSpec(command, args[0])
			if err != nil {
				return err
			}
			if a.bundle != nil && !l.Settings.AllowCommands {
				if err := refuseActions(spec); err != nil {
					return lab.Wrong(err)
				}
			}
			if options.Out == "" {
				options.Out = filepath.Join("results", runner.SafeName(spec.Name))
			}
			if options.Out, err = filepath.Abs(options.Out); err != nil {
				return err
			}
			status, err := l.Run(command.Context(), spec, options)
			return a.conclude(command.Context(), l, status, err)
		},
	}
	command.Flags().StringVar(&options.Out, "out", "", "the results `folder` (default: results/NAME)")
	command.Flags().BoolVar(&options.Fresh, "fresh", false, "compute every stage again")
	command.Flags().BoolVar(&options.Detach, "detach", false, "submit, and leave the run to a serve or to the cluster's workers")
	return a.takeSpec(a.addJSONFlag(command))
}
