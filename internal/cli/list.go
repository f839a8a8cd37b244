package cli

import (
	"strconv"
	"time"

	"github.com/spf13/cobra"
)

func listCommand(a *app) *cobra.Command {
	return a.addJSONFlag(&cobra.Command{
		Use:   "list",
		Short: "List the experiments in the store, the newest first",
		Args:  cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			l, err := a.openLab(command)
			if err != nil {
				return err
			}
			statuses, err := l.List(command.Context())
			if err != nil {
				return err
			}
			if a.json {
				return a.printJSON(map[string]any{"experiments": statuses})
			}
			rows := [][]string{{"id", "study", "status", "trials", "failed", "submitted"}}
			for _, s := range statuses {
				rows = append(rows, []string{
					s.ID, s.Study, string(s.State), strconv.Itoa(s.Trials), strconv.Itoa(s.Failed), s.Submitted.Local().Format(time.DateTime),
				})
			}
			return a.printTable(rows)
		},
	})
}
