package site

import (
	"encoding/binary"
	"errors"
	"reflect"
	"slices"

	"github.com/wattflow/wattflow/internal/base/codec"
)

// ErrOtherLayout says that a stored state was written by a version with other fields.
var ErrOtherLayout = errors.New("the stored state has another layout")

// storedState names its layout, since codec writes fields by position.
type storedState struct {
	Layout string
	Data   []byte
}

func layoutOf(pointer any) string { return codec.Shape(reflect.TypeOf(pointer).Elem()) }

func store(pointer any) storedState {
	return storedState{layoutOf(pointer), codec.Append(nil, pointer, nil)}
}

// restore changes nothing if it fails.
func (s storedState) restore(pointer any) error {
	if s.Layout != layoutOf(pointer) {
		return ErrOtherLayout
	}
	target := reflect.ValueOf(pointer).Elem()
	decoded := reflect.New(target.Type())
	if err := codec.Decode(s.Data, decoded.Interface()); err != nil {
		return err
	}
	target.Set(decoded.Elem())
	return nil
}

// StorePolicy returns a policy's state as bytes.
func StorePolicy(p StorablePolicy) []byte { return codec.Append(nil, new(store(p.State())), nil) }

// RestorePolicy gives a policy the state that StorePolicy returned. If it fails, the policy is unchanged.
func RestorePolicy(p StorablePolicy, data []byte) error {
	var stored storedState
	if err := codec.Decode(data, &stored); err != nil {
		return err
	}
	return stored.restore(p.State())
}

type checkpoint struct {
	Simulation storedState // without the runs that are in Ended
	Policy     []byte
	Ended      [][]byte // the schedule's first runs, in parts
}

var errNotStorable = errors.New("the policy's state cannot be stored")

// Checkpoint returns the state of the simulation and of its policy, which must be storable.
// Call it between two steps.
func (s *Simulation) Checkpoint() ([]byte, error) {
	policy, ok := s.policy.(StorablePolicy)
	if !ok {
		return nil, errNotStorable
	}
	state := s.state
	state.Schedule.Runs = s.encodeEnded()
	c := checkpoint{store(&state), StorePolicy(policy), s.ended}
	size := len(c.Simulation.Layout) + len(c.Simulation.Data) + len(c.Policy) + 4*binary.MaxVarintLen64
	for _, part := range c.Ended {
		size += len(part) + binary.MaxVarintLen64
	}
	return codec.Append(make([]byte, 0, size), &c, nil), nil
}

// encodeEnded encodes the runs before the first that may still go on, and returns the rest. It
// encodes each only once, since a year's schedule may have millions.
func (s *Simulation) encodeEnded() (rest []Run) {
	runs, now, n := s.state.Schedule.Runs[s.endedRuns:], s.in.StepStart(s.state.Step), 0
	for n < len(runs) && runs[n].End < now {
		n++
	}
	if n > 0 {
		s.ended = append(s.ended, slices.Clone(codec.Append(nil, new(runs[:n]), nil)))
		s.endedRuns += n
	}
	return runs[n:]
}

// Resume takes a new simulation to where a checkpoint was made. If it fails, the simulation
// is still at its start.
func (s *Simulation) Resume(data []byte) error {
	policy, ok := s.policy.(StorablePolicy)
	if !ok {
		return errNotStorable
	}
	var stored checkpoint
	if err := codec.Decode(data, &stored); err != nil {
		return err
	}
	var state simulationState
	if err := stored.Simulation.restore(&state); err != nil {
		return err
	}
	var ended []Run
	for _, part := range stored.Ended {
		var runs []Run
		if err := codec.Decode(part, &runs); err != nil {
			return err
		}
		ended = append(ended, runs...)
	}
	state.Schedule.Runs = append(ended, state.Schedule.Runs...)
	if err := RestorePolicy(policy, stored.Policy); err != nil {
		return err
	}
	s.state = state
	for i, r := range state.Schedule.Runs {
		s.lastRun[r.Task] = i
	}
	return nil
}
