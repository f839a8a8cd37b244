package deferral

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/wattflow/wattflow/internal/slurm"
)

// ErrRefused means that some updates did not take effect on jobs that are still pending.
var ErrRefused = errors.New("some updates were refused")

// Apply sends updates to Slurm, and returns the queue as it is afterwards, for Observe to confirm them.
// The queue is valid if the error is nil or ErrRefused. It may be called again with the same updates.
//
// Slurm has no conditional update, so Apply reads the queue first, and
// drops the updates of jobs that have changed while the policy was deciding.
func Apply(ctx context.Context, client *slurm.Client, updates []Update) (slurm.Queue, error) {
	before, err := client.Queue(ctx)
	if err != nil {
		return slurm.Queue{}, err
	}
	starts := outstanding(before, updates)
	if len(starts) == 0 {
		return before, nil
	}
	complaints, err := client.SetEarliestStarts(ctx, starts)
	if err != nil {
		return slurm.Queue{}, err
	}
	after, err := client.Queue(ctx)
	if err != nil {
		return slurm.Queue{}, err
	}
	if refused := outstanding(after, updates); len(refused) > 0 {
		return after, fmt.Errorf("%w: %d of %d; scontrol said %s", ErrRefused, len(refused), len(starts), complaints)
	}
	return after, nil
}

// outstanding returns, by job ID, the updates that are still both needed and safe.
func outstanding(queue slurm.Queue, updates []Update) map[string]time.Time {
	byKey := make(map[string]*Update, len(updates))
	for i := range updates {
		byKey[updates[i].Key] = &updates[i]
	}
	starts := map[string]time.Time{}
	for _, job := range queue.Jobs {
		u := byKey[job.Key()]
		if u == nil || u.Shadow || job.State != slurm.Pending || !job.Eligible.Equal(u.From) {
			continue
		}
		if u.Release && job.Eligible.After(queue.Time) || !u.Release && u.stillAllowed(job, queue.Time) {
			starts[job.ID] = u.Start
		}
	}
	return starts
}

func (u *Update) stillAllowed(job slurm.Job, now time.Time) bool {
	// Slurm would turn a past start into the present, which is of use only in place of a later one.
	useful := u.Start.After(now) || job.Eligible.After(now)
	return useful && !now.After(u.Expires) && !job.Held && job.Deadline.IsZero()
}
