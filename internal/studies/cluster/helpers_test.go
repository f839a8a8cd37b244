package cluster

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/wattflow/wattflow/internal/study/studytest"
)

var june = time.Date(2025, 6, 1, 0, 0, 0, 0, time.UTC)

const smallSpec = `study: cluster
inputs: {jobs: {generate: {per_day: 40}}, carbon: builtin:synthetic-carbon}
params:
  start: 2025-03-01
  days: 4
  site: {nodes: 16, cores_per_node: 8, gpus: 8, gpu_w: 250, idle_w: 100}
  flexible: {qos: green}
`

// hourly writes a series from ten days before June until some days into it.
func hourly(t *testing.T, header string, days int, valueAt func(hour int) float64) string {
	var text strings.Builder
	fmt.Fprintf(&text, "timestamp,%s\n", header)
	for hour := -10 * 24; hour < days*24; hour++ {
		fmt.Fprintf(&text, "%s,%g\n", june.Add(time.Duration(hour)*time.Hour).Format(time.RFC3339), valueAt(hour))
	}
	return studytest.File(t, "series.csv", text.String())
}

// cleanAtNoon is 100 g/kWh from 12:00 to 14:00, and else 500.
func cleanAtNoon(hour int) float64 {
	if h := (hour%24 + 24) % 24; h == 12 || h == 13 {
		return 100
	}
	return 500
}

// handSpec is June 1 on four nodes of 1 kW. In the log, @ stands for that date.
func handSpec(t *testing.T, log string) string {
	return fmt.Sprintf(`study: cluster
inputs: {jobs: %s, carbon: %s}
policies: backfill
params: {start: 2025-06-01, days: 1, site: {nodes: 4, max_w: 1000}}
`, studytest.File(t, "jobs.txt", strings.ReplaceAll(log, "@", "2025-06-01T")), hourly(t, "g/kWh", 5, cleanAtNoon))
}

// deferring is a policy that defers one job, at the first instant.
func deferring(t *testing.T, job string, untilS float64) string {
	return "policies=[" + studytest.Parrot(t, `{}`, fmt.Sprintf(`{"defer": [{"id": %q, "earliest_s": %g}]}`, job, untilS), `{}`) + "]"
}
