package carbon

import (
	"fmt"
	"math"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/wattflow/wattflow/internal/study"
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
		{"germany-weather", []string{"policies=planner", fmt.Sprintf("inputs.weather={path: %q, delay: 5h}", testenv.Data(b, "benchmarks/carboncast/DE_weather.parquet"))}},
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

// stressSpec is a mid-size cluster's year, in steps of 15 minutes.
const stressSpec = `
study: carbon
inputs:
  solar: {generate: {start: 2024-05-01, days: 420, capacity_w: %[1]d}}
  carbon: builtin:synthetic-carbon
  price: builtin:synthetic-price
  tasks: {generate: {per_day: %[2]d, work_s: 14400, work_spread: 1, max_nodes: 24, slack: 24h}}
policies: [immediate, planner]
params:
  start: 2024-06-01
  days: 365
  step: 15m
  objective: 100/t
  site: {nodes: %[3]d, idle_w: 100, max_w: 500, pue: 1.2}
  battery: {kwh: %[4]d, kw: %[5]d}
  forecast: {model: seasonal-naive}
`

// stressYear returns the CPU seconds of each policy with the bound, for some tens of thousands of jobs on a site in proportion.
func stressYear(b *testing.B, size int) (immediate, planner float64) {
	spec := parse(b, fmt.Sprintf(stressSpec, 40_000*size, 274*size/10, 100*size, 50*size, 25*size))
	session := &study.Session{Memo: new(study.Memo), Store: newCheckpointStore(), Threads: func() int { return 1 }}
	cursor, began := spec.Cursor(study.FindTools()), testenv.CPUSeconds(b)
	var seconds [2]float64
	for i := range seconds {
		trial := cursor.At(i)
		must(b, trial.Err)
		_, err := session.Verdict(b.Context(), trial.Last)
		must(b, err)
		seconds[i] = testenv.CPUSeconds(b) - began // the planner's includes all of immediate's, whose bound it shares
	}
	return seconds[0], seconds[1]
}

// BenchmarkScale times 100,000 jobs on 1,000 nodes, and compares with a tenth of both.
func BenchmarkScale(b *testing.B) {
	_, small := stressYear(b, 1)
	immediate, planner := stressYear(b, 10)
	b.ReportMetric(planner, "cpu-s")
	b.ReportMetric(planner/immediate, "x-immediate")
	b.ReportMetric(planner/small, "x-a-tenth")
	b.ReportMetric(float64(testenv.PeakMemory())/1e6, "peak-MB")
}

// BenchmarkWaitAwhile runs the year of "Let's Wait Awhile" (Middleware 2021) on the true carbon. With
// nodes to spare, best-slots is then the optimum, and must give the saving that the authors' data allows.
func BenchmarkWaitAwhile(b *testing.B) {
	read := func(name string) string {
		data, err := os.ReadFile(testenv.Data(b, name))
		must(b, err)
		return string(data)
	}
	quarterHours := regexp.MustCompile(`.*:[14]5:00,.*\n`) // the authors leave them out
	for _, c := range []struct {
		country string
		pauses  bool
		optimum float64
	}{{"ger", false, 5.92}, {"ger", true, 8.04}, {"gb", false, 6.66}, {"gb", true, 9.23}, {"fr", false, 4.87}, {"fr", true, 6.26}} {
		b.Run(fmt.Sprintf("%s/pauses=%t", c.country, c.pauses), func(b *testing.B) {
			carbon := quarterHours.ReplaceAllString(read("carbon/intensity/"+c.country+"_ci.csv"), "")
			jobs := strings.ReplaceAll(read("benchmarks/waitawhile/jobs.csv"), "True", fmt.Sprint(c.pauses))
			trials := studytest.Run(b, Study, fmt.Sprintf(`
study: carbon
inputs: {carbon: %s, tasks: %s}
policies: [best-slots, planner]
params: {start: 2020-01-01, days: 366, site: {nodes: 1000, max_w: 1000}, forecast: {model: oracle}}
detail: none
`, write(b, carbon), write(b, jobs)))
			best := trials[0].Metrics
			optimum, share := 100*best["saving"]/(best["saving"]+best["objective"]), 100*trials[1].Metrics["saving"]/best["saving"]
			b.ReportMetric(share, "%-of-optimum")
			if math.Abs(optimum-c.optimum) > 0.01 || share < 99 {
				b.Errorf("the planner wins %.2f%% of an optimum of %.3f%%, want 99%% of %v%%", share, optimum, c.optimum)
			}
		})
	}
}
