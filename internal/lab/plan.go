package lab

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/wattflow/wattflow/config"
	"github.com/wattflow/wattflow/internal/base/param"
	"github.com/wattflow/wattflow/internal/energy/site/dayahead"
	"github.com/wattflow/wattflow/internal/study"
)

// PlanMaker makes the day-ahead plan for a trial of some study.
type PlanMaker func(context.Context, *study.Session, study.Request) (dayahead.Plan, error)

// Plan makes the day-ahead plan of a spec, in this process. It takes the parameters of a
// policy, or else of the first, at the spec's first point and seed. Models come from the
// store, and go there.
func (l *Lab) Plan(ctx context.Context, spec *config.Spec, policy string, makePlan PlanMaker) (dayahead.Plan, error) {
	number, err := policyNumber(spec, policy)
	if err != nil {
		return dayahead.Plan{}, err
	}
	request, err := spec.FirstRequest(number)
	if err != nil {
		return dayahead.Plan{}, Wrong(err)
	}
	view, err := l.ownView(ctx)
	if err != nil {
		return dayahead.Plan{}, err
	}
	ctx, stop := l.supervise(ctx)
	defer stop()
	session, notes := l.session(), []string{}
	session.Store, session.Note = view, func(note string) { notes = append(notes, note) }
	plan, err := makePlan(ctx, session, request)
	if _, refused := errors.AsType[dayahead.Refusal](err); refused {
		err = Wrong(err)
	}
	plan.Notes = notes
	l.SayNotes(notes)
	return plan, errors.Join(err, view.Flush())
}

// policyNumber returns the position of a named policy in a spec; no name is the first.
func policyNumber(spec *config.Spec, policy string) (int, error) {
	var names []string
	for _, p := range spec.Policies {
		names = append(names, p.Name)
	}
	number := slices.Index(names, policy)
	if number < 0 && policy != "" {
		return 0, Wrong(fmt.Errorf("the spec has no policy %q; %s", policy, param.Suggest(policy, names)))
	}
	return max(0, number), nil
}
