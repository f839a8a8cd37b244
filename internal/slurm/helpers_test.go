package slurm_test

import (
	"slices"
	"testing"
	"time"

	"github.com/wattflow/wattflow/datasets"
	"github.com/wattflow/wattflow/internal/slurm"
	"github.com/wattflow/wattflow/internal/slurm/slurmtest"
)

var noon = time.Date(2026, 6, 1, 12, 0, 0, 0, time.UTC)

// patience is how long a real Slurm on a loaded machine may take over anything.
const patience = 2 * time.Minute

type cluster interface {
	Client() *slurm.Client
	Submit(slurmtest.Job) string
	Scontrol(args ...string) error
	Cancel(id string)
	Now() time.Time
	Advance(time.Duration)
	SetDown(bool)
	SetOperator(bool)
}

type site struct {
	*testing.T
	cluster
}

func (s site) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s site) later(hours time.Duration) time.Time { return s.Now().Add(hours * time.Hour) }

func (s site) pending() string { return s.Submit(slurmtest.Job{Begin: s.later(1)}) }

func (s site) queue() slurm.Queue {
	s.Helper()
	queue, err := s.Client().Queue(s.Context())
	if s.must(err); queue.Cluster.Name != "dev" {
		s.Fatalf("the cluster is %+v", queue.Cluster)
	}
	return queue
}

func (s site) find(id string) (slurm.Job, bool) {
	s.Helper()
	for _, job := range s.queue().Jobs {
		if job.ID == id {
			return job, true
		}
	}
	return slurm.Job{}, false
}

func (s site) job(id string) slurm.Job {
	s.Helper()
	job, found := s.find(id)
	if !found {
		s.Fatalf("job %s is not in the queue", id)
	}
	return job
}

func (s site) move(id string, start time.Time) {
	s.Helper()
	complaints, err := s.Client().SetEarliestStarts(s.Context(), map[string]time.Time{id: start})
	if s.must(err); complaints != `""` {
		s.Fatalf("scontrol said %s", complaints)
	}
}

func (s site) await(what string, done func() bool) {
	s.Helper()
	for end := s.Now().Add(patience); !done(); s.Advance(time.Second) {
		if s.Now().After(end) {
			s.Fatalf("waited in vain for %s", what)
		}
	}
}

func (s site) awaitState(id, state string) (job slurm.Job) {
	s.Helper()
	s.await("job "+id+" to be "+state, func() bool { job = s.job(id); return job.State == state })
	return job
}

func (s site) runs(job slurm.Job) []datasets.LoggedJob {
	s.Helper()
	runs, err := s.Client().Ended(s.Context(), job.Submit.Add(-time.Second))
	s.must(err)
	return slices.DeleteFunc(runs, func(run datasets.LoggedJob) bool { return slurm.Key(run.ID, run.Submit) != job.Key() })
}

func (s site) ended(job slurm.Job) datasets.LoggedJob {
	s.Helper()
	s.await("job "+job.ID+" to be accounted", func() bool { return len(s.runs(job)) > 0 })
	return s.runs(job)[0]
}
