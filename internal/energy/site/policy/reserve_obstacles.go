package policy

import "github.com/wattflow/wattflow/internal/energy/site"

// Obstacles are the shares of an instance's work that BestWindow and Planner leave where it is, by cause.
type Obstacles struct {
	NoSlack  float64 // its deadline, or the queue before it, leaves it no time to wait
	NoRecord float64 // it arrives in the record's first day, and no task may be late
	NoGap    float64 // it cannot be paused, and would hold nodes that urgent arrivals may need
	NoMargin float64 // arrivals could keep it from its nodes for all its slack
}

// Total returns the share of the work that is not moved.
func (o Obstacles) Total() float64 { return o.NoSlack + o.NoRecord + o.NoGap + o.NoMargin }

// FindObstacles shows the tasks to a dispatcher with no headroom, no margin and an empty queue.
// So it errs low: a policy may leave more of the work alone.
func FindObstacles(in *site.Instance) (o Obstacles) {
	d, all := newDispatcher(Settings{Site: &in.Site, Earlier: in.Earlier}, new(queue)), 0.0
	for _, task := range in.Tasks {
		all += float64(task.Nodes) * task.Work.Hours()
	}
	for _, task := range in.Tasks {
		d.Tasks = d.Tasks[:0]
		d.observe(site.Observation{Now: task.Arrival, Step: in.StepAt(task.Arrival), News: []site.Notice{{Task: task, Arrived: true}}})
		if task.Work == 0 {
			continue
		}
		t, share := d.Tasks[0], float64(task.Nodes)*task.Work.Hours()/all
		switch {
		case t.Window.Start < t.Arrival || t.Window.End > t.Baseline.End():
		case t.Due == t.Baseline.End():
			o.NoSlack += share
		case !d.takesRisks() && d.Reserve.tooShort(t.Arrival):
			o.NoRecord += share
		case !t.Interruptible && !d.leavesReserve(t, 0):
			o.NoGap += share
		default:
			o.NoMargin += share
		}
	}
	return o
}
