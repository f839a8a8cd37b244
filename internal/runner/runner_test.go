package runner

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/wattflow/wattflow/config"
	"github.com/wattflow/wattflow/internal/base/param"
	"github.com/wattflow/wattflow/internal/report"
	"github.com/wattflow/wattflow/internal/results"
	"github.com/wattflow/wattflow/internal/store"
	"github.com/wattflow/wattflow/internal/study"
	"github.com/wattflow/wattflow/internal/testenv/toy"
)

const head = "study: toy\npolicies: [low, high]\n"

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

type bench struct {
	*testing.T
	*Runner
	runs int
	// atOnce has schedules scored in the batch that computes them, as small trials are.
	atOnce bool
}

func newBench(t *testing.T) *bench {
	return &bench{T: t, Runner: &Runner{Reporter: report.Reporter{}, Store: must(store.Open(t.Context(), t.TempDir())), Studies: study.Registry{toy.Study}, Worker: "w"}}
}

func (b *bench) submit(text string, edits ...func(*Experiment)) Run {
	spec := must(config.Parse("spec.yaml", []byte(text), nil, &param.Disk{}, b.Studies))
	experiment := NewExperiment(spec)
	for _, edit := range edits {
		edit(experiment)
	}
	if err := experiment.Submit(b.Context(), b.Store, spec.Files); err != nil {
		b.Fatal(err)
	}
	b.runs++
	return Run{Experiment: experiment.ID, ID: fmt.Sprint(b.runs)}
}

// finish does what the workflow does, and returns the results folder.
func (b *bench) finish(run Run) (Result, string) {
	plan := must(b.LookUp(b.Context(), run, Attempt{}))
	run.Tools, run.Disposable = plan.Tools, plan.Disposable
	plan.Work[3] = slices.Concat(plan.Work[2], plan.Work[3])
	for i, kind := range study.StoredKinds {
		if kind == study.Schedule && b.atOnce {
			kind = study.Evaluate
		}
		must(b.Compute(b.Context(), run, Attempt{}, kind, plan.Work[i], func() bool { return false }))
	}
	if left := must(b.LookUp(b.Context(), run, Attempt{})); slices.ContainsFunc(left.Work[:], func(s Spans) bool { return s != nil }) {
		b.Errorf("after its batches, the run still lacks %v", left.Work)
	}
	result, folder := must(b.Publish(b.Context(), run, Attempt{})), b.TempDir()
	if err := result.Download(b.Context(), b.Store, folder); err != nil || result.Stages != plan.Stages {
		b.Errorf("it planned %v and computed %v (%v)", plan.Stages, result.Stages, err)
	}
	return result, folder
}

func (b *bench) wantCounts(text, want string) string {
	b.Helper()
	result, folder := b.finish(b.submit(text))
	if got := fmt.Sprint(result.Stages); got != want {
		b.Errorf("%q computed and reused %s, want %s", text, got, want)
	}
	return folder
}

func rows(folder, table string, columns ...string) (lines []string) {
	described, _ := must(results.ReadManifest(folder)).Table(table)
	must(0, results.ReadRows(folder, described, func(row results.Row) error {
		var cells []string
		for _, column := range columns {
			cells = append(cells, row.Text(column))
		}
		lines = append(lines, strings.Join(cells, "|"))
		return nil
	}))
	return lines
}

func TestAStageRunsOncePerDistinctInput(t *testing.T) {
	b := newBench(t)
	b.wantCounts(head+"sweep: {params.offset: [0, 1, 2]}", "[{1 0} {1 0} {6 0} {6 0}]")
	b.wantCounts(head+"seeds: 30", "[{29 1} {29 1} {58 2} {58 2}]")
	b.wantCounts(head+"seeds: 50", "[{20 30} {20 30} {40 60} {40 60}]")
	b.wantCounts(head+"sweep: {params.loud: [true, false]}", "[{0 1} {0 1} {0 2} {0 2}]")
	folder := b.wantCounts(head+"seeds: 3\ndetail: first-seed", "[{0 3} {0 3} {0 6} {4 2}]")
	if detail, trials := rows(folder, "schedule", "trial_id"), rows(folder, "trials", "trial_id"); !slices.Equal(detail, trials[:2]) {
		t.Errorf("the detail is of %v", detail)
	}
}

func TestAnInputCountsByItsContent(t *testing.T) {
	b, folder := newBench(t), t.TempDir()
	spec := func(name, content string) string {
		must(0, os.WriteFile(filepath.Join(folder, name), []byte(content), 0o600))
		return head + "seeds: 30\ninputs: {target: '" + filepath.Join(folder, name) + "'}"
	}
	out := b.wantCounts(spec("a", "0.25"), "[{1 0} {1 0} {2 0} {2 0}]")
	if notes := must(results.ReadManifest(out)).Notes; len(notes) != 1 || rows(out, "summary", "p_holm", "note")[3] != "|seeds have no effect" {
		t.Errorf("with 30 seeds of a fixed input, the notes are %v and %v", notes, rows(out, "summary", "note"))
	}
	b.wantCounts(spec("b", "0.25"), "[{0 1} {0 1} {0 2} {0 2}]")
	b.wantCounts(spec("a", "0.75"), "[{1 0} {1 0} {2 0} {2 0}]")
}

func TestAPanicFailsOneRowAndIsNotCached(t *testing.T) {
	const spec = "study: toy\npolicies: [low, high, wild]\nseeds: 30\nparams: {panic_seed: 2}"
	b := newBench(t)
	result, folder := b.finish(b.submit(spec))
	want := []string{"low|ok||1", "high|failed|stage toy.schedule panicked: on purpose|", "wild|infeasible|a guess is never negative, and this is -1|"}
	if got := rows(folder, "trials", "policy", "status", "error", "guesses")[3:6]; !slices.Equal(got, want) || result.Failed != 31 || result.Infeasible != 30 {
		t.Errorf("the second seed gave %q, and the run %+v", got, result)
	}
	if got := rows(folder, "summary", "policy", "metric", "n", "pairs", "p_holm", "note")[3]; got != "high|miss|29|29||1 of 30 seeds failed or are unfinished" {
		t.Errorf("the summary has %q", got)
	}
	b.wantCounts(spec, "[{0 30} {0 30} {1 89} {1 89}]")
}

func TestTheFinishedPartHoldsOnlyFinishedTrials(t *testing.T) {
	b, folder := newBench(t), t.TempDir()
	run := b.submit(head + "seeds: 3")
	calls := 0
	done := must(b.Compute(t.Context(), run, Attempt{}, study.Evaluate, Spans{{0, 2}, {3, 6}}, func() bool { calls++; return calls == 3 }))
	must(0, b.ExportFinished(t.Context(), run, folder))
	if got := rows(folder, "trials", "policy", "seed"); done != 3 || !slices.Equal(got, []string{"low|1", "high|1", "high|2"}) {
		t.Errorf("after %d trials the rows are %v", done, got)
	}
}

func TestAWorkerRefusesWhatItCannotDoRight(t *testing.T) {
	b := newBench(t)
	for want, run := range map[string]Run{
		"cannot see the starter's store":              {Experiment: "elsewhere-0123456789ab"},
		"toy.train is version 1 here and 2 there":     b.submit(head, func(experiment *Experiment) { experiment.Versions["toy.train"] = 2 }),
		"another version of wattflow":                 b.submit(head+"seeds: 2", func(experiment *Experiment) { experiment.Spec += "novelty: 1\n" }),
		"worker w was started without --allow-comman": b.submit("study: toy\npolicies: [{name: p, command: [cat]}]"),
	} {
		_, err := b.LookUp(t.Context(), run, Attempt{})
		if _, refused := errors.AsType[*Refusal](err); !refused || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want a refusal with %q", err, want)
		}
	}
}

func TestSpansStayFewAndLoseNoTrial(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		gaps := rapid.SliceOfN(rapid.IntRange(1, 9), 1, 5).Draw(t, "gaps")
		var builder spanBuilder
		var numbers []int
		for i, number := 0, 0; i < 3*maxSpans; i++ {
			number += gaps[i%len(gaps)]
			numbers = append(numbers, number)
			builder.add(number)
		}
		n := rapid.IntRange(0, builder.spans.Count()).Draw(t, "n")
		first, rest := builder.spans.Split(n)
		for _, span := range slices.Concat(first, rest) {
			for len(numbers) > 0 && numbers[0] >= span[0] && numbers[0] < span[1] {
				numbers = numbers[1:]
			}
		}
		if len(builder.spans) > maxSpans || len(numbers) > 0 || first.Count() != n || rest.Count() != builder.spans.Count()-n {
			t.Fatalf("%d spans, split into %d and %d trials, lack %d", len(builder.spans), first.Count(), rest.Count(), len(numbers))
		}
	})
}
