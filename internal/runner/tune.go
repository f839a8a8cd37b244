package runner

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/wattflow/wattflow/config"
	"github.com/wattflow/wattflow/internal/store"
	"github.com/wattflow/wattflow/internal/study"
)

// proposalStage names the optimiser among an experiment's stage versions.
const proposalStage = "tune.propose"

// Phase says what the trials of a tuning run's step are for.
type Phase string

// The phases of a tuning run, in order.
const (
	// Checking runs a program again at points of an earlier search, to see whether that may go on.
	Checking  Phase = "checking"
	Searching Phase = "searching"
	// Comparing sets the policy, at the best point, beside the others.
	Comparing Phase = "comparing"
)

// TuningProgress is how far a search has come.
type TuningProgress struct {
	Phase  Phase  `json:"phase"`
	Points int    `json:"points"`
	Budget int    `json:"budget"`
	Metric string `json:"metric"`
	// Best is the metric at the best point so far.
	Best *float64 `json:"best"`
	// Failed counts the points with a trial that failed, which a later run tries again.
	Failed int `json:"failed"`
	// Note says whether a program's earlier search went on.
	Note string `json:"note,omitempty"`
}

// Summary says in a line how far the search has come.
func (p TuningProgress) Summary() string {
	if p.Phase == Checking {
		return "checking that the program gives the earlier search's figures"
	}
	text := fmt.Sprintf("%d/%d points", p.Points, p.Budget)
	if p.Best != nil {
		text += fmt.Sprintf(", best %s %.6g", p.Metric, *p.Best)
	}
	return text
}

// Step is the part of a tuning run that is under way. The run's trial numbers count within it.
type Step struct {
	TuningProgress
	// Batch has the points to try or, when Comparing, the best.
	Batch [][]float64 `json:"batch"`
	// Earlier is the search that is being checked.
	Earlier *SearchRecord `json:"earlier,omitempty"`
}

// More reports whether another step follows. A run with no tuning has a nil Step.
func (s *Step) More() bool { return s != nil && s.Phase != Comparing }

// spec returns the spec of the step's trials.
func (s *Step) spec(whole *config.Spec) *config.Spec {
	switch {
	case s == nil:
		return whole
	case s.More():
		return whole.Tuning.Searching(s.Batch)
	}
	return whole.Tuning.Comparing(s.Batch[0])
}

// label names the points of a batch by their numbers in the tuning table.
func (s *Step) label() Dimension {
	if s.Phase == Checking {
		return Dimension{Name: "check of the earlier search", Size: len(s.Batch), Counted: true}
	}
	d := Dimension{Name: "tuning point", Size: len(s.Batch)}
	for i := range s.Batch {
		d.Values = append(d.Values, strconv.Itoa(s.Points+i+1))
	}
	return d
}

func (s *search) progress(phase Phase) TuningProgress {
	progress := TuningProgress{Phase: phase, Points: len(s.points), Budget: s.Budget, Metric: s.Metric}
	if best := s.best(); best >= 0 {
		progress.Best = new(s.mean(s.points[best], s.Metric))
	}
	for _, p := range s.points {
		if p.failure != nil && p.failure.Status == study.StatusFailed {
			progress.Failed++
		}
	}
	return progress
}

// beginTuning is LookUp for a spec with a tuning. It returns the first step.
func (r *Runner) beginTuning(ctx context.Context, w *work) (Backlog, error) {
	var err error
	if w.run.Tools, err = toolsOf(w.whole, w.toolsToLookUp()); err != nil {
		return Backlog{}, refuse("on worker %s: %v", r.Worker, err)
	}
	earlier, err := r.earlierSearch(ctx, w)
	if err != nil {
		return Backlog{}, err
	}
	if err := r.Store.RemoveRecord(ctx, store.Results, w.run.Experiment); err != nil {
		return Backlog{}, err
	}
	s := w.newSearch()
	if earlier != nil {
		return r.lookUpStep(ctx, w, s, &Step{s.progress(Checking), earlier.Checks, earlier})
	}
	return r.nextStep(ctx, w, s, 0, "")
}

// Propose scores the step that a tuning run has computed, and returns the next with its work.
// It passes over the batches whose trials the store holds already.
func (r *Runner) Propose(ctx context.Context, run Run, attempt Attempt) (Backlog, error) {
	w, err := r.begin(ctx, run, attempt)
	if err != nil {
		return Backlog{}, err
	}
	s, step := w.newSearch(), run.Tuning
	if step.Phase == Checking {
		note, err := w.adopt(ctx, s, step.Earlier)
		if err != nil {
			return Backlog{}, err
		}
		return r.nextStep(ctx, w, s, 0, note)
	}
	if last := r.lastSearch.Load(); last != nil && last.run == run.ID && len(last.points) == step.Points {
		s = last.clone()
	}
	return r.nextStep(ctx, w, s, step.Points+len(step.Batch), step.Note)
}

func (r *Runner) nextStep(ctx context.Context, w *work, s *search, computed int, note string) (Backlog, error) {
	batch, err := w.advance(ctx, s, computed)
	if err := errors.Join(err, w.view.Flush()); err != nil {
		return Backlog{}, err
	}
	r.lastSearch.Store(s)
	step := &Step{TuningProgress: s.progress(Searching), Batch: batch}
	if step.Note = note; batch == nil {
		best := s.best()
		if best < 0 {
			return Backlog{}, refuse("none of the %d tuning points gave a result; the first is %s: %s", len(s.points), s.points[0].failure.Status, s.points[0].failure)
		}
		step.Phase, step.Batch = Comparing, [][]float64{s.points[best].x}
	}
	return r.lookUpStep(ctx, w, s, step)
}

func (r *Runner) lookUpStep(ctx context.Context, w *work, s *search, step *Step) (Backlog, error) {
	w.run.Tuning = step
	backlog, err := LookUpSpec(ctx, step.spec(w.whole), w.view, w.toolsOfStep(), w.threads)
	if err != nil {
		return backlog, err
	}
	backlog.Tools, backlog.Tuning = w.run.Tools, step
	underway := Underway{
		Experiment: w.run.Experiment, Run: w.run.ID, Planned: time.Now().UTC(),
		Packs: slices.AppendSeq(backlog.packs, maps.Keys(s.packs)), Search: w.searchRecord(s),
	}
	return backlog, r.Store.PutRecord(ctx, store.Runs, underway.Name(), underway)
}

// toolsOfStep are those of the trials that the run is computing.
func (w *work) toolsOfStep() study.Tools {
	if w.run.Tuning.More() {
		return w.searchTools()
	}
	return w.toolsOfRun()
}
