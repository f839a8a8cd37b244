package cli

import (
	"github.com/spf13/cobra"

	"github.com/wattflow/wattflow/internal/lab"
	"github.com/wattflow/wattflow/internal/results"
	"github.com/wattflow/wattflow/internal/runner"
)

func resultsCommand(a *app) *cobra.Command {
	var out, format string
	command := a.onExperiment(&cobra.Command{Use: "results ID", Short: "Write an experiment's results folder, or the finished part of it"},
		func(command *cobra.Command, l *lab.Lab, experiment *runner.Experiment) error {
			if err := checkChoice("format", format, results.Formats); err != nil {
				return err
			}
			status, err := l.Results(command.Context(), experiment, out, format)
			if err != nil {
				return err
			}
			manifest, err := results.ReadManifest(status.Out)
			if err != nil {
				return err
			}
			l.SayNotes(manifest.Notes)
			if a.console.Say("results: %s", shortPath(status.Out)); !a.json {
				return nil
			}
			status.Failed, status.Infeasible = manifest.Failed, manifest.Infeasible
			return a.printJSON(struct {
				lab.Status
				Finished int `json:"finished"`
			}{status, manifest.Finished})
		})
	command.Flags().StringVar(&out, "out", "", "the results `folder` (default, once it is completed: that of the run)")
	command.Flags().StringVar(&format, "format", "parquet", "the tables' format: parquet, arrow or csv")
	completeFlag(command, "format", results.Formats)
	return command
}
