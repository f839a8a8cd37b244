package batch

import (
	"context"
	"errors"
	"reflect"

	"github.com/wattflow/wattflow/internal/base/codec"
	"github.com/wattflow/wattflow/internal/energy/site"
)

// checkpoint leaves out the queue, which the deferrals give again in a small part of a policy's time.
type checkpoint struct {
	Layout    string
	Step      int
	Deferrals []Deferral
	Meter     peakMeter
	Policy    []byte
}

var (
	checkpointLayout = codec.Shape(reflect.TypeFor[checkpoint]())
	errNotStorable   = errors.New("the policy's state cannot be stored")
)

// Checkpoint returns the state of the simulation and of its policy, which must be storable.
// Call it from Run's afterStep.
func (s *Simulation) Checkpoint() ([]byte, error) {
	policy, ok := s.policy.(StorablePolicy)
	if !ok {
		return nil, errNotStorable
	}
	state, err := policy.Store()
	if err != nil {
		return nil, err
	}
	return codec.Append(nil, &checkpoint{checkpointLayout, s.step, s.deferrals, s.meter, state}, nil), nil
}

// Resume takes a new simulation to where a checkpoint was made. If it fails, the simulation
// is still at its start.
func (s *Simulation) Resume(ctx context.Context, data []byte) error {
	policy, ok := s.policy.(StorablePolicy)
	if !ok {
		return errNotStorable
	}
	var stored checkpoint
	if err := codec.Decode(data, &stored); err != nil {
		return err
	}
	if stored.Layout != checkpointLayout {
		return site.ErrOtherLayout
	}
	queue, err := newScheduler(&s.in.Cluster, s.in.Jobs)
	if err != nil {
		return err
	}
	if err := queue.replay(ctx, &s.in.Cluster, stored.Deferrals, s.in.StepStart(stored.Step-1)); err != nil {
		return err
	}
	if err := policy.Restore(stored.Policy); err != nil {
		return err
	}
	s.queue, s.step, s.deferrals, s.meter, s.finished = queue, stored.Step, stored.Deferrals, stored.Meter, nil
	for i, d := range s.deferrals {
		s.latest[d.Job] = int32(i + 1)
	}
	s.shown = queue.submitted
	return nil
}
