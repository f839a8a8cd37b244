package runner

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/wattflow/wattflow/config"
	"github.com/wattflow/wattflow/internal/base/param"
	"github.com/wattflow/wattflow/internal/results"
	"github.com/wattflow/wattflow/internal/store"
	"github.com/wattflow/wattflow/internal/study"
)

// keptSchedules runs a spec as small trials are run, and says for each trial whether its
// schedule is in the store. A stall of the machine can keep any schedule, but discards none.
func (b *bench) keptSchedules(text string) (kept []bool) {
	b.atOnce = true
	run := b.submit(text)
	b.finish(run)
	w := must(b.begin(b.Context(), run, Attempt{}))
	for trial := range trialsOf(w.cursor, Spans{{0, w.spec.Trials()}}) {
		i := slices.IndexFunc(trial.Last.Needs, func(need *study.Node) bool { return need.Stage.Kind == study.Schedule })
		kept = append(kept, w.view.Has(trial.Last.Needs[i].Key))
	}
	return kept
}

func count(flags []bool) int {
	return len(slices.DeleteFunc(slices.Clone(flags), func(set bool) bool { return !set }))
}

func TestAQuickScheduleIsComputedAgainByARunThatNeedsIt(t *testing.T) {
	const spec = head + "seeds: 50\ndetail: "
	b := newBench(t)
	kept := b.keptSchedules(spec + "first-seed")
	if !kept[0] || !kept[1] || count(kept) > 50 {
		t.Fatalf("it kept %v", kept)
	}
	b.wantCounts(spec+"first-seed", "[{0 50} {0 50} {0 100} {0 100}]")
	folder := b.wantCounts(spec+"all", fmt.Sprintf("[{0 50} {0 50} {%d %d} {98 2}]", 100-count(kept), count(kept)))
	if detail := rows(folder, "schedule", "guess"); len(detail) != 100 {
		t.Errorf("the detail has %d rows", len(detail))
	}
	b.wantCounts(spec+"none", "[{0 50} {0 50} {0 100} {2 98}]")
}

func TestASlowScheduleIsKept(t *testing.T) {
	if kept := newBench(t).keptSchedules(head + "detail: none\nparams: {wait: 25ms}"); count(kept) != 2 {
		t.Errorf("it kept %v", kept)
	}
}

func TestTablesAreTheSameWhetherOrNotSchedulesAreKept(t *testing.T) {
	const spec = "study: toy\npolicies: [low, high, wild]\nseeds: 30\ndetail: first-seed\nparams: {panic_seed: 2}"
	var folders [2]string
	for i := range folders {
		b := newBench(t)
		b.atOnce = i == 1
		_, folders[i] = b.finish(b.submit(spec))
	}
	for _, table := range must(results.ReadManifest(folders[0])).Tables {
		content := func(folder string) string { return string(must(os.ReadFile(filepath.Join(folder, table.File)))) }
		if table.Name == "timings" {
			content = func(folder string) string { return fmt.Sprint(rows(folder, "timings", "key", "trial_id", "cached")) }
		}
		if content(folders[0]) != content(folders[1]) {
			t.Errorf("%s differs", table.Name)
		}
	}
}

type mixedArgs struct {
	Policy study.Choice
	Seed   int64
}

// The mixed study's schedules do not come back as they were: a time is decoded in UTC.
var (
	mixedRuns     = map[string]int{}
	mixedSchedule = study.NewStage(study.Schedule, "mixed.schedule", 1, func(_ *study.Env, a mixedArgs) (time.Time, error) {
		mixedRuns[a.Policy.Builtin]++
		return time.Unix(0, 0).In(time.FixedZone("", 3600)), nil
	})
	mixedEvaluate = study.NewStage(study.Evaluate, "mixed.evaluate", 1, func(env *study.Env, a mixedReferee) (study.Verdict, error) {
		return study.Score(driftMetrics{float64(a.Start.Get(env).Hour())}), nil
	})
	mixed = study.Define(study.Definition[struct{}, struct{}, driftMetrics]{
		Name: "mixed", Summary: "has a policy of each kind", Headline: []string{"sum"}, Outside: true,
		Policies: study.Policies[int]{{Name: "plain"}, {Name: "unseeded"}, {Name: "solved"}}.Info(),
		Graph: func(t study.Trial[struct{}, struct{}]) (_ study.Ref[study.Verdict], err error) {
			args := mixedArgs{t.Policy, t.Seed}
			switch t.Policy.Builtin {
			case "unseeded":
				args.Seed = 0
			case "solved":
				_, err = t.Need(&study.Tool{Name: "solver", Find: func() (string, error) { return "1", nil }})
			}
			return mixedEvaluate.Of(mixedReferee{mixedSchedule.Of(args), t.Seed}), err
		},
	})
)

type mixedReferee struct {
	Start study.Ref[time.Time]
	Seed  int64
}

func TestSharedSchedulesAndThoseOfSolversAndProgramsAreNotDisposable(t *testing.T) {
	const text = "study: mixed\nseeds: 3\npolicies: [unseeded, solved, plain, {name: p, command: [cat]}, {name: q, command: [tac], reuse: true}]"
	b := newBench(t)
	spec := must(config.Parse("spec.yaml", []byte(text), nil, &param.Disk{}, study.Registry{mixed}))
	backlog := must(LookUpSpec(t.Context(), spec, must(b.Store.View(t.Context(), store.Origin{}, false)), config.AnyTools, 1))
	if !slices.Equal(backlog.Disposable, Spans{{2, 3}}) {
		t.Errorf("the policies %v are disposable", backlog.Disposable)
	}
}

func TestEachScheduleRunsOnceAndIsScoredAsItsBytesDecode(t *testing.T) {
	b := newBench(t)
	b.Studies, b.atOnce = study.Registry{mixed}, true
	clear(mixedRuns)
	folder := b.wantCounts("study: mixed\nseeds: 20\ndetail: none\npolicies: [plain, unseeded]", "[{0 0} {0 0} {21 0} {40 0}]")
	if hours := slices.Compact(rows(folder, "trials", "sum")); fmt.Sprint(mixedRuns, hours) != "map[plain:20 unseeded:1] [0]" {
		t.Errorf("the policies ran %v times, and the referee saw the hours %v", mixedRuns, hours)
	}
}
