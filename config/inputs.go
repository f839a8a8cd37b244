package config

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/wattflow/wattflow/internal/study"
)

const (
	// mostCheckedPoints keeps the check of a large repeat to seconds.
	mostCheckedPoints = 1000
	// These keep what many points have in common to one screen.
	mostProblems, mostNotesAlike = 10, 3
)

// ReadInputs reads the inputs and checks them against the parameters, running no
// stored stage. It returns what was assumed or is of no effect, and the distinct mistakes.
func (s *Spec) ReadInputs(ctx context.Context, memo *study.Memo, tools study.Tools) (notes []string, err error) {
	var trial Trial
	noted, alike, leftOut := map[string]bool{}, map[string]int{}, 0
	session := study.Session{Memo: memo, Note: func(note string) {
		if noted[note] {
			return
		}
		kind := study.NoteKind(note)
		if noted[note], alike[kind] = true, alike[kind]+1; alike[kind] > mostNotesAlike && trial.Point%s.RepeatPoints() > 0 {
			leftOut++
		} else {
			notes = append(notes, note)
		}
	}}
	var problems []error
	reported := map[string]bool{}
	report := func(err error) {
		if err != nil && !reported[err.Error()] {
			reported[err.Error()], problems = true, append(problems, s.placed(trial.Point, err))
		}
	}
	cursor, seen := s.Cursor(tools), map[study.Key]bool{}
	for _, number := range s.checkedTrials() {
		if len(problems) >= mostProblems {
			return notes, errors.Join(append(problems, errors.New("the points after these were not checked"))...)
		}
		trial = cursor.At(number)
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
	if leftOut > 0 {
		notes = append(notes, fmt.Sprintf("repeat: other points gave %d more note(s) like these", leftOut))
	}
	if len(s.Repeated()) > 0 && s.Points() > mostCheckedPoints {
		notes = append(notes, fmt.Sprintf("repeat: the inputs were checked at only a sample of the %d points; a mistake at another will fail its trials", s.Points()))
	}
	if s.Tuning != nil {
		notes = append(notes, s.Tuning.notes...)
	}
	if len(problems) == 0 {
		problems = append(problems, s.checkReplicates())
	}
	return slices.Concat(notes, s.idleAxes(), s.caveats()), errors.Join(problems...)
}

// checkedTrials covers every point of a spec with replicates, since one region may lack one month.
func (s *Spec) checkedTrials() []int {
	if len(s.Repeated()) == 0 {
		return s.SampleTrials()
	}
	return s.trialsAt(s.samplePoints(mostCheckedPoints, mayNameFiles))
}

// placed says at which point of a spec with replicates a mistake shows first.
func (s *Spec) placed(point int, err error) error {
	if point == 0 || len(s.Repeated()) == 0 {
		return err
	}
	var settings []string
	for a, i := range s.coordinates(point) {
		settings = append(settings, s.Axes[a].Key+"="+s.Axes[a].Text(i))
	}
	return fmt.Errorf("at %s: %w", strings.Join(settings, ", "), err)
}

func onlyPrepares(node *study.Node) bool {
	return node.Stage.Kind == study.Prepare &&
		!slices.ContainsFunc(node.Needs, func(need *study.Node) bool { return !onlyPrepares(need) })
}
