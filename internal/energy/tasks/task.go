// Package tasks holds what the studies that shift tasks in time share: the
// period with its zone and clock changes, the tasks that arrive in it, and when
// each may start.
//
// Within a period, times are seconds from its start.
package tasks

import (
	"math"
	"time"

	"github.com/wattflow/wattflow/datasets"
)

// Task is a task of a period.
type Task struct {
	Arrival, Deadline float64
	Work              float64 // seconds at full speed
	Nodes             int32
	Kind              datasets.TaskKind
	Interruptible     bool
}

// lateSlack, in seconds, forgives a deadline that was rounded to the microsecond.
const lateSlack = 1e-6

// Late reports whether the task cannot end in time if it starts on arrival.
func (t *Task) Late() bool { return t.Deadline-t.Arrival < t.Work-lateSlack }

// EarliestStart returns when the task may start. A scheduled task is known in
// advance, and may start a window before its arrival, but not before the period.
func (t *Task) EarliestStart(forwardWindow time.Duration) float64 {
	if t.Kind == datasets.Scheduled {
		return max(0, t.Arrival-forwardWindow.Seconds())
	}
	return t.Arrival
}

// Release is the earliest start of the task at an index.
type Release struct {
	Task int
	At   float64
}

// Releases yields tasks in the order of their earliest starts.
type Releases struct {
	tasks            []Task
	window           time.Duration
	scheduled, other Release // the next of each sort
}

// ByEarliestStart takes tasks that are in the order of their arrivals, and which
// keep that order where their earliest starts tie. It merges, and need not sort.
func ByEarliestStart(tasks []Task, forwardWindow time.Duration) Releases {
	r := Releases{tasks: tasks, window: forwardWindow}
	r.scheduled, r.other = r.find(0, true), r.find(0, false)
	return r
}

// Next returns the next task, if there is one.
func (r *Releases) Next() (Release, bool) {
	scheduled, other := r.scheduled, r.other
	if scheduled.At < other.At || scheduled.At == other.At && scheduled.Task < other.Task {
		r.scheduled = r.find(scheduled.Task+1, true)
		return scheduled, true
	}
	r.other = r.find(other.Task+1, false)
	return other, other.Task < len(r.tasks)
}

func (r *Releases) find(from int, scheduled bool) Release {
	for i := from; i < len(r.tasks); i++ {
		if task := &r.tasks[i]; (task.Kind == datasets.Scheduled) == scheduled {
			return Release{i, task.EarliestStart(r.window)}
		}
	}
	return Release{len(r.tasks), math.Inf(1)}
}
