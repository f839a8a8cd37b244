package runner

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"time"

	"github.com/wattflow/wattflow/internal/store"
)

// Underway is a run's entry on the store's runs shelf, from its plan to its result. It
// shows the run to a prune from another state folder, whose server knows nothing of it.
type Underway struct {
	Experiment string    `json:"experiment"`
	Run        string    `json:"run"`
	Planned    time.Time `json:"planned"`
	// Packs hold the stored stages that the plan counts on.
	Packs []string `json:"packs"`
	// Search is set while a program is being tuned.
	Search *SearchRecord `json:"search,omitempty"`
}

func underwayName(run string) string { return fmt.Sprintf("%.16x", sha256.Sum256([]byte(run))) }

// Name is that of the record.
func (u Underway) Name() string { return underwayName(u.Run) }

// RunsUnderway returns the runs that were planned and have left no result, by experiment.
func RunsUnderway(ctx context.Context, s *store.Store) (map[string][]Underway, error) {
	names, err := s.Records(ctx, store.Runs)
	if err != nil {
		return nil, err
	}
	runs := map[string][]Underway{}
	for _, name := range names {
		var run Underway
		if err := s.Record(ctx, store.Runs, name, &run); err == nil {
			runs[run.Experiment] = append(runs[run.Experiment], run)
		} else if !errors.Is(err, store.ErrAbsent) {
			return nil, err
		}
	}
	return runs, nil
}
