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
}

// Validate reads a spec's inputs, and counts the stages that a run would compute.
func (l *Lab) Validate(ctx context.Context, spec *config.Spec) (Checked, error) {
	experiment, err := l.newExperiment(spec)
	checked := Checked{ID: experiment.ID, Trials: spec.Trials()}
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
	plan, err := runner.LookUpSpec(ctx, spec, view, l.tools(), l.Settings.Threads)
	checked.Stages = plan.Stages.ByName()
	return checked, err
}

func (l *Lab) readInputs(ctx context.Context, spec *config.Spec) ([]string, error) {
	notes, err := spec.ReadInputs(ctx, &l.runner.Memo, l.tools())
	return notes, Wrong(err)
}
