package runner

import (
	"fmt"
	"testing"
	"time"

	"github.com/wattflow/wattflow/config"
	"github.com/wattflow/wattflow/internal/base/param"
	"github.com/wattflow/wattflow/internal/report"
	"github.com/wattflow/wattflow/internal/store"
	"github.com/wattflow/wattflow/internal/study"
	"github.com/wattflow/wattflow/internal/testenv/fakes3"
	"github.com/wattflow/wattflow/internal/testenv/toy"
)

// BenchmarkCachedRunOnABucket does all that a new process asks of the store for a run whose
// stages are all there: submit, plan, publish and download. Each pack holds one trial, and
// each request takes 20 ms. The first run in a store, which writes the catalog, is reported apart.
func BenchmarkCachedRunOnABucket(b *testing.B) {
	for _, size := range []struct{ packs, trials int }{{15, 10}, {150, 10}, {1500, 10}, {1500, 1500}} {
		b.Run(fmt.Sprintf("packs=%d/trials=%d", size.packs, size.trials), func(b *testing.B) {
			ctx, bucket, runs := b.Context(), fakes3.Start(b, fakes3.Quirks{}), 0
			submit := func(trials int) (*Runner, Run) {
				runs++
				r := &Runner{Reporter: report.Reporter{}, Store: must(store.Open(ctx, bucket.Location)), Studies: study.Registry{toy.Study}}
				text := fmt.Sprintf("name: run%d\nstudy: toy\npolicies: [low]\nseeds: %d", runs, trials)
				spec := must(config.Parse("spec.yaml", []byte(text), nil, &param.Disk{}, r.Studies))
				experiment := NewExperiment(spec)
				must(0, experiment.Submit(ctx, r.Store, spec.Files))
				return r, Run{Experiment: experiment.ID, ID: experiment.ID}
			}
			r, run := submit(size.packs)
			w := must(r.begin(ctx, run, Attempt{}))
			for trial := range trialsOf(w.cursor, Spans{{0, size.packs}}) {
				must(0, w.ensure(ctx, trial, study.Evaluate))
				must(0, w.view.Flush())
			}
			bucket.Latency.Store(int64(20 * time.Millisecond))
			cachedRun := func() {
				r, run := submit(size.trials)
				must(r.LookUp(ctx, run, Attempt{}))
				result := must(r.Publish(ctx, run, Attempt{}))
				must(0, result.Download(ctx, r.Store, b.TempDir()))
				if count := result.Stages[position(study.Evaluate)]; count != (Count{Cached: size.trials}) {
					b.Fatalf("the verdicts were %+v", count)
				}
			}
			began := time.Now()
			cachedRun()
			first := time.Since(began)
			bucket.Requests.Store(0)
			for b.Loop() {
				cachedRun()
			}
			b.ReportMetric(first.Seconds(), "first-s")
			b.ReportMetric(float64(bucket.Requests.Load())/float64(b.N), "requests/op")
		})
	}
}
