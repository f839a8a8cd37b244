package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

func TestInterruptCancelAndResume(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.writeGated()
	s.write("gated.yaml", s.read("gated.yaml")+"    reuse: true\n")
	running := s.start("run", "gated.yaml", "--json")
	s.awaitGate()
	eventually(t, "a finished trial", func() bool {
		return s.run(0, "results", "gated", "--out", "part", "--json").outcome().Finished > 0
	})
	equal(t, "status while it runs", s.run(0, "status", "gated", "--json").outcome().Status, "running")

	interrupted := running.signal(os.Interrupt).wait(130).outcome()
	equal(t, "status after Ctrl-C", interrupted.Status, "interrupted")
	equal(t, "listed status", s.run(0, "list", "--json").outcome().Experiments[0].Status, "interrupted")
	s.run(130, "watch", interrupted.ID).says("no process is carrying it")
	s.run(0, "prune", "--all").says("removed 0 files")

	equal(t, "status after cancel", s.run(0, "cancel", interrupted.ID, "--json").outcome().Status, "cancelled")
	part := s.run(0, "results", interrupted.ID, "--out", "part", "--format", "csv", "--json").says(`only \d of 4 trials`).outcome()
	equal(t, "rows of the finished part", strings.Count(s.read("part/trials.csv"), ",ok,"), part.Finished)

	s.openGate()
	s.must(os.Remove(s.path("gated.py")))
	resumed := s.run(0, "resume", interrupted.ID, "--json").outcome()
	equal(t, "trials reused", resumed.Stages["evaluate"].Cached, part.Finished)
	equal(t, "trials", len(column(s, resumed.Out, "trials", "trial_id")), 4)

	s.run(0, "prune").says("removed 1 files of 0.0 MB; experiments kept: 1") // the cancelled run's record
	s.run(0, "prune", "--all", "--dry-run").says("would remove " + interrupted.ID)
	s.run(0, "prune", "--all").says("removed " + interrupted.ID)
	left, err := filepath.Glob(filepath.Join(s.home, "store", "*", "*"))
	s.must(err)
	equal(t, "files left in the store", len(left), 0)
}

func TestDetachedRunWaitsForAServer(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.write("quick.yaml", quickSpec)
	waiting := s.run(0, "run", "quick.yaml", "--detach", "--json").says("no server is running to carry it").outcome()
	serve := s.start("serve")
	serve.await("Web UI")
	equal(t, "status", s.run(0, "watch", waiting.ID, "--json").outcome().Status, "completed")
	s.run(0, "results", waiting.ID, "--out", "out", "--format", "arrow")
	equal(t, "an Arrow file's start", s.read("out/trials.arrow")[:6], "ARROW1")

	if carried := s.run(0, "run", "quick.yaml", "--set", "seeds=3", "--detach"); strings.Contains(carried.stderr.String(), "no server") {
		t.Errorf("it missed the serve: %s", carried)
	}
	s.run(0, "watch", "quick")
	serve.signal(syscall.SIGTERM).wait(0)
	s.run(0, "run", "quick.yaml", "--set", "seeds=3").says("stored result")

	again := s.run(0, "run", "quick.yaml", "--set", "seeds=3", "--fresh", "--detach", "--json").outcome()
	equal(t, "a finished experiment, detached afresh", s.run(0, "status", again.ID, "--json").outcome().Status, "interrupted")
	s.run(2, "results", again.ID).says("say where with --out")
	s.run(0, "prune", "--all")
	equal(t, "experiments left", len(s.run(0, "list", "--json").outcome().Experiments), 1)
}

func TestAServeRunsProgramsOnlyIfAllowed(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.writeGated()
	s.openGate()
	s.env = nil
	s.serve()
	s.run(2, "run", "gated.yaml").says("--allow-commands")
	s.run(0, "run", "gated.yaml", "--detach").says("no server is running to carry it.*--allow-commands")
	s.run(130, "watch", "gated")
	s.start("serve", "--allow-commands").await("Web UI")
	s.run(0, "run", "gated.yaml")
}

func TestTwoStartersShareARun(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.writeGated()
	s.write("quick.yaml", quickSpec)
	first := s.start("run", "gated.yaml", "--fresh", "--out", "a")
	s.awaitGate()
	second, third := s.start("run", "gated.yaml", "--fresh", "--out", "b", "--json"), s.start("run", "gated.yaml", "--out", "b", "--json")
	second.await("continuing")
	third.await("continuing")
	s.run(0, "run", "quick.yaml")

	first.kill()
	s.awaitGate()
	s.openGate()
	equal(t, "the second starter", second.wait(0).says("taking over").outcome().counts(), "0+0 2+0 4+0 4+0")
	equal(t, "the third starter", third.wait(0).outcome().counts(), "0+0 2+0 4+0 4+0")
}
