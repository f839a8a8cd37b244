package placement

import (
	"context"
	"errors"
	"fmt"
	"testing"

	"github.com/wattflow/wattflow/config"
	"github.com/wattflow/wattflow/internal/base/param"
	"github.com/wattflow/wattflow/internal/study"
)

// checkpoints is a store that keeps nothing else.
type checkpoints map[study.Key][]byte

func (checkpoints) Has(study.Key) bool                         { return false }
func (checkpoints) Get(study.Key) ([]byte, error)              { return nil, nil }
func (checkpoints) Put(study.Key, []byte, float64, bool) error { return nil }
func (c checkpoints) Checkpoint(key study.Key) ([]byte, error) { return c[key], nil }

func (c checkpoints) SaveCheckpoint(key study.Key, data []byte) error {
	c[key] = data
	return nil
}

func TestAStoppedScheduleResumesToTheSameResult(t *testing.T) {
	parsed, err := config.Parse("spec.yaml", []byte(spec(smallLoad, "[search]", "migration_cost: 0.01")), nil, &param.Disk{}, study.Registry{Study})
	if err != nil {
		t.Fatal(err)
	}
	last := parsed.Cursor(study.FindTools()).At(0).Last
	attempt := func(store checkpoints, stopAfter int) (verdict string, rounds int, err error) {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		session := &study.Session{Memo: new(study.Memo), Store: store, Progress: func(int, int) {
			if rounds++; rounds == stopAfter {
				cancel()
			}
		}}
		v, err := session.Verdict(ctx, last)
		return fmt.Sprint(v), rounds, err
	}
	want, all, err := attempt(checkpoints{}, 0)
	if err != nil {
		t.Fatal(err)
	}
	store := checkpoints{}
	if _, _, err := attempt(store, 7); !errors.Is(err, context.Canceled) {
		t.Fatalf("stopping gave %v", err)
	}
	if got, rounds, err := attempt(store, 0); err != nil || got != want || rounds != all-7 {
		t.Errorf("the second attempt took %d of %d rounds, and gave the same verdict: %v (%v)", rounds, all, got == want, err)
	}
}
