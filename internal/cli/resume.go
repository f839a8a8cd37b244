package cli

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/wattflow/wattflow/internal/lab"
)

func resumeCommand(a *app) *cobra.Command {
	var out string
	command := &cobra.Command{
		Use:   "resume [ID]",
		Short: "See an experiment through without its spec; with no ID, every unfinished one",
		Long: `See an experiment through without its spec file, and write its results folder.

A failed or cancelled experiment starts a new run that reuses the stored stages. With no ID,
every interrupted or running experiment is resumed in turn, and --json prints a line for each.`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: a.completeIDs,
		RunE: func(command *cobra.Command, ids []string) error {
			l, err := a.openLab(command)
			if err == nil && len(ids) == 0 {
				ids, err = a.unfinished(command.Context(), l)
			}
			if err != nil {
				return err
			}
			if len(ids) > 1 && out != "" {
				return lab.Wrong(errors.New("several experiments are unfinished, so --out needs an ID"))
			}
			for _, id := range ids {
				if command.Context().Err() == nil {
					err = errors.Join(err, a.resume(command.Context(), l, id, out))
				}
			}
			return err
		},
	}
	command.Flags().StringVar(&out, "out", "", "the results `folder` (default: that of the run)")
	return a.addJSONFlag(command)
}

func (a *app) unfinished(ctx context.Context, l *lab.Lab) (ids []string, err error) {
	statuses, err := l.List(ctx)
	if err != nil {
		return nil, err
	}
	for _, status := range slices.Backward(statuses) {
		if status.State.Open() {
			ids = append(ids, status.ID)
		}
	}
	if len(ids) == 0 {
		if a.console.Say("no experiment is unfinished"); a.json {
			err = a.printJSON(map[string]string{"status": "none"})
		}
	}
	return ids, err
}

func (a *app) resume(ctx context.Context, l *lab.Lab, id, out string) error {
	experiment, err := l.Find(ctx, id)
	if err != nil {
		return err
	}
	if out, err = filepath.Abs(cmp.Or(out, experiment.Out)); err != nil {
		return err
	}
	status, err := l.Resume(ctx, experiment, lab.RunOptions{Out: out, Show: a.console.Show})
	return a.conclude(ctx, l, status, err)
}
