package lab

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/wattflow/wattflow/internal/runner"
)

var errGiveUp = errors.New("stop following")

// Watch follows an experiment until it ends, or until no process carries it.
func (l *Lab) Watch(ctx context.Context, experiment *runner.Experiment, show func(Status)) (Status, error) {
	// A carrier that takes over the server lets go of the run for a moment.
	const patience = 3 * time.Second
	status, err := l.Status(ctx, experiment)
	if err != nil || !status.State.Open() {
		return status, err
	}
	err = l.withServer(ctx, func(ctx context.Context, link *Link) error {
		carried := time.Now()
		return l.follow(ctx, link, experiment, &status, func() error {
			if show(status); status.State != Interrupted {
				carried = time.Now()
			} else if time.Since(carried) > patience {
				return errGiveUp
			}
			return nil
		})
	})
	if errors.Is(err, errGiveUp) {
		err = nil
	}
	return status, err
}

// Cancel ends an experiment's run, and waits until it has cleaned up. Stored stages stay.
func (l *Lab) Cancel(ctx context.Context, experiment *runner.Experiment) (status Status, err error) {
	// With no worker, a cluster holds the request until one comes.
	const patience = 30 * time.Second
	err = l.withServer(ctx, func(ctx context.Context, link *Link) error {
		if err := ignoreNotFound(link.Client.CancelWorkflow(ctx, experiment.ID, "")); err != nil {
			return err
		}
		defer l.sayServersUp(ctx, link, experiment.ID)
		carrier, asked := l.newCarrier(link, experiment.ID), time.Now()
		defer carrier.stop()
		return l.follow(ctx, link, experiment, &status, func() error {
			if !l.embedded() && (time.Since(asked) > patience || countPollers(ctx, link.Client, l.Settings.TaskQueue) == 0) {
				return errGiveUp
			}
			return carrier.carry(ctx)
		})
	})
	if errors.Is(err, errGiveUp) {
		l.Say("the cancellation is recorded, and ends the run once a worker has acted on it")
		err = nil
	}
	return status, err
}

// follow keeps *status current, and calls each, until the workflow has ended.
func (l *Lab) follow(ctx context.Context, link *Link, experiment *runner.Experiment, status *Status, each func() error) error {
	for {
		now, err := patiently(ctx, l, func() (Status, error) { return l.describe(ctx, link, experiment) })
		if err != nil {
			return fmt.Errorf("following %s: %w", experiment.ID, err)
		}
		if *status = now; !now.State.Open() {
			return nil
		}
		if err := each(); err != nil {
			return err
		}
		if err := cmp.Or(l.outwaitCarrier(ctx, experiment.ID), pause(ctx, pollEvery)); err != nil {
			return err
		}
	}
}

// patiently asks the server until it answers: a cluster's restart must not end the command that waits on it.
func patiently[T any](ctx context.Context, l *Lab, ask func() (T, error)) (T, error) {
	const patience = 5 * time.Minute
	for began, warned := time.Now(), false; ; warned = true {
		answer, err := ask()
		if err == nil || notFound(err) || ctx.Err() != nil || time.Since(began) > patience {
			return answer, err
		}
		if !warned && !l.embedded() {
			l.Say("the server does not answer (%v); still trying", err)
		}
		if err := pause(ctx, pollEvery); err != nil {
			return answer, err
		}
	}
}
