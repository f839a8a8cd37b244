// Package workflows orders an experiment's activities. Its code must stay
// deterministic, and must keep replaying the histories in testdata: guard any
// change to the order of commands with workflow.GetVersion.
package workflows

import (
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/wattflow/wattflow/activities"
	"github.com/wattflow/wattflow/internal/runner"
)

const (
	// heartbeatTimeout is how long a cluster waits for a worker that has died.
	heartbeatTimeout = 15 * time.Second
	stageTimeout     = 30 * 24 * time.Hour
	// maxHistory is far below Temporal's limit, so that replay after a crash is quick.
	maxHistory = 2000
)

// Request starts an Experiment.
type Request struct {
	// Experiment is the ID of a job in the store.
	Experiment string `json:"experiment"`
	Fresh      bool   `json:"fresh,omitempty"`
	// Carried is set only when the workflow continues as new.
	Carried *state `json:"carried,omitempty"`
}

// calls names the activities; it is never called through.
var calls *activities.Activities

// Experiment plans what the store lacks; trains, forecasts, schedules and
// evaluates that in batches; and publishes the results. With a tuning, it first
// does the same for each batch of points.
func Experiment(ctx workflow.Context, request Request) (activities.Published, error) {
	s := request.Carried
	if s == nil {
		run := runner.Run{Experiment: request.Experiment, ID: workflow.GetInfo(ctx).FirstRunID, Fresh: request.Fresh}
		var found activities.LookedUp
		if err := execute(ctx, calls.Plan, "look up every stage in the store", run).Get(ctx, &found); err != nil {
			return activities.Published{}, err
		}
		s = newState(run, found)
	}
	if err := s.work(ctx); err != nil {
		return activities.Published{}, err
	}
	if !s.finished() {
		request.Carried = s
		return activities.Published{}, workflow.NewContinueAsNewError(ctx, Experiment, request)
	}
	var result activities.Published
	if err := execute(ctx, calls.Publish, "write the tables and the report", s.Run).Get(ctx, &result); err != nil {
		return activities.Published{}, err
	}
	showAnswer(ctx, result)
	return result, nil
}

// execute leaves attempts unlimited, since every crash uses one up. An activity
// that keeps failing ends itself.
func execute(ctx workflow.Context, activity any, summary string, argument any) workflow.Future {
	return workflow.ExecuteActivity(workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
		Summary:             summary,
		StartToCloseTimeout: stageTimeout,
		HeartbeatTimeout:    heartbeatTimeout,
		RetryPolicy:         &temporal.RetryPolicy{InitialInterval: 200 * time.Millisecond, BackoffCoefficient: 1},
	}), activity, argument)
}

func historyIsLong(ctx workflow.Context) bool {
	info := workflow.GetInfo(ctx)
	return info.GetContinueAsNewSuggested() || info.GetCurrentHistoryLength() > maxHistory
}
