package e2e

import (
	"fmt"
	"os"
	"runtime"
	"strings"
	"testing"

	"github.com/wattflow/wattflow/internal/testenv"
)

// solvedSpec has a demand charge, for which the bound needs a solver.
const solvedSpec = `name: solved
study: carbon
inputs: {carbon: builtin:synthetic-carbon, tasks: {generate: {per_day: 10, work_s: 3600, slack: 12h}}}
policies: [immediate, planner]
params: {start: 2025-02-22, days: 2, objective: 100/t, demand_charge: 1, forecast: {model: seasonal-naive}}
`

// wrapHighs puts a script before HiGHS on the site's PATH. It claims a version, and
// hangs for as long as the file "hang" exists.
func (s *site) wrapHighs(version string) {
	s.Helper()
	if runtime.GOOS == "windows" {
		s.Skip("the solver is a shell script")
	}
	s.write("bin/highs", fmt.Sprintf(`#!/bin/sh
[ "$1" = --version ] && echo HiGHS version %s && exit
while [ -e '%s' ]; do sleep 0.2; done
exec '%s' "$@"
`, version, s.path("hang"), testenv.Program(s, "highs")))
	s.must(os.Chmod(s.path("bin/highs"), 0o755))
	s.env = append(s.env, "PATH="+s.path("bin")+":"+os.Getenv("PATH"))
}

func TestAnotherSolverMakesAnotherExperiment(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.write("solved.yaml", solvedSpec)
	s.wrapHighs("1.0.0")
	first := s.run(0, "run", "solved.yaml", "--json").outcome()
	equal(t, "stored, with the same solver", s.run(0, "run", "solved.yaml", "--json").outcome().Stored, true)

	s.wrapHighs("2.0.0")
	checked := s.run(0, "validate", "solved.yaml", "--json").outcome()
	second := s.run(0, "run", "solved.yaml", "--json", "--out", "second").outcome()
	equal(t, "the ID stays", second.ID == first.ID, false)
	equal(t, "what validate foresaw", checked.ID+" "+checked.counts(), second.ID+" "+second.counts())
	for _, name := range []string{"second/manifest.json", "second/report.html"} {
		equal(t, name+" names the solver", strings.Contains(s.read(name), "highs 2.0.0"), true)
	}
}

func TestASilentSolverShowsAndHasALimit(t *testing.T) {
	t.Parallel()
	const silence = "the solver highs 1.0.0 has given no answer for"
	s := newSite(t)
	s.write("solved.yaml", solvedSpec)
	s.write("hang", "")
	s.write("tmp/mine", "")
	s.wrapHighs("1.0.0")
	s.env = append(s.env, "TMPDIR="+s.path("tmp"))

	running := s.start("run", "solved.yaml")
	running.await(silence)
	s.run(0, "status", "solved").says(silence)
	running.kill()
	eventually(t, "the temporary folders to go", func() bool {
		left, _ := os.ReadDir(s.path("tmp"))
		return len(left) == 1
	})

	const limit = "gave no answer within its time limit of 1s.*--solver-timeout"
	equal(t, "status", s.run(1, "run", "solved.yaml", "--solver-timeout", "1s", "--json").says(limit).outcome().Status, "failed")
	s.run(1, "trial", "solved.yaml", "--solver-timeout", "1s").says(limit)
	s.must(os.Remove(s.path("hang")))
	s.run(0, "run", "solved.yaml")
}

func TestRepeatingACommandRunsItsProgramsAgain(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.writeGated()
	s.openGate()
	first := s.run(0, "run", "gated.yaml", "--json").outcome()
	again := s.run(0, "run", "gated.yaml", "--json").says("its programs run again").outcome()
	equal(t, "the second run", again.ID+" "+again.counts(), first.ID+" 0+0 0+2 2+2 2+2")
	s.run(0, "resume", first.ID).says("stored result")

	anew := s.read("gated.yaml")
	s.write("gated.yaml", anew+"    reuse: true\n")
	s.run(0, "run", "gated.yaml")
	s.run(0, "run", "gated.yaml").says("stored result")

	s.write("gated.yaml", anew)
	s.run(0, "run", "gated.yaml", "--detach")
	s.run(0, "results", first.ID, "--out", "part").says("only 2 of 4 trials are finished")
}
