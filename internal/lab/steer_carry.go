package lab

import (
	"context"
	"errors"

	"go.temporal.io/sdk/worker"

	"github.com/wattflow/wattflow/activities"
	"github.com/wattflow/wattflow/internal/steer"
	"github.com/wattflow/wattflow/workflows"
)

// steeringLock is held by a serve or a worker, which carries the state folder's controllers.
const steeringLock = "serving-controllers"

// newSteeringCarrier gives a controller a task queue of its own on any server, since its files, its
// Slurm and the consent to act on that belong to one state folder.
func (l *Lab) newSteeringCarrier(link *Link, c *steer.Controller, id string) *carrier {
	queue := ownQueuePrefix + id
	return &carrier{lab: l, link: link, id: id, queue: queue, start: func() (worker.Worker, error) {
		options := workerOptions()
		// A cycle must not wait for a training or a fetch, whatever --threads is.
		options.MaxConcurrentActivityExecutionSize, options.WorkerStopTimeout = 16, lastReport
		w := worker.New(link.Client, queue, options)
		w.RegisterWorkflow(workflows.Steer)
		w.RegisterActivity(&activities.Steering{Controller: c, Feeds: c.Feeds()})
		return w, w.Start()
	}}
}

// carryIfAllowed lets go of a controller whose new order asks more than this process was allowed.
func carryIfAllowed(ctx context.Context, carrier *carrier, c *steer.Controller) error {
	order, err := c.Order()
	if err != nil {
		return err
	}
	if !c.May(order) {
		carrier.stop()
		return nil
	}
	return carrier.carry(ctx)
}

// adoptControllers carries the state folder's controllers that no other process does, until ctx ends.
func (l *Lab) adoptControllers(ctx context.Context, link *Link) {
	lock := l.lock(steeringLock)
	defer lock.Close()
	carriers, reported := map[string]*carrier{}, map[string]string{}
	defer func() {
		for _, carrier := range carriers {
			carrier.stop()
		}
	}()
	for ctx.Err() == nil {
		_, _ = lock.TryLock() // only messages need it, and another serve may have it now
		for _, name := range steer.Names(l.Settings.Home) {
			if err := l.adoptController(ctx, link, name, carriers); err != nil && ctx.Err() == nil && reported[name] != err.Error() {
				reported[name] = err.Error()
				l.Say("cannot carry the controller %s: %v", name, err)
			}
		}
		_ = pause(ctx, watchEvery) // the loop sees the end
	}
}

func (l *Lab) adoptController(ctx context.Context, link *Link, name string, carriers map[string]*carrier) error {
	c := l.controller(name)
	c.MayAct = true // as far as its order says, which only the state folder's owner can write
	order, err := c.Order()
	if err != nil {
		return err
	}
	if carriers[order.ID] == nil {
		carriers[order.ID] = l.newSteeringCarrier(link, c, order.ID)
	}
	described, err := link.Client.DescribeWorkflowExecution(ctx, order.ID, "")
	if notFound(err) || err == nil && !isOpen(described.GetWorkflowExecutionInfo().GetStatus()) {
		carriers[order.ID].stop()
		return nil
	}
	return errors.Join(err, carryIfAllowed(ctx, carriers[order.ID], c))
}
