package activities

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/temporal"

	"github.com/wattflow/wattflow/internal/base/child"
	"github.com/wattflow/wattflow/internal/numeric/milp"
	"github.com/wattflow/wattflow/internal/runner"
)

const (
	beatEvery = 500 * time.Millisecond
	// maxFailures ends an activity that keeps failing. A crash is not counted, so
	// Temporal's own limit on attempts cannot do this.
	maxFailures = 5
)

// Heartbeat is what a running activity reports.
type Heartbeat struct {
	Done  int `json:"done"`
	Total int `json:"total"`
	// Failures counts the earlier attempts that returned an error.
	Failures int `json:"failures,omitempty"`
	// Silence names a solver or a program that has long owed an answer.
	Silence string `json:"silence,omitempty"`
}

// heartbeat adds what only the next attempt reads.
type heartbeat struct {
	Heartbeat
	starvation
}

// cores admits no more computations than there are cores, across task queues.
type cores chan struct{}

// share lets a computation use the cores that others leave idle.
func (c cores) share() int { return max(1, cap(c)/max(1, len(c))) }

// task is one attempt at an activity.
type task struct {
	runner.Attempt
	ctx      context.Context
	queue    string
	stopping atomic.Bool

	failures    int
	starvation  starvation
	kills       killCounter
	survived    bool
	done, total atomic.Int64
	watch       child.Watch
}

var errWorkerStopped = errors.New("the worker stopped")

// attempt runs work on a core with heartbeats, and decides whether its error is retried.
func (a *Activities) attempt(ctx context.Context, work func(*task) error) error {
	info := activity.GetInfo(ctx)
	workCtx, cancel := context.WithCancelCause(ctx)
	t := &task{queue: info.TaskQueue, kills: a.kills}
	t.ctx = t.watch.Context(workCtx)
	t.Attempt = runner.Attempt{Number: int(info.Attempt), Threads: a.cores.share, Progress: func(done, total int) {
		t.done.Store(int64(done))
		t.total.Store(int64(total))
	}}
	if err := t.resume(ctx); err != nil {
		cancel(nil)
		return err
	}
	var beating sync.WaitGroup
	beating.Go(func() { t.keepBeating(ctx, a.drain, cancel) })
	err := func() (err error) {
		defer beating.Wait()
		defer cancel(nil)
		// The SDK would retry a panic without end.
		defer func() {
			if cause := recover(); cause != nil {
				err = fmt.Errorf("%s panicked: %v", info.ActivityType.Name, cause)
				activity.GetLogger(ctx).Error(err.Error(), "stack", string(debug.Stack()))
			}
		}()
		select {
		case a.cores <- struct{}{}:
			defer func() { <-a.cores }()
			return work(t)
		case <-workCtx.Done():
			return workCtx.Err()
		}
	}()
	return t.classify(ctx, err)
}

// resume takes up what earlier attempts reported, and returns an error if they
// show that another is pointless.
func (t *task) resume(ctx context.Context) error {
	var last heartbeat
	if activity.HasHeartbeatDetails(ctx) && activity.GetHeartbeatDetails(ctx, &last) == nil {
		t.failures, t.starvation = last.Failures, last.starvation
		t.Progress(last.Done, last.Total)
	}
	if t.starvation.begin(t.kills()); t.starvation.InARow >= maxFailures {
		return temporal.NewNonRetryableApplicationError(fmt.Sprintf(
			"the worker was killed for lack of memory %d times in a row during %s; give it more memory, fewer --threads or smaller trials",
			t.starvation.InARow, activity.GetInfo(ctx).ActivityType.Name), "OutOfMemory", nil)
	}
	if t.Number > 1 {
		t.beat(ctx) // this attempt too may die before its first tick
	}
	return nil
}

func (t *task) keepBeating(ctx context.Context, drain time.Duration, cancel context.CancelCauseFunc) {
	stop := activity.GetWorkerStopChannel(ctx)
	var drained <-chan time.Time
	for tick := time.Tick(beatEvery); ; {
		select {
		case <-tick:
			t.beat(ctx)
		case <-stop:
			t.stopping.Store(true)
			stop, drained = nil, time.After(drain)
		case <-drained:
			cancel(errWorkerStopped)
		case <-t.ctx.Done():
			return
		}
	}
}

func (t *task) beat(ctx context.Context) {
	details := heartbeat{Heartbeat: Heartbeat{int(t.done.Load()), int(t.total.Load()), t.failures, t.watch.Silence(time.Now())}}
	// The count is the whole machine's: once the attempt has ended alive, a rise is another's.
	if !t.survived {
		details.starvation = t.starvation.note(t.kills())
	}
	activity.RecordHeartbeat(ctx, details)
}

func (t *task) classify(ctx context.Context, err error) error {
	if err == nil {
		return nil
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	t.survived = true
	if errors.Is(context.Cause(t.ctx), errWorkerStopped) {
		t.beat(ctx)
		return Interrupted(errWorkerStopped.Error())
	}
	if refusal, ok := errors.AsType[*runner.Refusal](err); ok {
		return temporal.NewNonRetryableApplicationError(refusal.Message, "Refused", nil)
	}
	if timeout, ok := errors.AsType[*milp.TimeoutError](err); ok {
		return temporal.NewNonRetryableApplicationError(timeout.Error(), "SolverTimeout", nil)
	}
	if t.failures++; t.failures >= maxFailures {
		return temporal.NewNonRetryableApplicationError(fmt.Sprintf("%v (tried %d times)", err, t.failures), "KeptFailing", nil)
	}
	t.beat(ctx)
	return temporal.NewApplicationErrorWithOptions(err.Error(), "Failed",
		temporal.ApplicationErrorOptions{NextRetryDelay: time.Second << (t.failures - 1)})
}

// InterruptedType is the type of the error that Interrupted returns.
const InterruptedType = "Interrupted"

// Interrupted returns the error of an attempt that was cut short through no fault
// of its own. It is retried at once.
func Interrupted(reason string) error {
	return temporal.NewApplicationErrorWithOptions(reason, InterruptedType,
		temporal.ApplicationErrorOptions{NextRetryDelay: time.Millisecond, Category: temporal.ApplicationErrorCategoryBenign})
}
