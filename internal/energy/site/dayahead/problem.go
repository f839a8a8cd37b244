package dayahead

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/wattflow/wattflow/datasets"
	"github.com/wattflow/wattflow/internal/base/param"
	"github.com/wattflow/wattflow/internal/energy/site"
	"github.com/wattflow/wattflow/internal/energy/site/policy"
	"github.com/wattflow/wattflow/internal/energy/tasks"
)

// Request is a site as it stands.
type Request struct {
	Now      time.Time // in the site's zone
	Site     site.Site // its step may be shortened
	Inputs   site.Inputs
	Tasks    datasets.Tasks
	Leeway   tasks.Leeway
	Options  policy.Options
	PaidPeak site.KW
	MaxAge   time.Duration // of a series' last value
	Note     site.Noter
}

// Problem is a Request that is ready for its forecasts. Its Inputs hold only what is known at present.
type Problem struct {
	Request
	in *site.Instance
	// running counts the tasks that have begun, which come first in the instance.
	running int
	unfit   []UnfitTask
}

// NewProblem checks a request. Its error is a Refusal.
func NewProblem(r Request) (*Problem, error) {
	p := &Problem{Request: r}
	p.Now = p.Now.Truncate(time.Minute) // a command that cron starts on the hour gets that hour
	if err := p.cutAtPresent(); err != nil {
		return nil, Refusal{err}
	}
	start, step := p.firstStep()
	p.in = site.NewInstance(p.Site, tasks.Period{Start: start, End: start.Add(site.Day)}, p.Tasks, p.Leeway.Slack)
	p.in.Step, p.in.PaidPeak, p.in.OpenLoop = step, p.PaidPeak, true
	if err := p.admitTasks(); err != nil {
		return nil, Refusal{err}
	}
	if err := p.in.Join(&p.Inputs); err != nil {
		return nil, Refusal{err}
	}
	return p, nil
}

// Start returns when the plan begins, which is the origin of the forecasts that it needs.
func (p *Problem) Start() time.Time { return p.in.Period.Start }

// cutAtPresent drops the values that cannot be known yet, and refuses a series that is too old.
func (p *Problem) cutAtPresent() error {
	var problems []error
	zone := p.Now.Location()
	for q := range site.Quantities {
		series := &p.Inputs[q]
		if series.Fixed() {
			continue
		}
		known := series.Index(p.Now)
		if q.IsPrice() { // the present one is always known
			known = max(known, series.Index(p.Now.Add(p.Options.PriceLead-1))) + 1
		}
		series.Values = series.Values[:max(0, min(series.Len(), known))]
		for series.Len() > 0 && math.IsNaN(series.Values[series.Len()-1]) {
			series.Values = series.Values[:series.Len()-1]
		}
		end := series.End().In(zone)
		switch age := p.Now.Sub(end); {
		case series.Len() == 0 || series.Start.After(p.Now.Add(site.Day)):
			problems = append(problems, fmt.Errorf("inputs.%s begins at %s, and has no value before the present, %s", q, tasks.Clock(series.Start.In(zone)), tasks.Clock(p.Now)))
		case age > p.MaxAge:
			problems = append(problems, fmt.Errorf("inputs.%s is too old to plan on: it ends at %s, which is %s ago, and params.max_age is %s; "+
				"export it again, or use --now to plan a past day", q, tasks.Clock(end), tasks.InWords(age), param.FormatDuration(p.MaxAge)))
		case q.IsPrice() && age > -site.Day:
			p.Note("inputs.%s is known until %s; later prices are taken as the mean of their time of day over its last week", q, tasks.Clock(end))
		}
	}
	return errors.Join(problems...)
}

// firstStep returns the start of the step that holds the present, and its length. That is at most
// an hour, and a quarter of one if the present lies within it, so that little of the plan is past.
func (p *Problem) firstStep() (time.Time, time.Duration) {
	_, offset := p.Now.Zone()
	shift := time.Duration(offset) * time.Second
	floor := func(step time.Duration) time.Time { return p.Now.Add(shift).Truncate(step).Add(-shift) }
	step := min(p.Site.Step, time.Hour)
	if !floor(step).Equal(p.Now) {
		step = min(step, site.DefaultStep)
	}
	return floor(step), step
}

// Solve makes the plan. Call it once. Each series' last forecast is that from Start. Carbon
// intensity should also have one from each of the CarbonHindcastDays before.
func (p *Problem) Solve(ctx context.Context, forecasts site.Forecasts) (Plan, error) {
	in := p.in
	expected := p.conditionsAt(forecasts, median)
	bad := p.badDay(forecasts, expected)
	if slices.Equal(bad, expected) {
		p.Note("a bad day is the expected one, since every series is known, or has not changed from day to day")
	}
	assumed := p.conditionsAt(forecasts, p.Options.Quantile)
	p.correctCarbon(forecasts[site.Intensity], expected, bad, assumed)
	p.takeAsTruth(assumed)
	outlook := site.NewOutlook(in, site.Forecasts{site.Solar: forecasts[site.Solar]}, p.Options.Quantile, p.Options.PriceLead)
	planner := policy.NewPlanner(policy.NewSettings(in, p.Options, site.Day))
	schedule, err := site.NewSimulation(in, outlook, planner).Run(ctx, nil)
	if err != nil {
		return Plan{}, err
	}
	outcome, err := in.Audit(schedule)
	if err != nil {
		return Plan{}, err
	}
	plan := Plan{
		Timezone: p.Now.Location().String(), Start: p.Start(), End: in.StepTime(in.StepsTo(site.Day)),
		Battery: setPoints(in, outcome), Unfit: p.unfit,
		Expected: outturn(in, expected, outcome.BusyNodes, schedule.Battery), BadDay: outturn(in, bad, outcome.BusyNodes, schedule.Battery),
	}
	plan.Runs, plan.Later = p.listRuns(outcome.Runs)
	return plan, nil
}

// takeAsTruth makes some conditions those of the bill, and known in advance. The planner
// looks past the bill, where their last day repeats.
func (p *Problem) takeAsTruth(conditions []site.Conditions) {
	record, perDay := &p.in.Record, p.in.StepsTo(site.Day)
	copy(p.in.Truth, conditions)
	for i := record.Origin + len(conditions); i < len(record.Steps); i++ {
		record.Steps[i] = record.Steps[i-perDay]
	}
	for q := range record.Fixed {
		record.Fixed[q] = true
	}
}
