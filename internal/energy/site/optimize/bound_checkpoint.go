package optimize

import "github.com/wattflow/wattflow/internal/base/codec"

// Checkpoints let a long search outlast a crash.
type Checkpoints interface {
	// Resume returns the last state that was saved, or nil.
	Resume() ([]byte, error)
	// Checkpoint may save the state. An error ends the search.
	Checkpoint(state func() ([]byte, error)) error
}

// progress is how far a search for prices has come.
type progress struct {
	Rounds int
	Best   float64
}

// searchState is all of a priceSearch that a round changes.
type searchState struct {
	Progress progress
	ByStep   [][]float64
	Powers   [][]stepPower
	Starts   [][]startShare
}

func (s *priceSearch) variables() [][]float64 {
	return [][]float64{s.prices, s.rents, s.storedValues, s.work, s.charge, s.discharge, s.level}
}

func (s *priceSearch) save(at progress) []byte {
	state := searchState{Progress: at, ByStep: s.variables()}
	for _, m := range s.mixtures {
		state.Powers, state.Starts = append(state.Powers, m.powers), append(state.Starts, m.starts)
	}
	// A buffer that grew from nothing would leave several times its size as garbage.
	saved := codec.Append(make([]byte, 0, s.savedSize+s.savedSize/8), &state, nil)
	s.savedSize = len(saved)
	return saved
}

// restore changes nothing unless saved is a state of this search.
func (s *priceSearch) restore(saved []byte, at *progress) {
	var state searchState
	if codec.Decode(saved, &state) != nil || len(state.ByStep) != len(s.variables()) || len(state.Powers) != len(s.mixtures) || len(state.Starts) != len(s.mixtures) {
		return
	}
	for i, variable := range s.variables() {
		copy(variable, state.ByStep[i])
	}
	for i := range s.mixtures {
		s.mixtures[i].powers, s.mixtures[i].starts = state.Powers[i], state.Starts[i]
	}
	*at = state.Progress
}
