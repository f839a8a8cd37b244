//go:build unix

package outside_test

import (
	"fmt"
	"testing"

	"github.com/wattflow/wattflow/internal/studies"
	"github.com/wattflow/wattflow/internal/study/studytest"
)

// scaled holds, for each study that takes programs, a spec with some times the tasks. Where
// tasks can wait, they come in the same time, so the queue grows with them.
var scaled = map[string]func(times int) string{
	"solar": func(times int) string {
		return fmt.Sprintf("inputs: {solar: builtin:greensboro, tasks: {generate: {per_day: %d, work_s: %d}}}\n"+
			"params: {forecast: {model: empirical}}", 1374*times, 20/times)
	},
	"carbon": func(times int) string {
		return fmt.Sprintf("inputs: {carbon: builtin:synthetic-carbon, tasks: {generate: {per_day: %d, work_s: %d}}}\n"+
			"params: {start: 2025-03-01, days: 2, forecast: {model: seasonal-naive}}", 1000*times, 600/times)
	},
	"cluster": func(times int) string {
		return fmt.Sprintf("inputs: {carbon: builtin:synthetic-carbon, jobs: {generate: {load: 0.9, per_day: %d}}}\n"+
			"params: {start: 2025-03-01, days: 2, forecast: {model: seasonal-naive}}", 500*times)
	},
	"grid": func(times int) string {
		return fmt.Sprintf("inputs: {resources: {generate: {count: 10}}, jobs: {generate: {count: %d, work_s: 100, gap_s: %g}}}",
			1000*times, 5/float64(times))
	},
	"dag": func(times int) string {
		return fmt.Sprintf("inputs: {dags: {generate: {count: %d, tasks: 20}}}", 100*times)
	},
	"placement": func(times int) string {
		return fmt.Sprintf("inputs: {load: {generate: {vms: %d, days: 2}}}\nparams: {predictor: oracle, hosts: {count: %d}}", 24*times, 20*times)
	},
}

// BenchmarkTenTimesTheTasks reports the CPU time of a whole trial of each study's example
// program, in wattflow and the program together, and how many times that ten times the tasks take.
func BenchmarkTenTimesTheTasks(b *testing.B) {
	const mostTimes = 12
	for _, s := range studies.All {
		if !s.Outside {
			continue
		}
		b.Run(s.Name, func(b *testing.B) {
			if scaled[s.Name] == nil {
				b.Fatal("the study takes programs, and has no spec here")
			}
			seconds := func(times int) float64 {
				spec := fmt.Sprintf("study: %s\ndetail: none\npolicies: [%s]\n%s", s.Name, studytest.ExampleProgram(b, s), scaled[s.Name](times))
				return studytest.CPUSeconds(b, func() { studytest.Run(b, s, spec) })
			}
			var small, large float64
			for b.Loop() {
				small, large = small+seconds(1), large+seconds(10)
			}
			b.ReportMetric(small/float64(b.N), "small-cpu-s")
			b.ReportMetric(large/float64(b.N), "large-cpu-s")
			if b.ReportMetric(large/small, "times"); large > mostTimes*small {
				b.Errorf("ten times the tasks take %.1f times the CPU", large/small)
			}
		})
	}
}
