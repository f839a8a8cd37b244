package dag

import (
	"context"

	"github.com/wattflow/wattflow/internal/study"
)

type metrics struct {
	Energy         float64 `col:"energy_j" doc:"energy of running, idling and transfers" better:"lower" bound:"energy_bound_j"`
	Bound          float64 `col:"energy_bound_j" doc:"least energy of any schedule that meets the deadline; for one that does not, of any schedule"`
	Saving         float64 `col:"saving" doc:"1 - energy / traditional's" better:"higher"`
	Processors     int     `col:"processors" doc:"processors used" better:"lower"`
	ProcessorsCut  float64 `col:"processor_saving" doc:"1 - processors / traditional's" better:"higher"`
	Makespan       float64 `col:"makespan_s" doc:"end of the last task" better:"lower"`
	Deadline       float64 `col:"deadline_s" doc:"traditional's makespan times 1 + slack"`
	Late           float64 `col:"late_s" doc:"how far the makespan is past the deadline" better:"lower"`
	Utilisation    float64 `col:"utilisation" doc:"share of the on-time in which processors run tasks" better:"higher"`
	TotalTime      float64 `col:"total_time_s" doc:"on-time of all processors" better:"lower"`
	MeanTaskTime   float64 `col:"mean_task_time_s" doc:"on-time per task" better:"lower"`
	RunningEnergy  float64 `col:"running_j" doc:"energy of running tasks and their copies"`
	IdleEnergy     float64 `col:"idle_j" doc:"energy of processors that are on and run nothing"`
	TransferEnergy float64 `col:"link_j" doc:"energy of transfers"`
	Duplicates     int     `col:"duplicates" doc:"copies beyond the first of each task"`
	Tasks          int     `col:"tasks" doc:"tasks in all DAGs"`
	Edges          int     `col:"edges" doc:"edges in all DAGs"`
	Work           float64 `col:"work_s" doc:"run time of all tasks at full speed"`
}

type scheduleRow struct {
	Dag       string  `col:"dag" doc:"name of the workflow"`
	Task      string  `col:"task" doc:"ID of the task in its workflow"`
	Processor int32   `col:"processor" doc:"number of the processor, from 0"`
	Start     float64 `col:"start_s" doc:"start of this copy"`
	End       float64 `col:"end_s" doc:"end of this copy"`
	Speed     float64 `col:"speed" doc:"share of full speed"`
}

var scheduleTable = study.NewTable[scheduleRow]("schedule", "A row per copy of a task, by processor and start.")

// yardstick is what all schedules of an instance are measured against.
type yardstick struct {
	traditional account
	deadline    float64
	energyBounds
}

// lateness returns how far a makespan is past the deadline, rounding aside.
func (y yardstick) lateness(makespan float64) float64 {
	if makespan <= y.deadline*(1+timeTolerance) {
		return 0
	}
	return makespan - y.deadline
}

func (y yardstick) metrics(in *instance, a account) metrics {
	m := metrics{
		Energy: a.energy(), Bound: y.onTime, Saving: 1 - a.energy()/y.traditional.energy(),
		Processors: a.processors, ProcessorsCut: 1 - float64(a.processors)/float64(y.traditional.processors),
		Makespan: a.makespanS, Deadline: y.deadline, Late: y.lateness(a.makespanS),
		Utilisation: a.busyS / a.onS, TotalTime: a.onS, MeanTaskTime: a.onS / float64(in.tasks()),
		RunningEnergy: a.runningJ, IdleEnergy: a.idleJ, TransferEnergy: a.linkJ,
		Duplicates: len(a.runs) - len(in.work), Tasks: len(in.work), Edges: len(in.parents.arcs),
	}
	if m.Late > 0 {
		m.Bound = y.anyTime
	}
	for _, work := range in.work {
		m.Work += work
	}
	return m
}

func scheduleRows(in *instance, runs []run) study.Rows {
	rows := make([]scheduleRow, len(runs))
	for i, r := range runs {
		dag, id := in.names(r.Task)
		rows[i] = scheduleRow{dag, id, r.Processor, r.Start, r.Start + in.work[r.Task]/r.Speed, r.Speed}
	}
	return scheduleTable.Rows(rows)
}

func newYardstick(ctx context.Context, in *instance, s setting) (yardstick, error) {
	p, reference := newProblem(ctx, in, s)
	traditional, err := judge(in, s, reference.makespan(), reference.runs)
	traditional.runs = nil
	return yardstick{traditional, p.deadline, lowerBounds(p)}, err
}
