package runner

import (
	"context"
	"log/slog"
	"sync/atomic"

	"github.com/wattflow/wattflow/config"
	"github.com/wattflow/wattflow/internal/outside"
	"github.com/wattflow/wattflow/internal/store"
	"github.com/wattflow/wattflow/internal/study"
)

// Runner does the work of one worker process. It is safe for many goroutines.
type Runner struct {
	Store         *store.Store
	Studies       study.Registry
	Worker        string // this worker's name, for timings and messages
	AllowCommands bool
	Log           *slog.Logger
	// Reporter may be nil, and results then have neither a page nor an answer.
	Reporter Reporter
	// Memo may hold inputs that validation has read already.
	Memo study.Memo

	specs recentSpecs
	// lastSearch spares each batch of a tuning the scoring of those before it.
	lastSearch atomic.Pointer[search]
}

// Reporter presents a results folder. It is handed in, so that workflows, which use this
// package's types, do not import plotting.
type Reporter interface {
	WritePage(folder string) error
	// Summarize returns the verdict, and the text that closes a run in the terminal.
	Summarize(folder string) (verdict, text string, err error)
}

// Run is one go at an experiment, which outlasts any crash.
type Run struct {
	Experiment string `json:"experiment"`
	ID         string `json:"id"`
	// Fresh runs use no output that another run stored, and theirs take the place of those.
	Fresh bool `json:"fresh,omitempty"`
	// Tools holds what LookUp found on its worker, so that every worker builds the same keys.
	Tools map[string]string `json:"tools,omitempty"`
	// Disposable is the Backlog's.
	Disposable Spans `json:"disposable,omitempty"`
	// Tuning is the Backlog's.
	Tuning *Step `json:"tuning,omitempty"`
}

// Attempt is the setting in which a piece of work runs. Its zero value will do.
type Attempt struct {
	Number  int
	Threads func() int
	// Progress hears how far a long piece has come.
	Progress func(done, total int)
}

// work is an open experiment, for one goroutine.
type work struct {
	experiment *Experiment
	whole      *config.Spec // as it was submitted
	spec       *config.Spec // of the trials at hand: the same, unless it has a tuning
	run        Run
	view       *store.View
	session    *study.Session
	tools      study.Tools
	cursor     *config.Cursor
	threads    int
	reporter   Reporter
}

func (r *Runner) begin(ctx context.Context, run Run, attempt Attempt) (*work, error) {
	experiment, spec, err := r.open(ctx, run.Experiment)
	if err != nil {
		return nil, err
	}
	origin := store.Origin{Experiment: run.Experiment, Run: run.ID, Worker: r.Worker, Attempt: attempt.Number}
	view, err := r.Store.View(ctx, origin, run.Fresh)
	if err != nil {
		return nil, err
	}
	w := &work{reporter: r.Reporter, experiment: experiment, whole: spec, spec: run.Tuning.spec(spec), run: run, view: view}
	w.session = &study.Session{Memo: &r.Memo, Store: view, Revisions: view, Threads: attempt.Threads, Progress: attempt.Progress, Log: r.Log}
	w.session.Start = outside.Launcher{}.Start
	if !r.AllowCommands {
		w.session.Start = func(context.Context, *study.Program) (study.Conversation, error) { return nil, r.refuseCommands() }
	}
	w.tools = w.toolsOfStep()
	if w.cursor = w.spec.Cursor(w.tools); attempt.Threads != nil {
		w.threads = attempt.Threads()
	}
	return w, nil
}

func (r *Runner) refuseCommands() error {
	return refuse("the spec names a program, and worker %s was started without --allow-commands", r.Worker)
}
