//go:build unix

package e2e

import (
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"syscall"
	"testing"
	"time"
)

var references sync.Map

// undisturbed runs a spec in a state folder of its own, once for all tests, and
// returns its results folder.
func undisturbed(tb testing.TB, spec string) string {
	tb.Helper()
	out := filepath.Join(scratch, fmt.Sprintf("undisturbed-%x", sha256.Sum256([]byte(spec))))
	once, _ := references.LoadOrStore(spec, new(sync.Once))
	once.(*sync.Once).Do(func() {
		s := newSite(tb)
		s.write("spec.yaml", spec)
		s.run(0, "run", "spec.yaml", "--out", out)
	})
	return out
}

// killInTraining kills a run once it has saved a checkpoint.
func (s *site) killInTraining(spec string) (id string) {
	s.Helper()
	killed := s.start("run", spec, "--threads", "1")
	id = killed.await(`started (\S+):`)[1]
	// Checkpoints go by the clock. Held still for most of the time, a short training
	// reaches one on a machine of any speed.
	eventually(s, "a checkpoint", func() bool {
		killed.signal(syscall.SIGSTOP)
		if time.Sleep(300 * time.Millisecond); s.checkpointedSince(time.Time{}) {
			return true
		}
		killed.signal(syscall.SIGCONT)
		time.Sleep(60 * time.Millisecond)
		return false
	})
	killed.kill()
	return id
}

func TestKillDuringTraining(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.write("spec.yaml", trainingSpec)
	id := s.killInTraining("spec.yaml")

	resumed := s.run(0, "run", "spec.yaml", "--json").says("continuing " + id).outcome()
	training := slices.Index(column(s, resumed.Out, "timings", "stage"), "train")
	if column(s, resumed.Out, "timings", "attempts")[training] == "1" {
		t.Error("the kill did not cut the training short")
	}
	equal(t, "checkpoints left", len(s.stored("checkpoints")), 0)
	sameTables(s, resumed.Out, undisturbed(t, trainingSpec))
}

func TestDamagedFilesAreMadeAgain(t *testing.T) {
	t.Parallel()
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
	t.Parallel()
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
	t.Parallel()
	s := newSite(t)
	s.must(os.Mkdir(s.home, 0o700))
	if output, err := exec.Command("mount", "-t", "tmpfs", "-o", "size=24m", "tmpfs", s.home).CombinedOutput(); err != nil {
		t.Skipf("cannot mount a small disk: %v: %s", err, output)
	}
	t.Cleanup(func() { s.must(exec.Command("umount", s.home).Run()) })
	s.write("spec.yaml", trainingSpec)
	running := s.start("run", "spec.yaml", "--threads", "1")
	running.await("Web UI")
	running.signal(syscall.SIGSTOP)
	ballast := filepath.Join(s.home, "ballast")
	if os.WriteFile(ballast, make([]byte, 24<<20), 0o600) == nil {
		t.Fatal("the disk did not fill")
	}
	running.signal(syscall.SIGCONT).wait(1).says("no space left on device")
	s.run(1, "run", "spec.yaml").says("no space left on device")

	s.must(os.Remove(ballast))
	sameTables(s, s.run(0, "run", "spec.yaml", "--json").outcome().Out, undisturbed(t, trainingSpec))
}
