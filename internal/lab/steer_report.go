package lab

import (
	"context"
	"path/filepath"
	"time"

	"github.com/wattflow/wattflow/internal/results"
	"github.com/wattflow/wattflow/internal/steer"
)

// SteeringReport is a controller's report.
type SteeringReport struct {
	ID   string `json:"id"`
	Name string `json:"name"`
	Out  string `json:"out"`
	steer.Bill
}

// ReportSteering writes a controller's results folder. It needs Slurm's accounting, and no server.
func (l *Lab) ReportSteering(ctx context.Context, c *steer.Controller, out string, from time.Time) (SteeringReport, error) {
	order, err := c.Order()
	report := SteeringReport{ID: order.ID, Name: c.Name}
	if err != nil {
		return report, err
	}
	if report.Out, err = filepath.Abs(out); err != nil {
		return report, Wrong(err)
	}
	var cause error
	err = l.install(ctx, Status{ID: order.ID, Out: report.Out}, results.Parquet, func(folder string) error {
		if report.Bill, cause = c.Report(ctx, folder, from); cause != nil {
			return cause
		}
		return l.runner.Reporter.WritePage(folder)
	})
	if cause != nil {
		return report, wrongIfRefused(cause)
	}
	return report, err
}
