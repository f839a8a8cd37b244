package workflows

import (
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/wattflow/wattflow/activities"
	"github.com/wattflow/wattflow/internal/runner"
)

func TestEveryTrialIsDoneOnceInAnyOrderOfCompletion(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		planned := activities.LookedUp{Cores: rapid.IntRange(1, 8).Draw(t, "cores")}
		var want [4][]int
		for stage := range planned.Work {
			for trial := range rapid.IntRange(0, 60).Draw(t, "trials") {
				planned.Work[stage] = append(planned.Work[stage], [2]int{100*stage + trial, 100*stage + trial + 1})
				want[stage] = append(want[stage], 100*stage+trial)
			}
		}
		want[evaluate] = slices.Concat(want[schedule], want[evaluate])
		type batch struct {
			stage  int
			trials runner.Spans
		}
		var flying []batch
		var done [4][]int
		for s := newState(runner.Run{}, planned); !s.finished() || len(flying) > 0; {
			for len(flying) < s.width() {
				stage, trials := s.take()
				if trials == nil {
					break
				}
				if stage > train && len(done[train]) < len(want[train]) || stage > forecast && len(done[forecast]) < len(want[forecast]) {
					t.Fatalf("stage %d began before what it needs had ended", stage)
				}
				flying = append(flying, batch{stage, trials})
			}
			i := rapid.IntRange(0, len(flying)-1).Draw(t, "batch")
			b := flying[i]
			flying = slices.Delete(flying, i, i+1)
			computed := activities.Computed{Done: rapid.IntRange(1, b.trials.Count()).Draw(t, "done"), Seconds: rapid.Float64Range(0, 9).Draw(t, "s")}
			s.settle(b.stage, b.trials, computed)
			finished, _ := b.trials.Split(computed.Done)
			for _, span := range finished {
				done[b.stage] = append(done[b.stage], span[0])
			}
		}
		for stage := range done {
			if slices.Sort(done[stage]); !slices.Equal(done[stage], want[stage]) {
				t.Fatalf("stage %d did %v, want %v", stage, done[stage], want[stage])
			}
		}
	})
}

func TestTheLastBatchesOfCheapTrialsStayWorthSending(t *testing.T) {
	planned := activities.LookedUp{Cores: 2}
	planned.Work[schedule], planned.Disposable = runner.Spans{{0, 50_000}}, runner.Spans{{0, 1}}
	var sizes []int
	for s := newState(runner.Run{}, planned); !s.finished(); {
		stage, trials := s.take()
		sizes = append(sizes, trials.Count())
		s.settle(stage, trials, activities.Computed{Done: trials.Count(), Evaluated: true, Seconds: float64(trials.Count()) / 2048})
	}
	// The first two feel their way, and the last takes what is left.
	if smallest := slices.Min(sizes[2 : len(sizes)-1]); smallest != 4096/maxShrink {
		t.Errorf("the batches had %v trials", sizes)
	}
}
