package carbon

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/wattflow/wattflow/datasets"
	"github.com/wattflow/wattflow/internal/study"
	"github.com/wattflow/wattflow/internal/tasks"
)

// takeTasks gives an instance the tasks that arrive before its end and are not yet due,
// of which only the sensitive ones can have begun. It returns those that it cannot end in time.
// They still run, as soon as the others' deadlines allow, unless the site is too small for them.
func (a *adviser) takeTasks(in *instance, source datasets.Tasks) []study.UnfitTask {
	p, unfit, overdue := a.trial.Params, []study.UnfitTask{}, 0
	all := tasks.Period{Start: in.period.Start.Add(-lookBack), End: in.period.End}
	if len(source.List) > 0 && source.List[0].Arrival.Before(all.Start) {
		all.Start = source.List[0].Arrival.Truncate(time.Second).In(a.now.Location())
	}
	list, origin, present := all.Arriving(source, p.Slack, a.Note), all.Seconds(in.period.Start), a.now.Sub(in.period.Start)
	var waiting []string
	a.running = map[int32]bool{}
	for i, listed := range list.Tasks {
		listed.Arrival, listed.Deadline = listed.Arrival-origin, listed.Deadline-origin
		t := newTask(listed, p.ForwardWindow)
		past := t.arrival < present
		running := past && listed.Kind == datasets.Sensitive
		if running {
			t.work = max(0, t.deadline-present) // it cannot have waited
		}
		t.arrival, t.release = max(present, t.arrival), max(present, t.release)
		switch {
		case t.deadline <= present:
			overdue++
		case t.nodes > in.nodes:
			unfit = append(unfit, study.UnfitTask{Task: list.IDs[i], Reason: fmt.Sprintf("it needs %d nodes, and the site has %d; it is left out", t.nodes, in.nodes)})
		case t.work > 0:
			if a.running[int32(len(in.tasks))] = running; past && !running {
				waiting = append(waiting, list.IDs[i])
			}
			in.tasks, in.ids = append(in.tasks, t), append(in.ids, list.IDs[i])
		}
	}
	if overdue > 0 && source.Generator == nil {
		a.Note("%d task(s) were due before the present, and are taken as done", overdue)
	}
	if len(waiting) > 0 && source.Generator == nil {
		a.Note("%d task(s) arrived before the present, and are taken as not begun: %s; "+
			"remove the rows of finished tasks, or each plan starts them again", len(waiting), firstFew(waiting))
	}
	for i, slot := range fitMost(in.tasks, in.nodes) {
		t := &in.tasks[i]
		// A far deadline would only lengthen the plan: tomorrow's plan can put the task off again.
		t.slot, t.due = slot, max(endOf(slot, 0), min(t.deadline, t.arrival+t.work+longestReach))
		if t.due > t.deadline {
			unfit = append(unfit, study.UnfitTask{Task: in.ids[i], Reason: whyUnfit(in, t)})
		}
	}
	return unfit
}

func firstFew(ids []string) string {
	const most = 10
	named := fmt.Sprintf("%q", ids[0])
	for _, id := range ids[1:min(len(ids), most)] {
		named += fmt.Sprintf(", %q", id)
	}
	if len(ids) > most {
		named += fmt.Sprintf(" and %d more", len(ids)-most)
	}
	return named
}

func whyUnfit(in *instance, t *task) string {
	cause := fmt.Sprintf("too much work: other tasks leave it no %d node(s) for %s", t.nodes, inWords(t.work))
	if open := max(0, t.deadline-t.release); open < t.work {
		cause = fmt.Sprintf("it has %s of work, and only %s from its earliest start", inWords(t.work), inWords(open))
	}
	return fmt.Sprintf("%s before its deadline, %s; it can end at %s", cause, tasks.Clock(in.time(t.deadline)), tasks.Clock(in.time(t.due)))
}

// fitMost returns a slot for each task, from the best of a few ways to pack them.
func fitMost(all []task, nodes int) (best [][]span) {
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
			try(fitInOrder(all, nodes, rank))
		}
	}
	if fewest > 0 {
		try(fitByTurns(all, nodes))
	}
	if fewest > 0 {
		return hurryLate(all, nodes, best)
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
func fitInOrder(all []task, nodes int, rank func(*task) time.Duration) [][]span {
	order, slots := indices(len(all)), make([][]span, len(all))
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(rank(&all[a]), rank(&all[b])) })
	var free calendar
	free.reset(nodes)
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
func fitByTurns(all []task, nodes int) [][]span {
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
	var free calendar
	free.reset(nodes)
	for _, p := range parts {
		t := &all[p.task]
		more := free.appendSoonest(nil, t, endOf(slots[p.task], t.release), p.work)
		free.take(t.nodes, more...)
		slots[p.task] = append(slots[p.task], more...)
	}
	return slots
}
