package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/wattflow/wattflow/internal/lab"
	"github.com/wattflow/wattflow/internal/runner"
)

func cancelCommand(a *app) *cobra.Command {
	return a.addJSONFlag(&cobra.Command{
		Use:               "cancel ID",
		Short:             "End an experiment's run; the stages that it stored stay",
		Args:              oneArgument("an experiment's ID or name"),
		ValidArgsFunction: a.completeIDs,
		RunE: func(command *cobra.Command, args []string) error {
			l, err := a.openLab(command)
			if err != nil {
				return err
			}
			experiment, err := l.Find(command.Context(), args[0])
			if _, unknown := errors.AsType[lab.WrongInput](err); unknown && lab.IsResizeID(args[0]) {
				return a.cancelResize(command.Context(), l, args[0])
			} else if err != nil {
				return err
			}
			return a.cancelRun(command.Context(), l, experiment)
		},
	})
}

func (a *app) cancelRun(ctx context.Context, l *lab.Lab, experiment *runner.Experiment) error {
	status, err := l.Cancel(ctx, experiment)
	if err != nil {
		return err
	}
	if status.State == lab.Completed || status.State == lab.Failed {
		a.console.Say("%s had ended already", status.ID)
	}
	return a.printStatus(status)
}

func (a *app) cancelResize(ctx context.Context, l *lab.Lab, id string) error {
	resize, err := l.CancelResize(ctx, id)
	if err != nil {
		return err
	}
	if err := a.printResize(resize); err != nil || resize.Error == "" {
		return err
	}
	return errors.New(resize.Error)
}
