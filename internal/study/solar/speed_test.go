//go:build unix

package solar

import (
	"fmt"
	"math"
	"runtime"
	"syscall"
	"testing"
	"time"

	"github.com/wattflow/wattflow/datasets"
	"github.com/wattflow/wattflow/internal/rng"
	"github.com/wattflow/wattflow/internal/study/studytest"
	"github.com/wattflow/wattflow/internal/tasks"
)

// cpuSeconds returns the processor time that some work takes, which other load changes little.
func cpuSeconds(b *testing.B, work func()) float64 {
	used := func() float64 {
		var usage syscall.Rusage
		if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
			b.Fatal(err)
		}
		return float64(usage.Utime.Nano()+usage.Stime.Nano()) / 1e9
	}
	runtime.GC()
	start := used()
	work()
	return used() - start
}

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
					million += cpuSeconds(b, func() { many.play(b, p.Name) })
					tenths += cpuSeconds(b, func() {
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
				seconds += cpuSeconds(b, func() { studytest.Run(b, Study, spec) })
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(seconds*1000/float64(b.N*trials), "cpu-ms/trial")
		})
	}
}
