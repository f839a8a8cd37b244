package e2e

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/wattflow/wattflow/internal/cloud/openstack/openstacktest"
)

func TestOnePruneFreesAFullDisk(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.must(os.Mkdir(s.home, 0o700))
	if output, err := exec.Command("mount", "-t", "tmpfs", "-o", "size=7m", "tmpfs", s.home).CombinedOutput(); err != nil {
		t.Skipf("cannot mount a small disk: %v: %s", err, output)
	}
	t.Cleanup(func() { s.must(exec.Command("umount", s.home).Run()) })
	s.write("grid.yaml", gridSpec)
	full := s.run(1, "run", "grid.yaml", "--set", "inputs.jobs.generate.count=20000", "--set", "seeds=4").says("no space left", "starter prune --all")
	equal(t, "the logger's own complaints", strings.Count(full.stderr.String(), "write error"), 0)
	s.run(0, "prune", "--all")
	equal(t, "packs left", len(s.stored("packs")), 0)
	s.run(0, "run", "grid.yaml")
}

func TestAPruneKeepsAnInterruptedLiveTrial(t *testing.T) {
	s := newCloudSite(t, openstacktest.Best)
	s.until(func() *process { return s.start("run", "spec.yaml") }, true, []string{"POST /v2.1/servers ", "-probe-1"}, (*process).kill)
	s.run(0, "prune", "--all").says("removed 0 files")
	s.run(0, "run", "spec.yaml").says("continuing")
}
