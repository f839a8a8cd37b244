package slurm_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/wattflow/wattflow/internal/slurm"
	"github.com/wattflow/wattflow/internal/slurm/slurmtest"
)

// A contract is something that both the fake and the real Slurm must do.
type contract struct {
	name  string
	check func(site)
}

// These share one real cluster at the same time, so each looks only at its own jobs.
var contracts = []contract{
	{"text stays text", textStaysText},
	{"sizes and limits", sizesAndLimits},
	{"a deferred job starts unaided", deferredJobStartsUnaided},
	{"updates fail one by one", updatesFailOneByOne},
	{"holds", holds},
	{"dependencies", dependencies},
	{"arrays", arrays},
	{"an array's limit", arrayLimit},
	{"a deadline kills a deferred job", deadlineKills},
	{"suspension and requeue", suspensionAndRequeue},
	{"one controller at a time", oneControllerAtATime},
}

// These disturb the whole cluster.
var disturbances = []contract{
	{"a dead controller", deadController},
	{"too few rights", tooFewRights},
}

func TestFakeSlurm(t *testing.T) {
	for _, c := range slices.Concat(contracts, disturbances) {
		t.Run(c.name, func(t *testing.T) { c.check(site{t, slurmtest.New(4, noon)}) })
	}
}

func TestRealSlurm(t *testing.T) {
	t.Parallel()
	cluster := slurmtest.NewReal(t)
	var running sync.WaitGroup
	for _, c := range contracts {
		running.Go(func() { t.Run(c.name, func(t *testing.T) { c.check(site{t, cluster.For(t)}) }) })
	}
	running.Wait()
	t.Run("jobs that the fake lacks", func(t *testing.T) { otherKindsOfJob(t, cluster.For(t)) })
	t.Run("the example of job_submit.lua", func(t *testing.T) { submitFilter(t, cluster.For(t)) })
	for _, c := range disturbances {
		t.Run(c.name, func(t *testing.T) { c.check(site{t, cluster.For(t)}) })
	}
}

// awkward holds delimiters, quotes, and what would be a row of its own.
const awkward = "a|b,\"c\" $(id) ~x~\n77|77|PENDING|1\n\"78\",\"5\"\tü; %s"

func textStaysText(s site) {
	id := s.Submit(slurmtest.Job{Name: awkward, Comment: awkward, Begin: s.later(1), Partition: "hidden"})
	job := s.job(id)
	if job.Name != awkward || job.Comment != awkward || job.User != slurmtest.Owner || job.Account != "lab" || job.Partition != "hidden" || job.QOS != "normal" {
		s.Errorf("got %+v", job)
	}
	s.move(id, s.Now())
	if run := s.ended(job); run.Comment != awkward || run.User != slurmtest.Owner || run.Partition != "hidden" {
		s.Errorf("got %+v", run)
	}
}

func sizesAndLimits(s site) {
	begin, deadline := s.later(1), s.later(100)
	got := s.job(s.Submit(slurmtest.Job{Begin: begin, Deadline: deadline, Nodes: 2, Limit: 26*time.Hour + 184*time.Second}))
	if got.Nodes != 2 || !got.Exclusive || got.Limit != 26*time.Hour+4*time.Minute || got.Eligible != begin || got.Deadline != deadline {
		s.Errorf("got %+v", got)
	}
	got = s.job(s.Submit(slurmtest.Job{Begin: begin, Cores: 3}))
	want := slurm.Job{
		ID: got.ID, RawID: got.ID, State: slurm.Pending, Name: "job", User: slurmtest.Owner, Account: "lab", Partition: "batch", QOS: "normal",
		Submit: got.Submit, Eligible: begin, Nodes: 1, Cores: 3,
	}
	if got != want || s.Now().Sub(got.Submit).Abs() > patience {
		s.Errorf("got  %+v\nwant %+v", got, want)
	}
}

func deferredJobStartsUnaided(s site) {
	job := s.job(s.Submit(slurmtest.Job{Begin: s.later(1), Run: 2 * time.Second, Cores: 2}))
	start := s.Now().Add(4 * time.Second)
	s.move(job.ID, start)
	if run := s.ended(job); run.Start.Before(start) || run.State != "COMPLETED" || run.RunS < 2 || run.Cores != 2 || run.LimitS != 0 {
		s.Errorf("deferred to %v, it ran as %+v", start, run)
	}
}

func updatesFailOneByOne(s site) {
	running := s.Submit(slurmtest.Job{Run: time.Hour})
	first, second, third := s.pending(), s.pending(), s.pending()
	s.awaitState(running, slurm.Running)
	a, b := s.later(2), s.later(3)
	complaints, err := s.Client().SetEarliestStarts(s.Context(), map[string]time.Time{running: a, "999999": a, first: a, second: a, third: b})
	s.must(err)
	if !strings.Contains(complaints, "no longer pending") || !strings.Contains(complaints, "Invalid job id") {
		s.Errorf("scontrol said %s", complaints)
	}
	if !s.job(first).Eligible.Equal(a) || !s.job(second).Eligible.Equal(a) || !s.job(third).Eligible.Equal(b) || s.job(running).Eligible.Equal(a) {
		s.Errorf("got %+v", s.queue())
	}
	// A past time becomes the present.
	long, before := s.Submit(slurmtest.Job{Begin: a, Run: time.Hour}), s.Now()
	s.move(long, before.Add(-time.Hour))
	if got := s.job(long).Eligible; got.Before(before) || got.After(s.Now()) {
		s.Errorf("at %v, a past time became %v", before, got)
	}
}

func holds(s site) {
	id, start := s.pending(), s.later(2)
	s.must(s.Scontrol("hold", id))
	s.move(id, start)
	if job := s.job(id); !job.Held || job.Eligible != start {
		s.Errorf("an update lifted the hold, or failed: %+v", job)
	}
	s.must(s.Scontrol("release", id))
	if job := s.job(id); job.Held || job.Eligible != start {
		s.Errorf("got %+v", job)
	}
	if job := s.job(s.Submit(slurmtest.Job{Hold: true})); !job.Held || !job.Eligible.IsZero() {
		s.Errorf("got %+v", job)
	}
}

func dependencies(s site) {
	parent, array := s.pending(), s.Submit(slurmtest.Job{Begin: s.later(1), Tasks: 2, Name: "twin"})
	child := s.Submit(slurmtest.Job{Dependency: "afterany:" + parent})
	for id, want := range map[string]string{
		child: "afterany:" + parent,
		s.Submit(slurmtest.Job{Dependency: "afterok:" + array}):        "afterok:" + array + "_*",
		s.Submit(slurmtest.Job{Dependency: "afterok:" + array + "_2"}): "afterok:" + array + "_2",
		s.Submit(slurmtest.Job{Dependency: "singleton", Name: "twin"}): "singleton",
	} {
		if job := s.job(id); job.Dependency != want+"(unfulfilled)" || !job.Eligible.IsZero() {
			s.Errorf("got %+v, want the dependency %s", job, want)
		}
	}
	start := s.later(2)
	s.move(child, start)
	if job := s.job(child); job.Dependency == "" || job.Eligible != start {
		s.Errorf("got %+v", job)
	}
	s.Cancel(parent)
	s.await("the dependency to be met", func() bool { return s.job(child).Dependency == "" })
}

func arrays(s site) {
	begin, starts := s.later(1), map[string]time.Time{}
	id := s.Submit(slurmtest.Job{Begin: begin, Tasks: 400, Throttle: 2})
	for task := 3; task <= 350; task += 1 + task%100/99 {
		starts[fmt.Sprintf("%s_%d", id, task)] = begin.Add(time.Hour)
	}
	before := s.job(id + "_3")
	_, err := s.Client().SetEarliestStarts(s.Context(), starts)
	s.must(err)
	tasks := slices.DeleteFunc(s.queue().Jobs, func(job slurm.Job) bool { return !strings.HasPrefix(job.ID, id+"_") })
	if len(tasks) != 400 {
		s.Fatalf("got %d tasks", len(tasks))
	}
	for i, task := range tasks {
		want, moved := starts[task.ID]
		if task.ID != fmt.Sprintf("%s_%d", id, i+1) || moved && task.Eligible != want || !moved && task.Eligible != begin {
			s.Fatalf("task %d is %+v", i+1, task)
		}
	}
	if tasks[2].RawID == before.RawID || tasks[2].Key() != before.Key() {
		s.Errorf("%+v was split off as %+v", before, tasks[2])
	}
	s.move(before.ID, s.Now())
	s.ended(before)
	s.Cancel(id)
}

func arrayLimit(s site) {
	id := s.Submit(slurmtest.Job{Tasks: 2, Throttle: 1, Run: time.Hour})
	if first := s.awaitState(id+"_1", slurm.Running); first.Limited {
		s.Errorf("got %+v", first)
	}
	s.await("the second task to be limited", func() bool { return s.job(id + "_2").Limited })
}

func deadlineKills(s site) {
	deadline := s.Now().Add(time.Minute + 15*time.Second)
	id := s.Submit(slurmtest.Job{Begin: s.Now().Add(14 * time.Second), Deadline: deadline, Limit: time.Minute})
	job := s.job(id)
	s.move(id, deadline.Add(-time.Minute+2*time.Second))
	s.await("the job to end", func() bool { _, found := s.find(id); return !found })
	if runs := s.runs(job); len(runs) > 0 {
		s.Errorf("it ran: %+v", runs)
	}
}

func suspensionAndRequeue(s site) {
	id := s.Submit(slurmtest.Job{Run: time.Hour, Comment: "kept"})
	first := s.awaitState(id, slurm.Running)
	s.Advance(2 * time.Second)
	s.must(s.Scontrol("suspend", id))
	paused := s.awaitState(id, slurm.Suspended)
	s.Advance(2 * time.Second)
	if job := s.job(id); job.Elapsed != paused.Elapsed || job.Elapsed < time.Second || job.Start != first.Start {
		s.Errorf("%+v became %+v", paused, job)
	}
	s.must(s.Scontrol("resume", id))
	s.must(s.Scontrol("requeue", id))
	again := s.awaitState(id, slurm.Pending)
	if again.Restarts != 1 || again.Key() == first.Key() || again.Comment != "kept" || again.Eligible.Sub(again.Submit) < time.Minute {
		s.Errorf("%+v was requeued as %+v", first, again)
	}
	if run := s.ended(first); run.State != "REQUEUED" {
		s.Errorf("got %+v", run)
	}
}

func oneControllerAtATime(s site) {
	// The two differ only in what a label cannot show.
	const one, other = "dev@host a,b:c", "dev@host a;b=c"
	claim := func(holder string, term time.Duration) error { return s.Client().Claim(s.Context(), holder, term) }
	var results [2]error
	var racing sync.WaitGroup
	for i, holder := range []string{one, other} {
		racing.Go(func() { results[i] = claim(holder, time.Hour) })
	}
	racing.Wait()
	winner, loser := one, other
	if results[0] != nil {
		winner, loser, results[0], results[1] = other, one, results[1], results[0]
	}
	if results[0] != nil || !errors.Is(results[1], slurm.ErrClaimed) || !strings.Contains(results[1].Error(), "dev@host") {
		s.Fatalf("two claims gave %v", results)
	}
	s.must(s.Client().Unclaim(s.Context(), loser))
	s.must(claim(winner, time.Hour))
	if err := claim(loser, time.Hour); !errors.Is(err, slurm.ErrClaimed) {
		s.Fatalf("a claim beside a renewed one gave %v", err)
	}
	s.must(s.Client().Unclaim(s.Context(), winner))
	s.must(claim(loser, time.Hour))
	_ = claim(loser, 5*time.Second) // on a slow machine, it may be over before it is read back
	s.await("the claim to expire", func() bool { return claim(winner, time.Hour) == nil })
	s.must(s.Client().Unclaim(s.Context(), winner))
}

func deadController(s site) {
	id, start := s.pending(), s.later(2)
	s.move(id, start)
	s.must(s.Client().Claim(s.Context(), "one", time.Hour))
	s.SetDown(true)
	var waiting sync.WaitGroup // each call takes its time to give up
	waiting.Go(func() {
		if queue, err := s.Client().Queue(s.Context()); err == nil || !strings.Contains(err.Error(), "Unable to contact") {
			s.Errorf("got %+v, %v", queue, err)
		}
	})
	waiting.Go(func() {
		if err := s.Client().Claim(s.Context(), "one", time.Hour); err == nil {
			s.Error("a dead controller granted a claim")
		}
	})
	if _, err := s.Client().Ended(s.Context(), s.later(-1)); err != nil {
		s.Error(err)
	}
	waiting.Wait()
	s.SetDown(false)
	if job := s.job(id); job.Eligible != start {
		s.Errorf("the restart left %+v", job)
	}
	if err := s.Client().Claim(s.Context(), "other", time.Hour); !errors.Is(err, slurm.ErrClaimed) {
		s.Errorf("after the restart, a second claim gave %v", err)
	}
}

func tooFewRights(s site) {
	id := s.pending()
	s.SetOperator(false)
	var err error
	s.await("the rights to go", func() bool { _, err = s.Client().Queue(s.Context()); return err != nil })
	if !errors.Is(err, slurm.ErrRights) || !strings.Contains(err.Error(), "AdminLevel=Operator") {
		s.Errorf("got %v", err)
	}
	if err := s.Client().Claim(s.Context(), "one", time.Hour); !errors.Is(err, slurm.ErrRights) {
		s.Errorf("got %v", err)
	}
	complaints, err := s.Client().SetEarliestStarts(s.Context(), map[string]time.Time{id: s.later(2)})
	if s.must(err); !strings.Contains(complaints, "Invalid user id") {
		s.Errorf("scontrol said %s", complaints)
	}
}

func otherKindsOfJob(t *testing.T, cluster *slurmtest.Real) {
	s := site{t, cluster}
	run := func(user, command string) string {
		words := strings.Fields(command)
		out, err := cluster.Command(user, words[0], words[1:]...)
		s.must(err)
		return out
	}
	const sbatch = "sbatch --parsable --output=/dev/null --chdir=/ --begin=now+1hour --time=1 --wrap=true "
	run("root", "scontrol create reservation ReservationName=course StartTime=now+1day Duration=60 NodeCnt=1 Flags=IGNORE_JOBS Users="+slurmtest.Owner)
	if job := s.job(run(slurmtest.Owner, sbatch+"--reservation=course")); job.Reservation != "course" {
		t.Errorf("got %+v", job)
	}
	if job := s.job(run(slurmtest.Owner, sbatch+"-n1 : -n2") + "+1"); !job.Heterogeneous() || job.Cores != 2 {
		t.Errorf("got %+v", job)
	}
	run(slurmtest.Owner, "salloc --no-shell --chdir=/ --job-name=terminal")
	if !slices.ContainsFunc(s.queue().Jobs, func(job slurm.Job) bool { return job.Name == "terminal" && job.Interactive }) {
		t.Errorf("got %+v", s.queue())
	}
}

func submitFilter(t *testing.T, cluster *slurmtest.Real) {
	s := site{t, cluster}
	wait := func(job slurmtest.Job) time.Duration {
		job.Run = time.Hour
		got := s.job(s.Submit(job))
		return got.Eligible.Sub(got.Submit).Round(time.Minute)
	}
	for job, want := range map[slurmtest.Job]time.Duration{
		{QOS: "green"}:                    10 * time.Minute,
		{}:                                0,
		{QOS: "green", Begin: s.later(1)}: time.Hour,
		{QOS: "green", Begin: s.Now()}:    0,
	} {
		if got := wait(job); got != want {
			t.Errorf("%+v waits for %v, want %v", job, got, want)
		}
	}
	if _, err := cluster.Command(slurmtest.Owner, "srun", "--qos=green", "--chdir=/", "--immediate=60", "true"); err != nil {
		t.Errorf("an interactive job was kept waiting: %v", err)
	}
}
