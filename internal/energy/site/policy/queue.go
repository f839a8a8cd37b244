package policy

import (
	"cmp"
	"slices"
	"time"

	"github.com/wattflow/wattflow/internal/energy/site"
	"github.com/wattflow/wattflow/internal/energy/site/optimize"
)

// queue is the state of a dispatcher.
type queue struct {
	Now, StepEnd time.Duration
	Tasks        []*queuedTask  // by due time
	Announced    map[int32]bool // the scheduled tasks that have not arrived, even if they are done
	Reserve      reserve
	Lateness     latenessBudget
	QueuedNodes  int  // of all the tasks, at the last news
	Extensions   int  // since the last dispatch
	StaleWindows bool // the reserve has changed since they were set
}

// queuedTask is a known task that is not done.
type queuedTask struct {
	site.Notice
	Left time.Duration
	// Window is where the policy may place it: its end keeps a margin before the due time.
	Window    site.Span
	Placement placement
	Request   request

	// Booked is all its remaining work as last decided, and Tentative as it is being tried.
	Booked, Tentative site.Spans
	Expedited         bool // it runs as soon as it can, whatever was requested
}

// placement is where the policy means a task to run.
type placement struct {
	Work          time.Duration // what was left when it was last right; 0 if the task has none
	Start         time.Duration // of an unbroken run
	Allocations   []optimize.Allocation
	MarginalPrice float64 // the highest that it pays
}

func (p *placement) made() bool { return p.Work > 0 }

// request is the work that the policy wants a task to do in the present step, from a time on.
type request struct {
	From, Work time.Duration
	Gain       float64 // per kWh of more work than that, should nodes be left over
}

// locked reports whether the task has begun, and cannot be paused.
func (t *queuedTask) locked() bool { return !t.Interruptible && t.Left < t.Work }

// onTrack reports whether the task is no further behind than its baseline.
func (t *queuedTask) onTrack(now time.Duration) bool { return t.Baseline.After(now) >= t.Left }

// observe takes off the work done since the last observation, and takes in the news.
func (d *dispatcher) observe(o site.Observation) {
	for _, t := range d.Tasks {
		t.Left -= t.Booked.Within(d.Now, o.Now)
		d.Lateness.charge(t, d.Now, o.Now)
	}
	d.Tasks = slices.DeleteFunc(d.Tasks, func(t *queuedTask) bool { return t.Left == 0 })
	d.Now, d.StepEnd = o.Now, d.StepStart(o.Step+1)
	if len(o.News) > 0 {
		d.updateReserve(o.News)
		for _, n := range o.News {
			d.enqueue(n)
		}
		sortByDue(d.Tasks)
	}
	if d.StaleWindows && o.Now == d.StepStart(o.Step) {
		d.StaleWindows = false
		for _, t := range d.Tasks {
			d.setWindow(t)
		}
	}
}

// sortByDue is a stable sort. It passes over the first tasks that are in place, since news seldom goes before many.
func sortByDue(tasks []*queuedTask) {
	from, earliest := len(tasks), site.Forever
	for i, t := range slices.Backward(tasks) {
		if t.Due > earliest {
			from = i
		} else {
			earliest = t.Due
		}
	}
	slices.SortStableFunc(tasks[from:], func(a, b *queuedTask) int { return cmp.Compare(a.Due, b.Due) })
}

func (d *dispatcher) updateReserve(news []site.Notice) {
	d.QueuedNodes = 0
	for _, t := range d.Tasks {
		d.QueuedNodes += t.Nodes
	}
	for i := range news {
		d.QueuedNodes += news[i].Nodes
		if news[i].Arrived && !d.OpenLoop { // a list of tasks is no sample of arrivals
			d.Reserve.record(&news[i].Task)
			d.Lateness.arrive(&news[i].Task)
		}
	}
	before := d.Reserve.NodeHours
	d.Reserve.update(d.Now, d.Headroom)
	if d.takesRisks() {
		d.Reserve.allowForUnseen(d.Now, d.Nodes)
	}
	d.StaleWindows = d.StaleWindows || d.takesRisks() || d.Reserve.NodeHours != before
}

// takesRisks reports whether some tasks may end past due.
func (d *dispatcher) takesRisks() bool { return d.MaxLate > 0 && !d.OpenLoop }

// marginShare returns how much of its blocking time a task keeps as a margin. It rises from 0, where
// all the queue and the worst burst could run at once on roomyShare of the nodes, to 1 where they
// need all. With a full record, a task that may be paused keeps less while lateness is unused. One
// that needs a whole gap does not: it would wait for it until its deadline, whatever the price is then.
func (d *dispatcher) marginShare(t *queuedTask) float64 {
	if !d.takesRisks() {
		return 1
	}
	fullness := (float64(d.QueuedNodes) + d.Reserve.peakNodes(t.Work)) / float64(d.Nodes)
	share := max(0, min(1, (fullness-roomyShare)/(1-roomyShare)))
	if t.Interruptible && d.Reserve.HasFullRecord {
		share *= d.Lateness.marginShare(d.MaxLate)
	}
	return share
}

// enqueue adds a task, or updates one that was announced.
func (d *dispatcher) enqueue(n site.Notice) {
	if d.Announced[n.Index] {
		delete(d.Announced, n.Index)
		if i := slices.IndexFunc(d.Tasks, func(t *queuedTask) bool { return t.Index == n.Index }); i >= 0 {
			d.Tasks[i].Notice = n
			d.setWindow(d.Tasks[i])
		}
		return
	}
	if !n.Arrived {
		if d.Announced == nil {
			d.Announced = map[int32]bool{}
		}
		d.Announced[n.Index] = true
	}
	if n.Work > 0 {
		t := &queuedTask{Notice: n, Left: n.Work}
		d.setWindow(t)
		d.Tasks = append(d.Tasks, t)
	}
}

func (d *dispatcher) setWindow(t *queuedTask) {
	unshifted := site.SpanFrom(t.Arrival, t.Work)
	if len(t.Baseline) > 0 {
		unshifted = site.Span{Start: t.Baseline[0].Start, End: t.Baseline.End()}
	}
	margin := d.Margin
	if share := d.marginShare(t); share > 0 {
		blocked := d.Reserve.blockingTime(&t.Task, d.Nodes)
		margin = max(margin, time.Duration(share*float64(blocked)).Truncate(time.Minute))
	}
	t.Window = site.Span{Start: t.Release, End: max(unshifted.End, t.Due-margin)}
	if !d.OpenLoop && !d.takesRisks() && d.Reserve.tooShort(t.Arrival) {
		t.Window.End = unshifted.End
	}
	if !t.Interruptible && !d.leavesReserve(t, 0) {
		t.Window = unshifted
	}
}

// leavesReserve reports whether a task that cannot be paused, beside some nodes that others
// like it hold, leaves the nodes that arrivals may need while it runs, or else they may all end late.
func (d *dispatcher) leavesReserve(t *queuedTask, held int) bool {
	return float64(held+t.Nodes)+d.reservedBeside(t) <= float64(d.Nodes) || d.affordsToBlock(t.Work)
}

// affordsToBlock reports whether the unused lateness covers the worst burst of arrivals while some work
// runs. Narrow ones count too: a wide task that is pushed off its baseline blocks them in its turn.
func (d *dispatcher) affordsToBlock(work time.Duration) bool {
	if !d.takesRisks() || !d.Reserve.HasFullRecord {
		return false
	}
	hours := (1+d.Headroom)*work.Hours() + startSpacing.Hours() // a burst may begin between two intervals on record
	return d.Reserve.MostTasks.at(hours) < d.Lateness.credit(d.MaxLate)
}

// reservedBeside returns the nodes that arrivals may need while a task runs.
func (d *dispatcher) reservedBeside(t *queuedTask) float64 {
	return max(d.Reserve.Unseen, d.Reserve.peakNodes(t.Work))
}
