package e2e

import (
	"encoding/csv"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/wattflow/wattflow/internal/energy/site/dayahead"
)

const planSpec = `study: carbon
inputs:
  solar: solar.csv
  tasks: {path: tasks.csv, timezone: Europe/Berlin}
  base_load: 1500
  price: [{from: "02:00", to: "05:00", price: 0.1}, {price: 0.3}]
policies: planner
params:
  objective: cost
  site: {nodes: 2, max_w: 1000}
  battery: {kwh: 4}
  forecast: {hidden: 4, batch_size: 4, batches: 5, samples: 20}
`

// The plan's night is the one in which the clocks go forward.
const planTasks = `id,arrival,deadline,work_s,nodes,interruptible
done,2025-03-20 18:00,2025-03-20 22:00,3600,1,false
=backup,2025-03-29 17:00,2025-03-30 07:00,7200,1,false
`

func newPlanSite(t *testing.T, solarUntil time.Time) *site {
	s := newSite(t)
	s.write("site.yaml", planSpec)
	s.write("tasks.csv", planTasks)
	s.writeSolar(solarUntil)
	return s
}

func (s *site) writeSolar(until time.Time) {
	var text strings.Builder
	text.WriteString("timestamp,power_w\n")
	for at := time.Date(2025, 3, 15, 0, 0, 0, 0, time.UTC); at.Before(until); at = at.Add(time.Hour) {
		sun := max(0, -math.Cos(float64(at.Hour())*math.Pi/12)) * float64(400+at.Day()%5*300)
		fmt.Fprintf(&text, "%s,%.0f\n", at.Format(time.RFC3339), sun)
	}
	s.write("solar.csv", text.String())
}

func (s *site) plan(code int, now string) (plan dayahead.Plan) {
	s.Helper()
	s.must(json.Unmarshal([]byte(s.run(code, "plan", "site.yaml", "--json", "--now", now).stdout.String()), &plan))
	return plan
}

var planEvening = time.Date(2025, 3, 29, 17, 0, 0, 0, time.UTC)

func TestPlanIsInLocalTimeAndReusesItsModel(t *testing.T) {
	s := newPlanSite(t, planEvening)
	first := s.plan(0, "2025-03-29T18:00")
	if len(first.Runs) != 1 || first.Models[0].Reused || first.BadDay.Cost <= first.Expected.Cost {
		t.Fatalf("the plan is %+v", first)
	}
	equal(t, "the task's start", first.Runs[0].Start.Format(time.RFC3339), "2025-03-30T03:00:00+02:00")
	equal(t, "the battery's last end", first.Battery[len(first.Battery)-1].End.Sub(first.Start), 24*time.Hour)
	s.run(0, "plan", "site.yaml", "--now", "2025-03-29T18:07").says(`=backup +start +Sun 30 03:00 CEST`, `(?m)^charge `, `bad day`, `reused the stored`)

	s.writeSolar(planEvening.AddDate(0, 0, 1))
	again := s.plan(0, "2025-03-29T18:00")
	equal(t, "the outturn, once the file holds the future", again.Expected, first.Expected)
	s.write("tasks.csv", "id,arrival,deadline,work_s\n") // or the backup would now be overdue
	equal(t, "reuse a day later", s.plan(0, "2025-03-30T19:00").Models[0].Reused, true)
	s.writeSolar(planEvening.AddDate(0, 0, 8))
	equal(t, "reuse eight days later", s.plan(0, "2025-04-06T19:00").Models[0].Reused, false)
}

func TestPlanNamesWhatCannotFit(t *testing.T) {
	s := newPlanSite(t, planEvening)
	s.write("tasks.csv", planTasks+`wide,2025-03-29 19:00,2025-03-30 07:00,60,3,true
long,2025-03-29 19:00,2025-03-29 20:00,7200,1,true
first,2025-03-29 20:00,2025-03-29 22:00,7200,2,true
second,2025-03-29 20:00,2025-03-29 23:00,7200,2,true
`)
	p := s.run(1, "plan", "site.yaml", "--format", "csv", "--now", "2025-03-29T18:00")
	p.says(`cannot_fit,,,wide,.*needs 3 nodes`, `cannot_fit,,,long,.*only 1h`, `cannot_fit,,,second,.*too much work`, `3 task\(s\) cannot fit`)
	records, err := csv.NewReader(strings.NewReader(p.stdout.String())).ReadAll()
	s.must(err)
	if !slices.ContainsFunc(records, func(r []string) bool { return r[0] == "start" && r[3] == "'=backup" }) {
		t.Errorf("the task that fits does not start, or its name would be a formula: %s", p)
	}
}

func TestPlanOfAQueueWithAnOverdueTaskOrNone(t *testing.T) {
	s := newPlanSite(t, planEvening)
	const header = "id,arrival,deadline,work_s,state\n"
	args := []string{"plan", "site.yaml", "--format", "csv", "--now", "2025-03-29T18:00", "--set", "params.forecast.solar=seasonal-naive"}
	s.write("tasks.csv", header+"overdue,2025-03-28 09:00,2025-03-29 17:00,3600,PENDING\nlive,2025-03-29 17:00,2025-03-30 17:00,600,RUNNING\n")
	s.run(1, args...).says(`start,2025-03-29T18:00:00\+01:00,.*,overdue`, `cannot_fit,,,overdue,.*already late`, `continue,.*,live`)
	s.write("tasks.csv", header)
	s.run(0, args...).says(`(?m)^battery,`, `(?m)^expected,`)
}

func TestPlanRefuses(t *testing.T) {
	s := newPlanSite(t, planEvening)
	s.run(2, "plan", "site.yaml", "--now", "2025-04-02T22:00").says(`inputs.solar is too old.*4 days and 3 hours ago`)
	s.run(2, "plan", "site.yaml", "--now", "soon").says(`--now`)
	s.run(2, "plan", "site.yaml", "--now", "2025-03-29T18:00", "--set", "params.forecast.model=oracle").says(`no future values`)
	s.write("quick.yaml", quickSpec)
	s.run(2, "plan", "quick.yaml").says(`use a spec of carbon`)
}
