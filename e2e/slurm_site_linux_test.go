package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/wattflow/wattflow/datasets"
	"github.com/wattflow/wattflow/internal/results"
	"github.com/wattflow/wattflow/internal/slurm"
	"github.com/wattflow/wattflow/internal/slurm/slurmtest"
	"github.com/wattflow/wattflow/internal/steer/steertest"
)

// realCluster is a site with a real Slurm, whose starter runs as a user at Operator level.
// At first, the grid is cleanest in about four hours.
type realCluster struct {
	*site
	slurm *slurmtest.Real
	began time.Time
}

// gatekeeper stands before scontrol and squeue. It logs updates, and waits at the step that the file gate names.
const gatekeeper = `#!/bin/sh
cd "$(dirname "$0")"
program=/usr/bin/$(basename "$0")
at() { [ "$(cat gate 2>/dev/null)" = "$1" ]; }
step() { if at "$1"; then touch reached; while at "$1"; do sleep 0.1; done; fi; }
case "$program $*" in
*/scontrol\ )
  updates=$(tee -a updates)
  step "before the updates"
  if at "amid the updates"; then echo "$updates" | sed -E '1!d; s/,[0-9,]+ / /' | $program; step "amid the updates"; fi
  echo "$updates" | $program; status=$?
  step "after the updates"
  exit $status ;;
*ReservationName=*) $program "$@" || exit; step "after the claim" ;;
*/squeue*) $program "$@" || exit; step "after reading the queue" ;;
*) exec $program "$@" ;;
esac
`

func newRealCluster(t *testing.T) realCluster {
	cluster := slurmtest.NewReal(t)
	return realCluster{slurm: cluster, began: cluster.Now()}.withNewSite(t)
}

// withNewSite returns another working folder and state folder for the same cluster.
func (s realCluster) withNewSite(t *testing.T) realCluster {
	s.site = newSite(t)
	program(s, "starter") // linking it must not take from a job's wait
	s.env = []string{"PATH=" + s.path("bin") + ":/usr/bin:/bin", "SLURM_CONF=" + s.slurm.Conf, "HOME=" + s.dir, "TMPDIR=" + s.dir}
	s.write("green.yaml", steertest.Spec)
	s.write("carbon.csv", steertest.CarbonFile(time.Now().Add(time.Hour), 3, cleanSoon(time.Now())))
	s.write("bin/updates", "")
	for _, name := range []string{"bin/scontrol", "bin/squeue"} {
		s.write(name, gatekeeper)
		s.must(os.Chmod(s.path(name), 0o755))
	}
	root := filepath.Dir(s.dir)
	s.must(os.Chmod(filepath.Dir(root), 0o755))
	s.must(exec.Command("chown", "-R", slurmtest.Operator+":", root).Run())
	return s
}

func (s realCluster) steer(args ...string) *process {
	s.Helper()
	words := append(append(slurmtest.As(slurmtest.Operator), program(s, "starter"), "steer"), args...)
	return s.launch(words[0], words[1:]...)
}

func (s realCluster) act() *process {
	return s.steer("run", "green.yaml", "--act", "--every", "1s", "--policy", "best-window")
}

func (s realCluster) tell(verb string) (status controllerStatus) {
	s.Helper()
	s.must(json.Unmarshal([]byte(s.steer(verb, "green", "--json").wait(0).stdout.String()), &status))
	return status
}

// standDown does not count the released jobs, since a cycle may release them before the command does.
func (s realCluster) standDown(verb, want string) {
	s.Helper()
	status := s.tell(verb)
	equal(s, "after a "+verb, fmt.Sprint(status.Status, ", deferred: ", len(status.Deferred)), want+", deferred: 0")
}

// interrupt has the controller wait at a step, which provoke makes it reach, while something happens.
func (s realCluster) interrupt(step string, provoke, happen func()) {
	s.Helper()
	s.write("bin/gate", step)
	provoke()
	eventually(s, "the step "+step, func() bool { return os.Remove(s.path("bin/reached")) == nil })
	happen()
	s.must(os.Remove(s.path("bin/gate")))
}

// poll is eventually for conditions that cost a call to Slurm.
func (s realCluster) poll(what string, holds func() bool) {
	s.Helper()
	eventually(s, what, func() bool {
		time.Sleep(500 * time.Millisecond)
		return holds()
	})
}

func (s realCluster) job(id string) slurm.Job {
	s.Helper()
	queue, err := s.slurm.Client().Queue(s.Context())
	s.must(err)
	for _, job := range queue.Jobs {
		if job.ID == id {
			return job
		}
	}
	s.Fatalf("job %s has left the queue", id)
	return slurm.Job{}
}

// submit adds a job with a limit of a minute, and returns it as it was before any controller saw it.
func (s realCluster) submit(job slurmtest.Job) slurm.Job {
	s.Helper()
	job.Limit, job.Hold = time.Minute, true
	submitted := s.job(s.slurm.Submit(job))
	s.must(s.slurm.Scontrol("release", submitted.ID))
	return submitted
}

// deferral waits for a job to be moved, and returns its new earliest start.
func (s realCluster) deferral(job slurm.Job) (until time.Time) {
	s.Helper()
	s.poll("the deferral of job "+job.ID, func() bool {
		until = s.job(job.ID).Eligible
		return until.After(job.Eligible)
	})
	return until
}

// completed waits for a job's one and only run.
func (s realCluster) completed(job slurm.Job) (found datasets.LoggedJob) {
	s.Helper()
	s.poll("the end of job "+job.ID, func() bool {
		runs, err := s.slurm.Client().Ended(s.Context(), s.began)
		s.must(err)
		for _, run := range runs {
			if slurm.Key(run.ID, run.Submit) == job.Key() {
				found = run
			}
		}
		return found.ID != ""
	})
	equal(s, "the end of job "+job.ID, found.ID+" "+string(found.State), job.ID+" COMPLETED")
	return found
}

type reportedDecision struct {
	action       string
	until, start time.Time
}

// decisions writes the report, and returns by job ID the decisions that it says Slurm took.
func (s realCluster) decisions() map[string][]reportedDecision {
	s.Helper()
	s.steer("report", "green", "--out", "settled").wait(0)
	manifest, err := results.ReadManifest(s.path("settled"))
	s.must(err)
	table, _ := manifest.Table("decisions")
	taken := map[string][]reportedDecision{}
	s.must(results.ReadRows(s.path("settled"), table, func(row results.Row) error {
		when := func(column string) time.Time { return time.Unix(int64(row.Float(column)), 0).UTC() }
		if id := row.Text("job_id"); row.Text("acted") == "true" {
			taken[id] = append(taken[id], reportedDecision{row.Text("action"), when("until"), when("start")})
		}
		return nil
	}))
	return taken
}

// cleanEveryOtherMinute makes the grid clean in the minute from first, and in every second one around it.
func (s realCluster) cleanEveryOtherMinute(first time.Time) {
	text := []byte("timestamp,g/kWh\n")
	for minute := -3 * 24 * 60; minute < 30; minute++ {
		text = fmt.Appendf(text, "%s,%d\n", first.Add(time.Duration(minute)*time.Minute).Format(time.RFC3339), 100+300*(minute&1))
	}
	s.write("carbon.csv", string(text))
	s.write("green.yaml", steertest.Spec+"  step: 1m\n")
}
