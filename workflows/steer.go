package workflows

import (
	"fmt"
	"slices"
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/wattflow/wattflow/activities"
	"github.com/wattflow/wattflow/internal/steer"
)

// The signals of a controller. Each starts a cycle at once.
const (
	PauseSignal  = "pause"
	ResumeSignal = "resume"
	StopSignal   = "stop"
	// OrderSignal says that `starter steer run` was given again.
	OrderSignal = "order"
)

const (
	// fetchPatience is the longest that a cycle waits for its feeds. It then goes by their cache.
	fetchPatience = 30 * time.Second
	fetchAttempts = 3
	fetchTimeout  = 3 * time.Minute
	// cycleTimeout is far above what the Slurm commands of a cycle may take.
	cycleTimeout = time.Hour
)

// SteerRequest starts a controller's workflow. What the controller knows is in its folder, so
// this is all that one run hands to the next.
type SteerRequest struct {
	Name string `json:"name"`
	// Last is the last cycle of the run before. The first run has only Every and what to fetch.
	Last steer.Outcome `json:"last"`
	Ask  steer.Ask     `json:"ask,omitzero"`
}

// Recorded is the argument of a signal whose sender has set the controller's mode itself. With any
// other argument, or none, the controller sets it.
const Recorded = "recorded"

// steering names the activities; it is never called through.
var steering *activities.Steering

// controller is a run of Steer.
type controller struct {
	SteerRequest
	// signals has the channels of signalModes, in that order.
	signals   []workflow.ReceiveChannel
	outer     workflow.Context
	cancelled bool
	// woken says that a signal has come since the last cycle began.
	woken     bool
	fetches   []workflow.Future
	refitting workflow.Future
}

// signalModes is ordered so that, of signals that arrive together, the most cautious wins.
var signalModes = [...]struct {
	name string
	mode steer.Mode
}{{OrderSignal, ""}, {ResumeSignal, steer.Running}, {PauseSignal, steer.Paused}, {StopSignal, steer.Stopped}}

// Steer runs a controller's cycles until it is stopped and has released every job. Cancelling
// it stops it in the same way.
func Steer(outer workflow.Context, request SteerRequest) (steer.Outcome, error) {
	ctx, _ := workflow.NewDisconnectedContext(outer)
	c := &controller{SteerRequest: request, outer: outer}
	for _, signal := range signalModes {
		c.signals = append(c.signals, workflow.GetSignalChannel(ctx, signal.name))
	}
	for {
		began := workflow.Now(ctx)
		c.fetch(ctx)
		c.cycle(ctx)
		if c.Last.Done && !c.woken {
			return c.Last, outer.Err()
		}
		if c.Last.Refit && idle(c.refitting) {
			c.refitting = c.execute(ctx, steering.Refit, "train the forecasting models", stageTimeout, c.Name)
		}
		// A cycle that overran is followed by a rest, so that Slurm is never asked without a break.
		rest := max(c.Last.Every-workflow.Now(ctx).Sub(began), c.Last.Every/10)
		c.wait(ctx, rest, c.Last.Summary, func() bool { return c.woken })
		if c.mayContinueAsNew(ctx) {
			return c.Last, workflow.NewContinueAsNewError(ctx, Steer, c.SteerRequest)
		}
	}
}

func idle(tasks ...workflow.Future) bool {
	return !slices.ContainsFunc(tasks, func(task workflow.Future) bool { return task != nil && !task.IsReady() })
}

// mayContinueAsNew waits for a training, which the next run would begin again, but not without end.
func (c *controller) mayContinueAsNew(ctx workflow.Context) bool {
	const longestHistory = 10 * maxHistory
	return historyIsLong(ctx) && (idle(c.refitting) || workflow.GetInfo(ctx).GetCurrentHistoryLength() > longestHistory)
}

// receive takes up the signals that have come.
func (c *controller) receive(ctx workflow.Context) {
	for i, channel := range c.signals {
		for argument := any(nil); channel.ReceiveAsync(&argument); argument = nil {
			c.woken = true
			if mode := signalModes[i].mode; mode != "" && argument == Recorded {
				c.Ask = steer.Ask{}
			} else if mode != "" {
				c.Ask = steer.Ask{Mode: mode, At: workflow.Now(ctx)}
			}
		}
	}
	if c.outer.Err() != nil && !c.cancelled {
		c.cancelled, c.woken, c.Ask = true, true, steer.Ask{Mode: steer.Stopped, At: workflow.Now(ctx)}
	}
}

// wait returns when ready is true, or after some time. The Web UI shows the summary on the timer.
func (c *controller) wait(ctx workflow.Context, longest time.Duration, summary string, ready func() bool) {
	timed, cancel := workflow.WithCancel(ctx)
	defer cancel()
	timer := workflow.NewTimerWithOptions(timed, longest, workflow.TimerOptions{Summary: summary})
	_ = workflow.Await(ctx, func() bool { // ctx is never cancelled
		c.receive(ctx)
		return ready() || timer.IsReady()
	})
}

// fetch refreshes the feeds. A slow provider delays neither the cycle for long, nor a pause at all.
func (c *controller) fetch(ctx workflow.Context) {
	if c.receive(ctx); len(c.Last.Fetch) == 0 || !idle(c.fetches...) {
		return
	}
	c.fetches = nil
	for _, feed := range c.Last.Fetch {
		c.fetches = append(c.fetches, workflow.ExecuteActivity(workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
			Summary:                "fetch inputs." + feed.Input,
			StartToCloseTimeout:    fetchTimeout,
			ScheduleToCloseTimeout: fetchAttempts * fetchTimeout,
			RetryPolicy:            &temporal.RetryPolicy{InitialInterval: 2 * time.Second, MaximumAttempts: fetchAttempts},
		}), steering.FetchFeed, feed))
	}
	c.wait(ctx, fetchPatience, "wait for the feeds", func() bool { return idle(c.fetches...) || c.Ask.Mode != "" })
}

// cycle outlives any failure: the next cycle may succeed, and the jobs start by themselves meanwhile.
func (c *controller) cycle(ctx workflow.Context) {
	c.woken = false
	asked, outcome := c.Ask, steer.Outcome{}
	summary := fmt.Sprintf("cycle %d", c.Last.Cycle+1)
	err := c.execute(ctx, steering.Cycle, summary, cycleTimeout, activities.CycleRequest{Name: c.Name, Ask: asked}).Get(ctx, &outcome)
	if err == nil {
		// The feeds of a new order are fetched at once.
		c.woken = len(outcome.Fetch) > 0 && outcome.FetchDigest != c.Last.FetchDigest
		c.Ask, c.Last = steer.Ask{}, outcome
	} else {
		c.Last.Done, c.Last.Refit, c.Last.Summary = false, false, summary+" failed; its activity says why"
		c.Last.Details = c.Last.Summary
	}
	workflow.SetCurrentDetails(ctx, c.Last.Details)
	c.Last.Details = ""
	c.receive(ctx)
}

// execute leaves attempts unlimited: a crash uses one up, and the activity's own errors are final.
func (c *controller) execute(ctx workflow.Context, activity any, summary string, timeout time.Duration, argument any) workflow.Future {
	return workflow.ExecuteActivity(workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
		Summary:             summary,
		StartToCloseTimeout: timeout,
		HeartbeatTimeout:    heartbeatTimeout,
		RetryPolicy:         &temporal.RetryPolicy{InitialInterval: 2 * time.Second, BackoffCoefficient: 1},
	}), activity, argument)
}
