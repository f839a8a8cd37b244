package runner

import (
	"context"
	"errors"

	"github.com/wattflow/wattflow/config"
)

// NeedsCloud reports whether the store has an experiment with a trial that acts on a real cloud.
func (r *Runner) NeedsCloud(ctx context.Context, id string) (bool, error) {
	_, spec, err := r.open(ctx, id)
	if _, refused := errors.AsType[*Refusal](err); refused {
		return false, nil
	} else if err != nil {
		return false, err
	}
	cursor := spec.Cursor(config.AnyTools)
	for number := range spec.Trials() {
		if trial := cursor.At(number); trial.Err == nil && trial.Last.Live != nil {
			return true, nil
		}
	}
	return false, nil
}
