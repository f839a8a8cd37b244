//go:build unix

package e2e

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
)

var (
	kills     = flag.Int("kills", 6, "how many times each chaos test kills a process")
	chaosSeed = flag.Uint64("chaos-seed", 1, "the seed of the moments and victims")
)

// chaosSpec has some training and many small trials. It grows with the kills, so
// that they fall in every stage.
func chaosSpec() string {
	batches, step := 50, "8m"
	if *kills >= 50 {
		batches, step = 150, "2m"
	}
	return fmt.Sprintf(`name: chaos
study: solar
inputs:
  solar: {generate: {days: 10, step: 30m}}
  tasks: {generate: {per_day: 200}}
policies: [reactive, forward, lazy]
seeds: %d
params:
  forecast: {model: deepar-paper, batches: %d, samples: 20}
sweep:
  params.forward_window: {from: 0h, to: 8h, step: %s}
detail: first-seed
`, 2+*kills/50, batches, step)
}

func upTo(random *rand.Rand, longest time.Duration) time.Duration {
	return time.Duration(random.Float64() * float64(longest))
}

// TestChaosOnALaptop kills the one process that is starter, worker and server. A
// run that finishes between two kills is checked, and started afresh.
func TestChaosOnALaptop(t *testing.T) {
	t.Parallel()
	want := undisturbed(t, chaosSpec())
	s, random := newSite(t), rand.New(rand.NewPCG(*chaosSeed, 0))
	s.write("spec.yaml", chaosSpec())
	run := func() *process {
		return s.start("run", "spec.yaml", "--fresh", "--out", "out", "--threads", strconv.Itoa(1+random.IntN(3)))
	}
	for killed := 0; killed < *kills; {
		p := run()
		// On a busy machine, every kill would otherwise fall in the server's start.
		if killed%3 != 0 {
			p.await("Web UI")
		}
		select {
		case <-time.After(upTo(random, 4*time.Second)):
			p.kill()
			killed++
		case <-p.exited:
			p.wait(0)
			sameTables(s, s.path("out"), want)
		}
	}
	run().wait(0)
	sameTables(s, s.path("out"), want)
}

// TestChaosWithWorkers kills the server, the workers and the starter in turn.
func TestChaosWithWorkers(t *testing.T) {
	t.Parallel()
	want := undisturbed(t, chaosSpec())
	s, random := newSite(t), rand.New(rand.NewPCG(*chaosSeed, 1))
	s.write("spec.yaml", chaosSpec())
	port := freePort(t)
	connect := []string{"--address", "127.0.0.1:" + port, "--task-queue", "chaos"}
	worker := func() *process {
		return s.launch(program(t, "worker"), append(connect, "--threads", strconv.Itoa(1+random.IntN(2)))...)
	}
	const server, starter = 0, 1
	starts := []func() *process{
		func() *process {
			p := s.start("serve", "--port", port)
			p.await("Temporal: 127.0.0.1:" + port)
			return p
		},
		func() *process {
			return s.start(slices.Concat([]string{"run", "spec.yaml", "--fresh", "--out", "out"}, connect)...)
		},
		worker, worker,
	}
	running := make([]*process, len(starts))
	revive := func() {
		for i, p := range running {
			if p != nil && p.ended() && p.cmd.ProcessState.Success() && i == starter {
				sameTables(s, s.path("out"), want)
			}
			if p == nil || p.ended() {
				running[i] = starts[i]()
			}
		}
	}
	for range *kills {
		revive()
		time.Sleep(upTo(random, 3*time.Second))
		running[random.IntN(len(running))].kill()
	}
	// What began while the server was down has ended with an error, and begins again.
	revive()
	for _, p := range running[starter+1:] {
		eventually(t, "a connection", func() bool { return p.ended() || strings.Contains(p.stderr.String(), `"msg":"polling"`) })
	}
	running[starter].kill()
	revive()
	running[starter].wait(0)
	sameTables(s, s.path("out"), want)
}
