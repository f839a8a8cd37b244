package carbon

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/wattflow/wattflow/datasets"
	"github.com/wattflow/wattflow/internal/energy/forecast"
	"github.com/wattflow/wattflow/internal/energy/tasks"
	"github.com/wattflow/wattflow/internal/numeric/milp"
	"github.com/wattflow/wattflow/internal/study"
)

// adviser plans the next day: it runs the planner through the day that is forecast.
type adviser struct {
	*study.Desk
	trial trial
	given given
	feeds [quantities]feed
	now   time.Time // in the site's zone
	// running counts the tasks that have begun, which come first in the instance.
	running int
}

func advise(t trial, desk *study.Desk) (study.Advice, error) {
	inputs := *t.Inputs
	inputs.Tasks.MayBeEmpty, t.Inputs = true, &inputs
	a := &adviser{Desk: desk, trial: t, given: givenIn(t)}
	source, err := a.read()
	if err != nil {
		return study.Advice{}, study.Refusal{Cause: err}
	}
	p := t.Params
	start, step := a.grid()
	in := p.setup().begin(tasks.Period{Start: start, End: start.Add(day)}, a.feeds, source, a.Note)
	in.step, in.paidPeak, in.foreseen = step, p.PeakKW, true
	advice := study.Advice{Timezone: start.Location().String(), Start: start, End: in.time(in.edge(in.stepsTo(day)))}
	if advice.Unfit, err = a.takeTasks(in, source); err != nil {
		return advice, study.Refusal{Cause: err}
	}
	if err := in.join(a.feeds); err != nil {
		return advice, study.Refusal{Cause: err}
	}
	forecasts, models, err := a.forecasts(start)
	if err != nil {
		return advice, err
	}
	expected := a.foresee(in, forecasts, 0.5)
	bad := a.badDay(in, forecasts, expected)
	if slices.Equal(bad, expected) {
		a.Note("a bad day is the expected one, since every series is known, or has not changed from day to day")
	}
	copy(in.truth, a.foresee(in, forecasts, p.Knobs.Quantile))
	for q := range in.record.fixed {
		in.record.fixed[q] = true // what is forecast is now the truth
	}
	found, err := a.follow(in, forecasts[solar])
	if err != nil {
		return advice, err
	}
	advice.Runs, advice.Later = a.advisedRuns(in, found.runs)
	advice.Battery, advice.Models = setPoints(in, found), models
	advice.Expected, advice.BadDay = outturn(in, found, expected), outturn(in, found, bad)
	return advice, nil
}

// read loads the inputs, and cuts them at the present.
func (a *adviser) read() (source datasets.Tasks, err error) {
	a.feeds = a.given.feeds(func(ref study.Ref[datasets.Series]) (s datasets.Series) {
		if err == nil {
			s, err = study.Fetch(a.Desk, ref)
		}
		return s
	})
	if err != nil {
		return source, err
	}
	zone, err := siteZone(a.given.zone, a.feeds)
	if err != nil {
		return source, err
	}
	if a.now, err = a.Now(zone); err != nil {
		return source, err
	}
	a.now = a.now.Truncate(time.Minute) // a job that cron starts on the hour gets that hour
	if err := a.cutAtPresent(); err != nil {
		return source, err
	}
	return study.Fetch(a.Desk, a.given.tasks)
}

// grid returns the plan's step, and the start of the one that holds the present. Off the
// hour, a step is at most a quarter of it, so that little of the plan is past.
func (a *adviser) grid() (time.Time, time.Duration) {
	_, offset := a.now.Zone()
	shift := time.Duration(offset) * time.Second
	floor := func(step time.Duration) time.Time { return a.now.Add(shift).Truncate(step).Add(-shift) }
	step := min(cmp.Or(a.trial.Params.Step, finest(a.feeds)), time.Hour)
	if !floor(step).Equal(a.now) {
		step = min(step, defaultStep)
	}
	return floor(step), step
}

// foresee returns the conditions of each billed step, with the sun at some quantile.
func (a *adviser) foresee(in *instance, forecasts [quantities]forecast.Rolling, level float64) []conditions {
	l := newLookout(in, forecasts, knobs{Quantile: level})
	l.refresh(0)
	ahead := make([]conditions, len(in.truth))
	for q := range quantities {
		f, known := a.feeds[q], a.lastKnown(in, q)
		for k := range ahead {
			if l.latest[q] != nil {
				ahead[k][q] = l.forecast(q, k)
			} else if ahead[k][q] = l.typical(q, k, known, min(known, 0)); math.IsNaN(ahead[k][q]) {
				ahead[k][q] = f.Values[f.Len()-1] / perUnit[q]
			}
		}
	}
	return ahead
}

// lastKnown returns the last step of which a series has the true value.
func (a *adviser) lastKnown(in *instance, q quantity) int {
	if a.feeds[q].fixed() {
		return len(in.truth)
	}
	return min(len(in.truth), in.stepAt(a.feeds[q].End().Sub(in.period.Start))-1)
}

// follow runs the planner, and has the referee check its schedule.
func (a *adviser) follow(in *instance, sun forecast.Rolling) (*findings, error) {
	p := a.trial.Params
	s := in.setting(a.Context, p.Knobs, day)
	var err error
	if s.solver, err = milp.Open(""); err != nil {
		return nil, study.Refusal{Cause: err}
	}
	for k := len(in.truth); in.record.origin+k < len(in.record.all); k++ { // a plan looks past the bill
		in.record.all[in.record.origin+k] = in.record.all[in.record.origin+k-in.stepsTo(day)]
	}
	made, err := simulate(a.Context, in, newLookout(in, [quantities]forecast.Rolling{solar: sun}, p.Knobs), newPlanner(s), func(int, int) {})
	if err != nil {
		return nil, err
	}
	return judge(in, &made)
}

func (a *adviser) advisedRuns(in *instance, runs []run) (soon, later []study.AdvisedRun) {
	soon, later = []study.AdvisedRun{}, []study.AdvisedRun{}
	begun := map[int32]bool{}
	for _, r := range runs {
		advised := study.AdvisedRun{Task: in.ids[r.Task], Action: "start", Start: in.time(r.Start), End: in.time(r.End), Nodes: in.tasks[r.Task].nodes}
		switch {
		case int(r.Task) < a.running:
			advised.Action = "continue"
		case begun[r.Task]:
			advised.Action = "resume"
		}
		if begun[r.Task] = true; r.Start < in.periodEnd {
			soon = append(soon, advised)
		} else {
			later = append(later, advised)
		}
	}
	return soon, later
}

// rounded keeps a watt of a kW, and a gram of a kg.
func rounded(x float64) float64 {
	if math.Abs(x) < 0.0005 {
		return 0 // and never -0
	}
	return math.Round(x*1000) / 1000
}

// setPoints joins the steps of equal power.
func setPoints(in *instance, f *findings) []study.SetPoint {
	points := []study.SetPoint{}
	for k := 0; k < in.stepsTo(in.periodEnd) && in.battery.kwh > 0; k++ {
		point := study.SetPoint{Start: in.time(in.edge(k)), End: in.time(in.edge(k + 1)), KW: rounded(f.flows[k].battery), Stored: rounded(f.stored[k])}
		if last := len(points) - 1; last >= 0 && points[last].KW == point.KW {
			point.Start, points = points[last].Start, points[:last]
		}
		points = append(points, point)
	}
	return points
}

// outturn settles the day under some conditions, with the same runs and set-points. It
// leaves out the demand charge, which depends on the rest of the billing period.
func outturn(in *instance, f *findings, truth []conditions) study.Outturn {
	steps, powers := in.stepsTo(in.periodEnd), []float64(nil)
	for _, step := range f.flows {
		powers = append(powers, step.battery)
	}
	account := in.settleAll(truth[:steps], f.busy, powers)
	imported := 0.0
	for _, step := range account.flows {
		imported += step.imported * in.hours()
	}
	whole := account.whole()
	return study.Outturn{
		Cost: rounded(whole.money - in.demandCharge*account.peak), Emissions: rounded(whole.kg), Import: rounded(imported), Peak: rounded(account.peak),
	}
}
