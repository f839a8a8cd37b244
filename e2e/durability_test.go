package e2e

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"testing"
	"time"
)

var (
	kills     = flag.Int("kills", 6, "how many times each chaos test kills a process")
	chaosSeed = flag.Uint64("chaos-seed", 1, "the seed of the moments and victims")
)

// trainingSpec trains for several seconds, past its first checkpoint.
const trainingSpec = `name: training
study: solar
inputs:
  solar: {generate: {days: 10, step: 30m}}
  tasks: {generate: {per_day: 200}}
policies: [reactive, forward]
params:
  forecast: {model: deepar-paper, batches: 600, samples: 20}
`

// chaosSpec has some seconds of training and some of small trials, per seed.
const chaosSpec = `name: chaos
study: solar
inputs:
  solar: {generate: {days: 10, step: 30m}}
  tasks: {generate: {per_day: 200}}
policies: [reactive, forward, lazy]
params:
  forecast: {model: deepar-paper, batches: 150, samples: 20}
sweep:
  params.forward_window: {from: 0h, to: 8h, step: 2m}
detail: first-seed
`

func (s *site) stored(folder string) []string {
	s.Helper()
	paths, err := filepath.Glob(filepath.Join(s.home, "store", folder, "*"))
	s.must(err)
	return paths
}

func (s *site) checkpointedSince(when time.Time) bool {
	return slices.ContainsFunc(s.stored("checkpoints"), func(path string) bool {
		info, err := os.Stat(path)
		return err == nil && info.ModTime().After(when)
	})
}

// undisturbed runs a spec in a state folder of its own, and returns its results folder.
func undisturbed(tb testing.TB, spec string, args ...string) string {
	tb.Helper()
	s := newSite(tb)
	s.write("spec.yaml", spec)
	return s.run(0, append([]string{"run", "spec.yaml", "--json"}, args...)...).outcome().Out
}

func TestKillDuringTraining(t *testing.T) {
	s := newSite(t)
	s.write("spec.yaml", trainingSpec)
	killed := s.start("run", "spec.yaml", "--threads", "1")
	eventually(t, "a checkpoint", func() bool { return killed.ended() || s.checkpointedSince(time.Time{}) })
	killed.kill()
	id := killed.await(`started (\S+):`)[1]

	resumed := s.run(0, "run", "spec.yaml", "--json").says("continuing " + id).outcome()
	training := slices.Index(column(s, resumed.Out, "timings", "stage"), "train")
	equal(t, "attempts at training", column(s, resumed.Out, "timings", "attempts")[training], "2")
	equal(t, "checkpoints left", len(s.stored("checkpoints")), 0)
	sameTables(s, resumed.Out, undisturbed(t, trainingSpec))
}

func chaosArguments() []string { return []string{"--set", fmt.Sprint("seeds=", 2+*kills/50)} }

// TestChaosOnALaptop kills the one process that is starter, worker and server. A
// run that finishes between two kills is checked, and started afresh.
func TestChaosOnALaptop(t *testing.T) {
	want := undisturbed(t, chaosSpec, chaosArguments()...)
	s, random := newSite(t), rand.New(rand.NewPCG(*chaosSeed, 0))
	s.write("spec.yaml", chaosSpec)
	run := func() *process {
		return s.start(append([]string{"run", "spec.yaml", "--fresh", "--out", "out", "--threads", strconv.Itoa(1 + random.IntN(3))}, chaosArguments()...)...)
	}
	for killed := 0; killed < *kills; {
		p := run()
		select {
		case <-time.After(time.Duration(random.Float64() * float64(4*time.Second))):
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
	want := undisturbed(t, chaosSpec, chaosArguments()...)
	s, random := newSite(t), rand.New(rand.NewPCG(*chaosSeed, 1))
	s.write("spec.yaml", chaosSpec)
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
			return s.start(slices.Concat([]string{"run", "spec.yaml", "--fresh", "--out", "out"}, connect, chaosArguments())...)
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
		time.Sleep(time.Duration(random.Float64() * float64(3*time.Second)))
		running[random.IntN(len(running))].kill()
	}
	// What began while the server was down has ended with an error, and begins again.
	revive()
	for _, p := range running[server+1:] {
		eventually(t, "a connection", func() bool { return p.ended() || p.stderr.String() != "" })
	}
	running[starter].kill()
	revive()
	running[starter].wait(0)
	sameTables(s, s.path("out"), want)
}

func TestDamagedFilesAreMadeAgain(t *testing.T) {
	s := newSite(t)
	s.write("spec.yaml", quickSpec)
	want := s.run(0, "run", "spec.yaml", "--out", "want", "--json").outcome().Out
	for name, damage := range map[string]func([]byte) []byte{
		"a flipped bit": func(data []byte) []byte { data[len(data)/4] ^= 4; return data },
		"truncation":    func(data []byte) []byte { return data[:len(data)/2] },
	} {
		for _, path := range slices.Concat(s.stored("packs"), s.stored("blobs"), s.stored("experiments")) {
			data, err := os.ReadFile(path)
			s.must(err)
			s.must(os.WriteFile(path, damage(data), 0o600))
		}
		mended := s.run(0, "run", "spec.yaml", "--out", "got", "--json").says("damaged").outcome()
		if mended.Stages["evaluate"].Computed == 0 {
			t.Errorf("after %s nothing was computed again: %s", name, mended.counts())
		}
		sameTables(s, mended.Out, want)
	}

	s.must(os.RemoveAll(filepath.Join(s.home, "temporal")))
	s.must(os.RemoveAll(filepath.Join(s.home, "store", "results")))
	equal(t, "with Temporal's database deleted", s.run(0, "run", "spec.yaml", "--json").outcome().counts(), "0+2 0+2 0+6 0+6")
}

func TestAnActivityThatKeepsFailingEnds(t *testing.T) {
	s := newSite(t)
	s.write("spec.yaml", quickSpec)
	s.write("store/tmp/.keep", "")
	s.write("store/packs", "a file where the folder of packs should be")
	failed := s.run(1, "run", "spec.yaml", "--store", "store", "--json").says("retrying plan", `not a directory \(tried 5 times\)`).outcome()
	equal(t, "status", failed.Status, "failed")
	s.must(os.Remove(s.path("store/packs")))
	equal(t, "ID of the next run", s.run(0, "run", "spec.yaml", "--store", "store", "--json").outcome().ID, failed.ID)
}

func TestFullDisk(t *testing.T) {
	s := newSite(t)
	s.must(os.Mkdir(s.home, 0o700))
	if output, err := exec.Command("mount", "-t", "tmpfs", "-o", "size=24m", "tmpfs", s.home).CombinedOutput(); err != nil {
		t.Skipf("cannot mount a small disk: %v: %s", err, output)
	}
	t.Cleanup(func() { s.must(exec.Command("umount", s.home).Run()) })
	s.write("spec.yaml", trainingSpec)
	running := s.start("run", "spec.yaml", "--threads", "1")
	running.await("Web UI")
	ballast := filepath.Join(s.home, "ballast")
	if os.WriteFile(ballast, make([]byte, 24<<20), 0o600) == nil {
		t.Fatal("the disk did not fill")
	}
	running.wait(1).says("no space left on device")
	s.run(1, "run", "spec.yaml").says("no space left on device")

	s.must(os.Remove(ballast))
	sameTables(s, s.run(0, "run", "spec.yaml", "--json").outcome().Out, undisturbed(t, trainingSpec))
}
