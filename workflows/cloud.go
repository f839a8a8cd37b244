package workflows

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/wattflow/wattflow/activities"
	"github.com/wattflow/wattflow/internal/cloud"
)

const (
	// cloudCallTimeout covers an attempt's wait for an earlier one, and its own requests.
	cloudCallTimeout = 75 * time.Second
	firstPoll        = 500 * time.Millisecond
	slowestPoll      = 10 * time.Second
)

// cloudCalls names the activities; it is never called through.
var cloudCalls *activities.Cloud

// tenant is a workflow's use of a cloud.
type tenant struct {
	activities.Account
	// Timeout bounds each wait for a server, or for its worker.
	Timeout time.Duration `json:"timeout_ns"`
}

// newTenant makes the present run the owner of what it creates.
func newTenant(ctx workflow.Context, cloudName, experiment string, timeout time.Duration) tenant {
	// A reset keeps the run's original ID, and so what the run owns.
	info := workflow.GetInfo(ctx)
	owner := cloud.Owner{ID: OwnerID(cmp.Or(info.OriginalRunID, info.WorkflowExecution.RunID)), Experiment: experiment}
	return tenant{activities.Account{Cloud: cloudName, Owner: owner}, timeout}
}

// signIn ties the tenant to the project that the worker's credentials are for.
func (t *tenant) signIn(ctx workflow.Context, summary string, boot cloud.Boot) (cloud.Boot, error) {
	var in cloud.SignedIn
	err := ask(ctx, cloudCalls.SignIn, summary, activities.BootRequest{Account: t.Account, Boot: boot}, &in)
	t.Project = in.Project
	return in.Boot, err
}

// ask runs a Cloud activity.
func ask(ctx workflow.Context, activity any, summary string, argument, result any) error {
	return workflow.ExecuteActivity(workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
		Summary:             brief(summary),
		StartToCloseTimeout: cloudCallTimeout,
		RetryPolicy:         &temporal.RetryPolicy{InitialInterval: time.Second, BackoffCoefficient: 1},
	}), activity, argument).Get(ctx, result)
}

// change runs a Cloud activity to its end even if ctx is cancelled meanwhile, so
// that no compensation overtakes it.
func change(ctx workflow.Context, activity any, summary string, argument, result any) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return ask(steady(ctx), activity, summary, argument, result)
}

func steady(ctx workflow.Context) workflow.Context {
	ctx, _ = workflow.NewDisconnectedContext(ctx)
	return ctx
}

// brief keeps a user's text within Temporal's limit on a summary.
func brief(text string) string { return fmt.Sprintf("%.90s", text) }

func (t tenant) server(id string) activities.ServerRequest {
	return activities.ServerRequest{Account: t.Account, Server: id}
}

// poll calls done between durable timers. Only those count towards the timeout,
// so that time in which no worker ran does not.
func (t tenant) poll(ctx workflow.Context, what string, done func() (bool, error)) error {
	for waited, gap := time.Duration(0), firstPoll; ; waited, gap = waited+gap, min(gap+gap/2, slowestPoll) {
		if finished, err := done(); finished || err != nil {
			return err
		}
		if waited >= t.Timeout {
			return fail(cloud.Refused, "waited %v for %s", t.Timeout, what)
		}
		if err := workflow.NewTimerWithOptions(ctx, gap, workflow.TimerOptions{Summary: brief("wait for " + what)}).Get(ctx, nil); err != nil {
			return err
		}
	}
}

// await reads a server until it is as wanted.
func (t tenant) await(ctx workflow.Context, id, what string, wanted func(cloud.Server) bool) (server cloud.Server, err error) {
	err = t.poll(ctx, what, func() (bool, error) {
		var now cloud.Server
		if err := ask(ctx, cloudCalls.ReadServer, "check on "+what, t.server(id), &now); err != nil {
			return false, err
		}
		server = now
		return wanted(now), nil
	})
	if err != nil && server.ID != "" && !temporal.IsCanceledError(err) {
		err = fail(cloud.Refused, "%s; server %s was last in %s", Reason(err), server.Name, server.Status)
	}
	return server, err
}

func (t tenant) flavor(ctx workflow.Context, order cloud.FlavorOrder) (flavor cloud.Flavor, err error) {
	request := activities.FlavorRequest{Account: t.Account, FlavorOrder: order}
	err = change(ctx, cloudCalls.FindFlavor, "find or create a flavor with "+order.Want.Size.String(), request, &flavor)
	return flavor, err
}

// remove deletes a server, and waits until it no longer counts against the quota.
func (t tenant) remove(ctx workflow.Context, id, label string) error {
	return t.poll(ctx, label+" to go", func() (gone bool, err error) {
		err = change(ctx, cloudCalls.DeleteServer, "delete "+label, t.server(id), &gone)
		return gone, err
	})
}

// removeAll asks the cloud what the run owns, since a request that seemed to fail may have worked.
func (t tenant) removeAll(ctx workflow.Context) error {
	ctx = steady(ctx)
	var ids []string
	failure := ask(ctx, cloudCalls.ListServers, "list the servers that this run created", t.Account, &ids)
	for _, id := range ids {
		failure = both(failure, t.remove(ctx, id, "server "+id))
	}
	if failure != nil {
		failure = fail(cloud.Refused, "servers with the tag wattflow-%s may be left, for `starter cleanup` to remove: %s", t.Owner.ID, Reason(failure))
	}
	return both(failure, t.removeFlavors(ctx))
}

func (t tenant) removeFlavors(ctx workflow.Context) error {
	if err := ask(steady(ctx), cloudCalls.DeleteFlavors, "delete the flavors that this run created", t.Account, nil); err != nil {
		return fail(cloud.Refused, "flavors named wattflow-%s-… may be left, for `starter cleanup` to remove: %s", t.Owner.ID, Reason(err))
	}
	return nil
}

// onGuest runs an activity on the worker inside a server, whose task queue has the server's name.
func (t tenant) onGuest(ctx workflow.Context, queue string, activity any, summary string, result any, arguments ...any) error {
	err := workflow.ExecuteActivity(workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
		TaskQueue:              queue,
		Summary:                brief(summary),
		ScheduleToStartTimeout: t.Timeout,
		StartToCloseTimeout:    stageTimeout,
		HeartbeatTimeout:       guestHeartbeatTimeout,
		RetryPolicy:            &temporal.RetryPolicy{InitialInterval: time.Second, BackoffCoefficient: 1, MaximumAttempts: guestAttempts},
	}), activity, arguments...).Get(ctx, result)
	if temporal.IsTimeoutError(err) {
		return fail(cloud.Refused, "the worker on the task queue %s did not answer within %v, or kept dying; see that the server starts one that reaches Temporal", queue, t.Timeout)
	}
	return err
}

const (
	// guestHeartbeatTimeout is long, since a job may starve its worker, and a retry starts the phase again.
	guestHeartbeatTimeout = 2 * time.Minute
	// guestAttempts ends a phase that takes its server down each time.
	guestAttempts = 10
)

func fail(cause cloud.Cause, format string, args ...any) error {
	return temporal.NewNonRetryableApplicationError(fmt.Sprintf(format, args...), string(cause), nil)
}

// both returns the error that is not nil, or one with the reasons of both.
func both(first, second error) error {
	switch {
	case first == nil:
		return second
	case second == nil:
		return first
	}
	return fail(cloud.Refused, "%s; also, %s", Reason(first), Reason(second))
}

func applicationError(err error) *temporal.ApplicationError {
	failure, _ := errors.AsType[*temporal.ApplicationError](err)
	return failure
}

// Reason returns what a workflow's or an activity's error says, without Temporal's wrapping.
func Reason(err error) string {
	if failure := applicationError(err); failure != nil {
		return failure.Message()
	}
	if temporal.IsCanceledError(err) {
		return "it was cancelled"
	}
	return strings.TrimSpace(err.Error())
}

// childOptions makes a child that cleans up before its parent goes on, even a parent that is terminated.
func childOptions(ctx workflow.Context, id, summary string) workflow.Context {
	return workflow.WithChildOptions(ctx, workflow.ChildWorkflowOptions{
		WorkflowID:          id,
		StaticSummary:       brief(summary),
		WorkflowTaskTimeout: workflow.GetInfo(ctx).WorkflowTaskTimeout,
		WaitForCancellation: true,
		ParentClosePolicy:   enums.PARENT_CLOSE_POLICY_REQUEST_CANCEL,
	})
}
