package e2e

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"
)

// The log's jobs were held until the clean hours, so a policy that finds those hours saves only
// against a baseline that the cluster never ran.
func TestTheClusterStudyLeadsWithTheSmallerSaving(t *testing.T) {
	t.Parallel()
	s, first := newSite(t), time.Date(2025, 6, 1, 0, 0, 0, 0, time.UTC)
	carbon, log := "timestamp,g/kWh\n", "JobID|Submit|Start|Elapsed|Timelimit|NNodes|User\n"
	for hour := -7 * 24; hour < 9*24; hour++ {
		at, intensity := first.Add(time.Duration(hour)*time.Hour), 500
		switch at.Hour() {
		case 10, 11:
			intensity = 125
		case 12, 13:
			intensity = 100
		}
		carbon += fmt.Sprintf("%s,%d\n", at.Format(time.RFC3339), intensity)
	}
	for day := range 5 {
		submit := first.AddDate(0, 0, day).Unix()
		log += fmt.Sprintf("%d|%d|%d|02:00:00|02:00:00|10|<b>ada</b>\n", day+1, submit, submit+10*3600)
	}
	s.write("carbon.csv", carbon)
	s.write("sacct.txt", log)
	s.write("queue.yaml", `study: cluster
inputs: {jobs: sacct.txt, carbon: carbon.csv}
policies: [backfill, as-logged, best-window]
params: {site: {nodes: 10, max_w: 1000}}
`)
	var result struct{ Best, Verdict string }
	s.must(json.Unmarshal([]byte(s.run(0, "run", "queue.yaml", "--out", "out", "--json").stdout.String()), &result))
	equal(t, "the winner", result.Best, "best-window")
	if !strings.Contains(result.Verdict, "% below as-logged's 12.5") || !strings.Contains(result.Verdict, "ran in better hours") || strings.Contains(result.Verdict, "80") {
		t.Errorf("the verdict is %q", result.Verdict)
	}
	if page := s.read("out/report.html"); !strings.Contains(page, "Waits, simulated and logged") || strings.Contains(page, "<b>ada") {
		t.Error("the report lacks the logged waits, or takes a user's name for markup")
	}
	s.run(2, "run", "queue.yaml", "--set", "inputs.jobs=slurm").says("starter steer run")
}
