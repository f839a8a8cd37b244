package main

import (
	"github.com/spf13/cobra"

	"github.com/wattflow/wattflow/internal/lab"
	"github.com/wattflow/wattflow/internal/runner"
)

func cancelCommand(a *app) *cobra.Command {
	return a.orResize(a.onExperiment(&cobra.Command{Use: "cancel ID", Short: "End an experiment's run; the stages that it stored stay"},
		func(command *cobra.Command, l *lab.Lab, job *runner.Job) error {
			status, err := l.Cancel(command.Context(), job)
			if err != nil {
				return err
			}
			if status.State == lab.Completed || status.State == lab.Failed {
				a.console.Say("%s had ended already", status.ID)
			}
			return a.printStatus(status)
		}))
}
