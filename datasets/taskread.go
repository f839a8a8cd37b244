package datasets

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/wattflow/wattflow/datasets/internal/sheet"
	"github.com/wattflow/wattflow/internal/base/param"
)

var taskColumns = []Column{
	{Name: "id", Synonyms: []string{"task_id", "job_id", "task", "job", "name", "task_name", "job_name"}},
	{Name: "arrival", Type: Time, Required: true, Synonyms: []string{
		"arrival_time", "arrival_date", "arrives", "submit", "submit_time", "submitted", "submitted_at", "release", "release_time",
		"earliest_start", "start", "start_time", "timestamp",
	}},
	{Name: "deadline", Type: Time, Synonyms: []string{"due", "due_date", "due_time", "due_at", "due_by", "deadline_time", "finish_by", "latest_end"}},
	{Name: "work_s", Type: Duration, Required: true, Synonyms: []string{"work", "duration", "runtime", "run_time", "length", "elapsed"}},
	{Name: "kind", Synonyms: []string{"task_kind", "type", "task_type", "class"}},
	{Name: "nodes", Type: Number, Synonyms: []string{"node_count", "num_nodes", "number_of_nodes", "nnodes"}},
	{Name: "interruptible", Type: Bool, Synonyms: []string{"interruptable", "preemptible", "preemptable", "pausable"}},
	{Name: "state", Synonyms: []string{"job_state", "task_state", "status"}},
	{Name: "start", Type: Time, Yields: true, Synonyms: []string{"start_time", "started", "started_at"}},
}

func (s TaskSource) read(ctx context.Context, note func(string)) (Tasks, error) {
	if s.Path.Bytes != nil {
		s.Path.Bytes = sync.OnceValues(s.Path.Bytes)
	}
	format, err := s.logFormat(ctx)
	tasks := Tasks{Zone: s.Timezone}
	if format != "" {
		tasks.List, tasks.FromLog, err = s.readLog(ctx, format, note)
	} else if err == nil {
		tasks.List, err = s.readTable(ctx, note)
	}
	if s.MayBeEmpty && errors.Is(err, sheet.ErrNoRows) {
		Noter(s.Path, note)("the table lists no task")
	} else if err != nil {
		return Tasks{}, err
	}
	moveToYear(tasks.List, "tasks", s.Year, s.Timezone, Noter(s.Path, note), func(t *Task) []*time.Time { return []*time.Time{&t.Arrival, &t.Deadline, &t.Start} })
	slices.SortStableFunc(tasks.List, func(a, b Task) int { return a.Arrival.Compare(b.Arrival) })
	return tasks, nil
}

// logFormat is "" for a table, and so where the user names columns that only a table has.
func (s TaskSource) logFormat(ctx context.Context) (string, error) {
	if s.Columns["kind"] != "" || s.Columns["interruptible"] != "" {
		return "", nil
	}
	return LogFormat(ctx, s.Path)
}

// readLog also reports whether the tasks have no deadlines of their own.
func (s TaskSource) readLog(ctx context.Context, format string, note func(string)) ([]Task, bool, error) {
	log, err := ReadJobLog(ctx, s.Path, format, s.TableOptions, note)
	if err != nil {
		return nil, false, err
	}
	noteUndated(log, Noter(s.Path, note))
	noteSharedNodes(log.Jobs, Noter(s.Path, note))
	undated := !slices.ContainsFunc(log.Jobs, func(job LoggedJob) bool { return !job.Deadline.IsZero() })
	tasks := make([]Task, len(log.Jobs))
	for i, job := range log.Jobs {
		tasks[i] = Task{
			ID: job.ID, Arrival: job.Submit, Deadline: job.Deadline, WorkS: job.RunS, Start: job.Start, State: job.State,
			Interruptible: s.Interruptible != nil && *s.Interruptible,
		}
		if undated || job.Deadline.IsZero() && job.State.Phase() == Running { // which has no End yet
			tasks[i].Deadline = job.Submit.Add(seconds(job.RunS))
		}
		if format == SWF {
			job.Nodes = job.Cores
		}
		if err := tasks[i].complete("", float64(max(job.Nodes, 1))); err != nil {
			return nil, false, fmt.Errorf("%s: %w", s.Path.Name, err)
		}
	}
	return tasks, undated, nil
}

func (s TaskSource) readTable(ctx context.Context, note func(string)) ([]Task, error) {
	table, err := ReadTable(ctx, s.Path, s.TableOptions, taskColumns, note)
	if err != nil {
		return nil, err
	}
	ids, err := table.IDs()
	if err != nil {
		return nil, err
	}
	states, starts, kinds, pausable := table.Texts("state"), table.Times("start"), table.Texts("kind"), table.Bools("interruptible")
	arrivals, deadlines, work := table.Times("arrival"), table.Times("deadline"), table.Numbers("work_s")
	tasks, overruled := make([]Task, table.Len()), 0
	for row := range tasks {
		stated := cellOf(deadlines, row)
		task := Task{
			ID: cmp.Or(ids[row], strconv.Itoa(row+1)), Arrival: arrivals[row], Deadline: stated, WorkS: work[row],
			State: TaskState(cellOf(states, row)), Start: cellOf(starts, row), Interruptible: *cmp.Or(cellOf(pausable, row), s.Interruptible, new(true)),
		}
		if err := task.complete(cellOf(kinds, row), table.NumberOr("nodes", row, 1)); err != nil {
			return nil, table.Errorf(row, "%w", err)
		}
		if !stated.IsZero() && stated.Sub(task.Deadline).Abs() >= time.Second {
			overruled++
		}
		tasks[row] = task
	}
	if overruled > 0 {
		Noter(s.Path, note)("a sensitive task is due at its arrival plus its work, so other deadlines were set aside (%d of them)", overruled)
	}
	return tasks, nil
}

// complete sets the kind, the nodes and a sensitive task's deadline, and checks the whole.
func (t *Task) complete(kind string, nodes float64) error {
	name := strings.TrimLeft(strings.TrimPrefix(strings.ToLower(cmp.Or(kind, "tolerant")), "delay"), "-_ ")
	index := slices.Index(kindNames, name)
	switch {
	case index < 0:
		return fmt.Errorf("task %q has the unknown kind %q; %s", t.ID, kind, param.Suggest(name, kindNames))
	case t.WorkS < 0 || t.WorkS > maxWorkS:
		return fmt.Errorf("task %q has %g s of work; it must be from 0 to %g", t.ID, t.WorkS, float64(maxWorkS))
	case nodes < 1 || nodes > math.MaxInt32 || nodes != math.Trunc(nodes):
		return fmt.Errorf("task %q has %g nodes; a whole number from 1 is needed", t.ID, nodes)
	}
	t.Kind, t.Nodes = TaskKind(index), int(nodes)
	switch {
	case t.Kind == Sensitive:
		t.Deadline = t.Arrival.Add(seconds(t.WorkS))
	case t.Deadline.IsZero():
		return fmt.Errorf("task %q has no deadline, which only a sensitive task may lack; if the column has another name, set columns: {deadline: NAME}", t.ID)
	case t.Deadline.Before(t.Arrival):
		return fmt.Errorf("task %q is due at %s, before it arrives at %s", t.ID, t.Deadline.Format(time.RFC3339), t.Arrival.Format(time.RFC3339))
	}
	return nil
}

// moveToYear moves the first of each item's times to the same local date and time of another year, so that
// most lie in the given one, and keeps the others as far from it. A year of 0 moves nothing.
func moveToYear[T any](items []T, noun string, year int, timezone string, say func(string, ...any), timesOf func(*T) []*time.Time) {
	zone, counts, main := Series{Zone: timezone}.Location(), map[int]int{}, year
	for i := 0; i < len(items) && year != 0; i++ {
		own := timesOf(&items[i])[0].In(zone).Year()
		if counts[own]++; counts[own] > counts[main] {
			main = own
		}
	}
	if main == year {
		return
	}
	for i := range items {
		times := timesOf(&items[i])
		shift := times[0].In(zone).AddDate(year-main, 0, 0).Sub(*times[0])
		for _, t := range slices.DeleteFunc(times, (*time.Time).IsZero) {
			*t = t.Add(shift)
		}
	}
	say("moved the %s from %d to %d, keeping dates and times of day but not days of the week", noun, main, year)
}
