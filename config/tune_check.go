package config

import (
	"fmt"
	"iter"
	"math"
	"slices"

	"github.com/wattflow/wattflow/internal/base/param"
	"github.com/wattflow/wattflow/internal/study"
)

// extremes returns the ends of a key's range, or a sample of its list that has every choice.
func (k TunedKey) extremes() []float64 {
	if k.axis.size == 0 {
		return []float64{k.Low, k.High}
	}
	count := min(k.axis.size, maxChoices)
	positions := make([]float64, count)
	for i := range positions {
		positions[i] = float64(i * (k.axis.size - 1) / (count - 1))
	}
	return positions
}

// probes returns points that move one key to its extremes. A key may be valid or be read
// only at some value of another, so there is a group of them with the other keys as the spec
// has them, one with those at their lowest, and one at their highest.
func (t *Tuning) probes(k int) (groups [3][][]float64) {
	for g := range groups {
		var others []float64
		for _, key := range t.Keys {
			others = append(others, [...]float64{math.NaN(), key.Low, key.High}[g])
		}
		for _, x := range t.Keys[k].extremes() {
			others[k] = x
			groups[g] = append(groups[g], slices.Clone(others))
		}
	}
	return groups
}

// probing returns the tuned policy's trial at each of some points, at the spec's first point or its last.
func (t *Tuning) probing(points [][]float64, last bool, tools study.Tools) (trials []Trial) {
	spec := t.spec.alone(t, points)
	cursor, perPoint := spec.Cursor(tools), spec.Trials()/len(points)
	for i := range points {
		number := i * perPoint
		if last {
			number += perPoint - 1
		}
		trials = append(trials, cursor.At(number))
	}
	return trials
}

// problemOf is the same for two trials that meet one instance and are judged alike.
func problemOf(trial Trial) string {
	terms := trial.Last.Terms()
	return fmt.Sprint(trial.Last.Instance(), terms.Objective, terms.Meaning)
}

// checkKeys refuses values that the study never takes, and keys that change the problem.
func (t *Tuning) checkKeys(d *param.Decoder) {
	for k, key := range t.Keys {
		read, err := t.checkKey(k)
		if d.Blame(tuneSection+"."+spacePart+"."+key.Key, key.axis.written, err); !read {
			t.notes = append(t.notes, fmt.Sprintf("tune: %s does not read %s with these parameters, so it decides the same at every value", t.entry.Policy, key.Key))
		}
	}
}

func (t *Tuning) checkKey(k int) (read bool, err error) {
	key, extremes := t.Keys[k], t.Keys[k].extremes()
	refusals, taken := make([]error, len(extremes)), make([]bool, len(extremes))
	for g, points := range t.probes(k) {
		if g == 0 {
			points = append(points, slices.Repeat([]float64{math.NaN()}, len(t.Keys))) // the policy as the spec has it
		}
		for _, last := range []bool{false, true} {
			trials := t.probing(points, last, AnyTools)
			for i := range extremes {
				if taken[i] = taken[i] || trials[i].Err == nil; refusals[i] == nil {
					refusals[i] = trials[i].Err
				}
			}
			trials = slices.DeleteFunc(trials, func(trial Trial) bool { return trial.Err != nil })
			for _, trial := range trials {
				if read = read || scheduleOf(trial.Last) != scheduleOf(trials[0].Last); problemOf(trial) != problemOf(trials[0]) {
					return true, fmt.Errorf("this key changes the instance or the referee, so %s would not meet the other policies on the same problem; "+
						"sweep it instead", t.entry.Policy)
				}
			}
		}
	}
	if i := slices.Index(taken, false); i >= 0 {
		return true, fmt.Errorf("the value %s is refused: %w", key.Value(extremes[i]), refusals[i])
	}
	return read, nil
}

// Samples yields the SampleTrials, and trials at the extremes of any tuned keys: enough to meet every stage and tool.
func (s *Spec) Samples(tools study.Tools) iter.Seq[Trial] {
	return func(yield func(Trial) bool) {
		cursor := s.Cursor(tools)
		for _, number := range s.SampleTrials() {
			if !yield(cursor.At(number)) {
				return
			}
		}
		for k := 0; s.Tuning != nil && k < len(s.Tuning.Keys); k++ {
			groups := s.Tuning.probes(k)
			for _, trial := range s.Tuning.probing(slices.Concat(groups[:]...), false, tools) {
				if !yield(trial) {
					return
				}
			}
		}
	}
}
