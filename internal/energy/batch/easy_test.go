package batch_test

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/wattflow/wattflow/datasets"
	"github.com/wattflow/wattflow/internal/energy/batch"
	"github.com/wattflow/wattflow/internal/energy/batch/batchtest"
	"github.com/wattflow/wattflow/internal/energy/site"
	"github.com/wattflow/wattflow/internal/energy/site/sitetest"
)

// naiveEASY goes minute by minute over plain lists. A job may pass the first if, with it
// running, the first would still fit at the same time as before.
type naiveEASY struct {
	*batch.Scenario
	now            time.Duration
	starts         []time.Duration
	queue, running []int
}

// fitsAt reports whether a job would fit at a time, if all ran to their limits.
func (n *naiveEASY) fitsAt(job int, running []int, t time.Duration) bool {
	need := n.Jobs[job].Size
	for _, i := range running {
		if n.starts[i]+n.Jobs[i].Reserved() > t {
			need = batch.Size{Cores: need.Cores + n.Jobs[i].Cores, GPUs: need.GPUs + n.Jobs[i].GPUs}
		}
	}
	return need.Fits(n.Capacity())
}

func (n *naiveEASY) dispatch() {
	var left []int
	reservation := site.Forever
	for _, job := range n.queue {
		n.starts[job] = n.now
		fits := n.fitsAt(job, n.running, -site.Forever)
		if fits && (left == nil || n.fitsAt(left[0], append(slices.Clone(n.running), job), reservation)) {
			n.running = append(n.running, job)
			continue
		}
		if left = append(left, job); len(left) > 1 {
			continue
		}
		for _, i := range n.running {
			if end := max(n.now, n.starts[i]+n.Jobs[i].Reserved()); n.fitsAt(job, n.running, end) {
				reservation = min(reservation, end)
			}
		}
	}
	n.queue = left
}

func naiveStarts(in *batch.Scenario) []time.Duration {
	n := &naiveEASY{Scenario: in, now: in.Jobs[0].Submit, starts: make([]time.Duration, len(in.Jobs))}
	hasEnded := func(i int) bool { return n.starts[i]+in.Jobs[i].Run <= n.now }
	for joined := 0; joined < len(in.Jobs) || len(n.queue) > 0; n.now += time.Minute {
		changed := false
		for i := range in.Jobs {
			if in.Jobs[i].Ready() == n.now {
				n.queue, joined, changed = append(n.queue, i), joined+1, true
			}
		}
		for ; changed || slices.ContainsFunc(n.running, hasEnded); changed = false {
			n.running = slices.DeleteFunc(n.running, hasEnded)
			n.dispatch()
		}
	}
	return n.starts
}

func TestBackfillingEqualsANaiveOne(t *testing.T) {
	backfilled := 0
	eachScenario(t, func(t *testing.T, in *batch.Scenario, _ *rand.Rand) {
		got, err := batch.Replay(t.Context(), &in.Cluster, in.Jobs, nil)
		sitetest.Must(t, err)
		if want := naiveStarts(in); !slices.Equal(got.Start, want) {
			t.Errorf("the starts are\n%v, want\n%v", got.Start, want)
		}
		if !slices.IsSortedFunc(got.Start, cmp.Compare) {
			backfilled++
		}
	})
	if backfilled < 30 {
		t.Errorf("only %d of the queues changed their order", backfilled)
	}
}

// The figures are from a separate simulator.
func TestBackfillingOnTheKTHLog(t *testing.T) {
	w := batchtest.NewWorld(100, time.Date(2020, 2, 1, 0, 0, 0, 0, time.UTC), 180)
	w.Admit(batchtest.Log(t, "cluster/KTH-SP2.swf.gz", 2020))
	w.Join(t, map[site.Quantity]datasets.Series{site.Intensity: batchtest.Carbon(t, "carbon/intensity/ger_ci.csv", 2020)})
	outcome, err := batch.Replay(t.Context(), &w.Cluster, w.Jobs, nil)
	sitetest.Must(t, err)
	kg, wait := w.Score(outcome)
	if len(w.Jobs) != 16683 || !(math.Abs(kg/79921-1) <= 0.002) || math.Abs(wait/1.78-1) > 0.05 {
		t.Errorf("%d jobs emit %.0f kg and wait %.3f h, want 16683, 79921 and 1.78", len(w.Jobs), kg, wait)
	}
}
