package lab

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/wattflow/wattflow/internal/steer"
	"github.com/wattflow/wattflow/workflows"
)

// signalPatience bounds what a server that is down or slow adds to a pause.
const signalPatience = 45 * time.Second

var modeSignals = map[steer.Mode]string{steer.Running: workflows.ResumeSignal, steer.Paused: workflows.PauseSignal, steer.Stopped: workflows.StopSignal}

// SetMode resumes, pauses or stops a controller, and returns how many jobs that released. This
// process releases them itself, so that a pause needs neither Temporal nor a carrier. If some
// stay deferred, the error says so, and comes with the status.
func (l *Lab) SetMode(ctx context.Context, c *steer.Controller, mode steer.Mode) (status Steering, released int, err error) {
	order, err := c.Order()
	if err != nil {
		return status, 0, err
	}
	// A stop goes ahead even if the mode cannot be read.
	if before, _ := c.Mode(); before == steer.Stopped && mode != steer.Stopped {
		return status, 0, Wrong(fmt.Errorf("%s was stopped; `starter steer run` begins it again", c.Name))
	}
	waiting := reallyDeferred(c)
	unrecorded, unreleased := c.SetMode(mode), error(nil)
	if mode != steer.Running {
		// A carrier's cycle may see the mode first, and release them itself.
		if released, unreleased = c.Release(ctx); unreleased == nil {
			released = max(released, waiting)
		}
	}
	if unrecorded != nil {
		return status, released, errors.Join(fmt.Errorf("%d job(s) were released, but %s is not %s: %w", released, c.Name, mode, unrecorded), unreleased)
	}
	if err := l.signalMode(ctx, c, order.ID, mode, mode == steer.Stopped && unreleased == nil); err != nil && ctx.Err() == nil {
		l.Say("note: the workflow learns of this at its next cycle, since Temporal could not be told: %v", err)
	}
	status, err = l.SteeringStatus(c)
	return status, released, cmp.Or(unreleased, err)
}

func reallyDeferred(c *steer.Controller) (jobs int) {
	status, _ := c.Status() // the release reports a folder that cannot be read
	for _, job := range status.Deferred {
		if !job.Shadow {
			jobs++
		}
	}
	return jobs
}

// signalMode wakes the workflow. If it is to end, this process carries it until it has, unless another does.
func (l *Lab) signalMode(ctx context.Context, c *steer.Controller, id string, mode steer.Mode, toEnd bool) error {
	ctx, cancel := context.WithTimeout(ctx, signalPatience)
	defer cancel()
	return l.withServer(ctx, func(ctx context.Context, link *Link) error {
		err := link.Client.SignalWorkflow(ctx, id, "", modeSignals[mode], workflows.Recorded)
		if notFound(err) && mode == steer.Running {
			l.Say("the server has no workflow of %s; `starter steer run` starts it", c.Name)
		}
		carrier := l.newSteeringCarrier(link, c, id)
		defer carrier.stop()
		for toEnd && err == nil {
			described, describeErr := link.Client.DescribeWorkflowExecution(ctx, id, "")
			// `starter steer run` may have begun it again meanwhile.
			if now, _ := c.Mode(); describeErr != nil || now != mode || !isOpen(described.GetWorkflowExecutionInfo().GetStatus()) {
				return describeErr
			}
			err = cmp.Or(carrier.carry(ctx), pause(ctx, pollEvery))
		}
		return ignoreNotFound(err)
	})
}
