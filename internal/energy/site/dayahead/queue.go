package dayahead

import (
	"fmt"
	"slices"
	"time"

	"github.com/wattflow/wattflow/datasets"
	"github.com/wattflow/wattflow/internal/energy/site"
)

// forgottenAfter is how long past its deadline a task is taken as done, in a table that says
// nothing of progress. Such a row is history: a week of daily plans has named it as late.
const forgottenAfter = site.Week

// queue tells how far each task of a source has come at the present.
type queue struct {
	now time.Time
	// history is set for a log or a generator, whose past tasks nobody would start again.
	history bool
	// tracked is set if the source gives any task a state or a start.
	tracked bool

	// The tasks of which something had to be assumed.
	forgotten, notBegun, undated, overrunning []string
}

func newQueue(source datasets.Tasks, now time.Time) *queue {
	return &queue{
		now: now, history: source.FromLog || source.Generator != nil,
		tracked: slices.ContainsFunc(source.List, func(t datasets.Task) bool { return t.State != "" || !t.Start.IsZero() }),
	}
}

// progress returns a task's phase and, if it is running, for how long it has done so.
// The deadline is the task's own or, in a log, the one that its slack gives.
func (q *queue) progress(t datasets.Task, deadline time.Time) (phase datasets.Phase, ran time.Duration, err error) {
	phase, start := t.State.Phase(), t.Start
	if start.IsZero() && t.Kind == datasets.Sensitive && (!q.tracked || phase == datasets.Running) {
		start = t.Arrival // it cannot have waited
	}
	begun := !start.IsZero() && start.Before(q.now)
	if begun {
		ran = q.now.Sub(start)
	}
	done := ran >= site.FromSeconds(t.WorkS)
	switch {
	case phase == datasets.Running && start.IsZero():
		q.undated = append(q.undated, t.ID)
		return phase, 0, nil
	case phase == datasets.Running && done:
		q.overrunning = append(q.overrunning, t.ID)
		return phase, ran, nil
	case phase != datasets.UnknownPhase:
		return phase, ran, nil
	case t.State != "":
		return phase, 0, fmt.Errorf("inputs.tasks: task %q has the unknown state %q; use pending, running or finished, or one of Slurm's states", t.ID, t.State)
	case begun && !done:
		return datasets.Running, ran, nil
	case begun, q.history && start.IsZero() && !deadline.After(q.now):
		return datasets.Finished, 0, nil
	case q.tracked || q.history || t.WorkS == 0:
	case q.now.Sub(deadline) > forgottenAfter:
		q.forgotten = append(q.forgotten, t.ID)
		return datasets.Finished, 0, nil
	case t.Arrival.Before(q.now):
		q.notBegun = append(q.notBegun, t.ID)
	}
	return datasets.Pending, 0, nil
}

func (q *queue) noteAssumptions(note site.Noter) {
	say := func(ids []string, format string) {
		if len(ids) > 0 {
			note(format, len(ids), firstFew(ids))
		}
	}
	say(q.forgotten, "%d task(s) were due over a week ago, and are taken as done: %s; to run one, give it the state pending")
	say(q.notBegun, "%d task(s) arrived before the present, and are taken as not begun: %s; "+
		"remove the rows of finished tasks or add a state column, or each plan starts them again")
	say(q.undated, "%d running task(s) have no start, so all their work is taken to remain: %s")
	say(q.overrunning, "%d running task(s) should have ended by now, and keep their nodes for one more step: %s")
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
