package lab

import (
	"context"
	"slices"
	"time"

	"go.temporal.io/api/enums/v1"

	"github.com/wattflow/wattflow/internal/runner"
)

// abandonedAfter is how long a run that our server does not know counts as running elsewhere.
const abandonedAfter = 90 * 24 * time.Hour

// use says whether an experiment is in use.
type use struct {
	experiment *runner.Experiment
	record     *runner.Record // nil without a result
	runs       []runner.Underway
	// here is a workflow that is open on our server, and elsewhere one that may be open on another.
	here, elsewhere bool
}

func (u use) closed() bool { return u.record != nil && u.record.Closed }

func (u use) unsettled() bool { return !u.closed() || len(u.runs) > 0 }

func (l *Lab) readUses(ctx context.Context) ([]use, error) {
	experiments, err := l.experiments(ctx)
	if err != nil {
		return nil, err
	}
	runs, err := runner.RunsUnderway(ctx, l.store)
	if err != nil {
		return nil, err
	}
	uses := make([]use, len(experiments))
	for i, experiment := range experiments {
		uses[i] = use{experiment: experiment, runs: runs[experiment.ID]}
		if uses[i].record, err = l.record(ctx, experiment.ID); err != nil {
			return nil, err
		}
	}
	return uses, nil
}

// findUses must work on a full disk, where the embedded server cannot start. Then it
// guesses that all that has not been seen to finish is open.
func (l *Lab) findUses(ctx context.Context) (uses []use, guessed bool, err error) {
	if uses, err = l.readUses(ctx); err != nil || !slices.ContainsFunc(uses, use.unsettled) {
		return uses, false, err
	}
	err = l.withServer(ctx, func(ctx context.Context, link *Link) (err error) {
		// A run may have been submitted while the server started.
		uses, err = l.readUses(ctx)
		for i := 0; i < len(uses) && err == nil; i++ {
			if uses[i].unsettled() {
				err = uses[i].ask(ctx, link)
			}
		}
		return err
	})
	if err == nil || !l.embedded() || ctx.Err() != nil || l.checkRoom(roomToWork) == nil {
		return uses, false, err
	}
	uses, err = l.readUses(ctx)
	for i := range uses {
		uses[i].here = uses[i].unsettled()
	}
	return uses, true, err
}

// ask finds out whether the server has an open run of the experiment, and whether
// there are signs of one that it does not know.
func (u *use) ask(ctx context.Context, link *Link) error {
	described, err := link.Client.DescribeWorkflowExecution(ctx, u.experiment.ID, "")
	if err := ignoreNotFound(err); err != nil {
		return err
	}
	info := described.GetWorkflowExecutionInfo()
	u.here = info != nil && (info.GetCloseTime() == nil || info.GetStatus() == enums.WORKFLOW_EXECUTION_STATUS_CONTINUED_AS_NEW)
	submittedSince := info == nil || u.experiment.Submitted.After(info.GetCloseTime().AsTime())
	u.elsewhere = !u.here && !u.closed() && submittedSince && time.Since(u.experiment.Submitted) < abandonedAfter
	for _, run := range u.runs {
		_, err := link.Client.DescribeWorkflowExecution(ctx, u.experiment.ID, run.Run)
		if notFound(err) {
			u.elsewhere = u.elsewhere || time.Since(run.Planned) < abandonedAfter
		} else if err != nil {
			return err
		}
	}
	return nil
}
