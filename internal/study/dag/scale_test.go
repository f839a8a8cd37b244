//go:build unix

package dag

import (
	"fmt"
	"runtime"
	runtimemetrics "runtime/metrics"
	"testing"
	"time"

	"github.com/wattflow/wattflow/datasets/dags"
	"github.com/wattflow/wattflow/internal/testenv"
)

// usage is what one schedule cost. CPU time includes the garbage collector's.
type usage struct{ cpuS, allocatedMB, peakMB, wallS, toBound float64 }

func megabytes(metric string) float64 {
	sample := []runtimemetrics.Sample{{Name: metric}}
	runtimemetrics.Read(sample)
	return float64(sample[0].Value.Uint64()) / 1e6
}

// measure does what the schedule stage does, and has the referee check the result.
func measure(b *testing.B, in *instance, s setting, chosen policy) usage {
	const allocated, live = "/gc/heap/allocs:bytes", "/gc/heap/live:bytes"
	runtime.GC()
	u, began := usage{cpuS: -testenv.CPUSeconds(b), allocatedMB: -megabytes(allocated), peakMB: megabytes(live)}, time.Now()
	solved := make(chan *network)
	go func() {
		p, _ := newProblem(b.Context(), in, s)
		solved <- chosen.solve(p, defaultKnobs())
	}()
	for ticks := time.Tick(5 * time.Millisecond); ; {
		select {
		case <-ticks:
			u.peakMB = max(u.peakMB, megabytes(live))
		case n := <-solved:
			u.wallS = time.Since(began).Seconds()
			u.cpuS, u.allocatedMB = u.cpuS+testenv.CPUSeconds(b), u.allocatedMB+megabytes(allocated)
			m := newBench(b, in, s).score(b, n)
			if u.toBound = m.Energy / m.Bound; chosen.punctual && m.Late > 0 {
				b.Errorf("late by %g s", m.Late)
			}
			return u
		}
	}
}

func eachPolicy(b *testing.B, report func(*testing.B, policy)) {
	for _, p := range policies {
		b.Run(p.Name, func(b *testing.B) {
			for b.Loop() {
				report(b, p.Use)
			}
			b.ReportMetric(0, "ns/op")
		})
	}
}

// BenchmarkScale schedules DAGs of 100 tasks, and compares with a tenth as many.
func BenchmarkScale(b *testing.B) {
	s := setting{Power: presets["server"]}
	for _, count := range []int{100, 1000} {
		b.Run(fmt.Sprint(count, "-dags"), func(b *testing.B) {
			eachPolicy(b, func(b *testing.B, p policy) {
				small := measure(b, generated(b, count/10, 100, 0, 1), s, p)
				large := measure(b, generated(b, count, 100, 0, 1), s, p)
				b.ReportMetric(large.cpuS, "cpu-s")
				b.ReportMetric(large.wallS, "wall-s")
				b.ReportMetric(large.cpuS/small.cpuS, "x-time")
				b.ReportMetric(large.allocatedMB/small.allocatedMB, "x-allocated")
				b.ReportMetric(large.peakMB/small.peakMB, "x-peak")
				b.ReportMetric(large.peakMB, "peak-MB")
			})
		})
	}
}

func forkJoin(width int) *instance {
	work, edges := []float64{1, 1}, []dags.Edge{}
	for i := 2; i < width; i++ {
		work, edges = append(work, float64(1+i*7%10)), append(edges, edge(0, i, float64(1+i%9)), edge(i, 1, float64(1+i%7)))
	}
	return handMade(work, edges...)
}

// BenchmarkShapes schedules what batches cannot divide, and the dearest setting.
func BenchmarkShapes(b *testing.B) {
	server := setting{Power: presets["server"]}
	for _, shape := range []struct {
		name string
		in   *instance
		setting
	}{
		{"wide", generated(b, 1, 10_000, 1000, 1), server},
		{"fork-join", forkJoin(10_000), server},
		{"chain", generated(b, 1, 100_000, 1, 1), server},
		{"phone-span", generated(b, 100, 100, 0, 1), setting{Power: presets["phone"], Span: true}},
	} {
		b.Run(shape.name, func(b *testing.B) {
			eachPolicy(b, func(b *testing.B, p policy) {
				u := measure(b, shape.in, shape.setting, p)
				b.ReportMetric(u.cpuS, "cpu-s")
				b.ReportMetric(u.wallS, "wall-s")
				b.ReportMetric(u.toBound, "x-bound")
			})
		})
	}
}
