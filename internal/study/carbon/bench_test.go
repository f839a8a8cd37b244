package carbon

import (
	"fmt"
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
  %s
policies: [%s]
params:
  timezone: Europe/Zurich
  start: 2020-01-22
  days: 342
  objective: %s
  site: {nodes: 40, idle_w: 100, max_w: 600, pue: 1.2}
  battery: {kwh: 40, kw: 20}
  forecast: {samples: 20, history: 504h}
detail: none
`

// BenchmarkYear reports each policy's share of the saving that the bound allows.
func BenchmarkYear(b *testing.B) {
	needSolver(b)
	const (
		shifting = "best-window, planner"
		models   = `{name: oracle, use: planner, params: {forecast: {model: oracle}}},
  {name: naive, use: planner, params: {forecast: {model: seasonal-naive}}}`
	)
	sun, prices := testenv.Data(b, "solar/plain/aargau_a_2019.csv"), testenv.Data(b, "carbon/providers/entsoe_day_ahead_DE-LU_2020.csv")
	exports := fmt.Sprintf("export_price: {path: %q, max_gap: 26h}", prices)
	for _, c := range []struct{ name, grid, objective, exports, policies string }{
		{"germany", "ger", "carbon", exports, shifting},
		{"prices", "ger", "cost", "", shifting},
		{"france", "fr", "carbon", exports, shifting},
		{"britain", "gb", "carbon", exports, shifting},
		{"germany-models", "ger", "carbon", exports, models},
	} {
		b.Run(c.name, func(b *testing.B) {
			carbon := testenv.Data(b, "carbon/intensity/"+c.grid+"_ci.csv")
			for _, trial := range studytest.Run(b, Study, fmt.Sprintf(yearSpec, sun, carbon, prices, c.exports, c.policies, c.objective)) {
				m := trial.Metrics
				b.ReportMetric(100*m["share_of_bound"], trial.Policy+"-%-of-bound")
				b.ReportMetric(m["shifting_saving"], trial.Policy+"-shifting")
				b.ReportMetric(m["battery_saving"], trial.Policy+"-battery")
				b.ReportMetric(m["objective"]+m["saving"], "immediate")
				b.ReportMetric(m["objective_bound"], "bound")
			}
		})
	}
}
