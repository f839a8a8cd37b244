package carbon

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/wattflow/wattflow/datasets"
	"github.com/wattflow/wattflow/internal/base/param"
	"github.com/wattflow/wattflow/internal/energy/tasks"
	"github.com/wattflow/wattflow/internal/study"
)

const (
	// These turn a mistyped size or deadline into an error before it exhausts the memory.
	maxSteps = 600_000
	maxBill  = 20 * 365 * day

	defaultStep = 15 * time.Minute
	// lookBack is how much of the tasks and series before the period policies may learn from.
	lookBack = 4 * week
)

type noter = func(format string, args ...any)

// setup holds the parameters that make an instance.
type setup struct {
	Site                       siteParams
	Battery                    batteryParams
	DemandCharge               float64
	Objective                  objective
	Step, ForwardWindow, Slack time.Duration
}

func (p *params) setup() setup {
	return setup{p.Site, p.Battery, p.DemandCharge, p.Objective, p.Step, p.ForwardWindow, p.Slack}
}

type instanceArgs struct {
	Period  study.Ref[tasks.Period]
	Sources sources
	Tasks   study.Ref[datasets.Tasks]
	Setup   setup
}

var instanceStage = study.NewStage(study.Prepare, "carbon.instance", 1, func(env *study.Env, a instanceArgs) (*instance, error) {
	feeds, source := a.Sources.load(env), a.Tasks.Get(env)
	in := a.Setup.begin(a.Period.Get(env), feeds, source, env.Note)
	list := in.period.Arriving(source, a.Setup.Slack, env.Caveat)
	if source.Generator == nil {
		warnOfWaits(source.Between(in.period.Start, in.period.End, nil), env.Caveat)
	}
	if err := in.admit(list, a.Setup.ForwardWindow, env.Note); err != nil {
		return nil, err
	}
	if err := in.join(feeds); err != nil {
		return nil, err
	}
	if over := in.edge(len(in.truth)) - in.periodEnd; in.periodEnd%in.step != 0 && len(in.truth) == in.stepsTo(in.periodEnd) {
		env.Note("steps of %s do not divide the period, so the bill runs %s past its end; a params.step that divides it avoids that",
			param.FormatDuration(in.step), param.FormatDuration(over))
	}
	return in, in.fill(feeds, env.Note)
})

// begin returns an instance that still lacks its tasks and its series.
func (s setup) begin(period tasks.Period, feeds [quantities]feed, source datasets.Tasks, note noter) *instance {
	in := &instance{site: newSite(s.Site, s.Battery, s.DemandCharge, s.Objective), period: period}
	in.step, in.periodEnd = cmp.Or(s.Step, finest(feeds)), period.End.Sub(period.Start)
	before := tasks.Period{Start: period.Start.Add(-lookBack), End: period.Start}
	for _, t := range before.Arriving(source, s.Slack, func(string, ...any) {}).Tasks {
		t.Arrival, t.Deadline = t.Arrival-lookBack.Seconds(), t.Deadline-lookBack.Seconds()
		if int(t.Nodes) <= in.nodes {
			in.earlier = append(in.earlier, newTask(t, 0))
		}
	}
	if s.Step == 0 && in.step < 5*time.Minute {
		note("the series are joined on steps of %s, which makes planner slow; params.step: 15m is far quicker", param.FormatDuration(in.step))
	}
	switch w := in.weights; {
	case w.money == 0 && !feeds[intensity].given:
		note("params.objective is carbon and there is no inputs.carbon, so there is nothing to save; give it, or set the objective to cost")
	case w.kg == 0 && s.DemandCharge == 0 && !feeds[importPrice].given && !feeds[exportPrice].given:
		note("params.objective is cost and there is no inputs.price, so there is nothing to save")
	case w.money > 0 && w.kg >= 5 && !strings.Contains(string(s.Objective), "/"):
		note("params.objective is a price of %s per kg of CO2; for a price per tonne, write %[1]s/t", s.Objective)
	}
	return in
}

func newTask(t tasks.Task, forwardWindow time.Duration) task {
	out := task{
		arrival: fromSeconds(t.Arrival), release: fromSeconds(t.EarliestStart(forwardWindow)), work: fromSeconds(t.Work),
		deadline: fromSeconds(min(t.Deadline, 2*maxBill.Seconds())), nodes: int(t.Nodes),
		scheduled: t.Kind == datasets.Scheduled, interruptible: t.Interruptible,
	}
	if soonest := out.arrival + out.work; (out.deadline - soonest).Abs() <= time.Microsecond {
		out.deadline = soonest // they were rounded apart
	}
	out.due = max(out.deadline, out.arrival+out.work)
	return out
}

// admit takes the tasks, and gives each the first gap from its arrival on as its slot.
func (in *instance) admit(list tasks.List, forwardWindow time.Duration, note noter) error {
	var free calendar
	free.reset(in.nodes)
	var late []string
	in.ids = list.IDs
	for i, listed := range list.Tasks {
		t := newTask(listed, forwardWindow)
		if t.nodes > in.nodes {
			return fmt.Errorf("inputs.tasks: task %q needs %d nodes, and params.site.nodes is %d", in.ids[i], t.nodes, in.nodes)
		}
		if free.forget(t.arrival); t.work > 0 {
			t.slot = []span{free.firstGap(t.arrival, t.work, t.nodes)}
			free.take(t.nodes, t.slot...)
		}
		if t.due = max(t.deadline, endOf(t.slot, 0)); t.due > maxBill {
			return fmt.Errorf("inputs.tasks: task %q may end more than 20 years after the period's start, and the bill would run until then", in.ids[i])
		}
		if t.due > t.deadline {
			late = append(late, in.ids[i])
		}
		in.tasks = append(in.tasks, t)
	}
	if len(late) > 0 {
		note("immediate ends %d task(s) after their deadlines, the first being %q; no policy may end them later than it does", len(late), late[0])
	}
	return nil
}

// billEnd returns the later of the period's end and the last due time.
func (in *instance) billEnd() time.Duration {
	end := in.periodEnd
	for i := range in.tasks {
		end = max(end, in.tasks[i].due)
	}
	return end
}

// join lays the series on the instance's steps.
func (in *instance) join(feeds [quantities]feed) error {
	steps, margin := in.stepsTo(in.billEnd()), in.stepsTo(lookBack)
	if steps > maxSteps {
		return fmt.Errorf("params.step: the bill runs to %s, which is %d steps of %s, and the limit is %d",
			tasks.Clock(in.time(in.billEnd())), steps, param.FormatDuration(in.step), maxSteps)
	}
	r := record{all: make([]conditions, margin+steps+margin), origin: margin}
	from := in.time(in.edge(-margin))
	for q, f := range feeds {
		if r.fixed[q] = f.fixed(); len(f.tariff) > 0 {
			f.Series = f.tariff.series(from, in.time(in.edge(steps+margin)))
		}
		for k, value := range f.Resample(from, in.step, len(r.all)).Values {
			r.all[k][q] = value / perUnit[q]
		}
	}
	in.record, in.truth = r, r.all[margin:margin+steps]
	return nil
}

// fill closes the gaps of the series within the bill.
func (in *instance) fill(feeds [quantities]feed, note noter) error {
	var problems []error
	end := in.time(in.edge(len(in.truth)))
	for q, f := range feeds {
		if !slices.ContainsFunc(in.truth, func(c conditions) bool { return math.IsNaN(c[q]) }) {
			continue
		}
		whole, filled, err := f.Fill(in.period.Start, end)
		if over := end.Sub(f.End()); over > 0 && !f.End().Before(in.period.End) {
			err = fmt.Errorf("the series ends at %s, and the bill runs to %s, when the last task is due; "+
				"choose a period that ends sooner, such as params.start: %s", tasks.Clock(f.End().In(end.Location())), tasks.Clock(end),
				in.period.Start.AddDate(0, 0, -int((over+day-1)/day)).Format(time.DateOnly))
		}
		if err != nil {
			problems = append(problems, fmt.Errorf("inputs.%s: %w", inputNames[q], err))
			continue
		}
		note("%d missing value(s) of inputs.%s were filled %s", filled, inputNames[q], datasets.FillRule)
		for k, value := range whole.Resample(in.period.Start, in.step, len(in.truth)).Values {
			in.truth[k][q] = value / perUnit[q]
		}
	}
	if slices.ContainsFunc(in.truth, func(c conditions) bool { return c[solar] > 0 && in.sell(c) > max(0, in.buy(c)) }) {
		note("at times exports earn more than imports cost; a site cannot do both at once, but the bound partly can, so it is looser there")
	}
	return errors.Join(problems...)
}
