package dayahead

import (
	"fmt"
	"time"

	"github.com/wattflow/wattflow/datasets"
	"github.com/wattflow/wattflow/internal/energy/site"
	"github.com/wattflow/wattflow/internal/energy/site/policy"
	"github.com/wattflow/wattflow/internal/energy/tasks"
)

// unfinishedTask is a task whose arrival and release are not before the present.
type unfinishedTask struct {
	site.Task
	id     string
	left   time.Duration // of a running task's work
	stated bool          // the table gives its state
}

// admitTasks gives the instance the unfinished tasks that arrive before its end: first those
// that are running, which keep their nodes. Those that cannot end in time are unfit. They
// still run, as soon as the others' deadlines allow, unless the site is too small for them.
func (p *Problem) admitTasks() error {
	running, pending, err := p.unfinished()
	if err != nil {
		return err
	}
	in, free := p.in, p.in.Nodes
	admit := func(t unfinishedTask) {
		in.Tasks = append(in.Tasks, t.Task)
		in.IDs = append(in.IDs, t.id)
	}
	for _, t := range running {
		switch {
		case t.Nodes <= free:
			free -= t.Nodes
			t.Work, t.Interruptible = t.left, false
			t.Baseline = site.Spans{site.SpanFrom(t.Release, t.Work)}
			admit(t)
		case t.stated:
			return fmt.Errorf("inputs.tasks: with task %q, running tasks hold %d nodes, and params.site.nodes is %d", t.id, in.Nodes-free+t.Nodes, in.Nodes)
		default: // it cannot have begun after all
			pending = append(pending, t)
		}
	}
	p.running, p.unfit = len(in.Tasks), []UnfitTask{}
	for _, t := range pending {
		if t.Nodes > in.Nodes {
			p.unfit = append(p.unfit, UnfitTask{t.id, fmt.Sprintf("it needs %d nodes, and the site has %d; it is left out", t.Nodes, in.Nodes)})
		} else if t.Work > 0 {
			admit(t)
		}
	}
	p.setDueTimes()
	return nil
}

// setDueTimes packs the tasks that wait, and names those that are then late.
func (p *Problem) setDueTimes() {
	in := p.in
	packing := packer{nodes: in.Nodes, running: in.Tasks[:p.running], waiting: in.Tasks[p.running:]}
	for i, spans := range packing.fewestLate() {
		packing.waiting[i].Baseline = spans
	}
	for i := range in.Tasks {
		t := &in.Tasks[i]
		t.Due = t.Baseline.End()
		if i >= p.running {
			// A far deadline would only lengthen the plan: tomorrow's plan can put the task off again.
			t.Due = max(t.Due, min(t.Deadline, t.Arrival+t.Work+policy.MaxLookahead))
		}
		if t.Due > t.Deadline {
			p.unfit = append(p.unfit, UnfitTask{in.IDs[i], p.whyLate(i)})
		}
	}
}

// unfinished returns the tasks that arrive before the plan's end. Of the running ones,
// those that the table says are running come first.
func (p *Problem) unfinished() (running, pending []unfinishedTask, err error) {
	in, source := p.in, p.Tasks
	q, present := newQueue(source, p.Now), p.Now.Sub(p.Start())
	all := tasks.Period{Start: p.Start().Add(-site.LookBack), End: in.Period.End}
	if len(source.List) > 0 && source.List[0].Arrival.Before(all.Start) {
		all.Start = source.List[0].Arrival.Truncate(time.Second).In(p.Now.Location())
	}
	rows, origin := source.Between(all.Start, all.End, all.Start.Location()), all.Seconds(p.Start())
	var presumed []unfinishedTask
	for i, listed := range all.Arriving(source, p.Leeway.Slack, p.Note).Tasks {
		listed.Arrival -= origin
		listed.Deadline -= origin
		t := unfinishedTask{Task: site.NewTask(listed, p.Leeway.ForwardWindow), id: rows[i].ID, stated: rows[i].State != ""}
		phase, ran, err := q.progress(rows[i], in.Time(t.Deadline))
		if err != nil {
			return nil, nil, err
		}
		t.Arrival, t.Release = max(present, t.Arrival), max(present, t.Release)
		if phase == datasets.Pending {
			pending = append(pending, t)
		}
		if phase != datasets.Running {
			continue
		}
		t.Arrival, t.Release, t.left = present, present, t.Work-ran
		if t.left <= 0 {
			t.left = in.Step
		}
		if t.stated {
			running = append(running, t)
		} else {
			presumed = append(presumed, t)
		}
	}
	q.noteAssumptions(p.Note)
	return append(running, presumed...), pending, nil
}

func (p *Problem) whyLate(i int) string {
	in, t := p.in, &p.in.Tasks[i]
	deadline, end := tasks.Clock(in.Time(t.Deadline)), tasks.Clock(in.Time(t.Due))
	switch open := max(0, t.Deadline-t.Release); {
	case i < p.running:
		return fmt.Sprintf("it is running, and will be late: its deadline is %s, and it should end at %s", deadline, end)
	case !in.Time(t.Deadline).After(p.Now):
		return fmt.Sprintf("it is already late: its deadline was %s; it can end at %s", deadline, end)
	case open < t.Work:
		return fmt.Sprintf("it has %s of work, and only %s from its earliest start before its deadline, %s; it can end at %s",
			tasks.InWords(t.Work), tasks.InWords(open), deadline, end)
	}
	return fmt.Sprintf("too much work: other tasks leave it no %d node(s) for %s before its deadline, %s; it can end at %s",
		t.Nodes, tasks.InWords(t.Work), deadline, end)
}
