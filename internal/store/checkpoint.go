package store

import (
	"context"
	"encoding/hex"
	"errors"
)

func (v *View) checkpointName(key Key) string {
	name := "checkpoints/" + hex.EncodeToString(key[:])
	if v.scope.fresh {
		name += "-" + v.origin.Run
	}
	return name
}

func (v *View) noteCheckpoint(key Key) {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.checkpoints[key] = true
}

// Checkpoint returns the last saved state of a stage, or nil.
func (v *View) Checkpoint(key Key) ([]byte, error) {
	data, err := v.store.getSealed(v.ctx, v.checkpointName(key))
	if !errors.Is(err, ErrAbsent) {
		v.noteCheckpoint(key)
	}
	return data, ignoreAbsent(err)
}

// SaveCheckpoint stores a stage's state, until its output is stored.
func (v *View) SaveCheckpoint(key Key, state []byte) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(v.ctx), lastWrite)
	defer cancel()
	v.noteCheckpoint(key)
	return v.store.putSealed(ctx, v.checkpointName(key), state)
}

// removeCheckpoints removes those of the stages whose outputs are now stored.
func (v *View) removeCheckpoints(ctx context.Context, stored []output) {
	v.mu.Lock()
	defer v.mu.Unlock()
	for _, o := range stored {
		if v.checkpoints[o.Key] {
			delete(v.checkpoints, o.Key)
			_ = v.store.backend.remove(ctx, v.checkpointName(o.Key)) // a leftover is pruned later
		}
	}
}
