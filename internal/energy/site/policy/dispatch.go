package policy

import (
	"cmp"
	"slices"
	"time"

	"github.com/wattflow/wattflow/internal/energy/site"
)

// dispatcher turns a policy's requests for a step into runs. It builds a tentative schedule of
// all the known work: the requests first, and the rest by earliest due date (EDD). A task that
// this puts at risk is expedited, and the schedule is built again.
type dispatcher struct {
	Settings
	*queue

	free       site.Profile  // what the tentative schedule leaves
	freeIsSet  bool          // it is not, after the queue is restored
	requesting []*queuedTask // a buffer
}

// newDispatcher begins a queue, and works on it.
func newDispatcher(s Settings, q *queue) *dispatcher {
	record := s.Earlier
	if s.OpenLoop && len(record) > 0 && record[0].Arrival > -minRecord { // today's own queue is no sample of arrivals
		record = nil
	}
	*q = queue{Reserve: newReserve(record)}
	return &dispatcher{Settings: s, queue: q}
}

// dispatch books every task, and returns the runs that begin in this step.
func (d *dispatcher) dispatch() site.Orders {
	d.Extensions = 0
	for _, t := range d.Tasks {
		t.Expedited = false
	}
	d.bookRequests()
	for d.expediteAtRisk() {
		d.bookRequests()
	}
	if d.tardiness() > 0 {
		d.repair()
	}
	orders := site.Orders{Cancel: true}
	for _, t := range d.Tasks {
		d.confirm(t, &orders)
	}
	return orders
}

// confirm books a task as it was tried, and orders the runs that begin in this step.
func (d *dispatcher) confirm(t *queuedTask, orders *site.Orders) {
	t.Booked = append(t.Booked[:0], t.Tentative...)
	for _, s := range t.Booked {
		if s.Start < d.StepEnd {
			orders.Runs = append(orders.Runs, site.Run{Task: t.Index, Start: s.Start, End: s.End})
		}
	}
}

func (d *dispatcher) resetFree() {
	d.free.Reset(d.Nodes)
	d.freeIsSet = true
}

// bookLocked begins a tentative schedule, with only the tasks that cannot stop.
func (d *dispatcher) bookLocked() {
	d.resetFree()
	for _, t := range d.Tasks {
		t.Tentative = t.Tentative[:0]
		if t.locked() {
			t.Tentative = append(t.Tentative, site.SpanFrom(d.Now, t.Left))
			d.free.Take(t.Nodes, t.Tentative...)
		}
	}
}

func (d *dispatcher) unbooked(t *queuedTask) time.Duration { return t.Left - t.Tentative.After(d.Now) }

// bookRest books what the schedule lacks of a task, as soon as it can from a time on.
func (d *dispatcher) bookRest(t *queuedTask, from time.Duration) {
	from, work := max(from, t.Release, t.Tentative.End()), d.unbooked(t)
	if t.Interruptible {
		t.Tentative = d.free.TakeFree(t.Tentative, site.Span{Start: from, End: site.Forever}, work, t.Nodes)
	} else if work != 0 {
		run := d.free.FirstFit(from, work, t.Nodes)
		t.Tentative = append(t.Tentative, run)
		d.free.Take(t.Nodes, run)
	}
}

// bookWithin books all of a task within some spans if they are still free, and else none of it.
func (d *dispatcher) bookWithin(t *queuedTask, spans site.Spans) {
	if len(t.Tentative) > 0 {
		return
	}
	for _, s := range spans {
		t.Tentative = d.free.AppendFree(t.Tentative, site.Span{Start: max(s.Start, d.Now), End: s.End}, d.unbooked(t), t.Nodes)
	}
	if d.unbooked(t) > 0 || !t.Interruptible && len(t.Tentative) > 1 {
		t.Tentative = t.Tentative[:0]
	}
	d.free.Take(t.Nodes, t.Tentative...)
}

// bookRequests books the expedited tasks, then the requests, then the rest from the next step on.
// An expedited task keeps its baseline if it can: while all do, no later task can be late.
func (d *dispatcher) bookRequests() {
	d.bookLocked()
	for _, t := range d.Tasks {
		if t.Expedited && t.onTrack(d.Now) {
			d.bookWithin(t, t.Baseline)
		}
	}
	d.requesting = d.requesting[:0]
	for _, t := range d.Tasks {
		if t.Expedited {
			d.bookRest(t, max(d.Now, t.Window.Start))
		}
		if t.Request.Work > 0 && len(t.Tentative) == 0 {
			d.requesting = append(d.requesting, t)
		}
	}
	// First-fit decreasing: the longest go first, and the short ones then fit one after another.
	slices.SortStableFunc(d.requesting, func(a, b *queuedTask) int {
		return cmp.Compare(min(b.Request.Work, d.Step), min(a.Request.Work, d.Step))
	})
	held := d.heldNodes()
	for _, t := range d.requesting {
		held = d.bookRequest(t, held)
	}
	d.backfill()
	for _, t := range d.Tasks {
		d.bookRest(t, max(d.StepEnd, t.Window.Start))
	}
}

// backfill gives the node time that requests could not use, for want of whole nodes, to the tasks that gain most by it.
func (d *dispatcher) backfill() {
	unused := 0.0 // in node-hours
	for _, t := range d.requesting {
		unused += float64(t.Nodes) * max(0, min(t.Request.Work, d.StepEnd-d.Now)-t.Tentative.After(d.Now)).Hours()
	}
	if unused == 0 {
		return
	}
	willing := d.requesting[:0]
	for _, t := range d.Tasks {
		if t.Request.Gain > 0 && !t.Expedited && t.Window.Start < d.StepEnd {
			willing = append(willing, t)
		}
	}
	slices.SortStableFunc(willing, func(a, b *queuedTask) int { return cmp.Compare(b.Request.Gain, a.Request.Gain) })
	for _, t := range willing {
		had, rest := len(t.Tentative), site.Span{Start: max(d.Now, t.Window.Start, t.Tentative.End()), End: d.StepEnd}
		t.Tentative = d.free.TakeFree(t.Tentative, rest, min(d.unbooked(t), fromHours(unused/float64(t.Nodes)).Truncate(time.Second)), t.Nodes)
		unused -= float64(t.Nodes) * t.Tentative[had:].After(d.Now).Hours()
	}
	d.requesting = willing
}

// heldNodes returns the nodes that the tentative schedule gives, in this step, to tasks that cannot be paused.
func (d *dispatcher) heldNodes() (held int) {
	for _, t := range d.Tasks {
		if !t.Interruptible && t.Tentative.Within(d.Now, d.StepEnd) > 0 {
			held += t.Nodes
		}
	}
	return held
}

// bookRequest books what it can of a task's request, beside some held nodes, and returns those held then.
func (d *dispatcher) bookRequest(t *queuedTask, held int) int {
	from := max(d.Now, t.Request.From, t.Window.Start)
	switch {
	case t.Interruptible:
		t.Tentative = d.free.AppendFree(t.Tentative, site.Span{Start: from, End: d.StepEnd}, min(t.Request.Work, t.Left), t.Nodes)
	case d.leavesReserve(t, held):
		if run := d.free.FirstFit(from, t.Left, t.Nodes); run.Start < d.StepEnd {
			t.Tentative = append(t.Tentative, run)
			held += t.Nodes
		}
	}
	d.free.Take(t.Nodes, t.Tentative...)
	return held
}

// expediteAtRisk marks the tasks that the tentative schedule ends after their windows, or
// that eat into the reserve. It reports whether it found any.
func (d *dispatcher) expediteAtRisk() (found bool) {
	expedite := func(t *queuedTask) {
		if !t.Expedited && t.Release < d.StepEnd {
			t.Expedited, found = true, true
		}
	}
	overloaded := d.overloadedUntil()
	for _, t := range d.Tasks {
		if t.Tentative.End() > t.Window.End || d.workDueBy(t, overloaded) > 0 {
			expedite(t)
		}
	}
	if found {
		return true
	}
	// A task that is still late waits for nodes that those due before it could have freed by now.
	for i, late := range slices.Backward(d.Tasks) {
		if late.Tentative.End() > late.Due {
			for _, t := range d.Tasks[:i] {
				expedite(t)
			}
			break
		}
	}
	return found
}

// workDueBy returns the work that a task must do between the step's end and a time.
func (d *dispatcher) workDueBy(t *queuedTask, until time.Duration) time.Duration {
	if t.Due-t.Left >= until {
		return 0
	}
	return max(0, min(until-d.StepEnd, t.Tentative.After(d.StepEnd)-max(0, t.Due-until)))
}

// overloadedUntil applies the processor demand criterion: within each interval from the step's
// end, the work that is due and the reserve must fit the nodes. It returns the end of the longest
// interval in which they do not, or else the step's end.
func (d *dispatcher) overloadedUntil() time.Duration {
	allWork := 0.0
	for _, t := range d.Tasks {
		allWork += float64(t.Nodes) * t.Left.Hours()
	}
	for i, hours := range slices.Backward(intervalHours[:]) {
		reserved := d.Reserve.NodeHours[i]
		spare := float64(d.Nodes)*hours - reserved
		if reserved == 0 || allWork <= spare {
			continue
		}
		until := d.StepEnd + fromHours(hours)
		for _, t := range d.Tasks {
			spare -= float64(t.Nodes) * d.workDueBy(t, until).Hours()
		}
		if spare < 0 {
			return until
		}
	}
	return d.StepEnd
}

func fromHours(hours float64) time.Duration { return site.FromSeconds(hours * time.Hour.Seconds()) }
