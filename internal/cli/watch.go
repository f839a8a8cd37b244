package cli

import (
	"cmp"

	"github.com/spf13/cobra"

	"github.com/wattflow/wattflow/internal/lab"
	"github.com/wattflow/wattflow/internal/runner"
)

func watchCommand(a *app) *cobra.Command {
	return a.onExperiment(&cobra.Command{Use: "watch ID", Short: "Follow an experiment's progress until it ends"},
		func(command *cobra.Command, l *lab.Lab, experiment *runner.Experiment) error {
			status, err := l.Watch(command.Context(), experiment, a.console.Show)
			if a.console.Finish(status); err != nil {
				return err
			}
			switch err = endingError(status); status.State {
			case lab.Interrupted:
				err = errInterrupted
			case lab.Completed:
				a.console.Say("`starter results %s` writes its results folder", status.ID)
			}
			return cmp.Or(a.printStatus(status), err)
		})
}
