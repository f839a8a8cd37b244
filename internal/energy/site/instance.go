package site

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/wattflow/wattflow/datasets"
	"github.com/wattflow/wattflow/internal/base/param"
	"github.com/wattflow/wattflow/internal/energy/tasks"
)

const (
	// MaxBill and maxSteps turn a mistyped size or deadline into an error before it exhausts the memory.
	MaxBill  = 20 * 365 * Day
	maxSteps = 600_000

	// LookBack is how much of the tasks and series before the period policies may learn from.
	LookBack = 4 * Week
)

// Noter tells the user of an assumption.
type Noter = func(format string, args ...any)

// Instance is a site with its tasks and its series over a period. Build it with NewInstance,
// Admit, Join and FillGaps, in that order.
type Instance struct {
	Site
	Period  tasks.Period
	Tasks   []Task // by arrival
	IDs     []string
	Earlier []Task // what arrived in the weeks before the period
	Record  Record
	Truth   []Conditions // the part of the record that is billed
	// PaidPeak is the highest import before the period that is on the same bill.
	PaidPeak KW
	// OpenLoop says that the schedule is fixed in advance, as a day-ahead plan is. All the
	// tasks are known at the start, and nothing that happens later can correct it.
	OpenLoop bool
}

// NewInstance returns an instance with the earlier tasks of a source. A job of a log may wait for slack.
func NewInstance(s Site, period tasks.Period, source datasets.Tasks, slack time.Duration) *Instance {
	in := &Instance{Site: s, Period: period}
	in.PeriodEnd = period.End.Sub(period.Start)
	before := tasks.Period{Start: period.Start.Add(-LookBack), End: period.Start}
	for _, t := range before.Arriving(source, slack, func(string, ...any) {}).Tasks {
		t.Arrival -= LookBack.Seconds()
		t.Deadline -= LookBack.Seconds()
		if int(t.Nodes) <= in.Nodes {
			in.Earlier = append(in.Earlier, NewTask(t, 0))
		}
	}
	return in
}

// Time returns a time of the instance as an instant in the site's zone.
func (in *Instance) Time(t time.Duration) time.Time { return in.Period.Start.Add(t) }

// StepTime returns the instant at which step k begins.
func (in *Instance) StepTime(k int) time.Time { return in.Time(in.StepStart(k)) }

// Admit takes the period's tasks. Their baseline is conservative backfilling: each, in the
// order of arrival, gets the first gap that has its nodes.
func (in *Instance) Admit(list tasks.List, forwardWindow time.Duration, note Noter) error {
	var free Profile
	free.Reset(in.Nodes)
	var late []string
	in.IDs = list.IDs
	for i, listed := range list.Tasks {
		t := NewTask(listed, forwardWindow)
		if t.Nodes > in.Nodes {
			return fmt.Errorf("inputs.tasks: task %q needs %d nodes, and params.site.nodes is %d", in.IDs[i], t.Nodes, in.Nodes)
		}
		free.Forget(t.Arrival)
		if t.Work > 0 {
			t.Baseline = Spans{free.FirstFit(t.Arrival, t.Work, t.Nodes)}
			free.Take(t.Nodes, t.Baseline...)
		}
		t.Due = max(t.Deadline, t.Baseline.End())
		if t.Due > MaxBill {
			return fmt.Errorf("inputs.tasks: task %q may end more than 20 years after the period's start, and the bill would run until then", in.IDs[i])
		}
		if t.Due > t.Deadline {
			late = append(late, in.IDs[i])
		}
		in.Tasks = append(in.Tasks, t)
	}
	if len(late) > 0 {
		note("immediate ends %d task(s) after their deadlines, the first being %q; no policy may end them later than it does", len(late), late[0])
	}
	return nil
}

// billEnd returns the later of the period's end and the last due time.
func (in *Instance) billEnd() time.Duration {
	end := in.PeriodEnd
	for i := range in.Tasks {
		end = max(end, in.Tasks[i].Due)
	}
	return end
}

// Join lays the series on the instance's steps.
func (in *Instance) Join(inputs *Inputs) error {
	steps, margin := in.StepsTo(in.billEnd()), in.StepsTo(LookBack)
	if steps > maxSteps {
		return fmt.Errorf("params.step: the bill runs to %s, which is %d steps of %s, and the limit is %d",
			tasks.Clock(in.Time(in.billEnd())), steps, param.FormatDuration(in.Step), maxSteps)
	}
	r := Record{Steps: make([]Conditions, margin+steps+margin), Origin: margin}
	from := in.StepTime(-margin)
	for q := range Quantities {
		input := inputs[q]
		r.Fixed[q] = input.Fixed()
		if len(input.Tariff) > 0 {
			input.Series = input.Tariff.series(from, in.StepTime(steps+margin))
		}
		for k, value := range input.Resample(from, in.Step, len(r.Steps)).Values {
			r.Steps[k][q] = value / q.InputUnits()
		}
	}
	in.Record, in.Truth = r, r.Steps[margin:margin+steps]
	return nil
}

// FillGaps closes the gaps of the series within the bill.
func (in *Instance) FillGaps(inputs *Inputs, note Noter) error {
	var problems []error
	end := in.StepTime(len(in.Truth))
	for q := range Quantities {
		if !slices.ContainsFunc(in.Truth, func(c Conditions) bool { return math.IsNaN(c[q]) }) {
			continue
		}
		input := inputs[q]
		whole, filled, err := input.Fill(in.Period.Start, end)
		if over := end.Sub(input.End()); over > 0 && !input.End().Before(in.Period.End) {
			err = fmt.Errorf("the series ends at %s, and the bill runs to %s, when the last task is due; "+
				"choose a period that ends sooner, such as params.start: %s", tasks.Clock(input.End().In(end.Location())), tasks.Clock(end),
				in.Period.Start.AddDate(0, 0, -int((over+Day-1)/Day)).Format(time.DateOnly))
		}
		if err != nil {
			problems = append(problems, fmt.Errorf("inputs.%s: %w", q, err))
			continue
		}
		note("%d missing value(s) of inputs.%s were filled %s", filled, q, datasets.FillRule)
		for k, value := range whole.Resample(in.Period.Start, in.Step, len(in.Truth)).Values {
			in.Truth[k][q] = value / q.InputUnits()
		}
	}
	return errors.Join(problems...)
}
