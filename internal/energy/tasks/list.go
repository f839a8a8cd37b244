package tasks

import (
	"math"
	"time"

	"github.com/wattflow/wattflow/datasets"
	"github.com/wattflow/wattflow/internal/base/param"
)

// Leeway holds the parameters that say how far a task may move. Studies embed them inline.
type Leeway struct {
	ForwardWindow time.Duration `param:"forward_window" default:"8h" min:"0s" max:"8760h" doc:"how much earlier than planned a scheduled task may start"`
	Slack         time.Duration `param:"slack" default:"6h" min:"0s" max:"8760h" doc:"how long a job from a log, which has no deadline, may wait"`
}

// List is the tasks that arrive in a period, in the order of their arrivals.
type List struct {
	Tasks []Task
	IDs   []string
}

// Arriving returns the tasks of a source that arrive in the period. A job from a
// log, which has no deadline, may wait for slack. Note is told of that, and if there is no task.
func (p Period) Arriving(source datasets.Tasks, slack time.Duration, note func(format string, args ...any)) List {
	chosen := source.Between(p.Start, p.End, p.Start.Location())
	list := List{make([]Task, len(chosen)), make([]string, len(chosen))}
	for i := range chosen {
		in := &chosen[i]
		task := Task{p.Seconds(in.Arrival), p.Seconds(in.Deadline), in.WorkS, int32(min(in.Nodes, math.MaxInt32)), in.Kind, in.Interruptible}
		switch {
		case source.FromLog:
			task.Deadline = task.Arrival + task.Work + slack.Seconds()
		case in.Kind == datasets.Sensitive:
			task.Deadline = task.Arrival + task.Work
		}
		list.Tasks[i], list.IDs[i] = task, in.ID
	}
	if source.FromLog {
		note("a job log has no deadlines, so each job may wait for params.slack, which is %s", param.FormatDuration(slack))
	}
	if all := source.List; len(chosen) == 0 && len(all) > 0 {
		arrivals := Period{all[0].Arrival.In(p.Start.Location()), all[len(all)-1].Arrival.In(p.Start.Location())}
		note("no task arrives in the period %v; the tasks arrive from %v", p, arrivals)
	}
	return list
}
