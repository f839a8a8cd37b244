package config

import (
	"fmt"
	"maps"
	"slices"

	"github.com/wattflow/wattflow/internal/study"
)

// idleAxes says which swept or repeated keys do not do what they are there for.
func (s *Spec) idleAxes() (notes []string) {
	for a, axis := range s.Axes {
		switch {
		case axis.size == 1:
		case !s.IsRead(a):
			notes = append(notes, fmt.Sprintf("%s: no stage reads %s with these policies and parameters, so it has no effect: its %d values give equal results",
				axis.section(), axis.Key, axis.size))
		case axis.Repeated && !changes(s, a, (*study.Node).Instance):
			notes = append(notes, fmt.Sprintf("repeat: %s does not change the instance, so its %d values add no replicates; to compare them, sweep it",
				axis.Key, axis.size))
		case !axis.Repeated && !changes(s, a, scheduleOf):
			notes = append(notes, fmt.Sprintf("sweep: none of these policies reads %s, so each decides the same at all %d values; only the referee reads it",
				axis.Key, axis.size))
		}
	}
	return notes
}

// scheduleOf returns the key of a trial's decisions or, in a study that schedules nothing, the trial's own.
func scheduleOf(last *study.Node) study.Key {
	for _, need := range last.Needs {
		if need.Stage.Kind == study.Schedule {
			return need.Key
		}
	}
	return last.Key
}

// IsRead reports whether any stage of any policy is given the key of an axis.
func (s *Spec) IsRead(axis int) bool {
	return changes(s, axis, func(last *study.Node) study.Key { return last.Key })
}

// changes reports whether moving along an axis changes something about any trial. A key may
// matter only at some value of another, so it looks at many points before it says no.
func changes[T comparable](s *Spec, axis int, aspect func(last *study.Node) T) bool {
	const mostStarts, mostPoints = 500, 2000
	size, stride := s.Axes[axis].size, combinations(s.Axes[axis+1:])
	starts := map[int]bool{}
	for _, point := range s.samplePoints(mostStarts, func(Axis) bool { return true }) {
		starts[point-point/stride%size*stride] = true
	}
	cursor := s.Cursor(AnyTools)
	aspectsAt := func(point int) (aspects []T) {
		for policy := range s.Policies {
			trial := cursor.At(point*len(s.Seeds)*len(s.Policies) + policy)
			if trial.Err != nil {
				return nil
			}
			aspects = append(aspects, aspect(trial.Last))
		}
		return aspects
	}
	count := min(size, max(3, mostPoints/len(starts)))
	for _, start := range slices.Sorted(maps.Keys(starts)) {
		first := aspectsAt(start)
		for i := 1; i < count; i++ {
			if first == nil || !slices.Equal(first, aspectsAt(start+stride*(i*(size-1)/(count-1)))) {
				return true
			}
		}
	}
	return false
}
