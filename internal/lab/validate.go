package lab

import (
	"context"

	"github.com/wattflow/wattflow/config"
	"github.com/wattflow/wattflow/internal/runner"
	"github.com/wattflow/wattflow/internal/store"
	"github.com/wattflow/wattflow/internal/study"
)

// Checked is what validating a spec found.
type Checked struct {
	ID          string                      `json:"id"`
	Trials      int                         `json:"trials"`
	Stages      map[study.Kind]runner.Count `json:"stages"`
	Assumptions []string                    `json:"assumptions"`
	// Tuning is the search that comes first. Trials and Stages are of the comparison alone.
	Tuning *CheckedTuning `json:"tuning,omitempty"`
}

// CheckedTuning is the size of a search, and the replicates that it would see.
type CheckedTuning struct {
	Metric         string `json:"metric"`
	Budget         int    `json:"budget"`
	TrialsPerPoint int    `json:"trials_per_point"`
	Seen           string `json:"seen,omitempty"`
	Unseen         string `json:"unseen,omitempty"`
	WhyInSample    string `json:"why_in_sample,omitempty"`
}

// Validate reads a spec's inputs, and counts the stages that a run would compute.
func (l *Lab) Validate(ctx context.Context, spec *config.Spec) (Checked, error) {
	experiment, err := l.newExperiment(spec)
	checked := Checked{ID: experiment.ID, Trials: experiment.Trials}
	if t := spec.Tuning; t != nil {
		checked.Tuning = &CheckedTuning{t.Metric, t.Budget, t.TrialsPerPoint(), t.Seen, t.Unseen, t.InSample}
	}
	if err != nil {
		return checked, err
	}
	notes, err := l.readInputs(ctx, spec)
	checked.Assumptions = append([]string{}, notes...)
	if l.SayNotes(notes); err != nil {
		return checked, err
	}
	view, err := l.store.View(ctx, store.Origin{}, false)
	if err != nil {
		return checked, err
	}
	plan, err := runner.LookUpSpec(ctx, spec.Compared(), view, l.tools(), l.Settings.Threads)
	checked.Stages = plan.Stages.ByName()
	return checked, err
}

func (l *Lab) readInputs(ctx context.Context, spec *config.Spec) ([]string, error) {
	notes, err := spec.ReadInputs(ctx, &l.runner.Memo, l.tools())
	return notes, Wrong(err)
}
