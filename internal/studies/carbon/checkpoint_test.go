package carbon

import (
	"bytes"
	"context"
	"errors"
	"testing"

	"github.com/wattflow/wattflow/internal/study"
)

// checkpointStore keeps outputs and checkpoints in memory.
type checkpointStore struct {
	outputs, checkpoints map[study.Key][]byte
}

func newCheckpointStore() checkpointStore {
	return checkpointStore{outputs: map[study.Key][]byte{}, checkpoints: map[study.Key][]byte{}}
}

func (s checkpointStore) Has(key study.Key) bool                   { return s.outputs[key] != nil }
func (s checkpointStore) Get(key study.Key) ([]byte, error)        { return s.outputs[key], nil }
func (s checkpointStore) Checkpoint(key study.Key) ([]byte, error) { return s.checkpoints[key], nil }

func (s checkpointStore) Put(key study.Key, data []byte, _ float64, _ bool) error {
	s.outputs[key] = data
	delete(s.checkpoints, key) // as the real store does
	return nil
}

func (s checkpointStore) SaveCheckpoint(key study.Key, data []byte) error {
	s.checkpoints[key] = data
	return nil
}

func scheduleNode(t *testing.T, spec string) (schedule *study.Node) {
	firstTrial(t, spec).Last.Walk(func(node *study.Node) bool {
		if node.Stage.Kind == study.Schedule {
			schedule = node
		}
		return true
	})
	return schedule
}

func TestAStoppedTrialGoesOnFromItsCheckpoint(t *testing.T) {
	const stopEvery = 17
	for _, p := range policies {
		t.Run(p.Name, func(t *testing.T) {
			node, memo := scheduleNode(t, smallSpec+"policies: "+p.Name), new(study.Memo)
			whole := newCheckpointStore()
			must(t, (&study.Session{Memo: memo, Store: whole}).Ensure(t.Context(), node))

			stopped, lastStep := newCheckpointStore(), 0
			for !stopped.Has(node.Key) {
				ctx, stop := context.WithCancel(t.Context())
				err := (&study.Session{Memo: memo, Store: stopped, Progress: func(step, _ int) {
					if step != lastStep+1 {
						t.Fatalf("step %d follows step %d", step, lastStep)
					}
					lastStep = step
					if step%stopEvery == 0 {
						stop()
					}
				}}).Ensure(ctx, node)
				stop()
				if !errors.Is(err, context.Canceled) {
					must(t, err)
				}
			}
			if lastStep < 2*stopEvery || !bytes.Equal(stopped.outputs[node.Key], whole.outputs[node.Key]) {
				t.Errorf("after %d steps, the schedule differs from that of an undisturbed run", lastStep)
			}

			foreign := newCheckpointStore()
			foreign.checkpoints[node.Key] = []byte("of another version")
			must(t, (&study.Session{Memo: memo, Store: foreign}).Ensure(t.Context(), node))
			if !bytes.Equal(foreign.outputs[node.Key], whole.outputs[node.Key]) {
				t.Error("a checkpoint that cannot be read changes the schedule")
			}
		})
	}
}
