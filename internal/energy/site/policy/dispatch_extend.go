package policy

import "github.com/wattflow/wattflow/internal/energy/site"

// tasksPerExtension is how many queued tasks it takes for one more arrival to be booked without a
// new schedule. That bounds the work per arrival, and a short queue, where one task matters, is always redone.
const tasksPerExtension = 50

// mayExtend reports whether new tasks may be booked around a schedule of this step.
func (d *dispatcher) mayExtend() bool {
	return d.Now > d.StepEnd-d.Step && (d.Extensions+1)*tasksPerExtension <= len(d.Tasks)
}

// unbookedTasks returns the tasks that came after the last dispatch.
func (d *dispatcher) unbookedTasks() (tasks []*queuedTask) {
	for _, t := range d.Tasks {
		if len(t.Booked) == 0 {
			tasks = append(tasks, t)
		}
	}
	return tasks
}

// extend books some new tasks around the bookings of this step, so that an arrival does not cost a
// whole schedule. It fails if a request is not met or a task is at risk, and dispatch must then follow.
func (d *dispatcher) extend(tasks []*queuedTask) (orders site.Orders, ok bool) {
	if !d.freeIsSet {
		d.resetFree()
		for _, t := range d.Tasks {
			d.free.Take(t.Nodes, t.Booked...)
		}
	}
	for _, t := range tasks {
		if t.Request.Work > 0 {
			d.bookRequest(t, d.heldNodes())
			if len(t.Tentative) == 0 || t.Interruptible && t.Tentative.After(d.Now) < min(t.Request.Work, d.StepEnd-d.Now) {
				return orders, false
			}
		}
		d.bookRest(t, max(d.StepEnd, t.Window.Start))
	}
	if d.expediteAtRisk() || d.tardiness() > 0 {
		return orders, false
	}
	for _, t := range tasks {
		d.confirm(t, &orders)
	}
	d.Extensions++
	return orders, true
}
