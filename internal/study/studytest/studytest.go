// Package studytest runs specs in process, with no server, for the tests and
// benchmarks of studies.
package studytest

import (
	"context"
	"testing"

	"github.com/wattflow/wattflow/config"
	"github.com/wattflow/wattflow/internal/base/param"
	"github.com/wattflow/wattflow/internal/outside"
	"github.com/wattflow/wattflow/internal/study"
)

// Outcome is what running a spec gave.
type Outcome struct {
	Trials Trials
	// Computed counts the distinct stages that ran, by kind.
	Computed map[study.Kind]int
	Notes    []string

	stages []stageRun
}

// Run runs every trial of a spec on one thread, with --set overrides, and fails
// the test unless all are ok. Paths are relative to the test's folder.
func Run(tb testing.TB, s *study.Study, spec string, sets ...string) Trials {
	tb.Helper()
	return Complete(tb, s, spec, sets...).Trials
}

// Complete is Run with the whole Outcome.
func Complete(tb testing.TB, s *study.Study, spec string, sets ...string) Outcome {
	tb.Helper()
	outcome := Attempt(tb, s, spec, sets...)
	for _, trial := range outcome.Trials {
		if trial.Status != study.StatusOK {
			tb.Fatalf("%s with seed %d at %v is %s: %s", trial.Policy, trial.Seed, trial.Point, trial.Status, trial.Error)
		}
	}
	return outcome
}

// Attempt is Complete for a spec whose trials may fail.
func Attempt(tb testing.TB, s *study.Study, spec string, sets ...string) Outcome {
	tb.Helper()
	outcome, err := Try(tb.Context(), s, spec, 1, sets...)
	if err != nil {
		tb.Fatal(err)
	}
	return outcome
}

// Try is Attempt for a spec that may be wrong. Its error is what `starter validate`
// would report.
func Try(ctx context.Context, s *study.Study, text string, threads int, sets ...string) (Outcome, error) {
	spec, err := config.Parse("spec.yaml", []byte(text), sets, &param.Disk{}, study.Registry{s})
	if err != nil {
		return Outcome{}, err
	}
	tools := study.FindTools()
	outcome := Outcome{Computed: map[study.Kind]int{}}
	memo := new(study.Memo)
	if outcome.Notes, err = spec.ReadInputs(ctx, memo, tools); err != nil {
		return outcome, err
	}
	store := memoryStore{}
	session := &study.Session{Memo: memo, Store: store, Threads: func() int { return threads }, Start: outside.Launcher{}.Start}
	cursor, seen := spec.Cursor(tools), map[study.Key]bool{}
	for number := range spec.Trials() {
		planned := cursor.At(number)
		if planned.Err != nil {
			return outcome, planned.Err
		}
		verdict, err := session.Verdict(ctx, planned.Last)
		trial := describe(spec, planned, verdict)
		if failure := study.AsFailure(err); failure != nil {
			trial.Status, trial.Error = failure.Status, failure.Message
		} else if err != nil {
			return outcome, err
		}
		outcome.record(planned.Last, store, seen)
		outcome.Trials = append(outcome.Trials, trial)
	}
	return outcome, nil
}

// record counts the stored stages of a trial that no earlier one had.
func (o *Outcome) record(last *study.Node, store memoryStore, seen map[study.Key]bool) {
	last.Walk(func(node *study.Node) bool {
		if seen[node.Key] {
			return false
		}
		if seen[node.Key] = true; store.Has(node.Key) {
			o.Computed[node.Stage.Kind]++
			o.stages = append(o.stages, newStageRun(node, store[node.Key]))
		}
		return true
	})
}

func describe(spec *config.Spec, planned config.Trial, verdict study.Verdict) Trial {
	trial := Trial{
		Policy: spec.Policies[planned.Policy].Name, Seed: planned.Seed, Status: study.StatusOK,
		Point: map[string]any{}, Metrics: map[string]float64{}, Tables: map[string]map[string]study.Cells{},
	}
	for a, cell := range spec.Cells(planned.Point) {
		trial.Point[spec.Axes[a].Key] = cell
	}
	for m, value := range verdict.Metrics {
		trial.Metrics[spec.Study.Metrics[m].Name] = value
	}
	for name, value := range verdict.Own {
		trial.Metrics[study.OwnPrefix+name] = value
	}
	for _, table := range spec.Study.Tables {
		trial.Tables[table.Name] = map[string]study.Cells{}
		for c, cells := range verdict.Rows(table.Name).Columns {
			trial.Tables[table.Name][table.Columns[c].Name] = cells
		}
	}
	return trial
}

type memoryStore map[study.Key][]byte

func (m memoryStore) Has(key study.Key) bool                 { return m[key] != nil }
func (m memoryStore) Get(key study.Key) ([]byte, error)      { return m[key], nil }
func (m memoryStore) Checkpoint(study.Key) ([]byte, error)   { return nil, nil }
func (m memoryStore) SaveCheckpoint(study.Key, []byte) error { return nil }

func (m memoryStore) Put(key study.Key, data []byte, _ float64, _ bool) error {
	m[key] = data
	return nil
}
