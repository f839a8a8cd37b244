package lab

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/wattflow/wattflow/config"
	"github.com/wattflow/wattflow/internal/base/param"
	"github.com/wattflow/wattflow/internal/study"
)

// Plan is the next day's advice, and what was assumed for it.
type Plan struct {
	study.Advice
	Notes []string `json:"notes"`
}

// Plan asks a spec's study what to do next, in this process. It takes the parameters of a
// policy, or else of the first, at the spec's first point and seed. Models come from the
// store, and go there.
func (l *Lab) Plan(ctx context.Context, spec *config.Spec, policy string, now func(*time.Location) (time.Time, error)) (Plan, error) {
	if !spec.Study.Advises() {
		able := slices.DeleteFunc(slices.Clone(l.Studies), func(s *study.Study) bool { return !s.Advises() })
		return Plan{}, Wrong(fmt.Errorf("the %s study makes no plans; use a spec of %s", spec.Study.Name, strings.Join(able.Names(), " or ")))
	}
	number, err := policyNumber(spec, policy)
	if err != nil {
		return Plan{}, err
	}
	planned := spec.Cursor(study.FindTools()).At(number)
	if planned.Err != nil {
		return Plan{}, Wrong(planned.Err)
	}
	view, err := l.ownView(ctx)
	if err != nil {
		return Plan{}, err
	}
	plan := Plan{Notes: []string{}}
	ctx, stop := l.supervise(ctx)
	defer stop()
	session := l.session()
	session.Store, session.Revisions = view, view
	session.Note = func(note string) { plan.Notes = append(plan.Notes, note) }
	plan.Advice, err = planned.Last.Advise(&study.Desk{Context: ctx, Session: session, Now: now})
	if _, refused := errors.AsType[study.Refusal](err); refused {
		err = Wrong(err)
	}
	l.SayNotes(plan.Notes)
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
