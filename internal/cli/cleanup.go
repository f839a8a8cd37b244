package cli

import (
	"cmp"
	"slices"

	"github.com/spf13/cobra"

	"github.com/wattflow/wattflow/internal/lab"
)

func cleanupCommand(a *app) *cobra.Command {
	var cloudName string
	var dryRun bool
	command := &cobra.Command{
		Use:   "cleanup",
		Short: "Remove the OpenStack servers and flavors that terminated workflows left behind",
		Long: `Remove the OpenStack servers and flavors that terminated workflows left behind.

It removes only what wattflow created for a run that is known to have ended. The servers of a
running or interrupted run, and those of another state folder or cluster, are listed and stay.
Credentials come from this machine's clouds.yaml or OS_* variables.`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			l, err := a.openLab(command)
			if err != nil {
				return err
			}
			cleaned, err := l.Cleanup(command.Context(), cloudName, dryRun)
			if err != nil && len(cleaned.Found) == 0 {
				return err
			}
			return cmp.Or(a.printCleaned(cleaned), err)
		},
	}
	command.Flags().StringVar(&cloudName, "cloud", "", "search only the entry of clouds.yaml with this `name` (default: those that the runs used, and that of the OS_* variables)")
	command.Flags().BoolVar(&dryRun, "dry-run", false, "only list what there is")
	return a.addJSONFlag(command)
}

func (a *app) printCleaned(cleaned lab.Cleaned) error {
	switch {
	case a.json:
		return a.printJSON(cleaned)
	case len(cleaned.Clouds) == 0:
		a.console.Say("no run is known to have left anything; to search a cloud all the same, give --cloud")
		return nil
	case len(cleaned.Found) == 0:
		a.console.Say("nothing is left")
		return nil
	}
	rows := [][]string{{"FATE", "KIND", "NAME", "ID", "WORKFLOW"}}
	for _, found := range cleaned.Found {
		rows = append(rows, []string{string(found.Fate), string(found.Kind), found.Name, found.ID, found.Workflow})
	}
	err := a.printTable(rows)
	if slices.ContainsFunc(cleaned.Found, func(found lab.Found) bool { return found.Fate == lab.Foreign }) {
		a.console.Say("an unknown run may be alive elsewhere, so its servers stay: clean up with the --home or --address that started it, " +
			"or, if that is lost, use `openstack server delete ID`")
	}
	return err
}
