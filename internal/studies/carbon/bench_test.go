package carbon

import (
	"fmt"
	"slices"
	"testing"

	"github.com/wattflow/wattflow/internal/study/studytest"
	"github.com/wattflow/wattflow/internal/testenv"
)

// yearSpec is the Aargau plant with 10,260 tasks, from three weeks into its one year of data.
const yearSpec = `
study: carbon
inputs:
  solar: {path: %q, year: 2020}
  carbon: %q
  price: {path: %q, max_gap: 26h}
  base_load: 3000
  tasks: {generate: {per_day: 30, work_s: 7200, work_spread: 0.6, max_nodes: 8, slack: 24h, scheduled: 0.3, sensitive: 0.1}}
policies:
  - best-window
  - planner
params:
  timezone: Europe/Zurich
  start: 2020-01-22
  days: 342
  site: {nodes: 40, idle_w: 100, max_w: 600, pue: 1.2}
  battery: {kwh: 40, kw: 20}
  forecast: {samples: 20, history: 504h}
detail: none
`

// BenchmarkYear reports each policy's share of the saving that the bound allows.
func BenchmarkYear(b *testing.B) {
	data := func(name string) string { return testenv.Data(b, "carbon/"+name+".csv") }
	spec := fmt.Sprintf(yearSpec, testenv.Data(b, "solar/plain/aargau_a_2019.csv"), data("intensity/ger_ci"), data("providers/entsoe_day_ahead_DE-LU_2020"))
	// No constant of the planner was chosen on these.
	elsewhere := []string{
		"inputs.solar={path: builtin:greensboro, year: 2021, capacity_w: 40000}", "params.start=2022-01-22", "params.days=140",
		fmt.Sprintf("inputs.carbon={path: %q, column: Carbon Intensity gCO₂eq/kWh (direct)}", data("providers/US-CAL-CISO_2022_hourly")),
		"inputs.price=0.2",
	}
	for _, c := range []struct {
		name string
		sets []string
	}{
		{"germany", nil},
		{"france", []string{"inputs.carbon=" + data("intensity/fr_ci")}},
		{"britain", []string{"inputs.carbon=" + data("intensity/gb_ci")}},
		{"prices", []string{"params.objective=cost"}},
		{"germany-naive", []string{"policies=planner", "params.forecast.model=seasonal-naive"}},
		{"germany-oracle", []string{"policies=planner", "params.forecast.model=oracle"}},
		{"california", elsewhere},
		{"poland", slices.Concat(elsewhere, []string{"inputs.price=" + data("providers/entsoe_day_ahead_PL_2022"), "params.objective=cost"})},
	} {
		b.Run(c.name, func(b *testing.B) {
			began := testenv.CPUSeconds(b)
			for _, trial := range studytest.Run(b, Study, spec, c.sets...) {
				m := trial.Metrics
				b.ReportMetric(100*m["share_of_bound"], trial.Policy+"-%-of-bound")
				b.ReportMetric(m["shifting_saving"], trial.Policy+"-shifting")
				b.ReportMetric(m["battery_saving"], trial.Policy+"-battery")
				b.ReportMetric(m["objective"]+m["saving"], "immediate")
				b.ReportMetric(m["objective_bound"], "bound")
			}
			b.ReportMetric(testenv.CPUSeconds(b)-began, "cpu-s")
		})
	}
}
