package policy_test

import (
	"fmt"
	"runtime"
	"testing"
	"time"

	"github.com/wattflow/wattflow/internal/energy/batch"
	"github.com/wattflow/wattflow/internal/energy/batch/batchtest"
	"github.com/wattflow/wattflow/internal/energy/batch/policy"
	"github.com/wattflow/wattflow/internal/energy/site/sitetest"
	"github.com/wattflow/wattflow/internal/testenv"
)

// BenchmarkYear simulates a year of 100,000 jobs on 400 nodes, and of a million on 4,000. At a
// load of 1.2 the queue grows all year. Its memory is all that the process has taken so far.
func BenchmarkYear(b *testing.B) {
	for _, load := range []float64{0.7, 1.2} {
		for _, name := range []string{policy.BackfillName, policy.PlannerName} {
			b.Run(fmt.Sprintf("load-%g/%s", load, name), func(b *testing.B) {
				for b.Loop() {
					small, large := yearSeconds(b, name, load, 1), yearSeconds(b, name, load, 10)
					var memory runtime.MemStats
					runtime.ReadMemStats(&memory)
					b.ReportMetric(large, "cpu-s/million")
					b.ReportMetric(large/small, "times-a-tenth")
					b.ReportMetric(float64(memory.Sys)/1e6, "MB")
				}
			})
		}
	}
}

func yearSeconds(b *testing.B, name string, load float64, scale int) float64 {
	w := batchtest.NewWorld(400*scale, sitetest.June, 365)
	w.Step = 15 * time.Minute
	w.Generate(b, 1, load, 274*scale)
	joinWave(b, w, 400)
	runtime.GC()
	before := testenv.CPUTime()
	w.Run(b, newPolicy(b, w, name))
	return (testenv.CPUTime() - before).Seconds()
}

// BenchmarkStep is a controller's first step over 50,000 pending jobs, with the storing of the
// state. The machine is large enough that the planner must weigh each of them.
func BenchmarkStep(b *testing.B) {
	w := batchtest.NewWorld(200_000, sitetest.June, 1)
	w.Step = 15 * time.Minute
	w.Generate(b, 1, 0.5, 50_000)
	joinWave(b, w, 400)
	var pending []batch.Pending
	for _, j := range w.Jobs[:50_000] {
		j.Submit = 0
		pending = append(pending, batch.Pending{Job: j.Job})
	}
	for _, name := range []string{policy.BestWindowName, policy.PlannerName} {
		b.Run(name, func(b *testing.B) {
			before := testenv.CPUTime()
			for b.Loop() {
				p := newPolicy(b, w, name)
				_, err := p.Decide(b.Context(), batch.Observation{
					Now: time.Minute, Arrived: pending, Finished: w.Earlier[len(w.Earlier)-50_000:], Queue: batch.Snapshot(time.Minute, pending, nil),
					Present: w.Record.Steps[w.Record.Origin], Past: w.Record.Past(), Outlook: w.Outlook(),
				})
				sitetest.Must(b, err)
				_, err = p.Store()
				sitetest.Must(b, err)
			}
			b.ReportMetric((testenv.CPUTime()-before).Seconds()/float64(b.N), "cpu-s")
		})
	}
}
