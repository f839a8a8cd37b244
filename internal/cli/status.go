package cli

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/wattflow/wattflow/internal/lab"
	"github.com/wattflow/wattflow/internal/runner"
)

func statusCommand(a *app) *cobra.Command {
	return a.onExperiment(&cobra.Command{Use: "status ID", Short: "Show how an experiment stands"},
		func(command *cobra.Command, l *lab.Lab, experiment *runner.Experiment) error {
			status, err := l.Status(command.Context(), experiment)
			if err != nil {
				return err
			}
			return a.printStatus(status)
		})
}

func (a *app) printStatus(s lab.Status) error {
	if s.State == lab.Interrupted {
		a.console.Say("no process is carrying it: `starter resume %s` or `starter serve` continues it", s.ID)
	}
	if a.json {
		return a.printJSON(s)
	}
	trials := fmt.Sprint(s.Trials)
	if s.Failed > 0 {
		trials += fmt.Sprintf(", of which %d failed or were infeasible", s.Failed)
	}
	rows := [][]string{
		{"id", s.ID}, {"study", s.Study}, {"status", string(s.State)}, {"error", s.Error}, {"trials", trials}, {"out", s.Out}, {"web UI", s.URL},
	}
	if s.Tuning != nil {
		rows = append(rows, []string{"tuning", s.Tuning.Summary()})
	}
	for _, silence := range s.Silences {
		rows = append(rows, []string{"waiting", silence})
	}
	rows = slices.DeleteFunc(rows, func(row []string) bool { return row[1] == "" })
	return cmp.Or(a.printTable(append(rows, nil)), a.printStages("computed", s.Stages))
}
