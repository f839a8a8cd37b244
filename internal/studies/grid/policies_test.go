package grid

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"testing"

	griddata "github.com/wattflow/wattflow/datasets/grid"
)

func TestClassicPoliciesGiveThePublishedMakespans(t *testing.T) {
	for _, b := range braunMatrices(t) {
		for _, name := range []string{"mct", "min-min", "max-min", "sufferage"} {
			if got := judged(t, b.in, failureModel{}, run(t, b.in, failureModel{}, name, defaults)).MakespanS; !near(got, b.makespans[name], 0.001) {
				t.Errorf("%s on %s: makespan %.3f, want %.3f", name, b.name, got, b.makespans[name])
			}
		}
	}
}

func TestEveryScheduleIsSound(t *testing.T) {
	for seed := range uint64(300) {
		in, k := randomInstance(seed, 30, true), defaults
		k.Search = searchParams{[]string{makespanObjective, "mean_completion"}[seed%3%2], new(2000)}
		if window := 3; seed%5 == 0 {
			k.Batch = batchParams{int(seed % 2), &window}
		}
		if !in.matrix && seed%7 == 0 {
			in.jobs[0].work, in.resources[0].pricePerS, in.resources[0].trust = 0, 0, 0
		}
		l := newFailureModel(seed%3 > 0, int64(seed))
		for _, p := range policies {
			schedule := run(t, in, l, p.Name, k)
			m, finished := judged(t, in, l, schedule), map[int32]int{}
			for _, a := range schedule {
				finished[a.Job] += count(a.Outcome == done)
				if s := in.stays[a.Resource]; a.StartS < s.joinS || a.EndS > s.leaveS || in.jobs[a.Job].runOn(&in.resources[a.Resource]) == never {
					t.Fatalf("seed %d, %s: %+v is on an absent or ineligible resource", seed, p.Name, a)
				}
			}
			undone := 0
			for row := range in.jobs {
				if undone += 1 - finished[int32(row)]; finished[int32(row)] > 1 {
					t.Fatalf("seed %d, %s: job %d is done twice", seed, p.Name, row)
				}
			}
			if undone != m.Unserved || !(m.MakespanS >= m.MakespanBoundS) {
				t.Fatalf("seed %d, %s: %d jobs are undone, and the metrics are %+v", seed, p.Name, undone, m)
			}
		}
	}
}

func TestRoundRobinDealsInTurnAndSkipsTheIneligible(t *testing.T) {
	resources := []griddata.Resource{griddata.NewResource("", 1), griddata.NewResource("", 9), griddata.NewResource("", 1)}
	resources[1].MemoryGB = 1
	jobs := jobsAt(0, 9, 0, 9, 0, 9, 0, 9, 0, 9, 0, 9)
	jobs[4].MemoryGB = 2
	got := make([]int32, len(jobs))
	for _, a := range run(t, fromTables(jobs, resources, false), failureModel{}, "round-robin", defaults) {
		got[a.Job] = a.Resource
	}
	if want := []int32{0, 1, 2, 0, 2, 0}; !slices.Equal(got, want) {
		t.Errorf("resources %v, want %v", got, want)
	}
}

func TestTheFutureChangesNoEarlierDecision(t *testing.T) {
	const splitS = 9
	for seed := range uint64(40) {
		jobs, resources := randomTables(rand.New(rand.NewPCG(seed, 1)), 25, true)
		l, k := newFailureModel(true, int64(seed)), defaults
		k.Search.Steps = new(2000)
		in := fromTables(jobs, resources, true)
		for i := range jobs {
			if jobs[i].ArrivalS >= splitS {
				jobs[i] = griddata.Job{ArrivalS: jobs[i].ArrivalS + 1, WorkS: 100}
			}
		}
		for i := range resources {
			if r := &resources[i]; r.JoinS >= splitS {
				r.Speed = 64
			} else if r.LeaveS >= splitS {
				r.LeaveS = splitS + 1
			}
		}
		other := fromTables(append(jobs, griddata.Job{ArrivalS: splitS, WorkS: 3}), resources, true)
		for _, p := range policies {
			early := func(in *instance) (starts []attempt) {
				for _, a := range run(t, in, l, p.Name, k) {
					if a.StartS < splitS {
						starts = append(starts, attempt{Job: a.Job, Resource: a.Resource, StartS: a.StartS})
					}
				}
				return starts
			}
			if !slices.Equal(early(in), early(other)) {
				t.Fatalf("seed %d: %s peeks", seed, p.Name)
			}
		}
	}
}

func TestDispatchersStopWithTheirContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	for _, p := range policies {
		in := randomMatrix(rand.New(rand.NewPCG(1, 1)), 1000, 4)
		if _, err := simulate(t.Context(), in, failureModel{}, p.Use.build(ctx, defaults), func(int, int) {}); !errors.Is(err, context.Canceled) {
			t.Errorf("%s: %v", p.Name, err)
		}
	}
}
