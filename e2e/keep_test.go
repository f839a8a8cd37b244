package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const gridSpec = `name: grid
study: grid
inputs: {resources: builtin:paper-grid, jobs: {generate: {count: 20}}}
policies: [matrix, mct]
`

func TestAResultsFolderLosesNothing(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.write("grid.yaml", gridSpec)
	first := s.run(0, "run", "grid.yaml", "--json").outcome()
	trials := s.read("results/grid/trials.parquet")
	s.run(0, "results", "grid", "--format", "csv")
	s.run(0, "report", "results/grid")
	equal(t, "rows as CSV", strings.Count(s.read("results/grid/trials.csv"), ",ok,"), 2)

	for _, path := range append(s.stored("packs"), s.stored("blobs")...) {
		s.must(os.Remove(path))
	}
	s.run(1, "results", "grid").says("lacks 2 of the 2 trials; `starter resume " + first.ID)
	equal(t, "the Parquet table is as it was", s.read("results/grid/trials.parquet") == trials, true)

	s.write("results/grid/spec.yaml", s.read("results/grid/spec.yaml")+"# my notes\n")
	kept := s.run(0, "run", "results/grid/spec.yaml", "--set", "seeds=2").await(`are kept in (.*)\n`)[1]
	spec, err := os.ReadFile(filepath.Join(kept, "spec.yaml"))
	s.must(err)
	equal(t, "the notes are kept", strings.HasSuffix(string(spec), "# my notes\n"), true)
	equal(t, "the kept trials", len(column(s, kept, "trials", "trial_id")), 2)
	equal(t, "the new trials", len(column(s, s.path("results/grid"), "trials", "trial_id")), 4)
}

func TestAnotherStateFolderLeavesARunAlone(t *testing.T) {
	t.Parallel()
	s, other := newSite(t), newSite(t)
	other.env = []string{"WATTFLOW_STORE=" + filepath.Join(s.home, "store")}
	other.write("grid.yaml", gridSpec)
	s.writeGated()
	running := s.start("run", "gated.yaml", "--json")
	s.awaitGate()
	other.run(2, "run", "grid.yaml", "--out", s.path("results/gated")).says("a run of gated-.* is about to write")
	other.run(0, "prune", "--all").says("kept gated-.*another state folder", "removed 0 files")
	s.openGate()
	id := running.wait(0).outcome().ID
	other.run(0, "prune", "--all").says("removed " + id)

	s.run(0, "run", "gated.yaml", "--detach")
	s.run(2, "prune", "gated").says("has not ended")
	other.run(0, "prune", "--all").says("kept " + id)
	other.run(0, "prune", "gated").says("removed " + id)
}

// swayedPolicy admits every task unless a file exists, which no key covers.
const swayedPolicy = `import json, os, sys
for line in sys.stdin:
    message = json.loads(line)
    if message["type"] == "hello":
        admit = not os.path.exists(message["options"]["gate"])
        print(json.dumps({"protocol": 1}))
    elif message["type"] == "start":
        print(json.dumps({"starts_early": False}))
    else:
        print(json.dumps({"admit": admit}))
`

func TestAFreshRunCorrectsEarlierExperiments(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.writeGated()
	s.write("gated.py", swayedPolicy)
	s.write("gated.yaml", s.read("gated.yaml")+"    reuse: true\n")
	figures := func(code int, args ...string) string {
		return strings.Join(column(s, s.run(code, append(args, "--json")...).outcome().Out, "trials", "green_work_s"), " ")
	}
	earlier := []string{"run", "gated.yaml", "--set", "name=earlier", "--set", "detail=none"}
	old := figures(0, earlier...)
	s.openGate()
	fresh := figures(0, "run", "gated.yaml", "--fresh")
	if fresh == old {
		t.Fatalf("the policy did not change its figures, %s", old)
	}
	s.run(1, "results", "earlier").says("a later --fresh run", "starter resume")
	equal(t, "the experiment that was completed before", figures(0, earlier...), fresh)
	s.run(0, earlier...).says("stored result")
}
