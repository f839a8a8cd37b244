package batch_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/wattflow/wattflow/internal/energy/batch"
	"github.com/wattflow/wattflow/internal/energy/site"
	"github.com/wattflow/wattflow/internal/energy/site/sitetest"
	"github.com/wattflow/wattflow/internal/numeric/rng"
)

// randomScenario has times in whole minutes, so that many events fall together. Some jobs take
// no time, pass their limits, have none, or come before time 0.
func randomScenario(random *rand.Rand) *batch.Scenario {
	minutes := func(below int) time.Duration { return time.Duration(random.IntN(below)) * time.Minute }
	in := &batch.Scenario{Cluster: batch.Cluster{
		Site:         site.Site{Nodes: 1 + random.IntN(4), NodePower: 1, Step: 30 * time.Minute},
		CoresPerNode: random.IntN(5), GPUs: random.IntN(4), MaxDelay: 2 * time.Hour,
	}}
	now, gap := -minutes(20), 2+random.IntN(20)
	for i := range 1 + random.IntN(150) {
		now += minutes(gap)
		j := batch.Logged{Run: minutes(30), Job: batch.Job{ID: fmt.Sprint(i), Submit: now, Flexible: random.IntN(4) > 0}}
		j.Cores = 1 + random.IntN(1+random.IntN(in.Capacity().Cores))
		j.Limit = j.Run + minutes(40)
		switch random.IntN(10) {
		case 0:
			j.Limit = minutes(3)
		case 1:
			j.Begin = now + minutes(60)
		case 2:
			j.Latest = now + minutes(60)
		case 3, 4, 5:
			j.GPUs = random.IntN(in.GPUs + 1)
		}
		in.Jobs = append(in.Jobs, j)
	}
	return in
}

func eachScenario(t *testing.T, check func(*testing.T, *batch.Scenario, *rand.Rand)) {
	for seed := range int64(60) {
		random := rng.New(seed, t.Name())
		if check(t, randomScenario(random), random); t.Failed() {
			t.Fatalf("with seed %d", seed)
		}
	}
}

type policyFunc func(batch.Observation) []batch.Order

func (f policyFunc) Decide(_ context.Context, o batch.Observation) ([]batch.Order, error) {
	return f(o), nil
}

func pendingOf(q batch.Queue) []batch.Pending {
	return slices.AppendSeq(slices.Collect(q.Waiting()), q.Upcoming())
}

// fickle defers, releases and defers again, also jobs that were waiting, and at times twice in a call.
func fickle(c *batch.Cluster, random *rand.Rand) policyFunc {
	return func(o batch.Observation) (orders []batch.Order) {
		for _, job := range pendingOf(o.Queue) {
			for random.IntN(6) == 0 {
				at := o.Now + time.Duration(random.IntN(60)-20)*time.Minute
				orders = append(orders, batch.Order{Job: job.ID, Earliest: min(at, c.LastEligible(&job.Job))})
			}
		}
		return orders
	}
}

func simulate(t *testing.T, in *batch.Scenario, policy batch.Policy) (batch.Schedule, error) {
	t.Helper()
	s, err := batch.NewSimulation(in, nil, policy)
	sitetest.Must(t, err)
	return s.Run(t.Context(), nil)
}
