package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/wattflow/wattflow/internal/lab"
	"github.com/wattflow/wattflow/internal/param"
)

func pruneCommand(a *app) *cobra.Command {
	var olderThan string
	var everything, dryRun bool
	command := &cobra.Command{
		Use:   "prune",
		Short: "Free the store of old experiments, and of what none uses",
		Long: `Free the store of old experiments, and of what no experiment uses.

Running and interrupted experiments always stay. Results folders are never touched.`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			age, ok := param.ParseDuration(olderThan)
			if !ok || age < 0 {
				return lab.Wrong(fmt.Errorf("--older-than takes a duration such as 12h or 30d, found %q", olderThan))
			}
			if everything {
				age = 0
			}
			l, err := a.openLab(command)
			if err != nil {
				return err
			}
			pruned, err := l.Prune(command.Context(), age, dryRun)
			if err != nil {
				return err
			}
			if a.json {
				return a.printJSON(pruned)
			}
			verb := "removed"
			if dryRun {
				verb = "would remove"
			}
			for _, id := range pruned.Experiments {
				fmt.Println(verb, id)
			}
			fmt.Printf("%s %d files of %.1f MB; experiments kept: %d\n", verb, pruned.Files, float64(pruned.Bytes)/1e6, pruned.Kept)
			return nil
		},
	}
	command.Flags().StringVar(&olderThan, "older-than", "30d", "remove the experiments last run longer ago than this `duration`")
	command.Flags().BoolVar(&everything, "all", false, "remove every experiment that has ended")
	command.Flags().BoolVar(&dryRun, "dry-run", false, "only say what would be removed")
	return a.addJSONFlag(command)
}
