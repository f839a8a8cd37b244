package cli

import (
	"cmp"
	"fmt"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"github.com/wattflow/wattflow/internal/energy/tasks"
	"github.com/wattflow/wattflow/internal/lab"
	"github.com/wattflow/wattflow/internal/report"
	"github.com/wattflow/wattflow/internal/steer"
)

func steerReportCommand(a *app) *cobra.Command {
	var out, from string
	command := &cobra.Command{Use: "report NAME", Short: "Write the decisions, the forecasts and the bill"}
	command.Flags().StringVar(&out, "out", "", "the results `folder` (default: results/NAME-steered)")
	command.Flags().StringVar(&from, "from", "", "the bill's first local `time` (default: when it first acted, or else began)")
	return a.onController(command, func(command *cobra.Command, l *lab.Lab, c *steer.Controller) error {
		var start time.Time
		if from != "" {
			var given tasks.Start
			if err := given.UnmarshalText([]byte(from)); err != nil {
				return lab.Wrong(fmt.Errorf("--from: %w", err))
			}
			start = given.In(time.Local)
		}
		written, err := l.ReportSteering(command.Context(), c, cmp.Or(out, filepath.Join("results", c.Name+"-steered")), start)
		if err != nil {
			return err
		}
		conclusion, err := a.showResults(l, lab.Status{ID: written.ID, Out: written.Out})
		if err != nil || !a.json {
			return err
		}
		return a.printJSON(struct {
			State lab.State `json:"status"`
			lab.SteeringReport
			report.Conclusion
		}{lab.Completed, written, conclusion})
	})
}
