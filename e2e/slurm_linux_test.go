package e2e

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/wattflow/wattflow/internal/slurm"
	"github.com/wattflow/wattflow/internal/slurm/slurmtest"
)

// These tests run under scripts/test-slurm, each on a cluster of its own.

func TestRealSlurmRunsAMarkedJobAtTheCheapTime(t *testing.T) {
	t.Parallel()
	s := newRealCluster(t)
	const timeToDecide = 30 * time.Second
	cheap := s.slurm.Now().Add(timeToDecide + 70*time.Second).Truncate(time.Minute)
	s.cleanEveryOtherMinute(cheap)
	running := s.act()
	running.await(`no change`)
	for time.Until(cheap) < timeToDecide {
		cheap = cheap.Add(2 * time.Minute)
	}
	own := cheap.Add(-10 * time.Second)
	marked := s.submit(slurmtest.Job{QOS: "green", Begin: own, Name: "a|b\n1|c", Comment: "$(true)"})
	unmarked := s.submit(slurmtest.Job{Begin: own})
	equal(t, "the deferral", s.deferral(marked), cheap)
	running.await(`deferred 1;`)
	running.kill() // the job needs no help to start

	equal(t, "the unmarked job's earliest start", s.completed(unmarked).Eligible, own)
	run := s.completed(marked)
	if run.Eligible != cheap || run.Start.Before(cheap) {
		t.Errorf("the marked job ran as %+v, and the grid was clean from %v", run, cheap)
	}
	equal(t, "the updates", s.read("bin/updates"), fmt.Sprintf("update JobId=%s StartTime=%s\n", marked.ID, slurmtest.Epoch(cheap)))
	equal(t, "the decisions", fmt.Sprint(s.decisions()), fmt.Sprint(map[string][]reportedDecision{marked.ID: {{"defer", cheap, run.Start}}}))
}

func TestRealSlurmInShadowActingPausedAndStopped(t *testing.T) {
	t.Parallel()
	s := newRealCluster(t)
	// job_submit.lua gives these their ten minutes.
	job, reclaimed := s.submit(slurmtest.Job{QOS: "green"}), s.submit(slurmtest.Job{QOS: "green"})
	task := s.job(s.slurm.Submit(slurmtest.Job{QOS: "green", Tasks: 2, Limit: time.Minute}) + "_2")
	urgent := s.submit(slurmtest.Job{QOS: "green", Deadline: s.slurm.Now().Add(time.Hour)})
	unchanged := func(when string, jobs ...slurm.Job) {
		t.Helper()
		for _, job := range jobs {
			equal(t, when+", the earliest start of job "+job.ID, s.job(job.ID).Eligible, job.Eligible)
		}
	}
	reservations := func() string {
		text, err := s.slurm.Command("root", "scontrol", "show", "reservation")
		s.must(err)
		return text
	}

	s.slurm.SetOperator(false)
	s.poll("the rights to go", func() bool { _, err := s.slurm.Client().Cluster(t.Context()); return err != nil })
	s.act().wait(1).says(`AdminLevel=Operator`)
	s.slurm.SetOperator(true)
	s.poll("the rights to return", func() bool { _, err := s.slurm.Client().Cluster(t.Context()); return err == nil })

	running := s.steer("run", "green.yaml", "--every", "1s", "--policy", "best-window")
	running.await(`in shadow, deferred 4;`)
	running.kill()
	unchanged("in shadow", job, reclaimed, task, urgent)
	equal(t, "what shadow mode sent", s.read("bin/updates")+reservations(), "No reservations in the system")

	running = s.act()
	s.deferral(job)
	s.deferral(task)
	s.deferral(reclaimed)
	s.withNewSite(t).act().wait(1).says(`another controller steers this cluster`)

	reclaimed.Eligible = s.slurm.Now().Add(20 * time.Minute)
	s.must(s.slurm.Scontrol("update", "JobId="+reclaimed.ID, "StartTime="+slurmtest.Epoch(reclaimed.Eligible)))
	s.standDown("pause", "paused")
	unchanged("after a pause", job, reclaimed, task, urgent)

	s.tell("resume")
	s.deferral(job)
	s.standDown("stop", "stopped")
	running.wait(0)
	unchanged("after a stop", job, reclaimed, task, urgent)
	equal(t, "the claim after a stop", reservations(), "No reservations in the system")
}

// disturbedQueue is a queue whose controller is disturbed again and again.
type disturbedQueue struct {
	realCluster
	blocker  string // takes every node, so that no job runs before the test has seen it
	unmarked slurm.Job
	marked   []slurm.Job
	until    map[string]time.Time
}

func newDisturbedQueue(t *testing.T) *disturbedQueue {
	q := &disturbedQueue{realCluster: newRealCluster(t), until: map[string]time.Time{}}
	q.blocker = q.slurm.Submit(slurmtest.Job{Nodes: 4, Run: time.Hour})
	q.poll("the nodes to be taken", func() bool { return q.job(q.blocker).State == slurm.Running })
	q.unmarked = q.job(q.slurm.Submit(slurmtest.Job{Begin: q.slurm.Now().Add(5 * time.Second)}))
	return q
}

func (q *disturbedQueue) addMarked() {
	q.marked = append(q.marked, q.submit(slurmtest.Job{QOS: "green", Begin: q.slurm.Now().Add(5 * time.Second)}))
}

// awaitDeferrals holds the controller's list to Slurm's queue.
func (q *disturbedQueue) awaitDeferrals() {
	q.Helper()
	for _, job := range q.marked {
		q.poll("the deferral of job "+job.ID, func() bool {
			q.until[job.ID] = q.job(job.ID).Eligible
			return q.until[job.ID].After(time.Now().Add(time.Hour))
		})
		if q.until[job.ID].After(job.Submit.Add(12 * time.Hour)) {
			q.Errorf("%+v was deferred past max_delay, to %v", job, q.until[job.ID])
		}
	}
	var status controllerStatus
	q.poll("the status to list them", func() bool { status = q.tell("status"); return len(status.Deferred) == len(q.marked) })
	for _, listed := range status.Deferred {
		equal(q, "the listed deferral of job "+listed.JobID, listed.Until.UTC(), q.until[listed.JobID])
	}
}

// settle lets the released jobs run, and holds the record of decisions to accounting.
func (q *disturbedQueue) settle() {
	q.Helper()
	q.slurm.Cancel(q.blocker)
	equal(q, "the unmarked job's earliest start", q.completed(q.unmarked).Eligible, q.unmarked.Eligible)
	starts := map[string]time.Time{}
	for _, job := range q.marked {
		if starts[job.ID] = q.completed(job).Start; starts[job.ID].Before(job.Eligible) {
			q.Errorf("%+v started before its own time, at %v", job, starts[job.ID])
		}
	}
	decisions := q.decisions()
	equal(q, "the jobs with decisions", len(decisions), len(q.marked))
	for id, start := range starts {
		taken := decisions[id]
		if len(taken) != 2 || taken[0] != (reportedDecision{"defer", q.until[id], start}) || taken[1].action != "release" || taken[1].until.After(start) {
			q.Errorf("job %s was deferred to %v, released, and started at %v, but the report has %v", id, q.until[id], start, taken)
		}
	}
}

func TestRealSlurmLosesNothingWhenTheControllerIsKilled(t *testing.T) {
	t.Parallel()
	q := newDisturbedQueue(t)
	var running *process
	kill := func() { running.kill() }
	for _, step := range []string{"after the claim", "after reading the queue", "before the updates", "amid the updates", "after the updates"} {
		q.addMarked()
		q.interrupt(step, func() { running = q.act() }, kill)
		if step == "amid the updates" {
			isDeferred := func(job slurm.Job) bool { return q.job(job.ID).Eligible.After(time.Now().Add(time.Hour)) }
			equal(t, "the jobs that half an update deferred", len(slices.DeleteFunc(slices.Clone(q.marked), isDeferred)), len(q.marked)-1)
		}
	}
	running = q.act()
	q.awaitDeferrals()
	running.kill()

	q.interrupt("amid the updates", func() { running = q.steer("stop", "green") }, kill)
	equal(t, "the deferrals after a second stop", len(q.tell("stop").Deferred), 0)
	q.settle()
}

func TestRealSlurmLosesNothingWhenSlurmctldRestarts(t *testing.T) {
	t.Parallel()
	q := newDisturbedQueue(t)
	running := q.act()
	running.await(`no change`)
	for i, step := range []string{"before the updates", "after the updates"} {
		q.interrupt(step, q.addMarked, func() { q.slurm.SetDown(true) })
		running.await(fmt.Sprintf(`(?s)(warning: changing the jobs' start times.*){%d}`, i+1))
		q.slurm.SetDown(false)
		q.awaitDeferrals()
	}
	q.standDown("stop", "stopped")
	running.wait(0)
	q.settle()
}
