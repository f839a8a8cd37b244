package solar

import (
	"fmt"
	"testing"

	"github.com/wattflow/wattflow/internal/study/studytest"
	"github.com/wattflow/wattflow/internal/testenv"
)

// onThePlants runs the stand-ins for the paper's plants with both task lists, and
// reports on each pair's metrics by policy, as means over three seeds of DeepAR.
func onThePlants(b *testing.B, days int, report func(b *testing.B, paperGain float64, of map[string]map[string]float64)) {
	const seeds = 3
	paperGains := map[string][2]float64{"ml": {24.0, 26.4}, "edge": {3.6, 5.3}}
	lists := map[string]string{"ml": testenv.Data(b, "tasks/plain/ml.csv"), "edge": testenv.Data(b, "tasks/plain/edge.csv")}
	for plant, file := range []string{"plant1_mexico_city.csv", "plant2_cape_town.csv"} {
		trials := studytest.Run(b, Study, fmt.Sprintf(`
name: plants
study: solar
inputs: {solar: %q, tasks: %q}
policies: [reactive, predictive, forward, lazy, adaptive]
seeds: %d
params: {days: %d, node: {idle_w: 0, max_w: 1000}}
sweep: {inputs.tasks: [%[2]q, %[5]q]}
detail: none
`, testenv.Data(b, "solar/plain/"+file), lists["ml"], seeds, days, lists["edge"]))
		for i, kind := range []string{"ml", "edge"} {
			means := map[string]map[string]float64{}
			for _, trial := range trials[i*len(trials)/2:][:len(trials)/2] {
				if means[trial.Policy] == nil {
					means[trial.Policy] = map[string]float64{}
				}
				for name, value := range trial.Metrics {
					means[trial.Policy][name] += value / seeds
				}
			}
			b.Run(fmt.Sprintf("plant%d/%s", plant+1, kind), func(b *testing.B) {
				b.ReportMetric(0, "ns/op")
				report(b, paperGains[kind][plant], means)
			})
		}
	}
}

// BenchmarkPaperGains sets the gain of predictive over reactive, on the last day, beside the paper's.
func BenchmarkPaperGains(b *testing.B) {
	onThePlants(b, 1, func(b *testing.B, paperGain float64, of map[string]map[string]float64) {
		const used = "solar_utilisation"
		for _, name := range []string{"reactive", "predictive", "forward"} {
			b.ReportMetric(of[name][used], name)
		}
		b.ReportMetric(100*(of["predictive"][used]/of["reactive"][used]-1), "gain-%")
		b.ReportMetric(paperGain, "paper-gain-%")
		b.ReportMetric(of["lazy"][used]/of["lazy"]["share_of_bound"], "bound") // with no idle power, energy follows work
	})
}

// BenchmarkFiveDays compares the policies' work and handovers over the last five days.
func BenchmarkFiveDays(b *testing.B) {
	onThePlants(b, 5, func(b *testing.B, _ float64, of map[string]map[string]float64) {
		for name, m := range of {
			b.ReportMetric(100*m["share_of_bound"], name+"-%-of-bound")
			b.ReportMetric(m["handovers"], name+"-handovers")
		}
	})
}
