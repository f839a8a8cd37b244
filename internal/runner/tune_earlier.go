package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/wattflow/wattflow/internal/store"
	"github.com/wattflow/wattflow/internal/study"
)

// A program's trials serve only the run that computed them, since what it runs on may have
// changed. A raised budget asks to go on from such a run. So the program first runs again at two
// of the earlier points, and the search takes over the earlier trials only if the figures are
// the same. The comparison that follows is always computed anew.

// searchEnvironment is the name, among a run's tools, of the environment of a search that it took over.
const searchEnvironment = "environment of the search"

// SearchRecord lets a run with a larger budget go on from the search of a program.
type SearchRecord struct {
	// ID is that of the experiment, were it without a budget.
	ID     string `json:"id"`
	Budget int    `json:"budget"`
	Points int    `json:"points"`
	// Environment is the one in the keys of the search's trials.
	Environment string `json:"environment"`
	// Checks are the best point and the last other one that gave a result.
	Checks [][]float64 `json:"checks"`
}

func (w *work) searchID() string {
	experiment := *w.experiment
	experiment.Spec = w.whole.Tuning.WithoutBudget()
	experiment.identify()
	return experiment.ID
}

// searchRecord returns nil if there is nothing to take over, or if the trials are reused anyway.
func (w *work) searchRecord(s *search) *SearchRecord {
	best := s.best()
	if !s.Reruns() || best < 0 {
		return nil
	}
	environment, _ := w.searchTools()(study.Environment) // it is never missing
	record := &SearchRecord{w.searchID(), s.Budget, len(s.points), environment, [][]float64{s.points[best].x}}
	for i, p := range slices.Backward(s.points) {
		if i != best && p.failure == nil {
			record.Checks = append(record.Checks, p.x)
			break
		}
	}
	return record
}

// searchTools are those of the search's trials.
func (w *work) searchTools() study.Tools {
	return withEnvironment(w.toolsOfRun(), cmp.Or(w.run.Tools[searchEnvironment], w.run.Tools[study.Environment.Name]))
}

func withEnvironment(tools study.Tools, environment string) study.Tools {
	return func(tool *study.Tool) (string, error) {
		if tool == study.Environment {
			return environment, nil
		}
		return tools(tool)
	}
}

// earlierSearch returns the longest search, finished or not, that differs only in a smaller
// budget. There is none for an experiment that has run before: its programs all run again.
func (r *Runner) earlierSearch(ctx context.Context, w *work) (longest *SearchRecord, err error) {
	if !w.whole.Tuning.Reruns() || w.run.Fresh {
		return nil, nil
	}
	finished, err := r.Store.Records(ctx, store.Results)
	if err != nil || slices.Contains(finished, w.run.Experiment) {
		return nil, err
	}
	id := w.searchID()
	consider := func(record *SearchRecord) {
		if record != nil && record.ID == id && record.Budget < w.whole.Tuning.Budget && (longest == nil || record.Points > longest.Points) {
			longest = record
		}
	}
	for _, name := range finished {
		if !strings.HasPrefix(name, SafeName(w.experiment.Name)+"-") {
			continue
		}
		var record Record
		if err := r.Store.Record(ctx, store.Results, name, &record); err != nil && !errors.Is(err, store.ErrAbsent) {
			return nil, err
		}
		consider(record.Search)
	}
	unfinished, err := RunsUnderway(ctx, r.Store)
	for _, experiment := range slices.Sorted(maps.Keys(unfinished)) {
		for _, run := range unfinished[experiment] {
			consider(run.Search)
		}
	}
	return longest, err
}

// adopt takes over an earlier search if the program still gives its figures, and says whether it did.
func (w *work) adopt(ctx context.Context, s *search, earlier *SearchRecord) (note string, err error) {
	now, err := w.score(ctx, s, earlier.Checks, w.toolsOfRun(), true)
	if err != nil {
		return "", err
	}
	then, err := w.score(ctx, s, earlier.Checks, withEnvironment(w.toolsOfRun(), earlier.Environment), false)
	switch {
	case err != nil:
		return "", err
	case then == nil:
		return "the store no longer has the trials of the earlier search, so it starts again", nil
	case !slices.EqualFunc(now, then, func(a, b scoredPoint) bool { return sameFigures(a.means, b.means) }):
		return "the program gives other figures than in the earlier search, so it starts again", nil
	}
	w.run.Tools = maps.Clone(w.run.Tools)
	w.run.Tools[searchEnvironment] = earlier.Environment
	return fmt.Sprintf("going on from the earlier search's %d points, since the program gave the same figures again at %d of them (--fresh runs them all)",
		earlier.Points, len(earlier.Checks)), nil
}
