//go:build unix

package e2e

import (
	"fmt"
	"os"
	"runtime"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/wattflow/wattflow/config"
	"github.com/wattflow/wattflow/internal/runner"
	"github.com/wattflow/wattflow/internal/studies"
	"github.com/wattflow/wattflow/internal/study"
)

// smallGridTrials take as long as smallTrials.
const smallGridTrials = `name: small
study: grid
inputs:
  resources: {generate: {count: 16}}
  jobs: {generate: {count: 500, gap_s: 2}}
policies: [matrix, matrix-sum, round-robin, mct]
detail: none
`

// bareLoop runs a spec's stages on all cores, with no Temporal, no store and no tables.
func bareLoop(s *site, path string, sets ...string) time.Duration {
	spec, err := config.Load(s.path(path), sets, studies.All)
	s.must(err)
	runner.CollectLessOften() // as a worker does
	const stride = 100
	var next atomic.Int64
	var loops sync.WaitGroup
	started := time.Now()
	for range runtime.GOMAXPROCS(0) {
		loops.Go(func() {
			cursor, session := spec.Cursor(config.AnyTools), study.Session{Memo: new(study.Memo)}
			for end := int(next.Add(stride)); end-stride < spec.Trials(); end = int(next.Add(stride)) {
				for number := end - stride; number < min(end, spec.Trials()); number++ {
					if _, err := session.Verdict(s.Context(), cursor.At(number).Last); err != nil {
						s.Error(err)
						return
					}
				}
			}
		})
	}
	loops.Wait()
	return time.Since(started)
}

// BenchmarkSweep sets `starter run`, from its start to its exit, against a bare loop. For CPU
// time the two run side by side, so that a busy machine slows both alike. Wall time needs an idle one.
func BenchmarkSweep(b *testing.B) {
	program(b, "starter")
	for _, clock := range []string{"cpu", "wall"} {
		b.Run(clock+"/grid", func(b *testing.B) { benchmarkSweep(b, smallGridTrials, clock == "cpu") })
		b.Run(clock+"/solar", func(b *testing.B) { benchmarkSweep(b, smallTrials, clock == "cpu") })
	}
}

func cpuTime(usage *syscall.Rusage) time.Duration {
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

func benchmarkSweep(b *testing.B, spec string, inCPUTime bool) {
	const few, many = 10_000, 100_000
	start := func(trials int) (*site, *process) {
		s := newSite(b)
		s.write("spec.yaml", spec+fmt.Sprintf("seeds: %d\n", trials/4))
		return s, s.start("run", "spec.yaml", "--json")
	}
	finish := func(p *process, trials int) *syscall.Rusage {
		<-p.exited
		equal(b, "trials evaluated", p.outcome().Stages["evaluate"].Computed, trials)
		return p.cmd.ProcessState.SysUsage().(*syscall.Rusage)
	}
	for b.Loop() {
		_, p := start(few)
		small, started := finish(p, few), time.Now()
		s, p := start(many)
		var took, bare time.Duration
		if inCPUTime {
			var before, after syscall.Rusage
			s.must(syscall.Getrusage(syscall.RUSAGE_SELF, &before))
			bareLoop(s, "spec.yaml")
			s.must(syscall.Getrusage(syscall.RUSAGE_SELF, &after))
			took, bare = cpuTime(finish(p, many)), cpuTime(&after)-cpuTime(&before)
			b.ReportMetric(1000*bare.Seconds()/many, "bare-ms/trial")
		} else {
			finish(p, many)
			took = time.Since(started)
			bare = bareLoop(s, "spec.yaml")
		}
		b.ReportMetric(took.Seconds()/bare.Seconds(), "time/bare")
		b.ReportMetric(float64(finish(p, many).Maxrss)/float64(small.Maxrss), "memory/10k")
		var bytes int64
		for _, path := range s.stored("*") {
			info, err := os.Stat(path)
			s.must(err)
			bytes += info.Size()
		}
		b.ReportMetric(float64(bytes)/1e6, "store-MB")
		b.ReportMetric(float64(len(s.stored("*"))), "files")
	}
}

// BenchmarkTwoWorkers sets two one-thread workers against one, on a compute-bound sweep.
func BenchmarkTwoWorkers(b *testing.B) {
	// The short sweep shows the cost of the server and the starter, which share the workers' cores.
	for _, seeds := range []int{400, 2000} {
		b.Run(fmt.Sprintf("seeds=%d", seeds), func(b *testing.B) { compareWorkers(b, seeds) })
	}
}

func compareWorkers(b *testing.B, seeds int) {
	s := newSite(b)
	address, _ := s.serve()
	s.write("spec.yaml", fmt.Sprintf("%sseeds: %d\n", smallTrials, seeds))
	s.env = []string{"WATTFLOW_ADDRESS=" + address, "WATTFLOW_TASK_QUEUE=scaling"}
	withOneMore := func() float64 {
		// Otherwise one worker's garbage collector would have the second core.
		s.env = append(s.env, "GOMAXPROCS=1")
		s.launch(program(b, "worker"), "--threads", "1").await(`"msg":"polling"`)
		started := time.Now()
		s.run(0, "run", "spec.yaml", "--fresh", "--set", "inputs.tasks.generate.per_day=15000")
		return time.Since(started).Seconds()
	}
	for b.Loop() {
		one, two := withOneMore(), withOneMore()
		b.ReportMetric(one, "one-worker-s")
		b.ReportMetric(one/two, "speedup")
	}
}

// BenchmarkRestart measures how long after a restart, following a kill in the
// middle of training, the next checkpoint is saved. Two seconds of that are work.
func BenchmarkRestart(b *testing.B) {
	s := newSite(b)
	s.write("spec.yaml", trainingSpec)
	program(b, "starter") // building it is no part of a restart
	var worst time.Duration
	for b.Loop() {
		started := time.Now()
		p := s.start("run", "spec.yaml", "--set", "params.forecast.batches=1000000")
		eventually(b, "a new checkpoint", func() bool { return s.checkpointedSince(started) })
		worst = max(worst, time.Since(started))
		p.kill()
	}
	b.ReportMetric(worst.Seconds(), "worst-s")
}
