package study

import (
	"context"
	"time"
)

// Desk is where a study works out what to do next, in the foreground.
type Desk struct {
	Context context.Context
	Session *Session
	// Now returns the present. A time that the user gave with no offset is in the site's zone.
	Now func(zone *time.Location) (time.Time, error)
}

// Note tells the user of an assumption or a warning.
func (d *Desk) Note(format string, args ...any) { (&Env{session: d.Session}).Note(format, args...) }

// Advises reports whether the study can say what to do next.
func (s *Study) Advises() bool { return s.advise != nil }

func adviserOf[I, P any](advise func(Trial[I, P], *Desk) (Advice, error)) func(Request, *Desk) (Advice, error) {
	if advise == nil {
		return nil
	}
	return func(r Request, d *Desk) (Advice, error) {
		return advise(Trial[I, P]{r.Inputs.(*I), r.Params.(*P), r.Policy, r.Seed, r.Tools}, d)
	}
}

func (s *Study) adviserFor(r Request) func(*Desk) (Advice, error) {
	if s.advise == nil {
		return nil
	}
	return func(d *Desk) (Advice, error) { return s.advise(r, d) }
}

// Fetch returns what a Ref stands for. A stage's own error is a Failure.
func Fetch[T any](d *Desk, ref Ref[T]) (T, error) {
	output, err := d.Session.Output(d.Context, ref.node)
	typed, _ := output.(T)
	return typed, err
}

// Stored reports whether the store has what a Ref stands for.
func Stored[T any](d *Desk, ref Ref[T]) bool { return ref.Given() && d.Session.Store.Has(ref.node.Key) }

// Refusal is an error of Definition.Advise that the user can mend: in the spec, or in an input.
type Refusal struct{ Cause error }

func (r Refusal) Error() string { return r.Cause.Error() }
func (r Refusal) Unwrap() error { return r.Cause }

// Advice is what a site should do in the next day. Its times are in the site's zone.
type Advice struct {
	Timezone string    `json:"timezone"`
	Start    time.Time `json:"start"`
	End      time.Time `json:"end"`
	// Runs are the stretches that begin before End. Later are the others: a later plan may move them.
	Runs  []AdvisedRun `json:"tasks"`
	Later []AdvisedRun `json:"later"`
	// Battery covers Start to End, and is empty if there is none.
	Battery  []SetPoint  `json:"battery"`
	Unfit    []UnfitTask `json:"cannot_fit"`
	Expected Outturn     `json:"expected"`
	BadDay   Outturn     `json:"bad_day"`
	Models   []ModelUse  `json:"models"`
}

// AdvisedRun is an unbroken stretch of a task.
type AdvisedRun struct {
	Task string `json:"task_id"`
	// Action is "start" for a task's first stretch, and then "resume".
	// It is "continue" for a task that is already running.
	Action string    `json:"action"`
	Start  time.Time `json:"start"`
	End    time.Time `json:"end"`
	Nodes  int       `json:"nodes"`
}

// SetPoint is the battery's power over a stretch of time.
type SetPoint struct {
	Start time.Time `json:"start"`
	End   time.Time `json:"end"`
	// KW is positive to charge, and negative to discharge.
	KW     float64 `json:"battery_kw"`
	Stored float64 `json:"battery_kwh"` // at the end
}

// UnfitTask is a task that the plan does not end by its deadline.
type UnfitTask struct {
	Task   string `json:"task_id"`
	Reason string `json:"reason"`
}

// Outturn is what following some advice comes to, from its Start to its End.
type Outturn struct {
	Cost      float64 `json:"cost"`
	Emissions float64 `json:"emissions_kg"`
	Import    float64 `json:"import_kwh"`
	Peak      float64 `json:"peak_import_kw"`
}

// ModelUse says which model forecast an input.
type ModelUse struct {
	Input string `json:"input"`
	Model string `json:"model"`
	// TrainedUntil ends the data that it learnt from; it is zero for a model that does not train.
	TrainedUntil time.Time `json:"trained_until,omitzero"`
	Reused       bool      `json:"reused"`
}
