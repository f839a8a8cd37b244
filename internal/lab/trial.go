package lab

import (
	"context"
	"crypto/rand"
	"errors"

	"github.com/wattflow/wattflow/config"
	"github.com/wattflow/wattflow/internal/outside"
	"github.com/wattflow/wattflow/internal/store"
	"github.com/wattflow/wattflow/internal/study"
)

// Trial is a trial that ran in the foreground.
type Trial struct {
	ID      string        `json:"trial_id"`
	Policy  string        `json:"policy"`
	Seed    int64         `json:"seed"`
	Status  study.Status  `json:"status"`
	Error   string        `json:"error,omitempty"`
	Verdict study.Verdict `json:"-"`
}

// Trial runs a policy, or else the first, with the spec's first seed at its first
// point, in this process. Only models and forecasts come from the store, or go there.
func (l *Lab) Trial(ctx context.Context, spec *config.Spec, policy string, launcher outside.Launcher) (Trial, error) {
	number, err := policyNumber(spec, policy)
	if err != nil {
		return Trial{}, err
	}
	if spec.Policies[number].IsProgram() && !l.Settings.AllowCommands {
		return Trial{}, errNoCommands
	}
	notes, err := spec.ReadInputs(ctx, &l.runner.Memo, config.AnyTools)
	if l.SayNotes(notes); err != nil {
		return Trial{}, Wrong(err)
	}
	cursor := spec.Cursor(study.FindTools())
	planned := cursor.At(number)
	if planned.Err != nil {
		return Trial{}, Wrong(planned.Err)
	}
	if planned.Last.Live != nil {
		return Trial{}, Wrong(errors.New("a trial on a real cloud needs a workflow to clean up after it: use `starter run`"))
	}
	trial := Trial{ID: cursor.ID(planned), Policy: spec.Policies[number].Name, Seed: planned.Seed, Status: study.StatusOK}
	trial.Verdict, err = l.foreground(ctx, planned.Last, launcher)
	if failure := study.AsFailure(err); failure != nil {
		trial.Status, trial.Error, err = failure.Status, failure.Message, nil
	}
	return trial, err
}

func (l *Lab) foreground(ctx context.Context, last *study.Node, launcher outside.Launcher) (study.Verdict, error) {
	view, err := l.ownView(ctx)
	if err != nil {
		return study.Verdict{}, err
	}
	models := modelsOnly{view, map[study.Key]bool{}}
	last.Walk(func(node *study.Node) bool {
		models.keys[node.KeyUnder(view)] = node.Stage.Kind == study.Train || node.Stage.Kind == study.Forecast
		return true
	})
	ctx, stop := l.supervise(ctx)
	defer stop()
	session := l.session()
	session.Store, session.Revisions, session.Start = models, view, launcher.Start
	verdict, err := session.Verdict(ctx, last)
	return verdict, errors.Join(err, view.Flush())
}

// ownView opens the store for stages that this process computes outside any workflow.
func (l *Lab) ownView(ctx context.Context) (*store.View, error) {
	return l.store.View(ctx, store.Origin{Run: rand.Text(), Worker: l.runner.Worker, Attempt: 1}, false)
}

func (l *Lab) session() *study.Session {
	return &study.Session{Memo: &l.runner.Memo, Log: l.Logger, Threads: func() int { return l.Settings.Threads }}
}

type modelsOnly struct {
	*store.View
	keys map[study.Key]bool
}

func (m modelsOnly) Get(key study.Key) ([]byte, error) {
	if !m.keys[key] {
		return nil, nil
	}
	return m.View.Get(key)
}

// Put flushes at once, since the policy that runs next may well be killed.
func (m modelsOnly) Put(key study.Key, data []byte, seconds float64, reusable bool) error {
	if !m.keys[key] {
		return nil
	}
	return errors.Join(m.View.Put(key, data, seconds, reusable), m.Flush())
}
