package deferral_test

import (
	"context"
	"encoding/json"
	"errors"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/wattflow/wattflow/internal/slurm"
	"github.com/wattflow/wattflow/internal/slurm/deferral"
	"github.com/wattflow/wattflow/internal/slurm/slurmtest"
	"github.com/wattflow/wattflow/internal/testenv"
)

func TestOrdersStayWithinBounds(t *testing.T) {
	c := newController(t, 1)
	marked, plain := c.Submit(slurmtest.Job{Comment: mark, Begin: at(2)}), c.Submit(slurmtest.Job{Begin: at(1)})
	late := c.Submit(slurmtest.Job{Comment: mark, Begin: at(20)})
	for order, want := range map[time.Time]time.Time{at(5): at(5), at(1): at(2), at(99): at(12), {}: at(2)} {
		c.wantExempt(c.cycle(until(order)), late, deferral.NoTimeLeft)
		c.wantStart(marked, want)
		c.wantStart(plain, at(1))
		c.wantStart(late, at(20))
	}
}

func TestADeferralStandsUntilReleased(t *testing.T) {
	c := newController(t, 1)
	id := c.optedIn(slurmtest.Job{})
	if confirmed := c.cycle(until(at(5))).Confirmed; len(confirmed) != 1 || confirmed[0].Start != at(5) || confirmed[0].Why != "cleaner" {
		t.Errorf("confirmed %+v", confirmed)
	}
	c.cycle(noOrders)
	want := []deferral.Deferral{{Key: c.job(id).Key(), Until: at(5), Why: "cleaner"}}
	if got := c.ledger().Deferred(noon); !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
	if updates, _ := c.plan(until(at(5))); len(updates) > 0 {
		t.Errorf("the same order gave %+v", updates)
	}
	c.cycle(release)
	c.wantStart(id, noon.Add(optIn))
	if got := c.ledger().Deferred(noon); len(got) > 0 {
		t.Errorf("got %+v", got)
	}
}

func TestReleaseToAPastTimeIsNotTakenForTheOwners(t *testing.T) {
	c := newController(t, 1)
	c.Submit(slurmtest.Job{Nodes: 1, Run: 100 * time.Hour})
	id := c.optedIn(slurmtest.Job{})
	c.cycle(until(at(5)))
	c.Advance(time.Hour)
	c.cycle(release)
	c.wantStart(id, at(1))
	c.cycle(until(at(6)))
	c.wantStart(id, at(6))
}

func TestJobsThatAreNeverDeferred(t *testing.T) {
	c := newController(t, 1)
	requeued := c.Submit(slurmtest.Job{Comment: mark, Run: time.Hour})
	c.Advance(time.Second)
	c.must(c.Scontrol("requeue", requeued))
	causes := map[string]deferral.Cause{
		requeued: deferral.Requeued,
		c.optedIn(slurmtest.Job{Deadline: at(100), Limit: time.Hour}): deferral.HasDeadline,
		c.optedIn(slurmtest.Job{Hold: true}):                          deferral.Held,
		c.optedIn(slurmtest.Job{Dependency: "afterok:" + requeued}):   deferral.Waiting,
	}
	before := c.jobs()
	review := c.cycle(until(at(5)))
	for id, cause := range causes {
		c.wantExempt(review, id, cause)
	}
	if after := c.jobs(); !reflect.DeepEqual(before, after) {
		t.Errorf("%+v became %+v", before, after)
	}
	for job, cause := range map[slurm.Job]deferral.Cause{
		{ID: "6+1"}: deferral.Heterogeneous, {ID: "7", Interactive: true}: deferral.Interactive, {ID: "8", Reservation: "course"}: deferral.InReservation,
	} {
		job.State, job.Comment, job.Submit, job.Eligible = slurm.Pending, mark, noon, noon
		if review := c.ledger().Observe(slurm.Queue{Time: noon, Jobs: []slurm.Job{job}}, c.rules); review.Exempt[job.Key()] != cause {
			t.Errorf("%+v gave %+v", job, review)
		}
	}
}

func TestWhatTakesADeferralBack(t *testing.T) {
	own := noon.Add(optIn)
	for name, test := range map[string]struct {
		happen func(c *controller, id string)
		cause  deferral.Cause
		start  time.Time
	}{
		"an earlier time": {func(c *controller, id string) { c.userSets(id, "StartTime", at(1)) }, deferral.OwnerMoved, at(1)},
		"the present": {func(c *controller, id string) {
			c.Submit(slurmtest.Job{Nodes: 1, Run: 100 * time.Hour})
			c.Advance(time.Hour)
			c.userSets(id, "StartTime", noon)
		}, deferral.OwnerMoved, at(1)},
		"the old time":    {func(c *controller, id string) { c.userSets(id, "StartTime", own) }, deferral.OwnerMoved, own},
		"a later time":    {func(c *controller, id string) { c.userSets(id, "StartTime", at(30)) }, deferral.OwnerMoved, at(30)},
		"a new deadline":  {func(c *controller, id string) { c.userSets(id, "Deadline", at(4)) }, deferral.HasDeadline, own},
		"no mark":         {func(c *controller, id string) { c.must(c.Scontrol("update", "JobId="+id, "Comment=now")) }, deferral.Unmarked, own},
		"a narrower rule": {func(c *controller, _ string) { c.rules.Flexible = nil }, deferral.Unmarked, own},
		"less max_delay":  {func(c *controller, _ string) { c.rules.MaxDelay = 2 * time.Hour }, "", at(2)},
		"no max_delay":    {func(c *controller, _ string) { c.rules.MaxDelay = 0 }, deferral.NoTimeLeft, own},
		"a hold":          {func(c *controller, id string) { c.must(c.Scontrol("hold", id)) }, deferral.Held, at(5)},
		"a lifted hold": {func(c *controller, id string) {
			c.must(c.Scontrol("hold", id))
			c.cycle(noOrders)
			c.must(c.Scontrol("release", id))
		}, deferral.Held, own},
		"an unmarked child": {func(c *controller, id string) { c.Submit(slurmtest.Job{Dependency: "afterok:" + id}) }, deferral.HasDependents, own},
		"a marked child":    {func(c *controller, id string) { c.optedIn(slurmtest.Job{Dependency: "afterok:" + id}) }, "", at(5)},
		"a singleton":       {func(c *controller, _ string) { c.Submit(slurmtest.Job{Dependency: "singleton"}) }, deferral.HasDependents, own},
		"a grandchild's deadline": {func(c *controller, id string) {
			child := c.optedIn(slurmtest.Job{Dependency: "afterok:" + id, Tasks: 2})
			c.optedIn(slurmtest.Job{Dependency: "afterok:" + child, Deadline: at(6)})
		}, deferral.HasDependents, own},
	} {
		t.Run(name, func(t *testing.T) {
			c := newController(t, 1)
			id := c.optedIn(slurmtest.Job{})
			c.cycle(until(at(5)))
			test.happen(c, id)
			for _, decide := range []planner{noOrders, until(at(5))} {
				c.wantExempt(c.cycle(decide), id, test.cause)
				c.wantStart(id, test.start)
			}
		})
	}
}

func TestReleaseKeepsAHold(t *testing.T) {
	c := newController(t, 1)
	id := c.optedIn(slurmtest.Job{})
	c.cycle(until(at(5)))
	c.must(c.Scontrol("hold", id))
	c.cycle(release)
	if job := c.job(id); !job.Held || job.Eligible != noon.Add(optIn) {
		t.Errorf("got %+v", job)
	}
}

func TestAJobSubmittedWithAHoldIsDeferredLater(t *testing.T) {
	c := newController(t, 1)
	id := c.optedIn(slurmtest.Job{Hold: true})
	c.cycle(until(at(5)))
	c.must(c.Scontrol("release", id))
	c.cycle(until(at(5)))
	c.wantStart(id, at(5))
}

func TestAChainIsDelayedByMaxDelayInAll(t *testing.T) {
	c := newController(t, 1)
	last := c.optedIn(slurmtest.Job{Nodes: 1})
	for range 3 {
		last = c.optedIn(slurmtest.Job{Nodes: 1, Dependency: "afterok:" + last})
	}
	for c.Now().Before(noon.Add(maxDelay + 3*time.Hour)) {
		c.cycle(until(at(1000)))
		c.Advance(30 * time.Minute)
	}
	if job := c.job(last); job.Start != noon.Add(maxDelay+3*time.Hour) {
		t.Errorf("got %+v", job)
	}
}

func TestALostLedgerAddsNoDelay(t *testing.T) {
	c := newController(t, 1)
	id := c.optedIn(slurmtest.Job{})
	c.cycle(until(at(10)))
	c.stored = []byte("{}")
	c.cycle(until(at(20)))
	c.wantStart(id, at(12))
}

func TestTasksMoveSeparately(t *testing.T) {
	c := newController(t, 1)
	id := c.optedIn(slurmtest.Job{Tasks: 3})
	c.cycle(func(l *deferral.Ledger, review deferral.Review) []deferral.Update {
		return l.Plan(review, map[string]deferral.Order{review.Movable[1].Key(): {Start: at(5)}})
	})
	c.wantStart(id+"_1", noon.Add(optIn))
	c.wantStart(id+"_2", at(5))
	c.cycle(release)
	c.wantStart(id+"_2", noon.Add(optIn))
}

func TestUpdatesThatWereOvertakenAreDropped(t *testing.T) {
	for name, happen := range map[string]func(c *controller, id string){
		"moved":    func(c *controller, id string) { c.userSets(id, "StartTime", at(3)) },
		"held":     func(c *controller, id string) { c.must(c.Scontrol("hold", id)) },
		"deadline": func(c *controller, id string) { c.userSets(id, "Deadline", at(3)) },
		"too late": func(c *controller, _ string) { c.Advance(30 * time.Minute) },
		"reused ID": func(c *controller, id string) {
			c.Cancel(id)
			c.Advance(time.Second)
			c.WrapIDs()
			c.Submit(slurmtest.Job{Begin: at(1)})
		},
	} {
		c := newController(t, 1)
		id := c.Submit(slurmtest.Job{Comment: mark, Begin: at(1)})
		updates, _ := c.plan(until(at(5)))
		happen(c, id)
		before := c.job(id)
		if _, err := c.apply(updates); err != nil || len(updates) != 1 || c.job(id) != before {
			t.Errorf("%s: %+v made %+v of %+v, %v", name, updates, c.job(id), before, err)
		}
	}
}

func TestRefusedUpdatesAreReportedAndNotListed(t *testing.T) {
	c := newController(t, 1)
	c.optedIn(slurmtest.Job{})
	c.client.Run = func(ctx context.Context, command slurm.Command) (slurm.Output, error) {
		c.SetOperator(command.Stdin == "")
		return c.Run(ctx, command)
	}
	for i := range 100 {
		updates, _ := c.plan(until(at(5).Add(time.Duration(i) * time.Second)))
		if _, err := c.apply(updates); !errors.Is(err, deferral.ErrRefused) || !strings.Contains(err.Error(), "Invalid user id") {
			t.Fatalf("got %v", err)
		}
	}
	if len(c.ledger().Deferred(noon)) > 0 || len(c.stored) > 500 {
		t.Errorf("the ledger is %s", c.stored)
	}
}

func TestShadowModeSendsNothing(t *testing.T) {
	c := newController(t, 1)
	c.rules.Shadow = true
	id := c.optedIn(slurmtest.Job{})
	if review := c.cycle(until(at(5))); review.Movable[0].Deferred != at(5) {
		t.Errorf("got %+v", review)
	}
	c.wantStart(id, noon.Add(optIn))
	if got := c.ledger().Deferred(noon); len(got) != 1 || !got[0].Shadow || got[0].Until != at(5) {
		t.Errorf("got %+v", got)
	}
	if c.cycle(release); len(c.ledger().Deferred(noon)) > 0 {
		t.Errorf("the ledger is %s", c.stored)
	}
	c.cycle(until(at(5)))
	c.rules.Shadow = false
	c.cycle(until(at(5)))
	c.wantStart(id, at(5))
}

func TestStoredLedgers(t *testing.T) {
	c := newController(t, 1)
	confirmed, unconfirmed := c.Submit(slurmtest.Job{Comment: mark, Begin: at(5)}), c.Submit(slurmtest.Job{Comment: mark, Begin: at(5)})
	c.stored = []byte(`{"version": 1, "entries": {
		"1@1780315200": {"own": 1780318800, "seen": 1780333200, "ours": true, "why": "cleaner"},
		"2@1780315200": {"own": 1780322400, "seen": 1780322400, "intents": [{"start": 1780333200, "planned": 1780315200}]}}}`)
	c.cycle(release)
	c.wantStart(confirmed, at(1))
	c.wantStart(unconfirmed, at(2))
	if err := json.Unmarshal([]byte(`{"version": 2}`), new(deferral.Ledger)); err == nil || !strings.Contains(err.Error(), "upgrade") {
		t.Errorf("got %v", err)
	}
}

// BenchmarkCycle moves 50,000 jobs, each to one of 100 times. It includes the fake's own work and the ledger's JSON.
func BenchmarkCycle(b *testing.B) {
	c := newController(b, 100)
	for range 50_000 {
		c.optedIn(slurmtest.Job{Limit: 2 * time.Hour})
	}
	round, before := 0, testenv.CPUSeconds(b)
	for b.Loop() {
		round++
		review := c.cycle(func(l *deferral.Ledger, review deferral.Review) []deferral.Update {
			orders := map[string]deferral.Order{}
			for i, job := range review.Movable {
				orders[job.Key()] = deferral.Order{Start: at(1).Add(time.Duration((i+round)%100) * time.Minute), Why: "cleaner"}
			}
			return l.Plan(review, orders)
		})
		if len(review.Confirmed) != 50_000 {
			b.Fatalf("%d updates were confirmed", len(review.Confirmed))
		}
	}
	b.ReportMetric((testenv.CPUSeconds(b)-before)/float64(round), "cpu-s/op")
	b.ReportMetric(float64(c.Calls())/float64(round), "calls/op")
	b.ReportMetric(float64(len(c.stored)), "ledger-bytes")
}
