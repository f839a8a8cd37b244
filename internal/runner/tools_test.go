package runner

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/wattflow/wattflow/config"
	"github.com/wattflow/wattflow/internal/base/param"
	"github.com/wattflow/wattflow/internal/results"
	"github.com/wattflow/wattflow/internal/study"
	"github.com/wattflow/wattflow/internal/testenv"
)

// programSpec has a program whose guess comes from its environment.
const programSpec = `study: toy
policies:
  - low
  - name: mine
    command: [python3, -c, 'import os; input(); print("{\"protocol\": 1}"); input(); print(os.environ["GUESS"])']
`

func newProgramBench(t *testing.T) *bench {
	testenv.Program(t, "python3")
	t.Setenv("GUESS", "1")
	b := newBench(t)
	b.AllowCommands = true
	return b
}

func TestAProgramsTrialsServeOneRunUnlessTheSpecAsks(t *testing.T) {
	for entry, want := range map[string]struct {
		stages, guess string
		pinned        bool
	}{
		"":                  {"[{0 1} {0 1} {1 1} {1 1}]", "2", false},
		"    reuse: true\n": {"[{0 1} {0 1} {0 2} {0 2}]", "1", true},
	} {
		b := newProgramBench(t)
		b.finish(b.submit(programSpec+entry, func(experiment *Experiment) {
			if experiment.Pinned() != want.pinned {
				t.Errorf("with %q, the experiment's tools are %v", entry, experiment.Tools)
			}
		}))
		t.Setenv("GUESS", "2")
		if got := rows(b.wantCounts(programSpec+entry, want.stages), "schedule", "guess")[1]; got != want.guess {
			t.Errorf("with %q, the second run's guess is %s", entry, got)
		}
	}
}

func TestARunKeepsItsProgramsTrialsAcrossACrash(t *testing.T) {
	b := newProgramBench(t)
	planned := b.submit(programSpec)
	planned.Tools = must(b.LookUp(t.Context(), planned, Attempt{})).Tools
	// The first release planned its runs with no environment.
	for _, run := range []Run{planned, b.submit(programSpec)} {
		t.Setenv("GUESS", "1")
		must(b.Compute(t.Context(), run, Attempt{}, study.Evaluate, Spans{{0, 2}}, func() bool { return false }))
		t.Setenv("GUESS", "2")
		next, folder := &Runner{Store: b.Store, Studies: b.Studies, AllowCommands: true}, t.TempDir()
		must(0, must(next.Publish(t.Context(), run, Attempt{})).Download(t.Context(), b.Store, folder))
		if got := rows(folder, "schedule", "guess")[1]; got != "1" {
			t.Errorf("with the tools %v, the program ran again", run.Tools)
		}
	}
}

// solvingStudy needs a solver whose version is what *installed says.
func solvingStudy(installed *string) *study.Study {
	type metrics struct {
		Length int `col:"length" doc:"of the solver's name"`
	}
	tool := &study.Tool{Name: "solver", Find: func() (string, error) { return *installed, nil }}
	stage := study.NewStage(study.Evaluate, "solving.evaluate", 1, func(_ *study.Env, solver string) (study.Verdict, error) {
		return study.Score(metrics{len(solver)}), nil
	})
	return study.Define(study.Definition[struct{}, struct{}, metrics]{
		Name: "solving", Policies: []study.PolicyInfo{{Name: "only"}}, Headline: []string{"length"},
		Graph: func(t study.Trial[struct{}, struct{}]) (study.Ref[study.Verdict], error) {
			solver, err := t.Need(tool)
			return stage.Of(solver), err
		},
	})
}

func TestTheSolverIsInTheIDAndTheResults(t *testing.T) {
	const text = "study: solving\npolicies: [only]"
	b, installed := newBench(t), "highs 1.0"
	b.Studies = study.Registry{solvingStudy(&installed)}
	spec := must(config.Parse("spec.yaml", []byte(text), nil, &param.Disk{}, b.Studies))
	pin := func(experiment *Experiment) {
		if experiment.Pinned() || experiment.Pin(spec, study.FindTools()) != nil || !experiment.Pinned() {
			t.Errorf("the experiment's tools are %v", experiment.Tools)
		}
	}
	first := b.submit(text, pin)
	_, folder := b.finish(first)
	page := string(must(os.ReadFile(filepath.Join(folder, results.ReportFile))))
	if tools := must(results.ReadManifest(folder)).Tools; fmt.Sprint(tools) != "map[solver:highs 1.0]" || !strings.Contains(page, "highs 1.0") {
		t.Errorf("the manifest has %v, or the report lacks it", tools)
	}

	installed = "highs 10.0"
	if second := b.submit(text, pin); second.Experiment == first.Experiment {
		t.Errorf("both solvers give the ID %s", first.Experiment)
	}
	again := t.TempDir()
	must(0, b.ExportFinished(t.Context(), first, again))
	if got := rows(again, "trials", "length"); !slices.Equal(got, []string{"9"}) {
		t.Errorf("after an upgrade, the first experiment's trials are %v", got)
	}
	_, err := b.LookUp(t.Context(), first, Attempt{})
	if _, refused := errors.AsType[*Refusal](err); !refused || !strings.Contains(err.Error(), "one of highs 1.0, and the solver here is highs 10.0") {
		t.Errorf("planning it on another solver gave %v", err)
	}

	// On a cluster, only the worker knows.
	_, folder = b.finish(b.submit(text))
	if got := must(results.ReadManifest(folder)).Tools["solver"]; got != installed {
		t.Errorf("an unpinned experiment's manifest names %q", got)
	}
}
