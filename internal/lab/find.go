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

// jobs returns the experiments in the store, the newest first.
func (l *Lab) jobs(ctx context.Context) ([]*runner.Job, error) {
	ids, err := l.IDs(ctx)
	if err != nil {
		return nil, err
	}
	var jobs []*runner.Job
	for _, id := range ids {
		job := new(runner.Job)
		if err := l.store.Record(ctx, store.Experiments, id, job); err == nil {
			jobs = append(jobs, job)
		} else if !errors.Is(err, store.ErrAbsent) {
			return nil, err
		}
	}
	slices.SortFunc(jobs, func(a, b *runner.Job) int { return b.Submitted.Compare(a.Submitted) })
	return jobs, nil
}

// Find returns the experiment with an ID, the newest with a name, or the only one
// whose ID begins so.
func (l *Lab) Find(ctx context.Context, id string) (*runner.Job, error) {
	job := new(runner.Job)
	if err := l.store.Record(ctx, store.Experiments, id, job); !errors.Is(err, store.ErrAbsent) {
		return job, err
	}
	jobs, err := l.jobs(ctx)
	if err != nil {
		return nil, err
	}
	var all, begun []string
	for _, candidate := range jobs {
		if candidate.Name == id {
			return candidate, nil
		}
		if all = append(all, candidate.ID); id != "" && strings.HasPrefix(candidate.ID, id) {
			job, begun = candidate, append(begun, candidate.ID)
		}
	}
	switch hint := param.Suggest(id, all); {
	case len(begun) == 1:
		return job, nil
	case len(begun) > 1:
		return nil, Wrong(fmt.Errorf("%q could be any of %s", id, strings.Join(begun, ", ")))
	case strings.HasPrefix(hint, "did"):
		return nil, Wrong(fmt.Errorf("the store %s has no experiment %q; %s", l.store, id, hint))
	}
	return nil, Wrong(fmt.Errorf("the store %s has no experiment %q; `starter list` shows those that it has", l.store, id))
}
