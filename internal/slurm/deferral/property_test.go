package deferral_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/wattflow/wattflow/internal/slurm"
	"github.com/wattflow/wattflow/internal/slurm/deferral"
	"github.com/wattflow/wattflow/internal/slurm/slurmtest"
)

var errKilled = errors.New("killed")

// world knows what the ledger must work out: who set each job's earliest start.
// Users choose odd seconds and the policy even ones, since the very same time from both cannot be told apart.
type world struct {
	*controller
	r *rapid.T

	own        map[string]time.Time // by key, the earliest start before our first update, or the user's since
	ours       map[string]bool      // whether the last to set it was the controller
	reclaimed  map[string]bool      // whether the user has changed a deferral of ours
	callsToDie int                  // negative for no death
}

func TestRandomUsersAndKills(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		w := &world{controller: newController(r, 1), r: r, own: map[string]time.Time{}, ours: map[string]bool{}, reclaimed: map[string]bool{}}
		w.client.Run = w.run
		steps := []func(){w.submit, w.submit, w.killedCycle, w.killedCycle, w.killedCycle, w.userActs, w.wait}
		for range rapid.IntRange(5, 60).Draw(r, "steps") {
			steps[rapid.IntRange(0, len(steps)-1).Draw(r, "step")]()
		}
		w.callsToDie = -1
		w.checkLedger(w.cycle(noOrders))
		w.cycle(release)
		for _, job := range w.jobs() {
			if w.ours[job.Key()] && job.Eligible.After(w.Now()) {
				r.Fatalf("%+v was not released to %v: %s", job, w.own[job.Key()], w.stored)
			}
		}
		for _, job := range w.jobs() {
			w.Cancel(job.ID)
		}
		if w.cycle(noOrders); len(w.ledger().Entries) > 0 {
			r.Fatalf("an empty queue leaves %s", w.stored)
		}
	})
}

func (w *world) chance(what string, oneIn int) bool {
	return rapid.IntRange(1, oneIn).Draw(w.r, what) == oneIn
}

// someTime is an even second from a little before now to beyond max_delay.
func (w *world) someTime() time.Time {
	return w.Now().Add(time.Duration(rapid.SampledFrom([]int{300, 30, 4, 700, 1, 0, -5, 2000}).Draw(w.r, "minutes")) * time.Minute)
}

func (w *world) someJob() (slurm.Job, bool) {
	jobs := w.jobs()
	if len(jobs) == 0 {
		return slurm.Job{}, false
	}
	return jobs[rapid.IntRange(0, len(jobs)-1).Draw(w.r, "job")], true
}

func (w *world) wait() {
	w.Advance(time.Duration(rapid.SampledFrom([]int{2, 60, 300, 4000, 20000}).Draw(w.r, "seconds")) * time.Second)
}

func (w *world) submit() {
	job := slurmtest.Job{Comment: mark, Begin: w.someTime().Add(time.Second), Run: 3*time.Hour + time.Second*2, Nodes: 1}
	if w.chance("unmarked", 5) {
		job.Comment = ""
	}
	if w.chance("array", 5) {
		job.Tasks, job.Throttle = 3, 1
	}
	if parent, found := w.someJob(); found && w.chance("dependent", 5) {
		job.Dependency = "afterany:" + parent.ID
	}
	if w.chance("deadline", 8) {
		job.Deadline = w.someTime()
	}
	if w.chance("wrap", 8) {
		w.Advance(2 * time.Second)
		w.WrapIDs()
	}
	w.Submit(job)
}

func (w *world) userActs() {
	job, found := w.someJob()
	if !found {
		return
	}
	// Slurm refuses some of these, as it would a user.
	switch verb := rapid.SampledFrom([]string{"move", "hold", "release", "unmark", "mark", "requeue", "suspend", "resume", "cancel"}).Draw(w.r, "verb"); verb {
	case "move":
		start := w.someTime().Add(7 * time.Second) // beyond the skew of clocks
		if w.Scontrol("update", "JobId="+job.ID, "StartTime="+slurmtest.Epoch(start)) == nil && (start.After(w.Now()) || job.Eligible.After(w.Now())) {
			w.reclaimed[job.Key()] = w.reclaimed[job.Key()] || w.ours[job.Key()] && job.Eligible.After(w.Now()) && start.After(w.Now())
			w.ours[job.Key()] = false
		}
	case "unmark", "mark":
		_ = w.Scontrol("update", "JobId="+job.ID, "Comment="+strings.Replace(verb, "mark", mark, 1))
	case "cancel":
		w.Cancel(job.ID)
	default:
		w.Advance(2 * time.Second) // a requeue in the second of the submission would keep the key
		_ = w.Scontrol(verb, job.ID)
	}
}

func (w *world) killedCycle() {
	w.callsToDie = rapid.SampledFrom([]int{-1, 6, 7, 9, -1, 5, 3, 2}).Draw(w.r, "calls before the kill")
	decide := func(l *deferral.Ledger, review deferral.Review) []deferral.Update {
		w.checkLedger(review)
		orders := map[string]deferral.Order{}
		for _, job := range w.jobs() {
			orders[job.Key()] = deferral.Order{Start: w.someTime()}
		}
		return l.Plan(review, orders)
	}
	if w.chance("pause", 8) {
		decide = release
	}
	updates, err := w.plan(decide)
	if w.chance("slow", 4) {
		w.wait()
	}
	if err == nil {
		_, err = w.apply(updates)
	}
	if err != nil && !errors.Is(err, errKilled) {
		w.r.Fatalf("%v", err)
	}
}

// run kills the controller when its time has come, perhaps in the middle of its updates, and judges each update.
func (w *world) run(ctx context.Context, command slurm.Command) (slurm.Output, error) {
	w.callsToDie--
	dies := w.callsToDie == -1
	if dies {
		lines := strings.SplitAfter(command.Stdin, "\n")
		command.Stdin = strings.Join(lines[:len(lines)/2], "")
	}
	before := w.jobs()
	out, err := w.Run(ctx, command)
	if command.Stdin != "" {
		after := map[string]slurm.Job{}
		for _, job := range w.jobs() {
			after[job.Key()] = job
		}
		for _, job := range before {
			if moved, found := after[job.Key()]; found && !moved.Eligible.Equal(job.Eligible) {
				w.judge(job, moved.Eligible)
			}
		}
	}
	if dies {
		return slurm.Output{}, errKilled
	}
	return out, err
}

func (w *world) judge(job slurm.Job, start time.Time) {
	key, now := job.Key(), w.Now()
	if !job.Eligible.After(now) && !start.After(now) {
		return // Slurm's own bookkeeping for a job that is free to start
	}
	if !w.ours[key] {
		w.own[key] = job.Eligible
	}
	own := w.own[key]
	isRelease := start.Equal(own) || !start.After(now)
	switch {
	case w.reclaimed[key]:
		w.r.Fatalf("%+v was moved to %v, though its owner had taken it back", job, start)
	case start.Before(own) && own.After(now):
		w.r.Fatalf("%+v was moved to %v, before its own %v", job, start, own)
	case isRelease && !w.ours[key]:
		w.r.Fatalf("%+v was released, though it was not deferred", job)
	case isRelease:
	case start.After(job.Submit.Add(maxDelay)):
		w.r.Fatalf("%+v was moved past max_delay, to %v", job, start)
	case job.Comment != mark || job.Held || !job.Deadline.IsZero() || job.Restarts > 0 || job.Dependency != "":
		w.r.Fatalf("%+v was deferred", job)
	}
	w.ours[key] = !isRelease
}

// checkLedger holds the stored ledger, with one more reading, to the truth.
func (w *world) checkLedger(review deferral.Review) {
	ledger, listed := w.ledger(), map[string]time.Time{}
	ledger.Observe(slurm.Queue{Time: review.Time, Jobs: w.jobs()}, w.rules)
	for _, deferred := range ledger.Deferred(review.Time) {
		listed[deferred.Key] = deferred.Until
	}
	for _, job := range w.jobs() {
		until, isListed := listed[job.Key()]
		if isDeferred := w.ours[job.Key()] && job.Eligible.After(w.Now()); isListed != isDeferred || isListed && until != job.Eligible {
			w.r.Fatalf("%+v is deferred: %v, but the ledger is %s", job, isDeferred, w.stored)
		}
	}
}
