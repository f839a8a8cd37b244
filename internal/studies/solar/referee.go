package solar

import (
	"math"
	"time"

	"github.com/wattflow/wattflow/internal/energy/tasks"
	"github.com/wattflow/wattflow/internal/study"
)

// The referee's allowances for rounding.
const (
	tolerance = 1e-5 // seconds
	// drift is for work, which is summed step by step: in seconds per second of a task's window.
	drift = 1e-9
)

// account is what the referee finds that a feasible schedule does.
type account struct {
	green []float64 // each task's work on the green node

	greenWork, gridWork, gridWorkAfterPeriod float64
	solarUsedJ                               float64
	rejected, handovers                      int
}

// referee checks a schedule against the instance and the true power.
type referee struct {
	site   *site
	load   *workload
	window time.Duration
}

func (r referee) judge(sched *schedule) (*account, error) {
	n := len(r.load.tasks)
	if len(sched.Admitted) != n || len(sched.Grid) != n {
		return nil, study.Infeasible("every task must be placed: the schedule has %d decisions and %d grid starts for %d tasks",
			len(sched.Admitted), len(sched.Grid), n)
	}
	a := &account{green: make([]float64, n)}
	for i := range sched.Green {
		if err := r.checkStretch(sched, i); err != nil {
			return nil, err
		}
		s := sched.Green[i]
		a.green[s.Task] += r.site.workBy(s.End) - r.site.workBy(s.Start)
		a.solarUsedJ += r.site.drawBy(s.End) - r.site.drawBy(s.Start)
	}
	for i := range r.load.tasks {
		if err := r.checkTask(sched, i, a.green[i]); err != nil {
			return nil, err
		}
		a.add(&r.load.tasks[i], a.green[i], sched.Admitted[i], sched.Grid[i], r.site.steps.End)
	}
	return a, nil
}

func (a *account) add(task *tasks.Task, green float64, admitted bool, gridStart, periodEnd float64) {
	a.greenWork += green
	if math.IsNaN(gridStart) {
		return
	}
	rest := max(0, task.Work-green)
	a.gridWork += rest
	a.gridWorkAfterPeriod += max(0, min(rest, gridStart+rest-periodEnd))
	switch {
	case admitted:
		a.handovers++
	case !task.Late():
		a.rejected++
	}
}

// checkStretch states each rule so that NaN breaks it.
func (r referee) checkStretch(sched *schedule, i int) error {
	s := sched.Green[i]
	if s.Task < 0 || int(s.Task) >= len(r.load.tasks) {
		return study.Infeasible("green stretch %d runs task number %d, which does not exist", i, s.Task)
	}
	task := &r.load.tasks[s.Task]
	broken := func(rule string) error {
		return study.Infeasible("%s: task %q runs green from %g s to %g s into the period", rule, r.load.ids[s.Task], s.Start, s.End)
	}
	inOrder, inPeriod := s.Start < s.End, s.Start >= 0 && s.End <= r.site.steps.End
	switch {
	case !inOrder:
		return broken("a stretch must end after it starts")
	case !inPeriod:
		return broken("the green node runs only within the period")
	case i > 0 && s.Start < sched.Green[i-1].End:
		return broken("the green node runs one task at a time")
	case !sched.Admitted[s.Task]:
		return broken("only an admitted task runs on the green node")
	case s.Start < task.EarliestStart(r.window)-tolerance:
		return broken("no task starts before its earliest allowed start")
	case s.End > task.Deadline+tolerance:
		return broken("every task ends by its deadline")
	case s.End > sched.Grid[s.Task]+tolerance:
		return broken("a task that was handed over stays on the grid")
	}
	return nil
}

func (r referee) checkTask(sched *schedule, i int, green float64) error {
	task, start := &r.load.tasks[i], sched.Grid[i]
	broken := func(rule string) error {
		return study.Infeasible("%s: task %q, with %g s of work from %g s to %g s into the period, does %g s green and has the grid start %g s",
			rule, r.load.ids[i], task.Work, task.Arrival, task.Deadline, green, start)
	}
	rest := task.Work - green
	slack := tolerance + drift*(min(task.Deadline, r.site.steps.End)-task.EarliestStart(r.window))
	switch {
	case rest < -slack:
		return broken("no task does more than its work")
	case !sched.Admitted[i]:
		if start != task.Arrival {
			return broken("a task that is not admitted runs on the grid from its arrival")
		}
	case task.Late():
		return broken("a task whose window is shorter than its work runs on the grid from its arrival")
	case math.IsNaN(start):
		if rest > slack {
			return broken("every task is finished")
		}
	case start < task.EarliestStart(r.window)-tolerance:
		return broken("no task starts before its earliest allowed start")
	case start+rest > task.Deadline+slack:
		return broken("every task ends by its deadline")
	}
	return nil
}
