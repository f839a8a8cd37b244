package config

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/wattflow/wattflow/internal/base/param"
	"github.com/wattflow/wattflow/internal/study"
)

const (
	tuneSection = "tune"
	spacePart   = "space"
)

type tuneEntry struct {
	Policy  string       `param:"policy,required" doc:"the policy to tune"`
	Budget  int          `param:"budget" default:"40" min:"1" max:"500" doc:"points to try"`
	Space   *param.Value `param:"space,required" doc:"dotted keys, each with a list or {from, to, log, step}"`
	Metric  string       `param:"metric" unset:"the study's objective" doc:"the metric whose mean is optimised"`
	Better  string       `param:"better" oneof:"lower|higher" unset:"the metric's own" doc:"which values of the metric are better"`
	Limit   *limitEntry  `param:"limit" doc:"bounds on another metric's mean"`
	Holdout float64      `param:"holdout" default:"0.5" min:"0" below:"1" doc:"share of the replicates kept for the comparison"`
	Batch   int          `param:"batch" default:"4" min:"1" max:"32" doc:"points proposed at once"`
	Seed    int64        `param:"seed" default:"1" doc:"seed of the search"`
}

type limitEntry struct {
	Metric string       `param:"metric,required" doc:"the limited metric"`
	Min    *param.Value `param:"min" doc:"least mean allowed"`
	Max    *param.Value `param:"max" doc:"greatest mean allowed"`
}

// Tuning is a search for the best settings of one policy. A point of the search has a number for each of its Keys.
type Tuning struct {
	Policy        int // a position in Spec.Policies
	Budget, Batch int
	Seed          int64
	Keys          []TunedKey
	// Metric is optimised, and Better is "lower" or "higher".
	Metric, Better string
	Limit          *Limit
	// Missed, unless it is empty, is a metric that must be zero for the policy to be ranked.
	Missed string
	Split

	spec  *Spec
	entry tuneEntry
	notes []string
}

// Limit bounds the mean of a metric.
type Limit struct {
	Metric   string
	Min, Max *float64
}

// readTuning needs a spec that is sound in all else, since it builds trials.
func (s *Spec) readTuning(d *param.Decoder, entry tuneEntry) {
	t := &Tuning{Budget: entry.Budget, Batch: entry.Batch, Seed: entry.Seed, spec: s, entry: entry}
	blame := func(err error) { d.Blame(tuneSection, s.root.Get(tuneSection), err) }
	names := policyNames(s.root)
	if t.Policy = slices.Index(names, entry.Policy); t.Policy < 0 {
		blame(param.Errorf("policy", "%q is not among the policies; %s", entry.Policy, param.Suggest(entry.Policy, names)))
		return
	}
	if s.Cursor(AnyTools).At(t.Policy).actsLive() {
		blame(errors.New("trials on a real cloud cannot be tuned; tune on the simulated one, and give the result to a spec for the real one"))
		return
	}
	blame(t.readGoal())
	blame(t.readLimit())
	t.readSpace(d)
	t.checkKeys(d)
	t.split()
	if trials := t.Budget * t.TrialsPerPoint(); trials > maxTrials {
		blame(param.Errorf("budget", "the search asks for %d trials, and the limit is ten million (%d)", trials, maxTrials))
	}
	s.Tuning = t
}

func (t Trial) actsLive() bool { return t.Err == nil && t.Last.Live != nil }

// objectiveAt returns the terms at a point, with the metric that ranks the policies as their only objective.
func (s *Spec) objectiveAt(point int) (terms study.Terms) {
	cursor, first := s.Cursor(AnyTools), point*len(s.Seeds)*len(s.Policies)
	if trial := cursor.At(first + s.Baseline); trial.Err == nil {
		terms = trial.Last.Terms()
	}
	for policy := range s.Policies {
		if trial := cursor.At(first + policy); len(terms.Objective) > 1 && trial.Err == nil && trial.Last.Terms().Meaning != terms.Meaning {
			terms.Objective = terms.Objective[1:]
			break
		}
	}
	terms.Objective = slices.Concat(terms.Objective, s.Study.Headline)[:1]
	return terms
}

func (t *Tuning) readGoal() error {
	const sampled = 24
	s, terms := t.spec, t.spec.objectiveAt(0)
	if t.Metric = t.entry.Metric; t.Metric == "" || t.Metric == terms.Objective[0] {
		t.Metric, t.Missed = terms.Objective[0], terms.Missed
		for _, point := range s.samplePoints(sampled, func(Axis) bool { return false }) {
			other := s.objectiveAt(point)
			if t.entry.Metric == "" && other.Objective[0] != t.Metric || other.Units[t.Metric] != terms.Units[t.Metric] {
				return errors.New("the objective differs between the spec's points, and one search needs one; pin it, or name another metric")
			}
		}
	}
	if err := t.checkMetric(t.Metric); err != nil {
		return param.Errorf("metric", "%v", err)
	}
	if t.Better = t.entry.Better; t.Better != "" {
		return nil
	}
	if m := s.Study.Metric(t.Metric); m >= 0 {
		t.Better = s.Study.Metrics[m].Better
	}
	if t.Better == "" {
		return param.Errorf("metric", "%s has no good direction of its own; add better: lower or better: higher", t.Metric)
	}
	return nil
}

func (t *Tuning) checkMetric(name string) error {
	if t.spec.Study.Metric(name) >= 0 || strings.HasPrefix(name, study.OwnPrefix) && t.spec.Policies[t.Policy].IsProgram() {
		return nil
	}
	var names []string
	for _, metric := range t.spec.Study.Metrics {
		names = append(names, metric.Name)
	}
	return fmt.Errorf("the %s study has no metric %q; %s", t.spec.Study.Name, name, param.Suggest(name, names))
}

func (t *Tuning) readLimit() error {
	entry := t.entry.Limit
	if entry == nil {
		return nil
	}
	if err := t.checkMetric(entry.Metric); err != nil {
		return param.Errorf("limit.metric", "%v", err)
	}
	low, lowErr := entry.bound("limit.min", entry.Min)
	high, highErr := entry.bound("limit.max", entry.Max)
	switch {
	case lowErr != nil || highErr != nil:
		return errors.Join(lowErr, highErr)
	case low == nil && high == nil:
		return param.Errorf("limit", "give max, min or both")
	case low != nil && high != nil && *low > *high:
		return param.Errorf("limit", "min is above max, so no point could meet it")
	}
	t.Limit = &Limit{entry.Metric, low, high}
	return nil
}

// bound takes a duration for a metric in seconds.
func (e limitEntry) bound(key string, v *param.Value) (*float64, error) {
	if v == nil || v.Kind == param.Null {
		return nil, nil
	}
	if duration, err := v.Duration(); err == nil && strings.HasSuffix(e.Metric, "_s") {
		return new(duration.Seconds()), nil
	}
	number, err := v.Float()
	if err != nil {
		return nil, param.Errorf(key, "%v", err)
	}
	return &number, nil
}

// Reruns reports whether the policy is a program whose trials serve only the run that computed them.
func (t *Tuning) Reruns() bool {
	policy := t.spec.Policies[t.Policy]
	return policy.IsProgram() && !policy.entry.Reuse
}

// WithoutBudget returns the resolved spec less the budget, which is the same for a search that goes on.
func (t *Tuning) WithoutBudget() string {
	return string(t.spec.root.Without([]string{tuneSection, "budget"}).YAML())
}
