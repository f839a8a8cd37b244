package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/wattflow/wattflow/internal/report"
)

func compareCommand(a *app) *cobra.Command {
	return a.addJSONFlag(&cobra.Command{
		Use:   "compare A B",
		Short: "Show what differs between two results folders, experiments or bundles",
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 2 {
				return fmt.Errorf("compare takes two results folders, experiments or bundles, and got %d arguments", len(args))
			}
			return nil
		},
		RunE: func(command *cobra.Command, args []string) error {
			l, err := a.openLab(command)
			if err != nil {
				return err
			}
			comparison, err := l.Compare(command.Context(), args[0], args[1])
			if err != nil {
				return err
			}
			if a.json {
				return a.printJSON(comparison)
			}
			return report.WriteChanges(a.Stdout, comparison)
		},
	})
}
