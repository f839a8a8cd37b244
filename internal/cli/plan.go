package cli

import (
	"cmp"
	"context"
	"encoding/csv"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/wattflow/wattflow/config"
	"github.com/wattflow/wattflow/internal/energy/site/dayahead"
	"github.com/wattflow/wattflow/internal/energy/tasks"
	"github.com/wattflow/wattflow/internal/lab"
	"github.com/wattflow/wattflow/internal/studies/carbon"
	"github.com/wattflow/wattflow/internal/study"
)

var planFormats = []string{"table", "json", "csv"}

func planCommand(a *app) *cobra.Command {
	var format, now, policy string
	command := &cobra.Command{
		Use:   "plan SPEC",
		Short: "Plan the next 24 hours of a site's tasks and battery, with no server",
		Long: `Plan the next 24 hours of a site's tasks and battery, with no server.

The spec is one of the carbon study, whose series end at about the present. A stored
model is reused for a week. If some tasks cannot fit, the plan is still printed, with
their names, and the exit code is 1.`,
		RunE: func(command *cobra.Command, args []string) error {
			if err := checkChoice("format", format, planFormats); err != nil {
				return err
			}
			if a.json && format != "json" && command.Flags().Changed("format") {
				return lab.Wrong(fmt.Errorf("give only one of --json and --format %s", format))
			}
			a.json = a.json || format == "json"
			l, spec, notes, err := a.openForPlan(command, args[0], now)
			if err != nil {
				return err
			}
			plan, err := l.Plan(command.Context(), spec, policy, func(ctx context.Context, session *study.Session, r study.Request) (dayahead.Plan, error) {
				return carbon.Plan(ctx, session, r, func(zone *time.Location) (time.Time, error) { return presentIn(now, zone) })
			})
			if err != nil {
				return err
			}
			plan.Notes = append(plan.Notes, notes...)
			return a.printPlan(plan, format)
		},
	}
	command.Flags().StringVar(&format, "format", "table", "what is printed: table, json or csv")
	command.Flags().StringVar(&now, "now", "", "plan as at this `time`, such as 2025-06-01T18:00; with no offset, in the site's zone")
	command.Flags().StringVar(&policy, "policy", "", "take the parameters of the policy with this `name` (default: the first)")
	completeFlag(command, "format", planFormats)
	return a.takeSpec(a.addJSONFlag(command))
}

// openForPlan opens a spec of the carbon study, and fetches its feeds. It returns the notes on those.
func (a *app) openForPlan(command *cobra.Command, path, now string) (*lab.Lab, *config.Spec, []string, error) {
	var zone *time.Location
	l, spec, found, err := a.openUnfetched(command, path, findZone(&zone))
	if err == nil && spec.Study != carbon.Study {
		err = lab.Wrong(fmt.Errorf("the %s study makes no plans; use a spec of %s", spec.Study.Name, carbon.Study.Name))
	}
	if err != nil || len(found) == 0 {
		return l, spec, nil, err
	}
	var at time.Time
	if now != "" {
		if at, err = presentIn(now, zone); err != nil {
			return nil, nil, nil, lab.Wrong(err)
		}
	}
	spec, notes, err := withLiveFeeds(command.Context(), l, spec, found, at)
	return l, spec, notes, err
}

func presentIn(text string, zone *time.Location) (time.Time, error) {
	if text == "" {
		return time.Now().In(zone), nil
	}
	var given tasks.Start
	if err := given.UnmarshalText([]byte(text)); err != nil {
		return time.Time{}, fmt.Errorf("--now: %w", err)
	}
	return given.In(zone), nil
}

func (a *app) printPlan(plan dayahead.Plan, format string) error {
	for _, use := range plan.Models {
		if how := map[bool]string{true: "reused the stored", false: "trained and stored a"}[use.Reused]; !use.TrainedUntil.IsZero() {
			a.console.Say("%s: %s %s model, of the data up to %s", use.Input, how, use.Model, tasks.Clock(use.TrainedUntil))
		}
	}
	status, unfit := "planned", error(nil)
	if len(plan.Unfit) > 0 {
		status, unfit = "overloaded", fmt.Errorf("%d task(s) cannot fit before their deadlines, the first being %q", len(plan.Unfit), plan.Unfit[0].Task)
	}
	switch {
	case a.json:
		return cmp.Or(a.printJSON(struct {
			Status string `json:"status"`
			dayahead.Plan
		}{status, plan}), unfit)
	case format == "csv":
		return cmp.Or(csv.NewWriter(a.Stdout).WriteAll(planRecords(plan)), unfit)
	}
	return cmp.Or(a.printPlanTables(plan), unfit)
}
