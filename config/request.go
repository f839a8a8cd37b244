package config

import "github.com/wattflow/wattflow/internal/study"

// FirstRequest returns a policy with its inputs and parameters, by its position, at the spec's
// first point and seed. Its error is a mistake in the spec.
func (s *Spec) FirstRequest(policy int) (study.Request, error) {
	cursor := s.Cursor(study.FindTools())
	trial := cursor.At(policy)
	if trial.Err != nil {
		return study.Request{}, trial.Err
	}
	return study.Request{Inputs: cursor.settings.inputs, Params: cursor.settings.params[policy], Policy: cursor.settings.choices[policy], Seed: trial.Seed}, nil
}
