package activities

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"sync"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/temporal"

	"github.com/wattflow/wattflow/internal/feeds"
	"github.com/wattflow/wattflow/internal/steer"
)

// Steering has the activities of one controller. Only the worker of that controller's own task
// queue has them, so reaching the Temporal server is not enough to act on Slurm.
type Steering struct {
	Controller *steer.Controller
	Feeds      *feeds.Client
}

// CycleRequest is the argument of Cycle.
type CycleRequest struct {
	Name string    `json:"name"`
	Ask  steer.Ask `json:"ask,omitzero"`
}

// Cycle reads the queue, decides and acts. Trouble with Slurm or a feed is in its result.
func (s *Steering) Cycle(ctx context.Context, request CycleRequest) (outcome steer.Outcome, err error) {
	err = attemptSteering(ctx, func(ctx context.Context) error {
		if err := s.Controller.Grant(request.Ask); err != nil {
			return err
		}
		outcome, err = s.Controller.Cycle(ctx)
		return err
	})
	if ctx.Err() == nil {
		measure(activity.GetMetricsHandler(ctx).WithTags(map[string]string{"controller": s.Controller.Name}), outcome, err)
	}
	return outcome, err
}

// Refit trains the models that are due, while the cycles go on with the last ones.
func (s *Steering) Refit(ctx context.Context, _ string) error {
	return attemptSteering(ctx, s.Controller.Refit)
}

// attemptSteering runs work with heartbeats, and ends it when the worker stops. Any step may be cut short.
func attemptSteering(ctx context.Context, work func(context.Context) error) (err error) {
	working, cancel := context.WithCancelCause(ctx)
	var beating sync.WaitGroup
	beating.Go(func() {
		for tick := time.Tick(beatEvery); ; {
			select {
			case <-tick:
				activity.RecordHeartbeat(ctx)
			case <-activity.GetWorkerStopChannel(ctx):
				cancel(errWorkerStopped)
				return
			case <-working.Done():
				return
			}
		}
	})
	defer func() {
		if cause := recover(); cause != nil { // the SDK would retry it without end
			err = fmt.Errorf("%s panicked: %v", activity.GetInfo(ctx).ActivityType.Name, cause)
			activity.GetLogger(ctx).Error(err.Error(), "stack", string(debug.Stack()))
		}
		cancel(nil)
		beating.Wait()
		switch {
		case err == nil || ctx.Err() != nil:
		case errors.Is(context.Cause(working), errWorkerStopped):
			err = Interrupted(errWorkerStopped.Error())
		default:
			err = temporal.NewNonRetryableApplicationError(err.Error(), "Failed", nil)
		}
	}()
	return work(working)
}

func measure(metrics client.MetricsHandler, outcome steer.Outcome, failure error) {
	gauge := func(name string, value float64) { metrics.Gauge("wattflow_steer_" + name).Update(value) }
	truth := map[bool]float64{true: 1}
	metrics.Counter("wattflow_steer_cycles").Inc(1)
	gauge("trouble", truth[failure != nil || outcome.Trouble != ""])
	if failure != nil {
		return
	}
	metrics.Counter("wattflow_steer_moves").Inc(int64(outcome.Moved))
	gauge("last_cycle_timestamp_seconds", float64(outcome.At.Unix()))
	gauge("acting", truth[outcome.Act && outcome.Mode == steer.Running])
	gauge("deferred_jobs", float64(outcome.Deferred))
	if outcome.Pending != nil {
		gauge("pending_jobs", float64(*outcome.Pending))
	}
	for _, feed := range outcome.Feeds {
		if feed.AgeS != nil {
			metrics.WithTags(map[string]string{"input": feed.Input}).Gauge("wattflow_steer_feed_age_seconds").Update(*feed.AgeS)
		}
	}
}
