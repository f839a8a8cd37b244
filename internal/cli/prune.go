package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/wattflow/wattflow/internal/base/param"
	"github.com/wattflow/wattflow/internal/lab"
)

func pruneCommand(a *app) *cobra.Command {
	var olderThan string
	var everything, dryRun bool
	command := &cobra.Command{
		Use:   "prune [ID...]",
		Short: "Free the store of old experiments, and of what none uses",
		Long: `Free the store of old experiments, and of what no experiment uses.

Running and interrupted experiments stay, and so do those that another state folder may be
running, unless you name them. If the disk is still full after --all, interrupted experiments
lose their stored stages, which a later run computes again. Results folders are never touched.`,
		ValidArgsFunction: a.completeIDs,
		RunE: func(command *cobra.Command, names []string) error {
			if len(names) > 0 && (everything || command.Flags().Changed("older-than")) {
				return lab.Wrong(errors.New("give either experiments to remove, or --all or --older-than"))
			}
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
			options := lab.PruneOptions{Age: age, DryRun: dryRun}
			for _, name := range names {
				experiment, err := l.Find(command.Context(), name)
				if err != nil {
					return err
				}
				options.Only = append(options.Only, experiment.ID)
			}
			pruned, err := l.Prune(command.Context(), options)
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
				fmt.Fprintln(a.Stdout, verb, id)
			}
			for _, id := range pruned.Emptied {
				fmt.Fprintf(a.Stdout, "%s the stored stages of %s, since the disk is full\n", verb, id)
			}
			for _, id := range pruned.Elsewhere {
				fmt.Fprintf(a.Stdout, "kept %s, which another state folder or cluster may be running; if none is, `starter prune %[1]s` removes it\n", id)
			}
			fmt.Fprintf(a.Stdout, "%s %d files of %.1f MB; experiments kept: %d\n", verb, pruned.Files, float64(pruned.Bytes)/1e6, pruned.Kept)
			return nil
		},
	}
	command.Flags().StringVar(&olderThan, "older-than", "30d", "remove the experiments last run longer ago than this `duration`")
	command.Flags().BoolVar(&everything, "all", false, "remove every experiment that has ended")
	command.Flags().BoolVar(&dryRun, "dry-run", false, "only say what would be removed")
	return a.addJSONFlag(command)
}
