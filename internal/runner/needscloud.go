package runner

import (
	"context"
	"errors"

	"github.com/wattflow/wattflow/config"
	"github.com/wattflow/wattflow/internal/store"
)

// NeedsCloud reports whether the store has an experiment with a trial that acts on a real cloud.
// Stage versions do not matter: an older release's servers must still be deleted.
func (r *Runner) NeedsCloud(ctx context.Context, id string) (bool, error) {
	experiment := new(Experiment)
	if err := r.Store.Record(ctx, store.Experiments, id, experiment); errors.Is(err, store.ErrAbsent) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	spec, err := r.SpecOf(experiment)
	if err != nil {
		return false, err
	}
	return ActsOnCloud(spec), nil
}

// ActsOnCloud reports whether any of a spec's trials acts on a real cloud.
func ActsOnCloud(spec *config.Spec) bool {
	cursor := spec.Cursor(config.AnyTools)
	for number := range spec.Trials() {
		if trial := cursor.At(number); trial.Err == nil && trial.Last.Live != nil {
			return true
		}
	}
	return false
}
