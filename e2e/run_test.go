package e2e

import (
	"net"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
)

func TestRunReusesWhatItCan(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.write("quick.yaml", quickSpec)
	equal(t, "stages to run", s.run(0, "validate", "quick.yaml", "--json").outcome().counts(), "2+0 2+0 6+0 6+0")

	first := s.run(0, "run", "quick.yaml", "--json").says(`Web UI: http://127\.0\.0\.1:`, `evaluate: 6/6`).outcome()
	equal(t, "status", first.Status, "completed")
	equal(t, "first run", first.counts(), "2+0 2+0 6+0 6+0")
	equal(t, "folder", filepath.Base(first.Out), "quick")
	equal(t, "statuses", strings.Join(column(s, first.Out, "trials", "status"), " "), "ok ok ok ok ok ok")

	again := s.run(0, "run", "quick.yaml", "--out", "again", "--threads", "1", "--json").says("stored result").outcome()
	equal(t, "ID with other flags", again.ID, first.ID)
	equal(t, "repeat", again.counts(), "0+2 0+2 0+6 0+6")
	s.run(0, "run", "quick.yaml").says(`policy +solar_utilisation`, `(?m)^`+first.Best+` \* +0\.\d`)
	s.run(0, "report", first.Out, "--format", "csv", "--columns", "best,handovers").says(`policy,best,handovers\n`, `(?m)^`+first.Best+`,true,[\d.]+$`)
	s.run(2, "report", first.Out, "--columns", "handover").says(`did you mean "handovers"`)

	fresh := s.run(0, "run", "quick.yaml", "--out", "fresh", "--threads", "1", "--fresh", "--json").outcome()
	equal(t, "fresh run", fresh.counts(), first.counts())
	sameTables(s, first.Out, fresh.Out)

	wider := s.run(0, "run", "quick.yaml", "--set", "seeds=3", "--out", "wider", "--json").outcome()
	equal(t, "a third seed", wider.counts(), "1+2 1+2 3+6 3+6")
	if narrow := column(s, first.Out, "trials", "trial_id"); !slices.Equal(column(s, wider.Out, "trials", "trial_id")[:6], narrow) {
		t.Error("the trial IDs changed with a third seed")
	}

	swept := s.run(0, "run", "quick.yaml", "--set", "sweep.params.forward_window=[1h, 2h]", "--out", "swept", "--json").outcome()
	equal(t, "models trained for a sweep of the window", swept.Stages["train"].Computed, 0)
	equal(t, "swept column", column(s, swept.Out, "trials", "forward_window_s")[11], "7200")
	s.run(0, "run", filepath.Join("swept", "spec.yaml"), "--out", "swept").says("stored result")
}

func TestBusyPorts(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.write("quick.yaml", quickSpec)
	busy, err := net.Listen("tcp", "127.0.0.1:0")
	s.must(err)
	defer busy.Close()
	port := strconv.Itoa(busy.Addr().(*net.TCPAddr).Port)
	if taken := s.run(0, "run", "quick.yaml", "--port", port, "--ui-port", port).await(`127\.0\.0\.1:(\d+)`)[1]; taken == port {
		t.Errorf("the link names the busy port %s", port)
	}
}

func TestFailedTrialsAreRowsAndAreNotCached(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.writeGated()
	s.write("gated.py", strings.Replace(gatedPolicy, `open(gate + ".reached", "w").close()`, `open(gate)`, 1))
	s.write("gated.yaml", s.read("gated.yaml")+"    reuse: true\n")
	failed := s.run(1, "run", "gated.yaml", "--json").says("FileNotFoundError", `File "gated.py", line 7`).outcome()
	equal(t, "failed trials", failed.Failed, 1)
	equal(t, "statuses", strings.Join(column(s, failed.Out, "trials", "status"), " "), "ok ok ok failed")
	s.run(1, "trial", "gated.yaml", "--policy", "gated", "--seed", "2").says("FileNotFoundError")

	s.openGate()
	mended := s.run(0, "run", "gated.yaml", "--json").outcome()
	equal(t, "ID", mended.ID, failed.ID)
	equal(t, "second run", mended.counts(), "0+0 0+2 1+3 1+3")

	s.write("gated.py", gatedPolicy)
	equal(t, "after an edit of the script", s.run(0, "run", "gated.yaml", "--json").outcome().counts(), "0+0 0+2 2+2 2+2")

	s.run(0, "trial", "gated.yaml", "--policy", "gated", "--seed", "7", "--save-messages", "saved.jsonl").says(`seed +7`, `solar_kwh +\d`)
	replay := s.launch(needPython(t), "-c", "import sys; sys.stdin = open('saved.jsonl'); exec(open('gated.py').read())").wait(0)
	equal(t, "answers in the replay", strings.Count(replay.stdout.String(), "\n"), strings.Count(s.read("saved.jsonl"), "\n"))
}

func TestANameMayHaveAnyLetters(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.write("grid.yaml", gridSpec)
	done := s.run(0, "run", "grid.yaml", "--set", "name=März 日本", "--json").outcome()
	equal(t, "folder", filepath.Base(done.Out), "März-日本")
	s.run(0, "list").says(done.ID)
	s.run(0, "prune", "--all").says("removed " + done.ID)
}
