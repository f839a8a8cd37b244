package optimize

import (
	"errors"
	"math/rand/v2"
	"testing"

	"github.com/wattflow/wattflow/internal/energy/site/sitetest"
)

var errStopped = errors.New("stopped")

// stopping counts a search's rounds, and every so many saves its state and ends it.
type stopping struct {
	saved         []byte
	rounds, every int
}

func (s *stopping) Resume() ([]byte, error) { return s.saved, nil }

func (s *stopping) Checkpoint(state func() ([]byte, error)) (err error) {
	if s.rounds++; s.every == 0 || s.rounds%s.every != 0 {
		return nil
	}
	s.saved, err = state()
	return errors.Join(err, errStopped)
}

func TestAStoppedSearchFindsTheSameBoundInTheSameRounds(t *testing.T) {
	sitetest.EachWorld(t, func(t *testing.T, w sitetest.World, _ *rand.Rand) {
		w.Site.DemandCharge = 0
		in, whole, stopped := w.Instance(t), &stopping{saved: []byte("no state")}, &stopping{every: 7}
		want, err := LowerBound(t.Context(), nil, in, whole)
		sitetest.Must(t, err)
		got, err := LowerBound(t.Context(), nil, in, stopped)
		for errors.Is(err, errStopped) && stopped.rounds <= whole.rounds {
			got, err = LowerBound(t.Context(), nil, in, stopped)
		}
		if got != want || stopped.rounds != whole.rounds {
			t.Errorf("the bound is %v after %d rounds (%v), want %v after %d", got, stopped.rounds, err, want, whole.rounds)
		}
	})
}
