// Package policy has the built-in policies of a batch cluster. The cluster study backtests
// them, and the controller runs them on a real one.
package policy

import (
	"bytes"
	"context"
	"encoding/gob"
	"fmt"

	"github.com/wattflow/wattflow/internal/energy/batch"
)

// The names of the policies.
const (
	BackfillName   = "backfill"
	BestWindowName = "best-window"
	PlannerName    = "planner"
)

// Settings are what a policy is made from.
type Settings struct {
	batch.Cluster
	// WaitingPrice is what an hour of one job's waiting adds to the objective. Only the planner
	// reads it. If it is nil, the planner derives one from the jobs and the conditions that it has seen.
	WaitingPrice *float64
}

// New returns a policy that has seen nothing yet.
func New(name string, s Settings) (batch.StorablePolicy, error) {
	switch name {
	case BackfillName:
		return Backfill{}, nil
	case BestWindowName:
		return newBestWindow(s), nil
	case PlannerName:
		return newPlanner(s), nil
	default:
		return nil, fmt.Errorf("there is no policy %q that can steer a cluster", name)
	}
}

// Backfill defers nothing, and leaves all to the cluster's scheduler.
type Backfill struct{}

// Decide implements batch.Policy.
func (Backfill) Decide(context.Context, batch.Observation) ([]batch.Order, error) { return nil, nil }

// Store implements batch.StorablePolicy.
func (Backfill) Store() ([]byte, error) { return nil, nil }

// Restore implements batch.StorablePolicy.
func (Backfill) Restore([]byte) error { return nil }

// store writes a state by the names of its fields, so that another version can read it. Give a
// field a new name if its meaning changes.
func store(state any) ([]byte, error) {
	var data bytes.Buffer
	err := gob.NewEncoder(&data).Encode(state)
	return data.Bytes(), err
}

func restore[State any](data []byte) (state State, err error) {
	if len(data) == 0 { // as Backfill stores it
		return state, nil
	}
	if err := gob.NewDecoder(bytes.NewReader(data)).Decode(&state); err != nil {
		return state, fmt.Errorf("the policy's stored state cannot be read: %w", err)
	}
	return state, nil
}
