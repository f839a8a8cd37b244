package config

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/wattflow/wattflow/internal/base/param"
	"github.com/wattflow/wattflow/internal/study"
)

// periodKey moves the period of the studies that have one.
const periodKey = "params.start"

// slightOverlap is the share that two periods may have in common and still count as independent,
// as months of 31 days do.
const slightOverlap = 0.25

// times returns the values of an axis, or nil unless all are times.
func (a Axis) times() []time.Time {
	times := make([]time.Time, a.size)
	for i := range times {
		var layout string
		if times[i], layout = param.ParseTime(a.Text(i), time.UTC); layout == "" {
			return nil
		}
	}
	return times
}

// PeriodsOverlap reports whether the replicates are periods that have much of their time in common.
func (s *Spec) PeriodsOverlap() bool {
	a := slices.IndexFunc(s.Axes, func(axis Axis) bool { return axis.Repeated && axis.Key == periodKey })
	if a < 0 {
		return false
	}
	var longest time.Duration
	cursor := s.Cursor(AnyTools)
	for _, number := range s.SampleTrials() {
		if trial := cursor.At(number); trial.Err == nil {
			longest = max(longest, trial.Last.Terms().Period)
		}
	}
	starts := s.Axes[a].times()
	slices.SortFunc(starts, time.Time.Compare)
	for i := 1; i < len(starts); i++ {
		if starts[i].Sub(starts[i-1]).Hours() < (1-slightOverlap)*longest.Hours() {
			return true
		}
	}
	return false
}

// checkReplicates refuses to pool figures that are in different units.
func (s *Spec) checkReplicates() error {
	objectiveOf := func(last *study.Node) string {
		if terms := last.Terms(); len(terms.Objective) > 0 {
			return terms.Objective[0] + terms.Units[terms.Objective[0]]
		}
		return ""
	}
	var problems []error
	for a, axis := range s.Axes {
		if axis.Repeated && axis.size > 1 && changes(s, a, objectiveOf) {
			problems = append(problems, fmt.Errorf("repeat: %s changes the objective or its unit, so its values cannot be pooled; sweep it instead", axis.Key))
		}
	}
	return errors.Join(problems...)
}

// caveats says where the spec does not compare what it seems to.
func (s *Spec) caveats() (caveats []string) {
	say := func(format string, args ...any) {
		caveats = append(caveats, study.CaveatPrefix+fmt.Sprintf(format, args...))
	}
	if s.Compared().PeriodsOverlap() {
		say("the repeated periods overlap, so they are not independent, and the intervals are too narrow")
	}
	const limit = 24
	effects := make([]paramsEffect, len(s.Policies))
	for _, point := range s.samplePoints(limit, func(Axis) bool { return false }) {
		s.addEffects(effects, point)
	}
	for p, policy := range s.Policies {
		if e := effects[p]; e.otherProblem {
			say("%s and %s have different params for the site, the period or the work, so they do not meet the same problem, and their difference is not the policies' alone",
				policy.Name, s.Policies[s.Baseline].Name)
		} else if e.differ && !e.read {
			say("the params of %s have no effect, since it does not read them or another key overrides them", policy.Name)
		}
	}
	return caveats
}

// paramsEffect is what a policy's own parameters do at some point of the sweep.
type paramsEffect struct {
	differ       bool // from the shared ones
	read         bool // by any stage
	otherProblem bool // than the baseline's
}

// addEffects adds what each policy's own parameters do at one point.
func (s *Spec) addEffects(effects []paramsEffect, point int) {
	root, at := s.at(point), s.settingsAt(&param.Decoder{Binder: s.binder}, point)
	ownOf := func(p int) *param.Value { return root.Get(policiesPart).Items[s.Policies[p].item].Get(paramsPart) }
	// under returns a policy's trial with some parameters of its own, or nil if they are refused; and all its parameters.
	under := func(p int, own *param.Value) (*study.Node, any) {
		d := &param.Decoder{Binder: s.binder}
		params := s.decode(d, paramsPart, root.Get(paramsPart).Overlay(own))
		if len(d.Problems) > 0 {
			return nil, nil
		}
		last, err := s.sampleGraph(at, p, params)
		if err != nil {
			return nil, nil
		}
		return last, params
	}
	for p := range s.Policies {
		own, base := ownOf(p), ownOf(s.Baseline)
		if own == nil && base == nil {
			continue
		}
		trial, params := under(p, own)
		plain, shared := under(p, nil)
		if trial == nil || plain == nil || trial.Live != nil {
			continue
		}
		e := &effects[p]
		e.differ = e.differ || param.Encode(params).String() != param.Encode(shared).String()
		e.read = e.read || trial.Key != plain.Key
		for _, key := range trial.Terms().Limits {
			own, base = own.Without([]string{key}), base.Without([]string{key})
		}
		one, _ := under(p, own)
		other, _ := under(p, base)
		e.otherProblem = e.otherProblem || one != nil && other != nil && one.Instance() != other.Instance()
	}
}
