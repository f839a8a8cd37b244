package cli

import (
	"cmp"
	"fmt"
	"strconv"
	"time"

	"github.com/wattflow/wattflow/internal/cli/console"
	"github.com/wattflow/wattflow/internal/energy/site/dayahead"
	"github.com/wattflow/wattflow/internal/energy/tasks"
	"github.com/wattflow/wattflow/internal/results"
)

// planRecords lists the actions by time, and then the rest of the plan.
func planRecords(plan dayahead.Plan) [][]string {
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
	addRun := func(action string, r dayahead.Run) {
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
	outturn := func(name string, o dayahead.Outturn) []string {
		return []string{name, stamp(plan.Start), stamp(plan.End), "", "", "", "", number(o.Cost), number(o.Emissions), ""}
	}
	return append(records, outturn("expected", plan.Expected), outturn("bad_day", plan.BadDay))
}

func (a *app) printPlanTables(plan dayahead.Plan) error {
	layout := "Mon 02 15:04"
	if plan.Start.Format("Z07:00") != plan.End.Format("Z07:00") {
		layout += " MST" // the clocks change
	}
	runs := func(title string, list []dayahead.Run) [][]string {
		rows := [][]string{{title, "action", "from", "until", "nodes"}}
		for _, r := range list {
			rows = append(rows, []string{r.Task, r.Action, r.Start.Format(layout), r.End.Format(layout), strconv.Itoa(r.Nodes)})
		}
		return rows
	}
	battery, unfit := [][]string{{"battery", "kW", "from", "until", "kWh at the end"}}, [][]string{{"cannot fit", "why"}}
	for _, p := range plan.Battery {
		action := [...]string{"discharge", "hold", "charge"}[1+cmp.Compare(p.KW, 0)]
		kw, decimals := max(p.KW, -p.KW), 1
		if kw > 0 && kw < 0.1 {
			decimals = 3
		}
		battery = append(battery, []string{action, strconv.FormatFloat(kw, 'f', decimals, 64), p.Start.Format(layout), p.End.Format(layout), fmt.Sprintf("%.1f", p.Stored)})
	}
	for _, u := range plan.Unfit {
		unfit = append(unfit, []string{u.Task, u.Reason})
	}
	outturn := func(name string, o dayahead.Outturn) []string {
		return []string{name, fmt.Sprintf("%.2f", o.Cost), fmt.Sprintf("%.1f", o.Emissions), fmt.Sprintf("%.1f", o.Import), fmt.Sprintf("%.1f", o.Peak)}
	}
	costs := [][]string{{"these 24 hours", "cost", "CO2 (kg)", "import (kWh)", "peak (kW)"}, outturn("expected", plan.Expected), outturn("bad day", plan.BadDay)}

	fmt.Fprintf(a.Stdout, "Plan from %s to %s (%s)\n", tasks.Clock(plan.Start), tasks.Clock(plan.End), console.Printable(plan.Timezone))
	if len(plan.Runs) == 0 {
		fmt.Fprintln(a.Stdout, "\nNo task starts in these hours.")
	}
	for _, rows := range [][][]string{runs("task", plan.Runs), runs("left for later", plan.Later), battery, costs, unfit} {
		if len(rows) == 1 {
			continue
		}
		fmt.Fprintln(a.Stdout)
		if err := a.printTable(rows); err != nil {
			return err
		}
	}
	return nil
}
