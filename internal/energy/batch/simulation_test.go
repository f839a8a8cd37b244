package batch_test

import (
	"context"
	"errors"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/wattflow/wattflow/internal/energy/batch"
	"github.com/wattflow/wattflow/internal/energy/site"
	"github.com/wattflow/wattflow/internal/energy/site/sitetest"
)

func TestTheRefereeGivesTheSameStarts(t *testing.T) {
	recalled := 0
	eachScenario(t, func(t *testing.T, in *batch.Scenario, random *rand.Rand) {
		schedule, err := simulate(t, in, fickle(&in.Cluster, random))
		sitetest.Must(t, err)
		outcome, err := batch.Replay(t.Context(), &in.Cluster, in.Jobs, schedule.Deferrals)
		sitetest.Must(t, err)
		if !reflect.DeepEqual(outcome, schedule.Outcome) {
			t.Errorf("the referee has\n%v, and the simulation\n%v", outcome, schedule.Outcome)
		}
		for _, d := range schedule.Deferrals {
			if d.From > in.Jobs[d.Job].Ready() {
				recalled++
			}
		}
	})
	if recalled < 100 {
		t.Errorf("only %d waiting jobs were deferred", recalled)
	}
}

func TestASnapshotShowsWhatTheSimulatorDoes(t *testing.T) {
	eachScenario(t, func(t *testing.T, in *batch.Scenario, random *rand.Rand) {
		position := map[string]int{}
		for i, j := range in.Jobs {
			position[j.ID] = i
		}
		_, err := simulate(t, in, policyFunc(func(o batch.Observation) []batch.Order {
			pending := slices.SortedFunc(slices.Values(pendingOf(o.Queue)), func(a, b batch.Pending) int { return position[a.ID] - position[b.ID] })
			running := slices.SortedFunc(o.Queue.Running(), func(a, b batch.Running) int { return position[a.ID] - position[b.ID] })
			lists := func(q batch.Queue) []any {
				return []any{slices.Collect(q.Running()), slices.Collect(q.Waiting()), slices.Collect(q.Upcoming())}
			}
			if got, want := lists(batch.Snapshot(o.Now, pending, running)), lists(o.Queue); !t.Failed() && !reflect.DeepEqual(got, want) {
				t.Errorf("at %v the snapshot has\n%v, want\n%v", o.Now, got, want)
			}
			return fickle(&in.Cluster, random)(o)
		}))
		sitetest.Must(t, err)
	})
}

func smallScenario() *batch.Scenario {
	job := func(j batch.Job) batch.Logged {
		j.Cores = 1
		return batch.Logged{Job: j, Run: time.Hour}
	}
	return &batch.Scenario{
		Cluster: batch.Cluster{Site: site.Site{Nodes: 4, NodePower: 1, Step: time.Hour}, MaxDelay: 3 * time.Hour},
		Jobs: []batch.Logged{
			job(batch.Job{ID: "free", Flexible: true}), job(batch.Job{ID: "rigid"}),
			job(batch.Job{ID: "due", Flexible: true, Latest: time.Hour}), job(batch.Job{ID: "late", Flexible: true, Begin: time.Hour}),
		},
	}
}

func TestWhatIsNotAllowedIsRejected(t *testing.T) {
	in := smallScenario()
	for _, c := range []struct {
		batch.Deferral
		want string
	}{
		{batch.Deferral{Job: 0, Until: 4 * time.Hour}, `job "free" is deferred by 4h, and max_delay is 3h`},
		{batch.Deferral{Job: 1, Until: time.Second}, `job "rigid" is deferred, and is not flexible`},
		{batch.Deferral{Job: 2, Until: 2 * time.Hour}, "past its own latest start"},
		{batch.Deferral{Job: 3, Until: time.Minute}, "before its own earliest start"},
		{batch.Deferral{Job: 0, From: time.Minute, Until: time.Hour}, "not pending"},
		{batch.Deferral{Job: 0, From: site.Forever, Until: site.Forever}, "not pending"},
		{batch.Deferral{Job: 4}, "the log has 4 jobs"},
	} {
		if _, err := batch.Replay(t.Context(), &in.Cluster, in.Jobs, []batch.Deferral{c.Deferral}); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%+v gave %v, want %q", c.Deferral, err, c.want)
		}
	}
	for job, want := range map[string]string{"free": "max_delay", "rigid": "not flexible", "other": "not pending"} {
		_, err := simulate(t, in, policyFunc(func(batch.Observation) []batch.Order {
			return []batch.Order{{Job: job, Earliest: site.Day}}
		}))
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("an order for %q gave %v, want %q", job, err, want)
		}
	}
}

func TestThePeakIsTheHighestImportOfAStep(t *testing.T) {
	in := smallScenario()
	in.DemandCharge, in.Weights.Money = 1, 1
	in.Jobs[0].Run = 30 * time.Minute
	in.Record.Steps = []site.Conditions{{site.BaseLoad: 2}, {site.BaseLoad: 4}, {}, {}, {}}
	in.Jobs = append(in.Jobs, batch.Logged{Job: batch.Job{ID: "last", Submit: 3 * time.Hour}})
	var peaks []site.KW
	_, err := simulate(t, in, policyFunc(func(o batch.Observation) []batch.Order {
		peaks = append(peaks, o.Peak)
		return nil
	}))
	sitetest.Must(t, err)
	if want := []site.KW{0, 4.5, 5, 5}; !slices.Equal(peaks, want) {
		t.Errorf("the peaks are %v, want %v", peaks, want)
	}
}

func TestACancelledRunStops(t *testing.T) {
	in := smallScenario()
	ctx, cancel := context.WithCancel(t.Context())
	s, err := batch.NewSimulation(in, nil, policyFunc(func(batch.Observation) []batch.Order {
		cancel()
		return nil
	}))
	sitetest.Must(t, err)
	if _, err := s.Run(ctx, nil); !errors.Is(err, context.Canceled) {
		t.Errorf("the simulation gave %v", err)
	}
	if _, err := batch.Replay(ctx, &in.Cluster, in.Jobs, nil); !errors.Is(err, context.Canceled) {
		t.Errorf("the referee gave %v", err)
	}
}
