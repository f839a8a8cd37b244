package deferral_test

import (
	"context"
	"encoding/json"
	"time"

	"github.com/wattflow/wattflow/internal/slurm"
	"github.com/wattflow/wattflow/internal/slurm/deferral"
	"github.com/wattflow/wattflow/internal/slurm/slurmtest"
)

const (
	mark     = "flexible"
	maxDelay = 12 * time.Hour
	optIn    = 10 * time.Minute
)

var noon = time.Date(2026, 6, 1, 12, 0, 0, 0, time.UTC)

type failer interface {
	Helper()
	Fatalf(string, ...any)
}

// controller runs cycles on a fake cluster. All that it keeps between two steps is the stored ledger.
type controller struct {
	*slurmtest.Cluster
	t      failer
	client *slurm.Client
	rules  deferral.Rules
	stored []byte
}

func newController(t failer, nodes int) *controller {
	cluster := slurmtest.New(nodes, noon)
	rules := deferral.Rules{MaxDelay: maxDelay, Flexible: func(job slurm.Job) bool { return job.Comment == mark }}
	return &controller{Cluster: cluster, t: t, client: cluster.Client(), rules: rules, stored: []byte("{}")}
}

func (c *controller) must(err error) {
	c.t.Helper()
	if err != nil {
		c.t.Fatalf("%v", err)
	}
}

func (c *controller) ledger() *deferral.Ledger {
	var ledger deferral.Ledger
	c.must(json.Unmarshal(c.stored, &ledger))
	return &ledger
}

func (c *controller) store(ledger *deferral.Ledger) {
	var err error
	c.stored, err = json.Marshal(ledger)
	c.must(err)
}

// A planner turns a review into updates.
type planner func(*deferral.Ledger, deferral.Review) []deferral.Update

var release planner = (*deferral.Ledger).Release

func noOrders(l *deferral.Ledger, review deferral.Review) []deferral.Update {
	return l.Plan(review, nil)
}

// until orders every job to one time, even those that may not be moved.
func until(start time.Time) planner {
	return func(l *deferral.Ledger, review deferral.Review) []deferral.Update {
		orders := map[string]deferral.Order{}
		for _, job := range review.Movable {
			orders[job.Key()] = deferral.Order{Start: start, Why: "cleaner"}
		}
		for key := range review.Exempt {
			orders[key] = deferral.Order{Start: start}
		}
		return l.Plan(review, orders)
	}
}

// plan is a cycle up to the storing of its intents.
func (c *controller) plan(decide planner) ([]deferral.Update, error) {
	queue, err := c.client.Queue(context.Background())
	if err != nil {
		return nil, err
	}
	ledger := c.ledger()
	updates := decide(ledger, ledger.Observe(queue, c.rules))
	c.store(ledger)
	return updates, nil
}

// apply is the rest of it.
func (c *controller) apply(updates []deferral.Update) (deferral.Review, error) {
	after, err := deferral.Apply(context.Background(), c.client, updates)
	if err != nil {
		return deferral.Review{}, err
	}
	ledger := c.ledger()
	defer c.store(ledger)
	return ledger.Observe(after, c.rules), nil
}

func (c *controller) cycle(decide planner) deferral.Review {
	c.t.Helper()
	updates, err := c.plan(decide)
	c.must(err)
	review, err := c.apply(updates)
	c.must(err)
	return review
}

func (c *controller) jobs() []slurm.Job {
	queue, err := c.Client().Queue(context.Background())
	c.must(err)
	return queue.Jobs
}

func (c *controller) job(id string) slurm.Job {
	c.t.Helper()
	for _, job := range c.jobs() {
		if job.ID == id {
			return job
		}
	}
	c.t.Fatalf("job %s is not in the queue", id)
	return slurm.Job{}
}

// optedIn submits a job with the mark and a short wait.
func (c *controller) optedIn(job slurmtest.Job) string {
	job.Comment, job.Begin, job.Run = mark, c.Now().Add(optIn), time.Hour
	return c.Submit(job)
}

func (c *controller) wantStart(id string, want time.Time) {
	c.t.Helper()
	if got := c.job(id).Eligible; !got.Equal(want) {
		c.t.Fatalf("job %s may start at %v, want %v", id, got, want)
	}
}

func (c *controller) wantExempt(review deferral.Review, id string, want deferral.Cause) {
	c.t.Helper()
	if got := review.Exempt[c.job(id).Key()]; got != want {
		c.t.Fatalf("job %s is exempt because %q, want %q", id, got, want)
	}
}

func (c *controller) userSets(id, field string, t time.Time) {
	c.must(c.Scontrol("update", "JobId="+id, field+"="+slurmtest.Epoch(t)))
}

func at(hours time.Duration) time.Time { return noon.Add(hours * time.Hour) }
