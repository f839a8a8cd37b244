package runner

import (
	"fmt"
	"slices"
	"testing"

	"github.com/wattflow/wattflow/internal/store"
	"github.com/wattflow/wattflow/internal/study"
)

// installed stands for what no key covers, such as a package that a model or a policy imports.
var installed struct{ model, policy float64 }

type driftParams struct {
	Offset float64 `param:"offset" default:"0" doc:"what the referee adds"`
}

type driftMetrics struct {
	Sum float64 `col:"sum" doc:"the model's part, the policy's and the offset" better:"lower"`
}

type driftArgs struct {
	Before study.Ref[float64]
	Offset float64
}

var (
	driftTrain = study.NewStage(study.Train, "drift.train", 1, func(*study.Env, struct{}) (float64, error) { return installed.model, nil })
	driftShare = study.NewStage(study.Derive, "drift.derive", 1, func(env *study.Env, a driftArgs) (float64, error) {
		return a.Before.Get(env), nil
	})
	driftSchedule = study.NewStage(study.Schedule, "drift.schedule", 1, func(env *study.Env, a driftArgs) (float64, error) {
		if installed.policy < 0 {
			return 0, fmt.Errorf("the package is broken")
		}
		return a.Before.Get(env) + installed.policy, nil
	})
	driftEvaluate = study.NewStage(study.Evaluate, "drift.evaluate", 1, func(env *study.Env, a driftArgs) (study.Verdict, error) {
		return study.Score(driftMetrics{a.Before.Get(env) + a.Offset}), nil
	})
	drift = study.Define(study.Definition[struct{}, driftParams, driftMetrics]{
		Name: "drift", Summary: "depends on what is installed", Headline: []string{"sum"},
		Policies: study.Policies[int]{{Name: "only", Summary: "adds its part"}}.Info(),
		Graph: func(t study.Trial[struct{}, driftParams]) (study.Ref[study.Verdict], error) {
			shared := driftShare.Of(driftArgs{Before: driftTrain.Of(struct{}{})})
			return driftEvaluate.Of(driftArgs{driftSchedule.Of(driftArgs{Before: shared}), t.Params.Offset}), nil
		},
	})
)

// One runner does all the runs, as a worker would, with all that it keeps in memory.
func TestWhatAFreshRunComputedStandsDownstreamToo(t *testing.T) {
	t.Run("stored schedules", func(t *testing.T) { testFreshRuns(t, false) })
	t.Run("receipts", func(t *testing.T) { testFreshRuns(t, true) })
}

func testFreshRuns(t *testing.T, atOnce bool) {
	b := newBench(t)
	b.Studies, b.atOnce = study.Registry{drift}, atOnce
	const (
		all      = "[{1 0} {0 0} {1 0} {1 0}]"
		schedule = "[{0 1} {0 0} {1 0} {1 0}]"
		verdict  = "[{0 1} {0 0} {0 1} {1 0}]"
		nothing  = "[{0 1} {0 0} {0 1} {0 1}]"
	)
	ids := map[int]string{}
	run := func(offset int, fresh bool, wantSum, wantCounts string) {
		t.Helper()
		run := b.submit(fmt.Sprintf("study: drift\ndetail: none\npolicies: [only]\nparams: {offset: %d}", offset))
		run.Fresh, ids[offset] = fresh, run.Experiment
		result, folder := b.finish(run)
		if atOnce && wantCounts == verdict && result.Stages[position(study.Schedule)].Computed == 1 {
			wantCounts = schedule // unless a stall made it slow, the schedule was not kept
		}
		if sum, counts := rows(folder, "trials", "sum"), fmt.Sprint(result.Stages); !slices.Equal(sum, []string{wantSum}) || counts != wantCounts {
			t.Errorf("got %v from %s, want %s from %s", sum, counts, wantSum, wantCounts)
		}
	}
	wantSuperseded := func(offset int, want bool) {
		t.Helper()
		var record Record
		must(0, b.Store.Record(t.Context(), store.Results, ids[offset], &record))
		if got := must(b.Store.Superseded(t.Context(), record.Packs, record.RevisedPacks)); got != want {
			t.Errorf("the result at offset %d is superseded: %v", offset, got)
		}
	}
	installed.model, installed.policy = 100, 10
	run(0, false, "110", all)
	run(1, false, "111", verdict)
	run(0, true, "110", all)
	wantSuperseded(1, false)
	run(1, false, "111", nothing)

	installed.policy = 20
	run(0, true, "120", all)
	wantSuperseded(0, false)
	wantSuperseded(1, true)
	run(0, false, "120", nothing)
	run(1, false, "121", verdict)
	wantSuperseded(1, false)

	installed.model = 200
	run(0, true, "220", all)
	wantSuperseded(1, true)
	run(1, false, "221", verdict)

	installed.policy = -1
	run(0, true, "", all)
	installed.policy = 30
	run(1, false, "231", schedule)
}
