package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/wattflow/wattflow/internal/lab"
	"github.com/wattflow/wattflow/internal/report"
	"github.com/wattflow/wattflow/internal/results"
)

func reportCommand(a *app) *cobra.Command {
	var format string
	var columns []string
	formats := slices.Concat([]string{"html", "text"}, report.TableFormats)
	command := &cobra.Command{
		Use:   "report DIR",
		Short: "Rebuild the report from a results folder alone",
		Long: `Rebuild the report from a results folder alone.

As html, it replaces report.html in the folder, and prints that path. In any other format,
it prints the comparison of the policies as a table. With --json, it gives best and verdict.`,
		Example:           "  starter report results/solar --format latex > table.tex",
		Args:              oneArgument("a results folder"),
		ValidArgsFunction: cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs),
		RunE: func(_ *cobra.Command, args []string) (err error) {
			if err := checkChoice("format", format, formats); err != nil {
				return err
			}
			err = a.writeReport(args[0], format, columns)
			// A full disk is no fault of the folder's.
			if failed, ok := errors.AsType[*fs.PathError](err); ok && failed.Op == "write" {
				return err
			}
			return lab.Wrong(err)
		},
	}
	command.Flags().StringVar(&format, "format", "html", "html, text, markdown, latex or csv")
	command.Flags().StringSliceVar(&columns, "columns", nil, "the metrics and statistics to show after the policy, in order, such as energy_j,diff_share,p_holm")
	completeFlag(command, "format", formats)
	return a.addJSONFlag(command)
}

func (a *app) writeReport(folder, format string, columns []string) error {
	switch {
	case a.json:
		conclusion, err := report.Conclude(folder)
		if err != nil {
			return err
		}
		return a.printJSON(conclusion)
	case format == "text":
		return report.WriteText(a.Stdout, folder, columns...)
	case format != "html":
		return report.WriteTable(a.Stdout, folder, format, columns...)
	}
	if err := report.WritePage(folder, columns...); err != nil {
		return err
	}
	_, err := fmt.Fprintln(a.Stdout, filepath.Join(folder, results.ReportFile))
	return err
}
