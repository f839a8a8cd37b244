package policy_test

import (
	"context"
	"testing"
	"time"

	"github.com/wattflow/wattflow/datasets"
	"github.com/wattflow/wattflow/internal/energy/batch"
	"github.com/wattflow/wattflow/internal/energy/batch/batchtest"
	"github.com/wattflow/wattflow/internal/energy/batch/policy"
	"github.com/wattflow/wattflow/internal/energy/site"
	"github.com/wattflow/wattflow/internal/energy/site/sitetest"
)

func newPolicy(tb testing.TB, w *batchtest.World, name string) batch.StorablePolicy {
	tb.Helper()
	p, err := policy.New(name, policy.Settings{Cluster: w.Cluster})
	sitetest.Must(tb, err)
	return p
}

func eachPolicy(t *testing.T, check func(t *testing.T, name string)) {
	for _, name := range []string{policy.BestWindowName, policy.PlannerName} {
		t.Run(name, func(t *testing.T) { check(t, name) })
	}
}

func joinWave(tb testing.TB, w *batchtest.World, mean float64) {
	w.Join(tb, map[site.Quantity]datasets.Series{site.Intensity: batchtest.DailyWave(w.Origin, w.Days, mean)})
}

// generated has 40 jobs a day, on a grid that is cleanest at noon.
func generated(tb testing.TB, seed int64, load float64, days int) *batchtest.World {
	w := batchtest.NewWorld(32, sitetest.June, days)
	w.Generate(tb, seed, load, 40)
	joinWave(tb, w, 400)
	return w
}

// oneJob is submitted at midnight, to an idle machine.
func oneJob(run time.Duration) *batchtest.World {
	w := batchtest.NewWorld(8, sitetest.June, 1)
	w.Jobs = []batch.Logged{{Job: batch.Job{ID: "1", Size: batch.Size{Cores: 1}, Limit: run, Flexible: true}, Run: run}}
	return w
}

type policyFunc func(context.Context, batch.Observation) ([]batch.Order, error)

func (f policyFunc) Decide(ctx context.Context, o batch.Observation) ([]batch.Order, error) {
	return f(ctx, o)
}

type timedOrder struct {
	At time.Duration
	batch.Order
}

// ordersOf simulates a policy, and fails if it never defers.
func ordersOf(t *testing.T, w *batchtest.World, p batch.Policy) (all []timedOrder, _ batch.Schedule) {
	t.Helper()
	schedule := w.Run(t, policyFunc(func(ctx context.Context, o batch.Observation) ([]batch.Order, error) {
		orders, err := p.Decide(ctx, o)
		for _, order := range orders {
			all = append(all, timedOrder{o.Now, order})
		}
		return orders, err
	}))
	if len(all) == 0 {
		t.Fatal("no job was deferred")
	}
	return all, schedule
}

// against returns a policy's saving against backfill, in percent, and the hours that it adds to the mean wait.
func against(tb testing.TB, w *batchtest.World, name string) (saving, addedWait float64) {
	base, baseWait := w.Score(w.Run(tb, policy.Backfill{}).Outcome)
	objective, wait := w.Score(w.Run(tb, newPolicy(tb, w, name)).Outcome)
	return 100 * (1 - objective/base), wait - baseWait
}
