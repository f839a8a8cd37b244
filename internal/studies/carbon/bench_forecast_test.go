package carbon

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/wattflow/wattflow/internal/study/studytest"
	"github.com/wattflow/wattflow/internal/testenv"
)

// gridSpec is a site with no panels and no battery, in the third quarter of 2021.
const gridSpec = `
study: carbon
inputs:
  carbon: %q
  tasks: {generate: {per_day: 30, work_s: 7200, work_spread: 0.6, max_nodes: 8, slack: 24h, scheduled: 0.3, sensitive: 0.1}}
policies: planner
params: {start: 2021-07-01, days: 91, site: {nodes: 40, idle_w: 100, max_w: 600, pue: 1.2}}
detail: none
`

// BenchmarkForecastWorth reports the share of the possible saving that each forecast wins on
// three of CarbonCast's grids. Only the ensemble is given the weather, five hours after each run's nominal time.
func BenchmarkForecastWorth(b *testing.B) {
	for _, grid := range []string{"DE", "CISO", "ERCO"} {
		data := func(name string) string { return testenv.Data(b, "benchmarks/carboncast/"+grid+name) }
		b.Run(grid, func(b *testing.B) {
			spec := fmt.Sprintf(gridSpec, data("_carbon.csv.gz"))
			for _, trial := range studytest.Run(b, Study, spec+"sweep: {params.forecast.model: [seasonal-naive, deepar, oracle]}") {
				b.ReportMetric(100*trial.Metrics["share_of_bound"], fmt.Sprint(trial.Point["params.forecast.model"], "-%-of-bound"))
			}
			trial := studytest.Run(b, Study, spec, fmt.Sprintf("inputs.weather={path: %q, delay: 5h}", data("_weather.parquet")))[0]
			b.ReportMetric(100*trial.Metrics["share_of_bound"], "ensemble-%-of-bound")
		})
	}
}

const gaiaWeekSpec = `
study: carbon
inputs: {carbon: %q, tasks: %s}
policies: [best-window, planner]
params:
  start: %s
  days: 8
  site: {nodes: 1000, idle_w: 0, max_w: 1000}
  forecast: {history: 672h}
sweep: {params.forecast.model: [seasonal-naive, deepar, ensemble]}
detail: none
`

// BenchmarkAYearOfGAIAWeeks moves GAIA's week of jobs to every other week of 2022, from
// February on, and reports the share of South Australia's carbon that each forecast saves. There is no weather.
func BenchmarkAYearOfGAIAWeeks(b *testing.B) {
	jobs, err := os.ReadFile(testenv.Data(b, "benchmarks/gaia/jobs.csv"))
	if err != nil {
		b.Fatal(err)
	}
	published := time.Date(2022, 10, 19, 0, 0, 0, 0, time.UTC)
	saved, emitted := map[string]float64{}, map[string]float64{}
	for week := -36; week < 9; week += 2 {
		var dates []string
		for day := range 12 {
			dates = append(dates, published.AddDate(0, 0, day).Format(time.DateOnly), published.AddDate(0, 0, 7*week+day).Format(time.DateOnly))
		}
		moved := studytest.File(b, "jobs.csv", strings.NewReplacer(dates...).Replace(string(jobs)))
		for _, trial := range studytest.Run(b, Study, fmt.Sprintf(gaiaWeekSpec, testenv.Data(b, "benchmarks/gaia/carbon.csv"), moved, dates[1])) {
			name := fmt.Sprint(trial.Policy, "/", trial.Point["params.forecast.model"])
			saved[name] += trial.Metrics["saving"]
			emitted[name] += trial.Metrics["saving"] + trial.Metrics["objective"]
		}
	}
	for name := range saved {
		b.ReportMetric(100*saved[name]/emitted[name], name+"-%-saved")
	}
}
