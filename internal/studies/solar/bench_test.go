//go:build unix

package solar

import (
	"fmt"
	"math"
	"testing"
	"time"

	"github.com/wattflow/wattflow/datasets"
	"github.com/wattflow/wattflow/internal/energy/tasks"
	"github.com/wattflow/wattflow/internal/numeric/rng"
	"github.com/wattflow/wattflow/internal/study/studytest"
	"github.com/wattflow/wattflow/internal/testenv"
)

// crowdedDay has one-minute steps of broken cloud, and tasks that bring twice the
// work that the node can do, however many they are; so its queue grows with them.
func crowdedDay(count int, deadline func(arrival, chance float64) float64) world {
	r := rng.New(1, "crowd")
	sky := func(k int) float64 { return max(0, -1000*math.Cos(float64(k)/1440*2*math.Pi)) }
	solarW := make([]float64, 1440)
	for k := range solarW {
		solarW[k] = sky(k) * (0.6 + 0.2*r.Float64())
	}
	s := testSite(node{0, 1000}, time.Minute, 0, solarW...)
	all, meanWork := make([]tasks.Task, count), 2*s.workBy(s.steps.End)/float64(count)
	for i := range all {
		arrival := s.steps.End * (float64(i) + r.Float64()) / float64(count)
		all[i] = tasks.Task{Arrival: arrival, Deadline: deadline(arrival, r.Float64()), Work: meanWork * (0.5 + r.Float64())}
		all[i].Kind = []datasets.TaskKind{datasets.Tolerant, datasets.Scheduled}[r.IntN(2)]
	}
	forecasts := foresee(s, 60, 1440, func(k int) []float64 { return []float64{0.5 * sky(k), 0.9 * sky(k)} })
	return world{s, testLoad(all...), forecasts, 8 * time.Hour}
}

// BenchmarkMillionTasks times scheduling and judging a million tasks in one day,
// and divides by the time of a tenth as many.
func BenchmarkMillionTasks(b *testing.B) {
	for _, c := range []struct {
		name     string
		deadline func(arrival, chance float64) float64
	}{
		{"midnight", func(float64, float64) float64 { return 24 * hour }},
		{"scattered", func(arrival, chance float64) float64 { return arrival + 60 + chance*12*hour }},
	} {
		few, many := crowdedDay(100_000, c.deadline), crowdedDay(1_000_000, c.deadline)
		for _, p := range policies {
			b.Run(c.name+"/"+p.Name, func(b *testing.B) {
				var million, tenths float64
				for b.Loop() {
					million += studytest.CPUSeconds(b, func() { many.play(b, p.Name) })
					tenths += studytest.CPUSeconds(b, func() {
						for range 10 {
							few.play(b, p.Name)
						}
					})
				}
				b.ReportMetric(0, "ns/op")
				b.ReportMetric(million/float64(b.N), "cpu-s/million")
				b.ReportMetric(10*million/tenths, "x-a-tenth")
			})
		}
	}
}

// BenchmarkSweptTrial times whole trials of the paper's size, from planning to the
// verdict, in a sweep where no two share a schedule or a bound.
func BenchmarkSweptTrial(b *testing.B) {
	const trials = 500
	for _, p := range policies {
		b.Run(p.Name, func(b *testing.B) {
			spec := fmt.Sprintf(`
name: sweep
study: solar
inputs: {solar: {generate: {days: 14, step: 10m}}, tasks: {generate: ml}}
policies: [%s]
params: {forecast: {model: empirical}}
sweep: {params.node.max_w: {from: 1001, to: %d, step: 1}}
detail: none
`, p.Name, 1000+trials)
			var seconds float64
			for b.Loop() {
				seconds += studytest.CPUSeconds(b, func() { studytest.Run(b, Study, spec) })
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(seconds*1000/float64(b.N*trials), "cpu-ms/trial")
		})
	}
}

// onThePlants runs the stand-ins for the paper's plants with both task lists, and
// reports on each pair's trials, which have three seeds of DeepAR.
func onThePlants(b *testing.B, days int, report func(b *testing.B, paperGain float64, trials studytest.Trials)) {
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
			b.Run(fmt.Sprintf("plant%d/%s", plant+1, kind), func(b *testing.B) {
				b.ReportMetric(0, "ns/op")
				report(b, paperGains[kind][plant], trials[i*len(trials)/2:][:len(trials)/2])
			})
		}
	}
}

// BenchmarkPaperGains sets the gain of predictive over reactive, on the last day, beside the paper's.
func BenchmarkPaperGains(b *testing.B) {
	onThePlants(b, 1, func(b *testing.B, paperGain float64, trials studytest.Trials) {
		const used = "solar_utilisation"
		for _, name := range []string{"reactive", "predictive", "forward"} {
			b.ReportMetric(trials.Of(name).Mean(used), name)
		}
		b.ReportMetric(100*(trials.Of("predictive").Mean(used)/trials.Of("reactive").Mean(used)-1), "gain-%")
		b.ReportMetric(paperGain, "paper-gain-%")
		b.ReportMetric(trials.Of("lazy").Mean(used)/trials.Of("lazy").Mean("share_of_bound"), "bound") // with no idle power, energy follows work
	})
}

// BenchmarkFiveDays compares the policies' work and handovers over the last five days.
func BenchmarkFiveDays(b *testing.B) {
	onThePlants(b, 5, func(b *testing.B, _ float64, trials studytest.Trials) {
		for _, p := range policies {
			b.ReportMetric(100*trials.Of(p.Name).Mean("share_of_bound"), p.Name+"-%-of-bound")
			b.ReportMetric(trials.Of(p.Name).Mean("handovers"), p.Name+"-handovers")
		}
	})
}
