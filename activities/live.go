package activities

import (
	"context"
	"errors"
	"fmt"

	"go.temporal.io/sdk/temporal"

	"github.com/wattflow/wattflow/internal/cloud"
	"github.com/wattflow/wattflow/internal/cloud/guest"
	"github.com/wattflow/wattflow/internal/runner"
	"github.com/wattflow/wattflow/internal/store"
)

// Step is the argument of Decide.
type Step struct {
	Trial runner.LiveTrial    `json:"trial"`
	State string              `json:"state,omitempty"`
	Seen  []cloud.Observation `json:"seen,omitempty"`
}

// Ended is the argument of Judge.
type Ended struct {
	Trial runner.LiveTrial `json:"trial"`
	runner.Ending
}

// Phase is the argument of RunPhase.
type Phase struct {
	cloud.Task
	Context string `json:"context"`
}

// PhaseDone is the result of RunPhase, or the details of its error if the command failed.
type PhaseDone struct {
	Usage   cloud.Usage `json:"usage"`
	Context string      `json:"context,omitempty"`
}

// OpenTrial reads a live trial's settings from its spec.
func (a *Activities) OpenTrial(ctx context.Context, trial runner.LiveTrial) (opened runner.Opened, err error) {
	err = a.attempt(ctx, func(t *task) error {
		opened, err = a.runner.OpenLive(t.ctx, trial)
		return err
	})
	return opened, err
}

// Decide asks a live trial's job for its next actions.
func (a *Activities) Decide(ctx context.Context, step Step) (decided runner.Decided, err error) {
	err = a.attempt(ctx, func(t *task) error {
		decided, err = a.runner.Decide(t.ctx, step.Trial, step.State, step.Seen)
		return err
	})
	return decided, err
}

// Judge has the referee score a live trial.
func (a *Activities) Judge(ctx context.Context, ended Ended) error {
	return a.attempt(ctx, func(t *task) error { return a.runner.Judge(t.ctx, ended.Trial, t.Attempt, ended.Ending) })
}

// Greet runs on a server's own task queue, and shows that its worker is up and will run commands.
func (a *Activities) Greet(ctx context.Context) (worker string, err error) {
	return a.runner.Worker, a.attempt(ctx, func(*task) error { return a.mayRunCommands() })
}

// RunPhase runs on a server's own task queue, and runs and measures a command.
func (a *Activities) RunPhase(ctx context.Context, phase Phase) (done PhaseDone, err error) {
	err = a.attempt(ctx, func(t *task) error {
		if err := a.mayRunCommands(); err != nil {
			return err
		}
		done.Usage, done.Context, err = guest.Perform(t.ctx, a.runner.Store, phase.Task, phase.Context)
		if failure, ok := errors.AsType[guest.CommandError](err); ok {
			return &runner.Refusal{Message: failure.Error()}
		}
		if errors.Is(err, store.ErrAbsent) {
			return &runner.Refusal{Message: fmt.Sprintf("the job's context is not in the store of worker %s; give it the starter's --store", a.runner.Worker)}
		}
		return err
	})
	if failure, ok := errors.AsType[*temporal.ApplicationError](err); ok && failure.NonRetryable() {
		err = temporal.NewNonRetryableApplicationError(failure.Message(), failure.Type(), nil, done)
	}
	return done, err
}

func (a *Activities) mayRunCommands() error {
	if a.runner.AllowCommands {
		return nil
	}
	return &runner.Refusal{Message: fmt.Sprintf("the phase is a command, and worker %s was started without --allow-commands", a.runner.Worker)}
}
