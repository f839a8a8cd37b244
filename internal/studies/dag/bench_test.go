//go:build unix

package dag

import (
	"encoding/json"
	"fmt"
	"math"
	"path/filepath"
	"runtime"
	runtimemetrics "runtime/metrics"
	"testing"
	"time"

	"gonum.org/v1/gonum/stat"

	"github.com/wattflow/wattflow/datasets/dags"
	"github.com/wattflow/wattflow/internal/study/studytest"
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
func measure(b *testing.B, in *instance, s setting, chosen builtin) usage {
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

func eachPolicy(b *testing.B, report func(*testing.B, builtin)) {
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
			eachPolicy(b, func(b *testing.B, p builtin) {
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
			eachPolicy(b, func(b *testing.B, p builtin) {
				u := measure(b, shape.in, shape.setting, p)
				b.ReportMetric(u.cpuS, "cpu-s")
				b.ReportMetric(u.wallS, "wall-s")
				b.ReportMetric(u.toBound, "x-bound")
			})
		})
	}
}

// series collects numbers by name, and reports their means.
type series map[string][]float64

func (s series) add(name string, value float64) { s[name] = append(s[name], value) }

func (s series) report(b *testing.B) {
	for name, values := range s {
		b.ReportMetric(stat.Mean(values, nil), name)
	}
	b.ReportMetric(0, "ns/op")
}

// compare adds how search does on one instance against the best of the other
// policies that meet the deadline, and how much the bound leaves it to gain.
func (s series) compare(b *testing.B, scores map[string]map[string]float64) {
	rival, own := math.Inf(1), scores["search"]
	for name, m := range scores {
		if name != "search" && m["late_s"] == 0 {
			rival = min(rival, m["energy_j"])
		}
	}
	if own["energy_j"] > rival*(1+1e-9) {
		b.Errorf("search takes %g J, and another policy %g J", own["energy_j"], rival)
	}
	s.add("search-gain-%", 100*(1-own["energy_j"]/rival))
	s.add("possible-gain-%", 100*(1-own["energy_bound_j"]/rival))
	s.add("search/bound", own["energy_j"]/own["energy_bound_j"])
}

// sweep runs a spec that sweeps one input, the preset and the way of counting idle
// time, and reports each pair of the last two as a benchmark.
func sweep(b *testing.B, spec string, record func(s series, scores map[string]map[string]float64)) {
	type instance struct{ setting, input string }
	instances := map[instance]map[string]map[string]float64{}
	for _, trial := range studytest.Run(b, Study, spec) {
		key := instance{fmt.Sprint(trial.Point["params.power"], "/", trial.Point["params.idle"]), fmt.Sprint(trial.Point, trial.Seed)}
		if instances[key] == nil {
			instances[key] = map[string]map[string]float64{}
		}
		instances[key][trial.Policy] = trial.Metrics
	}
	for _, setting := range []string{"server/makespan", "server/span", "phone/makespan", "phone/span"} {
		b.Run(setting, func(b *testing.B) {
			s := series{}
			for key, scores := range instances {
				if key.setting == setting {
					s.compare(b, scores)
					record(s, scores)
				}
			}
			s.report(b)
		})
	}
}

// BenchmarkPaper runs examples/dag.yaml. Savings are those at 1 and at 40 DAGs.
func BenchmarkPaper(b *testing.B) {
	sweep(b, studytest.Shipped(b, "dag"), func(s series, scores map[string]map[string]float64) {
		count := scores["mes"]["tasks"] / 20
		for name, m := range scores {
			if count == 40 || count == 1 && (name == "meo" || name == "mes") {
				s.add(fmt.Sprintf("%s@%g-saving-%%", name, count), 100*m["saving"])
			}
		}
		if count == 1 || count == 40 {
			s.add(fmt.Sprintf("mes@%g-nodes-%%", count), 100*scores["mes"]["processor_saving"])
		}
	})
}

// BenchmarkReal schedules the reference workflows: each alone, and a format's together.
func BenchmarkReal(b *testing.B) {
	folder := testenv.Data(b, "dags")
	together := []string{folder + "/wfformat/*", folder + "/dax/*", folder + "/stg/*"}
	var alone []string
	for _, pattern := range together {
		files, err := filepath.Glob(pattern)
		if err != nil {
			b.Fatal(err)
		}
		alone = append(alone, files...)
	}
	for i, inputs := range [][]string{alone, together} {
		list, err := json.Marshal(inputs)
		if err != nil {
			b.Fatal(err)
		}
		b.Run([]string{"alone", "together"}[i], func(b *testing.B) {
			sweep(b, fmt.Sprintf(`
name: real
study: dag
policies: [traditional, heft, ees, eadus, tebus, ead-pro, meo, mes, search]
detail: none
sweep: {inputs.dags: %s, params.power: [server, phone], params.idle: [makespan, span]}
`, list), func(series, map[string]map[string]float64) {})
		})
	}
}
