package runner

import (
	"bytes"
	"context"
	"errors"

	"github.com/wattflow/wattflow/internal/cloud"
	"github.com/wattflow/wattflow/internal/cloud/guest"
	"github.com/wattflow/wattflow/internal/store"
	"github.com/wattflow/wattflow/internal/study"
)

// LiveTrial is a trial of a run that acts on a real cloud.
type LiveTrial struct {
	Run    Run `json:"run"`
	Number int `json:"number"`
}

// Opened is what a workflow must know of a live trial.
type Opened struct {
	// Site is nil for an ordinary trial, which a plan's spans may take in.
	Site *cloud.Site `json:"site,omitempty"`
	// Context is the blob of the job's first context; a job with no commands has none.
	Context string `json:"context,omitempty"`
	Policy  string `json:"policy"`
	Seed    int64  `json:"seed"`
}

// Decided is a cloud.Turn whose state is a blob.
type Decided struct {
	State   string         `json:"state"`
	Actions []cloud.Action `json:"actions,omitempty"`
	Next    string         `json:"next,omitempty"`
}

// OpenLive describes a live trial, and stores its first context.
func (r *Runner) OpenLive(ctx context.Context, t LiveTrial) (Opened, error) {
	w, err := r.begin(ctx, t.Run, Attempt{})
	if err != nil {
		return Opened{}, err
	}
	trial := w.cursor.At(t.Number)
	if trial.Err != nil || trial.Last.Live == nil {
		return Opened{}, nil
	}
	live := trial.Last.Live
	opened := Opened{Site: &live.Site, Policy: w.spec.Policies[trial.Policy].Name, Seed: trial.Seed}
	if live.Commands {
		var archive bytes.Buffer
		if err = guest.PackFiles(&archive, live.Context.Items); err == nil {
			opened.Context, err = r.Store.PutBlob(ctx, bytes.NewReader(archive.Bytes()))
		}
	}
	return opened, err
}

// Decide takes one step of a live trial's job, from the blob of its state.
func (r *Runner) Decide(ctx context.Context, t LiveTrial, state string, seen []cloud.Observation) (Decided, error) {
	_, last, data, err := r.resumeLive(ctx, t, Attempt{}, state)
	if err != nil {
		return Decided{}, err
	}
	turn, err := last.Live.Stepper.Step(data, seen)
	if err != nil {
		return Decided{}, refuse("%v", err)
	}
	state, err = r.Store.PutBlob(ctx, bytes.NewReader(turn.State))
	return Decided{state, turn.Actions, turn.Next}, err
}

// Ending is how a live trial ended: with the blob of its last state, or with a failure.
type Ending struct {
	State   string  `json:"state,omitempty"`
	Failure string  `json:"failure,omitempty"`
	Seconds float64 `json:"seconds"`
	// Outputs are those of its real phases, a failed one too.
	Outputs []Output `json:"outputs,omitempty"`
}

// Judge stores a live trial's verdict and the list of its outputs, for its own run only.
func (r *Runner) Judge(ctx context.Context, t LiveTrial, attempt Attempt, ending Ending) error {
	w, last, data, err := r.resumeLive(ctx, t, attempt, ending.State)
	if err != nil {
		return err
	}
	if err := w.putOutputs(last, ending.Outputs); err != nil {
		return err
	}
	return errors.Join(w.view.Put(last.Key, last.LiveOutput(data, ending.Failure), ending.Seconds, false), w.view.Flush())
}

func (r *Runner) resumeLive(ctx context.Context, t LiveTrial, attempt Attempt, state string) (w *work, last *study.Node, data []byte, err error) {
	if w, err = r.begin(ctx, t.Run, attempt); err != nil {
		return nil, nil, nil, err
	}
	if state != "" {
		if data, err = r.Store.Blob(ctx, state); errors.Is(err, store.ErrAbsent) {
			err = refuse("the trial's state is missing from the store, or damaged")
		}
	}
	return w, w.cursor.At(t.Number).Last, data, err
}
