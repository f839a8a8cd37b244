//go:build unix

package grid

import (
	"fmt"
	"math"
	"runtime"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat"

	griddata "github.com/wattflow/wattflow/datasets/grid"
	"github.com/wattflow/wattflow/internal/study/studytest"
)

func generatedResources(b *testing.B, n int, churn float64) []griddata.Resource {
	resources, err := griddata.ResourceSource{Generate: &griddata.ResourceGenerator{
		Count: n, SpeedRatio: 8, PriceExponent: 1, PriceRatio: 4, MinSecurity: 0.5, MinReliability: 0.6, MaxMemoryGB: 64, Churn: churn, StayS: 500_000,
	}}.Load(b.Context(), 1, nil)
	if err != nil {
		b.Fatal(err)
	}
	return resources
}

func loadJobs(b *testing.B, source griddata.JobSource) []griddata.Job {
	jobs, err := source.Load(b.Context(), 1, nil)
	if err != nil {
		b.Fatal(err)
	}
	return jobs
}

// BenchmarkBraun runs search with its defaults on the twelve matrices.
func BenchmarkBraun(b *testing.B) {
	for _, m := range braunMatrices(b) {
		b.Run(m.name, func(b *testing.B) {
			for b.Loop() {
				var schedule []attempt
				b.ReportMetric(studytest.CPUSeconds(b, func() { schedule = run(b, m.in, failureModel{}, "search", defaults) }), "cpu-s")
				b.ReportMetric(1000*studytest.CPUSeconds(b, func() { boundsOf(b, m.in) }), "bound-cpu-ms")
				metrics := judged(b, m.in, failureModel{}, schedule)
				b.ReportMetric(100*(metrics.MakespanS/m.makespans["best-known"]-1), "%above-best-known")
				b.ReportMetric(100*(1-metrics.MakespanBoundS/braunRelaxations[m.name]), "%bound-below-LP")
			}
		})
	}
}

// BenchmarkOtherMatrices runs search on shapes that its constants were not chosen on.
func BenchmarkOtherMatrices(b *testing.B) {
	for _, g := range []griddata.MatrixGenerator{{Jobs: 200, Resources: 5, Consistency: "consistent"}, {Jobs: 2048, Resources: 64, Consistency: "semi"}} {
		b.Run(fmt.Sprintf("%dx%d", g.Jobs, g.Resources), func(b *testing.B) {
			g.JobRange, g.ResourceRange = 3000, 1000
			m, err := griddata.MatrixSource{Generate: &g}.Load(b.Context(), 1, nil)
			if err != nil {
				b.Fatal(err)
			}
			for in := fromMatrix(m); b.Loop(); {
				b.ReportMetric(studytest.CPUSeconds(b, func() {
					for _, name := range []string{"min-min", "search"} {
						metrics := judged(b, in, failureModel{}, run(b, in, failureModel{}, name, defaults))
						b.ReportMetric(100*(metrics.MakespanS/metrics.MakespanBoundS-1), name+"-%above-bound")
					}
				}), "cpu-s")
			}
		})
	}
}

// BenchmarkScale gives matrix a million jobs on a thousand resources, and a tenth as many.
func BenchmarkScale(b *testing.B) {
	const repeats = 3
	for _, c := range []struct {
		name string
		jobs griddata.JobGenerator
	}{
		{"half-load", griddata.JobGenerator{GapS: 0.06}},
		{"long-queue", griddata.JobGenerator{}},
		// A third of these jobs fit nowhere, and a tenth fit under 1% of the resources.
		{"choosy", griddata.JobGenerator{GapS: 0.06, Demanding: 1, MaxMemoryGB: 80, MaxTrust: 1.1}},
		{"choosy-long-queue", griddata.JobGenerator{Demanding: 1, MaxMemoryGB: 80, MaxTrust: 1.1}},
	} {
		b.Run(c.name, func(b *testing.B) {
			c.jobs.Count, c.jobs.WorkS, c.jobs.WorkSpread = 1_000_000, 100, 0.5
			jobs, resources := loadJobs(b, griddata.JobSource{Generate: &c.jobs}), generatedResources(b, 1000, 0)
			tenth, in := fromTables(jobs[:len(jobs)/10], resources, false), fromTables(jobs, resources, false)
			for b.Loop() {
				var schedule []attempt
				var before, after runtime.MemStats
				small := studytest.CPUSeconds(b, func() {
					for range repeats {
						run(b, tenth, failureModel{}, "matrix", defaults)
					}
				}) / repeats
				runtime.ReadMemStats(&before)
				large := studytest.CPUSeconds(b, func() { schedule = run(b, in, failureModel{}, "matrix", defaults) })
				runtime.ReadMemStats(&after)
				b.ReportMetric(large, "cpu-s")
				b.ReportMetric(large/small, "x-a-tenth")
				b.ReportMetric(float64(after.TotalAlloc-before.TotalAlloc)/1e6, "allocated-MB")
				b.ReportMetric(studytest.CPUSeconds(b, func() { b.ReportMetric(float64(judged(b, in, failureModel{}, schedule).Unserved), "unserved") }), "referee+bound-cpu-s")
			}
		})
	}
}

// BenchmarkLogs runs every policy on two logs of the Parallel Workloads Archive,
// with failures, on grids of which a fifth joins and leaves.
func BenchmarkLogs(b *testing.B) {
	for _, c := range []struct {
		log       string
		resources int
	}{{"NASA-iPSC-1993-3.1-cln", 20}, {"LCG", 5}, {"LCG", 100}, {"LCG", 1000}} {
		b.Run(fmt.Sprintf("%.4s-%d", c.log, c.resources), func(b *testing.B) {
			jobs := loadJobs(b, griddata.JobSource{Path: dataFile(b, "grid/swf/"+c.log+".swf.gz")})
			in, l := fromTables(jobs, generatedResources(b, c.resources, 0.2), true), newFailureModel(true, 1)
			for _, p := range policies {
				b.Run(p.Name, func(b *testing.B) {
					for b.Loop() {
						var schedule []attempt
						b.ReportMetric(studytest.CPUSeconds(b, func() { schedule = run(b, in, l, p.Name, defaults) }), "cpu-s")
						m := judged(b, in, l, schedule)
						b.ReportMetric(m.MakespanS/m.MakespanBoundS, "x-bound")
						b.ReportMetric(m.MeanCompletionS, "mean-completion-s")
					}
				})
			}
		})
	}
}

// BenchmarkSmallTrial is the cost of a trial of 100 jobs on 5 resources, with its instance and bound.
func BenchmarkSmallTrial(b *testing.B) {
	source := griddata.JobSource{Generate: &griddata.JobGenerator{Count: 100, WorkS: 100, WorkSpread: 0.5, GapS: 5, Demanding: 0.5, MaxTrust: 0.5}}
	for _, p := range policies {
		b.Run(p.Name, func(b *testing.B) {
			const trials = 100
			for b.Loop() {
				b.ReportMetric(1000.0/trials*studytest.CPUSeconds(b, func() {
					for seed := range int64(trials) {
						in, l := fromTables(loadJobs(b, source), generatedResources(b, 5, 0), true), newFailureModel(true, seed)
						judged(b, in, l, run(b, in, l, p.Name, defaults))
					}
				}), "cpu-ms/trial")
			}
		})
	}
}

// BenchmarkJobCount fits mean completion time to a power of the job count, in the shipped example.
func BenchmarkJobCount(b *testing.B) {
	for b.Loop() {
		trials := studytest.Run(b, Study, studytest.Shipped(b, "grid"), "detail=none")
		for _, p := range policies {
			var means, logCounts, logMeans []float64
			for jobs := 25; jobs <= 800; jobs *= 2 {
				mean := trials.Of(p.Name).At("inputs.jobs.generate.count", jobs).Mean("mean_completion_s")
				means, logCounts, logMeans = append(means, mean), append(logCounts, math.Log(float64(jobs))), append(logMeans, math.Log(mean))
			}
			_, exponent := stat.LinearRegression(logCounts, logMeans, nil, false)
			b.Logf("%-11s mean completion %.0f s, exponent %.2f", p.Name, means, exponent)
		}
	}
}

// BenchmarkComparison prints each policy's means in the study's own example, with
// a star where the paired difference from matrix is outside its 95% interval.
func BenchmarkComparison(b *testing.B) {
	const seeds, studentT = 30, 2.045
	metrics := []string{"makespan_s", "mean_completion_s", "cost", "mean_trust", "lost_work_s", "energy_kwh"}
	for b.Loop() {
		trials := studytest.Run(b, Study, example, "detail=none", fmt.Sprint("seeds=", seeds))
		for _, gap := range []int{3, 10} {
			var table strings.Builder
			for _, p := range policies {
				fmt.Fprintf(&table, "\n%-11s", p.Name)
				for _, metric := range metrics {
					values := trials.Of(p.Name).At("inputs.jobs.generate.gap_s", gap).Values(metric)
					differences := slices.Clone(values)
					for i, baseline := range trials.Of("matrix").At("inputs.jobs.generate.gap_s", gap).Values(metric) {
						differences[i] -= baseline
					}
					mean, sd := stat.MeanStdDev(differences, nil)
					fmt.Fprintf(&table, " %10.5g%c", stat.Mean(values, nil), " *"[count(math.Abs(mean) > studentT*sd/math.Sqrt(seeds))])
				}
			}
			b.Logf("a job every %d s: %v%s", gap, metrics, &table)
		}
	}
}
