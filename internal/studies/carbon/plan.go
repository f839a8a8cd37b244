package carbon

import (
	"context"
	"time"

	"github.com/wattflow/wattflow/datasets"
	"github.com/wattflow/wattflow/internal/energy/site"
	"github.com/wattflow/wattflow/internal/energy/site/dayahead"
	"github.com/wattflow/wattflow/internal/study"
)

// planInputs gathers the inputs and the forecasts of a day-ahead plan, in the foreground.
type planInputs struct {
	ctx     context.Context
	session *study.Session
	trial   trial
	given   given
	problem *dayahead.Problem
}

// Plan makes the day-ahead plan for a trial of the study. now returns the present, given the
// site's zone. An error that the user can mend is a dayahead.Refusal.
func Plan(ctx context.Context, session *study.Session, r study.Request, now func(*time.Location) (time.Time, error)) (dayahead.Plan, error) {
	t := trial{Inputs: new(*r.Inputs.(*inputs)), Params: r.Params.(*params), Seed: r.Seed}
	t.Inputs.Tasks.MayBeEmpty = true
	p := &planInputs{ctx: ctx, session: session, trial: t, given: givenIn(t)}
	request, err := p.read(now)
	if err != nil {
		return dayahead.Plan{}, dayahead.Refusal{Cause: err}
	}
	p.problem, err = dayahead.NewProblem(request)
	if err != nil {
		return dayahead.Plan{}, err
	}
	forecasts, models, err := p.forecasts(p.problem.Start())
	if err != nil {
		return dayahead.Plan{}, err
	}
	plan, err := p.problem.Solve(ctx, forecasts)
	plan.Models = models
	return plan, err
}

func (p *planInputs) read(now func(*time.Location) (time.Time, error)) (r dayahead.Request, err error) {
	series := p.given.Inputs(func(ref study.Ref[datasets.Series]) (s datasets.Series) {
		if err == nil {
			s, err = ref.Fetch(p.ctx, p.session)
		}
		return s
	})
	if err != nil {
		return r, err
	}
	p.given.Fees.AddTo(series)
	zone, err := series.Zone(p.given.Zone)
	if err != nil {
		return r, err
	}
	present, err := now(zone)
	if err != nil {
		return r, err
	}
	source, err := p.given.tasks.Fetch(p.ctx, p.session)
	if err != nil {
		return r, err
	}
	params := p.trial.Params
	return dayahead.Request{
		Now: present, Site: params.setup().site(series, p.session.Notef), Inputs: *series, Tasks: source,
		Leeway: params.Leeway, Options: params.Options, PaidPeak: site.KW(params.PeakKW), MaxAge: params.MaxAge, Note: p.session.Notef,
	}, nil
}
