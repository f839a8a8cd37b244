package main

import (
	"cmp"
	"encoding/csv"
	"fmt"
	"os"
	"slices"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/wattflow/wattflow/internal/console"
	"github.com/wattflow/wattflow/internal/lab"
	"github.com/wattflow/wattflow/internal/param"
	"github.com/wattflow/wattflow/internal/results"
	"github.com/wattflow/wattflow/internal/study"
	"github.com/wattflow/wattflow/internal/tasks"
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
			switch {
			case !slices.Contains(planFormats, format):
				return lab.Wrong(fmt.Errorf("unknown format %q; %s", format, param.Suggest(format, planFormats)))
			case a.json && format != "json" && command.Flags().Changed("format"):
				return lab.Wrong(fmt.Errorf("give only one of --json and --format %s", format))
			}
			a.json = a.json || format == "json"
			spec, err := a.loadSpec(args[0])
			if err != nil {
				return err
			}
			l, err := a.openLab(command)
			if err != nil {
				return err
			}
			plan, err := l.Plan(command.Context(), spec, policy, func(zone *time.Location) (time.Time, error) { return presentIn(now, zone) })
			if err != nil {
				return err
			}
			return a.printPlan(plan, format)
		},
	}
	command.Flags().StringVar(&format, "format", "table", "what is printed: table, json or csv")
	command.Flags().StringVar(&now, "now", "", "plan as at this `time`, such as 2025-06-01T18:00; with no offset, in the site's zone")
	command.Flags().StringVar(&policy, "policy", "", "take the parameters of the policy with this `name` (default: the first)")
	cobra.CheckErr(command.RegisterFlagCompletionFunc("format", cobra.FixedCompletions(planFormats, cobra.ShellCompDirectiveNoFileComp)))
	return a.takeSpec(a.addJSONFlag(command))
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

func (a *app) printPlan(plan lab.Plan, format string) error {
	for _, use := range plan.Models {
		if how := map[bool]string{true: "reused the stored", false: "trained and stored a"}[use.Reused]; !use.TrainedUntil.IsZero() {
			a.console.Say("%s: %s %s model, of the data up to %s", use.Input, how, use.Model, tasks.Clock(use.TrainedUntil))
		}
	}
	status, unfit := "planned", error(nil)
	if len(plan.Unfit) > 0 {
		status, unfit = "overloaded", fmt.Errorf("%d task(s) cannot fit, the first being %q", len(plan.Unfit), plan.Unfit[0].Task)
	}
	switch {
	case a.json:
		return cmp.Or(a.printJSON(struct {
			Status string `json:"status"`
			lab.Plan
		}{status, plan}), unfit)
	case format == "csv":
		return cmp.Or(csv.NewWriter(os.Stdout).WriteAll(planRecords(plan.Advice)), unfit)
	}
	return cmp.Or(printPlanTables(plan.Advice), unfit)
}

// planRecords lists the actions by time, and then the rest of the plan.
func planRecords(plan study.Advice) [][]string {
	stamp := func(t time.Time) string { return t.Format(time.RFC3339Nano) }
	number := func(x float64) string { return strconv.FormatFloat(x, 'f', -1, 64) }
	records := [][]string{{"action", "start", "end", "task_id", "nodes", "battery_kw", "battery_kwh", "cost", "emissions_kg", "reason"}}
	points := plan.Battery
	pointsUntil := func(t time.Time) {
		for ; len(points) > 0 && !points[0].Start.After(t); points = points[1:] {
			p := points[0]
			records = append(records, []string{"battery", stamp(p.Start), stamp(p.End), "", "", number(p.KW), number(p.Stored), "", "", ""})
		}
	}
	addRun := func(action string, r study.AdvisedRun) {
		records = append(records, []string{action, stamp(r.Start), stamp(r.End), results.SafeText(r.Task), strconv.Itoa(r.Nodes), "", "", "", "", ""})
	}
	for _, r := range plan.Runs {
		pointsUntil(r.Start)
		addRun(r.Action, r)
	}
	pointsUntil(plan.End)
	for _, r := range plan.Later {
		addRun("later", r)
	}
	for _, u := range plan.Unfit {
		records = append(records, []string{"cannot_fit", "", "", results.SafeText(u.Task), "", "", "", "", "", results.SafeText(u.Reason)})
	}
	outturn := func(name string, o study.Outturn) []string {
		return []string{name, stamp(plan.Start), stamp(plan.End), "", "", "", "", number(o.Cost), number(o.Emissions), ""}
	}
	return append(records, outturn("expected", plan.Expected), outturn("bad_day", plan.BadDay))
}

func printPlanTables(plan study.Advice) error {
	layout := "Mon 02 15:04"
	if plan.Start.Format("Z07:00") != plan.End.Format("Z07:00") {
		layout += " MST" // the clocks change
	}
	runs := func(title string, list []study.AdvisedRun) [][]string {
		rows := [][]string{{title, "action", "from", "until", "nodes"}}
		for _, r := range list {
			rows = append(rows, []string{r.Task, r.Action, r.Start.Format(layout), r.End.Format(layout), strconv.Itoa(r.Nodes)})
		}
		return rows
	}
	battery, unfit := [][]string{{"battery", "kW", "from", "until", "kWh at the end"}}, [][]string{{"cannot fit", "why"}}
	for _, p := range plan.Battery {
		action := [...]string{"discharge", "hold", "charge"}[1+cmp.Compare(p.KW, 0)]
		battery = append(battery, []string{action, fmt.Sprintf("%.1f", max(p.KW, -p.KW)), p.Start.Format(layout), p.End.Format(layout), fmt.Sprintf("%.1f", p.Stored)})
	}
	for _, u := range plan.Unfit {
		unfit = append(unfit, []string{u.Task, u.Reason})
	}
	outturn := func(name string, o study.Outturn) []string {
		return []string{name, fmt.Sprintf("%.2f", o.Cost), fmt.Sprintf("%.1f", o.Emissions), fmt.Sprintf("%.1f", o.Import), fmt.Sprintf("%.1f", o.Peak)}
	}
	costs := [][]string{{"these 24 hours", "cost", "CO2 (kg)", "import (kWh)", "peak (kW)"}, outturn("expected", plan.Expected), outturn("bad day", plan.BadDay)}

	fmt.Printf("Plan from %s to %s (%s)\n", tasks.Clock(plan.Start), tasks.Clock(plan.End), console.Printable(plan.Timezone))
	if len(plan.Runs) == 0 {
		fmt.Println("\nNo task starts in these hours.")
	}
	for _, rows := range [][][]string{runs("task", plan.Runs), runs("left for later", plan.Later), battery, costs, unfit} {
		if len(rows) == 1 {
			continue
		}
		fmt.Println()
		if err := printTable(rows); err != nil {
			return err
		}
	}
	return nil
}
