// Package activities adapts the runner to Temporal. Each activity loads from the
// store, calls an engine, heartbeats and saves; its arguments and its result are
// references and counts, never data.
package activities

import (
	"context"
	"time"

	"github.com/wattflow/wattflow/internal/runner"
	"github.com/wattflow/wattflow/internal/study"
)

// batchBudget is when a batch that was sized too large hands the rest back.
const batchBudget = 5 * time.Second

// Activities holds what the activities of one worker process share.
type Activities struct {
	runner  *runner.Runner
	cores   cores
	workers func(ctx context.Context, taskQueue string) int
	drain   time.Duration
	kills   killCounter
}

// New returns activities that compute on at most threads cores. The function
// workers counts those that poll a task queue. After the worker is told to stop,
// a running stage has the time drain to finish. New also paces the process's garbage
// collector for trials, unless GOGC or GOMEMLIMIT is set.
func New(r *runner.Runner, threads int, drain time.Duration, workers func(ctx context.Context, taskQueue string) int) *Activities {
	runner.CollectLessOften()
	return &Activities{runner: r, cores: make(cores, threads), workers: workers, drain: drain, kills: kernelKills}
}

// LookedUp is the result of Plan.
type LookedUp struct {
	runner.Backlog
	// Cores estimates the cores of all the workers.
	Cores  int           `json:"cores"`
	Labels runner.Labels `json:"labels,omitzero"`
}

// Batch is some trials of a run.
type Batch struct {
	Run    runner.Run   `json:"run"`
	Trials runner.Spans `json:"trials"`
}

// Computed is the result of a Batch.
type Computed struct {
	// Done counts the batch's first trials that are finished; the rest are handed back.
	Done int `json:"done"`
	// Evaluated says that scheduled trials need no Evaluate.
	Evaluated bool    `json:"evaluated,omitempty"`
	Seconds   float64 `json:"seconds"`
	Worker    string  `json:"worker"`
	Cores     int     `json:"cores"`
}

// Plan finds the stages that the store lacks. It also checks, before any work, that
// this worker sees the starter's store and has its stage versions. Stored histories call
// it by this name.
func (a *Activities) Plan(ctx context.Context, run runner.Run) (LookedUp, error) {
	return a.lookUp(ctx, run, a.runner.LookUp)
}

func (a *Activities) lookUp(ctx context.Context, run runner.Run, find func(context.Context, runner.Run, runner.Attempt) (runner.Backlog, error)) (found LookedUp, err error) {
	err = a.attempt(ctx, func(t *task) error {
		if found.Backlog, err = find(t.ctx, run, t.Attempt); err != nil {
			return err
		}
		run.Tuning = found.Tuning
		found.Labels, err = a.runner.Labels(t.ctx, run)
		found.Cores = cap(a.cores) * max(1, a.workers(t.ctx, t.queue))
		return err
	})
	return found, err
}

// Train trains the models of a batch of trials.
func (a *Activities) Train(ctx context.Context, batch Batch) (Computed, error) {
	return a.compute(ctx, study.Train, batch)
}

// Forecast makes the forecasts of a batch of trials.
func (a *Activities) Forecast(ctx context.Context, batch Batch) (Computed, error) {
	return a.compute(ctx, study.Forecast, batch)
}

// Schedule runs the policies of a batch of trials. Trials so small that a batch
// holds many are evaluated at once, while their instances are in memory.
func (a *Activities) Schedule(ctx context.Context, batch Batch) (Computed, error) {
	const many = 100
	if batch.Trials.Count() < many {
		return a.compute(ctx, study.Schedule, batch)
	}
	computed, err := a.compute(ctx, study.Evaluate, batch)
	computed.Evaluated = true
	return computed, err
}

// Evaluate has the referee score a batch of trials.
func (a *Activities) Evaluate(ctx context.Context, batch Batch) (Computed, error) {
	return a.compute(ctx, study.Evaluate, batch)
}

// Published is the result of Publish. The answer comes first, where the Web UI shows it.
type Published struct {
	runner.Answer
	runner.Result
}

// Publish writes the results folder to the store.
func (a *Activities) Publish(ctx context.Context, run runner.Run) (published Published, err error) {
	err = a.attempt(ctx, func(t *task) error {
		if published.Result, err = a.runner.Publish(t.ctx, run, t.Attempt); err != nil {
			return err
		}
		// The results are stored, and are worth more than their echo in the Web UI.
		if published.Answer, err = a.runner.Answer(t.ctx, published.Result); err != nil {
			published.Answer = runner.Answer{Verdict: "The verdict could not be read here; `starter results` fetches the report."}
		}
		return nil
	})
	return published, err
}

func (a *Activities) compute(ctx context.Context, kind study.Kind, batch Batch) (Computed, error) {
	computed := Computed{Worker: a.runner.Worker, Cores: cap(a.cores)}
	err := a.attempt(ctx, func(t *task) (err error) {
		started := time.Now()
		enough := func() bool { return t.stopping.Load() || time.Since(started) > batchBudget }
		computed.Done, err = a.runner.Compute(t.ctx, batch.Run, t.Attempt, kind, batch.Trials, enough)
		computed.Seconds = time.Since(started).Seconds()
		return err
	})
	return computed, err
}
