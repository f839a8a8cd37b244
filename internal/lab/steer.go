package lab

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"go.temporal.io/api/workflowservice/v1"

	"github.com/wattflow/wattflow/internal/base/param"
	"github.com/wattflow/wattflow/internal/runner"
	"github.com/wattflow/wattflow/internal/steer"
	"github.com/wattflow/wattflow/workflows"
)

// watchEvery spaces out the looks at a controller, which go on for months.
const watchEvery = 500 * time.Millisecond

// Steering is what the commands print about a controller.
type Steering struct {
	// State is running, paused, stopping, stopped, or interrupted: it should run, and no process carries it.
	State   State  `json:"status"`
	Carried bool   `json:"carried"`
	URL     string `json:"url,omitempty"`
	steer.Status
}

// controller returns a controller that may release jobs, and defer none.
func (l *Lab) controller(name string) *steer.Controller {
	return &steer.Controller{Home: l.Settings.Home, Name: name, Threads: l.Settings.Threads, Log: l.Logger}
}

// FindController returns the controller of a name, or of the spec that has that name.
func (l *Lab) FindController(name string) (*steer.Controller, error) {
	names := steer.Names(l.Settings.Home)
	switch {
	case slices.Contains(names, runner.SafeName(name)):
		return l.controller(runner.SafeName(name)), nil
	case len(names) == 0:
		return nil, Wrong(fmt.Errorf("the state folder %s has no controller; `starter steer run` starts one", l.Settings.Home))
	}
	return nil, Wrong(fmt.Errorf("there is no controller %q; %s", name, param.Suggest(name, names)))
}

// SteerOptions are the flags of `starter steer run` that are no part of its order.
type SteerOptions struct {
	Detach bool
	// Show gets each cycle's outcome.
	Show func(steer.Outcome)
	// Ready gets the link to each server that is reached.
	Ready func(*Link)
}

// Steer starts a controller, or gives the one of that name a new order, and carries it until it is stopped.
func (l *Lab) Steer(ctx context.Context, order steer.Order, options SteerOptions) (Steering, error) {
	c := l.controller(order.Name)
	c.MayAct = order.Act
	order, notes, err := c.Submit(ctx, order)
	if l.SayNotes(notes); err != nil {
		return Steering{}, wrongIfRefused(err)
	}
	last, err := c.LastOutcome()
	if err != nil {
		return Steering{}, err
	}
	c.OnCycle = eachOnce(last, options.Show)
	started := false
	err = l.withServer(ctx, func(ctx context.Context, link *Link) error {
		carrier := l.newSteeringCarrier(link, c, order.ID)
		defer carrier.stop()
		if !options.Detach {
			// Before the start, so that this process's flags and tokens apply, and not a serve's.
			if _, err := carrier.claim(); err != nil {
				return err
			}
		}
		if !started {
			if err := l.startController(ctx, link, order, last.Cycle, options.Detach); err != nil {
				return err
			}
			started = true
		}
		if options.Detach {
			return nil
		}
		options.Ready(link)
		return l.followController(ctx, carrier, c)
	})
	status, statusErr := l.SteeringStatus(c)
	if options.Detach && status.State == Interrupted && l.held(steeringLock) {
		status.State = Running
	}
	return status, cmp.Or(err, statusErr)
}

// eachOnce passes on the outcomes that come after one, though several goroutines may report each.
func eachOnce(last steer.Outcome, show func(steer.Outcome)) func(steer.Outcome) {
	var mu sync.Mutex
	return func(outcome steer.Outcome) {
		mu.Lock()
		defer mu.Unlock()
		if outcome.At.After(last.At) {
			last = outcome
			show(outcome)
		}
	}
}

func wrongIfRefused(err error) error {
	if _, refused := errors.AsType[steer.Refusal](err); refused {
		return Wrong(err)
	}
	return err
}

func (l *Lab) startController(ctx context.Context, link *Link, order steer.Order, cycles int, detached bool) error {
	options := l.startOptions(order.ID, "steer a Slurm cluster")
	options.TaskQueue, options.WorkflowExecutionErrorWhenAlreadyStarted = ownQueuePrefix+order.ID, false
	request := workflows.SteerRequest{Name: order.Name, Last: steer.Outcome{Cycle: cycles, Every: order.Every, Fetch: order.Feeds, FetchDigest: order.FeedsDigest()}}
	if _, err := link.Client.SignalWithStartWorkflow(ctx, order.ID, workflows.OrderSignal, nil, options, workflows.Steer, request); err != nil {
		return err
	}
	verb := "started"
	if cycles > 0 {
		verb = "continuing"
	}
	l.Say("%s %s: %s", verb, order.Name, order.Describe())
	if url := link.url(order.ID); url != "" && (!detached || !link.hosted()) {
		l.Say("Web UI: %s", url)
	}
	if detached && !l.held(steeringLock) && !l.held(carryLock(order.ID)) {
		l.Say("no process carries it, so it waits: keep `starter serve` running, or a `worker` with this state folder")
	}
	return nil
}

// followController returns once the controller's workflow has ended.
func (l *Lab) followController(ctx context.Context, carrier *carrier, c *steer.Controller) (err error) {
	for ; err == nil; err = cmp.Or(l.outwaitCarrier(ctx, carrier.id), pause(ctx, watchEvery)) {
		described, err := patiently(ctx, l, func() (*workflowservice.DescribeWorkflowExecutionResponse, error) {
			return carrier.link.Client.DescribeWorkflowExecution(ctx, carrier.id, "")
		})
		if err != nil {
			return err
		}
		last, err := c.LastOutcome()
		if err != nil {
			return err
		}
		c.OnCycle(last) // another process may have run it
		if ended := described.GetWorkflowExecutionInfo().GetStatus(); !isOpen(ended) {
			if mode, err := c.Mode(); mode == steer.Stopped || err != nil {
				return err
			}
			return fmt.Errorf("the workflow of %s has ended as %s; deferred jobs start by themselves, and the same command continues", c.Name, ended)
		}
		if err := carryIfAllowed(ctx, carrier, c); err != nil {
			return err
		}
	}
	return err
}

// SteeringStatus reads a controller's folder, and asks neither a server nor Slurm.
func (l *Lab) SteeringStatus(c *steer.Controller) (Steering, error) {
	status, err := c.Status()
	s := Steering{Status: status, State: State(status.Mode), Carried: l.held(carryLock(status.ID))}
	switch {
	case status.Mode == steer.Running && !s.Carried:
		s.State = Interrupted
	case status.Mode == steer.Stopped && len(status.Deferred) > 0:
		s.State = "stopping"
	}
	link := &Link{Namespace: l.Settings.Namespace, Endpoint: Endpoint{UI: l.Settings.UIURL}}
	if endpoint, ready := l.readyEndpoint(); ready && l.embedded() {
		link = &Link{Namespace: embeddedNamespace, Endpoint: endpoint}
		link.token, _ = l.uiToken(endpoint.Life) // without it, the page says what is missing
	}
	s.URL = link.url(status.ID)
	return s, err
}
