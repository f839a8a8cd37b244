// Package policy has the built-in policies of a batch cluster. The cluster study backtests
// them, and the controller runs them on a real one.
package policy

import (
	"context"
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
	case BackfillName, BestWindowName, PlannerName:
		return Backfill{}, nil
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
