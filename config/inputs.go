package config

import (
	"context"
	"errors"
	"slices"

	"github.com/wattflow/wattflow/internal/study"
)

// ReadInputs reads the inputs and checks them against the parameters, running no
// stored stage. It returns what was assumed or is of no effect, and every distinct mistake.
func (s *Spec) ReadInputs(ctx context.Context, memo *study.Memo, tools study.Tools) (notes []string, err error) {
	session := study.Session{Memo: memo, Note: func(note string) {
		if !slices.Contains(notes, note) {
			notes = append(notes, note)
		}
	}}
	var problems []error
	report := func(err error) {
		if err != nil && !slices.ContainsFunc(problems, func(known error) bool { return known.Error() == err.Error() }) {
			problems = append(problems, err)
		}
	}
	cursor, seen := s.Cursor(tools), map[study.Key]bool{}
	for _, number := range s.SampleTrials() {
		trial := cursor.At(number)
		if report(trial.Err); trial.Err != nil {
			continue
		}
		trial.Last.Walk(func(node *study.Node) bool {
			if seen[node.Key] {
				return false
			}
			if seen[node.Key] = true; onlyPrepares(node) {
				_, err := session.Output(ctx, node)
				report(err)
			}
			return true
		})
	}
	return append(notes, s.idleAxes()...), errors.Join(problems...)
}

func onlyPrepares(node *study.Node) bool {
	return node.Stage.Kind == study.Prepare &&
		!slices.ContainsFunc(node.Needs, func(need *study.Node) bool { return !onlyPrepares(need) })
}
