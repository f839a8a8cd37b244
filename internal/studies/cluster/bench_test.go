package cluster

import (
	"fmt"
	"strings"
	"testing"

	"github.com/wattflow/wattflow/internal/study/studytest"
)

// BenchmarkRealLog gives what each policy saves on the KTH log, and the wait that it adds, by grid and forecast.
func BenchmarkRealLog(b *testing.B) {
	for _, grid := range []string{"ger", "gb"} {
		for _, model := range []string{"empirical", "deepar", "oracle"} {
			b.Run(grid+"/"+model, func(b *testing.B) {
				for _, trial := range studytest.Run(b, Study, kthSpec(b, grid+"_ci.csv"), "policies=[best-window, planner]", "params.forecast.model="+model) {
					m := trial.Metrics
					b.ReportMetric(100*m["saving"]/m["backfill_objective"], trial.Policy+"-%-saved")
					b.ReportMetric(m["added_wait_s"]/3600, trial.Policy+"-h-added")
					b.ReportMetric(100*(1-m["objective_bound"]/m["backfill_objective"]), "bound-%")
				}
			})
		}
	}
}

// BenchmarkTrial gives the CPU time of a whole trial of a million jobs, and its ratio to that of a tenth of the jobs on a tenth of the nodes.
func BenchmarkTrial(b *testing.B) {
	for _, policy := range []string{"backfill", "planner"} {
		b.Run(policy, func(b *testing.B) {
			var seconds [2]float64
			for i, scale := range []int{1, 10} {
				spec := strings.Join([]string{
					"study: cluster", "policies: [" + policy + "]",
					fmt.Sprintf("inputs: {jobs: {generate: {per_day: %d}}, carbon: {generate: {start: 2024-12-01, days: 420}}}", scale*274),
					fmt.Sprintf("params: {start: 2025-01-01, days: 365, site: {nodes: %d}}", scale*100),
				}, "\n")
				seconds[i] = studytest.CPUSeconds(b, func() { studytest.Run(b, Study, spec) })
			}
			b.ReportMetric(seconds[1], "cpu-s")
			b.ReportMetric(seconds[1]/seconds[0], "times-a-tenth")
		})
	}
}
