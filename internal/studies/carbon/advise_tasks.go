package carbon

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/wattflow/wattflow/datasets"
	"github.com/wattflow/wattflow/internal/energy/tasks"
	"github.com/wattflow/wattflow/internal/study"
)

// takeTasks gives an instance the unfinished tasks that arrive before its end: first those
// that are running, which keep their nodes. It returns those that it cannot end in time.
// They still run, as soon as the others' deadlines allow, unless the site is too small for them.
func (a *adviser) takeTasks(in *instance, source datasets.Tasks) ([]study.UnfitTask, error) {
	running, pending, err := a.unfinished(in, source)
	if err != nil {
		return nil, err
	}
	unfit, free := []study.UnfitTask{}, in.nodes
	for _, t := range running {
		switch {
		case t.nodes <= free:
			free -= t.nodes
			t.work, t.interruptible = t.left, false
			t.slot = []span{{t.release, t.release + t.work}}
			in.tasks, in.ids = append(in.tasks, t.task), append(in.ids, t.id)
		case t.stated:
			return nil, fmt.Errorf("inputs.tasks: with task %q, running tasks hold %d nodes, and params.site.nodes is %d", t.id, in.nodes-free+t.nodes, in.nodes)
		default: // it cannot have begun after all
			pending = append(pending, t)
		}
	}
	a.running = len(in.tasks)
	for _, t := range pending {
		if t.nodes > in.nodes {
			unfit = append(unfit, study.UnfitTask{Task: t.id, Reason: fmt.Sprintf("it needs %d nodes, and the site has %d; it is left out", t.nodes, in.nodes)})
		} else if t.work > 0 {
			in.tasks, in.ids = append(in.tasks, t.task), append(in.ids, t.id)
		}
	}
	waiting := in.tasks[a.running:]
	for i, slot := range fitMost(waiting, capacity{in.nodes, in.tasks[:a.running]}) {
		waiting[i].slot = slot
	}
	for i := range in.tasks {
		t := &in.tasks[i]
		t.due = endOf(t.slot, 0)
		if i >= a.running {
			// A far deadline would only lengthen the plan: tomorrow's plan can put the task off again.
			t.due = max(t.due, min(t.deadline, t.arrival+t.work+longestReach))
		}
		if t.due > t.deadline {
			unfit = append(unfit, study.UnfitTask{Task: in.ids[i], Reason: a.whyUnfit(in, i)})
		}
	}
	return unfit, nil
}

// queued is an unfinished task, whose arrival and release are not before the present.
type queued struct {
	task
	id     string
	left   time.Duration // of a running task's work
	stated bool          // the table gives its state
}

// unfinished returns the tasks that arrive before the plan's end. Of the running ones,
// those that the table says are running come first.
func (a *adviser) unfinished(in *instance, source datasets.Tasks) (running, pending []queued, err error) {
	p, q, present := a.trial.Params, newQueue(source, a.now), a.now.Sub(in.period.Start)
	all := tasks.Period{Start: in.period.Start.Add(-lookBack), End: in.period.End}
	if len(source.List) > 0 && source.List[0].Arrival.Before(all.Start) {
		all.Start = source.List[0].Arrival.Truncate(time.Second).In(a.now.Location())
	}
	rows, origin := source.Between(all.Start, all.End, all.Start.Location()), all.Seconds(in.period.Start)
	var presumed []queued
	for i, listed := range all.Arriving(source, p.Slack, a.Note).Tasks {
		listed.Arrival, listed.Deadline = listed.Arrival-origin, listed.Deadline-origin
		t := queued{task: newTask(listed, p.ForwardWindow), id: rows[i].ID, stated: rows[i].State != ""}
		phase, ran, err := q.progress(rows[i], in.time(t.deadline))
		if err != nil {
			return nil, nil, err
		}
		t.arrival, t.release = max(present, t.arrival), max(present, t.release)
		if phase == datasets.Pending {
			pending = append(pending, t)
		}
		if phase != datasets.Running {
			continue
		}
		t.arrival, t.release, t.left = present, present, t.work-ran
		if t.left <= 0 {
			t.left = in.step
		}
		if t.stated {
			running = append(running, t)
		} else {
			presumed = append(presumed, t)
		}
	}
	q.noteAssumptions(a.Note)
	return append(running, presumed...), pending, nil
}

func (a *adviser) whyUnfit(in *instance, i int) string {
	t := &in.tasks[i]
	deadline, end := tasks.Clock(in.time(t.deadline)), tasks.Clock(in.time(t.due))
	switch open := max(0, t.deadline-t.release); {
	case i < a.running:
		return fmt.Sprintf("it is running, and will be late: its deadline is %s, and it should end at %s", deadline, end)
	case !in.time(t.deadline).After(a.now):
		return fmt.Sprintf("it is already late: its deadline was %s; it can end at %s", deadline, end)
	case open < t.work:
		return fmt.Sprintf("it has %s of work, and only %s from its earliest start before its deadline, %s; it can end at %s", inWords(t.work), inWords(open), deadline, end)
	}
	return fmt.Sprintf("too much work: other tasks leave it no %d node(s) for %s before its deadline, %s; it can end at %s", t.nodes, inWords(t.work), deadline, end)
}

// capacity is the site's nodes, and the running tasks that hold some of them.
type capacity struct {
	nodes   int
	running []task
}

func (c capacity) calendar() *calendar {
	free := new(calendar)
	free.reset(c.nodes)
	for _, t := range c.running {
		free.take(t.nodes, t.slot...)
	}
	return free
}

// fitMost returns a slot for each task, from the best of a few ways to pack them.
func fitMost(all []task, site capacity) (best [][]span) {
	fewest := len(all) + 1
	try := func(slots [][]span) {
		late := 0
		for i, slot := range slots {
			if endOf(slot, 0) > all[i].deadline {
				late++
			}
		}
		if late < fewest {
			best, fewest = slots, late
		}
	}
	byDeadline := func(t *task) time.Duration { return t.deadline }
	for _, rank := range []func(*task) time.Duration{
		byDeadline,
		func(t *task) time.Duration { return t.deadline - t.work },
		func(t *task) time.Duration { return t.deadline - t.work - t.release },
		func(t *task) time.Duration { return t.arrival },
		func(t *task) time.Duration { return t.work },
	} {
		if fewest > 0 {
			try(fitInOrder(all, site, rank))
		}
	}
	if fewest > 0 {
		try(fitByTurns(all, site))
	}
	if fewest > 0 {
		return hurryLate(all, site, best)
	}
	return best
}

func indices(n int) []int {
	all := make([]int, n)
	for i := range all {
		all[i] = i
	}
	return all
}

// fitInOrder books each task as soon as it can, and those that would be late last.
func fitInOrder(all []task, site capacity, rank func(*task) time.Duration) [][]span {
	order, slots := indices(len(all)), make([][]span, len(all))
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(rank(&all[a]), rank(&all[b])) })
	free := site.calendar()
	for _, evenLate := range []bool{false, true} {
		for _, i := range order {
			if t := &all[i]; slots[i] == nil {
				if slot := free.appendSoonest(nil, t, t.release, t.work); evenLate || endOf(slot, 0) <= t.deadline {
					slots[i] = slot
					free.take(t.nodes, slot...)
				}
			}
		}
	}
	return slots
}

// fitByTurns books a little at a time of the task with the least time to spare, which
// fits some work that needs pauses: three tasks of two hours, on two nodes in three.
func fitByTurns(all []task, site capacity) [][]span {
	const turn, mostTurns = 15 * time.Minute, 64
	type part struct {
		task         int
		latest, work time.Duration
	}
	var parts []part
	for i, t := range all {
		size := max(turn, (t.work / mostTurns).Truncate(turn))
		if !t.interruptible {
			size = t.work
		}
		for left := t.work; left > 0; left -= size {
			parts = append(parts, part{i, t.deadline - left, min(size, left)})
		}
	}
	slices.SortStableFunc(parts, func(a, b part) int { return cmp.Compare(a.latest, b.latest) })
	slots := make([][]span, len(all))
	free := site.calendar()
	for _, p := range parts {
		t := &all[p.task]
		more := free.appendSoonest(nil, t, endOf(slots[p.task], t.release), p.work)
		free.take(t.nodes, more...)
		slots[p.task] = append(slots[p.task], more...)
	}
	return slots
}
