package lab

import (
	"context"
	"errors"
	"strings"
	"sync"

	"github.com/gofrs/flock"
	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/api/workflow/v1"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/converter"
	"go.temporal.io/sdk/worker"

	"github.com/wattflow/wattflow/activities"
	"github.com/wattflow/wattflow/internal/runner"
	"github.com/wattflow/wattflow/internal/store"
	"github.com/wattflow/wattflow/workflows"
)

// On the embedded server each workflow has a task queue of its own, and only the
// process that holds its lock polls it: that process carries it. So a new run
// never wakes an abandoned one, and a new carrier knows that no earlier attempt
// can still be running.
const (
	ownQueuePrefix = "wattflow:"
	// A serve holds the first lock, and with --allow-commands the second too.
	servingLock         = "serving"
	servingCommandsLock = "serving-commands"
)

func (l *Lab) mayCarry(experiment *runner.Experiment) bool {
	return !experiment.Programs || l.Settings.AllowCommands
}

// served reports whether a serve is up that would adopt an experiment.
func (l *Lab) served(experiment *runner.Experiment) bool {
	lock := servingLock
	if experiment.Programs {
		lock = servingCommandsLock
	}
	return l.held(lock) && l.runner.Outdated(experiment) == nil
}

func carryLock(id string) string { return "carry-" + id }

// outwaitCarrier names a suspended process that holds up a workflow.
func (l *Lab) outwaitCarrier(ctx context.Context, id string) error {
	if !l.embedded() {
		return nil
	}
	return l.outwait(ctx, carryLock(id), "carries "+id, longSuspension)
}

// queue returns the task queue for a workflow.
func (l *Lab) queue(id string) string {
	if l.embedded() {
		return ownQueuePrefix + id
	}
	return l.Settings.TaskQueue
}

// carrier runs the activities of one workflow on the embedded server. With
// --address it does nothing, but for a controller.
type carrier struct {
	lab  *Lab
	link *Link
	id   string
	// queue is the workflow's own task queue, which start polls. It is empty if the workflow has none.
	queue  string
	start  func() (worker.Worker, error)
	lock   *flock.Flock
	worker worker.Worker
}

// newCarrier returns a carrier that has not begun. The ID must be fit for a file name.
func (l *Lab) newCarrier(link *Link, id string) *carrier {
	c := &carrier{lab: l, link: link, id: id}
	if l.embedded() {
		c.queue, c.start = l.queue(id), func() (worker.Worker, error) { return l.startWorker(link, l.queue(id), nil) }
	}
	return c
}

// claim takes the workflow's lock, unless another process has it.
func (c *carrier) claim() (bool, error) {
	if c.queue == "" {
		return false, nil
	}
	if c.lock == nil {
		c.lock = c.lab.lock(carryLock(c.id))
	}
	return take(c.lock)
}

// carry starts a worker for the workflow, unless this or another process has one.
// Call it again and again: the other process may end.
func (c *carrier) carry(ctx context.Context) error {
	if c.worker != nil {
		return nil
	}
	claimed, err := c.claim()
	if !claimed {
		return err
	}
	if err := c.reclaim(ctx, c.id); err != nil {
		return err
	}
	started, err := c.start()
	if err == nil {
		c.worker = started
	}
	return err
}

// reclaim retries the activities that a dead process had started, at once: the
// server would wait for their heartbeats to time out.
func (c *carrier) reclaim(ctx context.Context, id string) error {
	described, err := c.link.Client.DescribeWorkflowExecution(ctx, id, "")
	if err != nil {
		return ignoreNotFound(err)
	}
	for _, pending := range described.GetPendingActivities() {
		if pending.GetState() != enums.PENDING_ACTIVITY_STATE_STARTED || pending.GetActivityOptions().GetTaskQueue().GetName() != c.queue {
			continue
		}
		err := c.link.Client.CompleteActivityByID(ctx, c.link.Namespace, id, "", pending.GetActivityId(), nil,
			activities.Interrupted("the process that ran this attempt has ended"))
		if err := ignoreNotFound(err); err != nil {
			return err
		}
	}
	for _, child := range described.GetPendingChildren() {
		if err := c.reclaim(ctx, child.GetWorkflowId()); err != nil {
			return err
		}
	}
	return nil
}

// stop stops the worker, once its stages have saved their checkpoints.
func (c *carrier) stop() {
	if c.worker != nil {
		c.worker.Stop()
		c.worker = nil
	}
	if c.lock != nil {
		_ = c.lock.Close() // exiting frees it too
	}
}

func notFound(err error) bool {
	_, is := errors.AsType[*serviceerror.NotFound](err)
	return is
}

func ignoreNotFound(err error) error {
	if notFound(err) {
		return nil
	}
	return err
}

// adopt carries every running workflow that the store records and no other process carries, until ctx ends.
func (l *Lab) adopt(ctx context.Context, link *Link, ready func(*Link)) error {
	locks := []*flock.Flock{l.lock(servingLock)}
	if l.Settings.AllowCommands {
		locks = append(locks, l.lock(servingCommandsLock))
	}
	carriers, outdated := map[string]*carrier{}, map[string]bool{}
	defer func() {
		for _, carrier := range carriers {
			carrier.stop()
		}
		for _, lock := range locks {
			_ = lock.Close() // exiting frees it too
		}
	}()
	for announce := sync.OnceFunc(func() { ready(link) }); ; {
		// Another serve may have a lock now, and end later.
		for _, lock := range locks {
			if _, err := lock.TryLock(); err != nil {
				return err
			}
		}
		announce()
		if err := l.adoptRunning(ctx, link, carriers, outdated); err != nil && ctx.Err() == nil {
			l.Logger.Warn("looking for experiments to carry", "error", err)
		}
		if err := pause(ctx, 2*pollEvery); err != nil {
			return err
		}
	}
}

// mayAdopt takes a store that cannot be read for a no, since it is asked again soon.
// It notes the runs that another release left and that would only fail here.
func (l *Lab) mayAdopt(ctx context.Context, id string, execution *workflow.WorkflowExecutionInfo, outdated map[string]bool) bool {
	if experiment := new(runner.Experiment); l.store.Record(ctx, store.Experiments, id, experiment) == nil {
		if !l.mayCarry(experiment) {
			return false
		}
		if outdated[id] = l.runner.Outdated(experiment) != nil; outdated[id] {
			l.Say("the stages of %s have other versions now, so it waits for `starter resume`", id)
		}
		return !outdated[id]
	}
	var request workflows.ResizeRequest
	if converter.GetDefaultDataConverter().FromPayload(execution.GetMemo().GetFields()[resizeMemo], &request) == nil {
		recorded, _ := l.resizeIsRecorded(ctx, id, request)
		return recorded
	}
	return false
}

func (l *Lab) adoptRunning(ctx context.Context, link *Link, carriers map[string]*carrier, outdated map[string]bool) error {
	listed, err := link.Client.ListWorkflow(ctx, &workflowservice.ListWorkflowExecutionsRequest{Query: "ExecutionStatus = 'Running'"})
	if err != nil {
		return err
	}
	running := map[string]bool{}
	for _, execution := range listed.GetExecutions() {
		if id, own := strings.CutPrefix(execution.GetTaskQueue(), ownQueuePrefix); own && !strings.ContainsAny(id, `/\`) {
			running[id] = true
			if carriers[id] == nil && !outdated[id] && l.mayAdopt(ctx, id, execution, outdated) {
				carriers[id] = l.newCarrier(link, id)
			}
		}
	}
	for id, carrier := range carriers {
		if running[id] {
			err = errors.Join(err, carrier.carry(ctx))
		} else {
			carrier.stop()
			delete(carriers, id)
		}
	}
	return err
}
