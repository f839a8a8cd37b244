package lab

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/wattflow/wattflow/internal/base/param"
	"github.com/wattflow/wattflow/internal/runner"
	"github.com/wattflow/wattflow/internal/store"
)

// IDs returns the IDs of the experiments in the store.
func (l *Lab) IDs(ctx context.Context) ([]string, error) {
	return l.store.Records(ctx, store.Experiments)
}

// experiments returns the experiments in the store, the newest first.
func (l *Lab) experiments(ctx context.Context) ([]*runner.Experiment, error) {
	ids, err := l.IDs(ctx)
	if err != nil {
		return nil, err
	}
	var experiments []*runner.Experiment
	for _, id := range ids {
		experiment := new(runner.Experiment)
		if err := l.store.Record(ctx, store.Experiments, id, experiment); err == nil {
			experiments = append(experiments, experiment)
		} else if !errors.Is(err, store.ErrAbsent) {
			return nil, err
		}
	}
	slices.SortFunc(experiments, func(a, b *runner.Experiment) int { return b.Submitted.Compare(a.Submitted) })
	return experiments, nil
}

// Find returns the experiment with an ID, the newest with a name, or the only one
// whose ID begins so.
func (l *Lab) Find(ctx context.Context, id string) (*runner.Experiment, error) {
	experiment := new(runner.Experiment)
	if err := l.store.Record(ctx, store.Experiments, id, experiment); !errors.Is(err, store.ErrAbsent) {
		return experiment, err
	}
	experiments, err := l.experiments(ctx)
	if err != nil {
		return nil, err
	}
	var all, begun []string
	for _, candidate := range experiments {
		if candidate.Name == id {
			return candidate, nil
		}
		if all = append(all, candidate.ID); id != "" && strings.HasPrefix(candidate.ID, id) {
			experiment, begun = candidate, append(begun, candidate.ID)
		}
	}
	switch hint := param.Suggest(id, all); {
	case len(begun) == 1:
		return experiment, nil
	case len(begun) > 1:
		return nil, Wrong(fmt.Errorf("%q could be any of %s", id, strings.Join(begun, ", ")))
	case strings.HasPrefix(hint, "did"):
		return nil, Wrong(fmt.Errorf("the store %s has no experiment %q; %s", l.store, id, hint))
	}
	return nil, Wrong(fmt.Errorf("the store %s has no experiment %q; `starter list` shows those that it has", l.store, id))
}
