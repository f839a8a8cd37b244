package config

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/wattflow/wattflow/internal/base/param"
	"github.com/wattflow/wattflow/internal/study"
)

// Split says which replicates a search sees, and on which the policies then meet.
type Split struct {
	// Seen and Unseen describe them, as in "seeds 1, 2 and 3". They are empty if InSample is not.
	Seen, Unseen string
	// InSample says why the policies meet on the replicates that the search saw.
	InSample string
	// BySeed says that the two differ only in their seeds.
	BySeed bool

	search, comparison *Spec
}

// split holds out the last values of a repeated key or, failing that, the last seeds.
func (t *Tuning) split() {
	s := t.spec
	search, comparison := *s, *s
	t.search, t.comparison = &search, &comparison
	cut := func(n int) int { return n - min(max(int(math.Round(t.entry.Holdout*float64(n))), 1), n-1) }
	switch a, order := s.splitAxis(); {
	case t.entry.Holdout == 0:
		t.InSample = "holdout is 0"
	case s.PeriodsOverlap():
		t.InSample = "the repeated periods overlap"
	case a >= 0:
		seen := cut(len(order))
		search.Axes, comparison.Axes = slices.Clone(s.Axes), slices.Clone(s.Axes)
		search.Axes[a], comparison.Axes[a] = s.Axes[a].only(order[:seen]), s.Axes[a].only(order[seen:])
		t.Seen, t.Unseen = search.Axes[a].describe(), comparison.Axes[a].describe()
	case len(s.Seeds) == 1:
		t.InSample = "the spec has no other seed or repeat point to try it on"
	case !s.seedsChangeInstance():
		t.InSample = "the seeds do not change the instance, and there is no other repeat point"
	default:
		seen := cut(len(s.Seeds))
		search.Seeds, comparison.Seeds = s.Seeds[:seen], s.Seeds[seen:]
		t.Seen, t.Unseen, t.BySeed = describeSeeds(search.Seeds), describeSeeds(comparison.Seeds), true
	}
}

// splitAxis returns a repeated key that changes the instance, or -1, and the order of its
// values. It prefers a key of times, the earliest first, so that no search sees the future.
func (s *Spec) splitAxis() (chosen int, order []int) {
	chosen = -1
	for a, axis := range s.Axes {
		if !axis.Repeated || axis.size < 2 || !changes(s, a, (*study.Node).Instance) {
			continue
		}
		positions := make([]int, axis.size)
		for i := range positions {
			positions[i] = i
		}
		if times := axis.times(); times != nil {
			slices.SortStableFunc(positions, func(i, j int) int { return times[i].Compare(times[j]) })
			return a, positions
		}
		if chosen < 0 {
			chosen, order = a, positions
		}
	}
	return chosen, order
}

func (s *Spec) seedsChangeInstance() bool {
	cursor := s.Cursor(AnyTools)
	for _, first := range []int{0, s.Trials() - len(s.Seeds)*len(s.Policies)} {
		if cursor.At(first+s.Baseline).Last.Instance() == cursor.At(first+len(s.Policies)+s.Baseline).Last.Instance() {
			return false
		}
	}
	return true
}

// only returns the axis with the values at some positions.
func (a Axis) only(positions []int) Axis {
	all := a.value
	a.size, a.value = len(positions), func(i int) *param.Value { return all(positions[i]) }
	return a
}

func (a Axis) describe() string { return a.Key + " " + enumerate(a.size, a.Text) }

func describeSeeds(seeds []int64) string {
	noun := "seeds "
	if len(seeds) == 1 {
		noun = "seed "
	}
	return noun + enumerate(len(seeds), func(i int) string { return strconv.FormatInt(seeds[i], 10) })
}

func enumerate(n int, text func(i int) string) string {
	const mostListed = 3
	switch {
	case n == 1:
		return text(0)
	case n > mostListed:
		return fmt.Sprintf("%s to %s", text(0), text(n-1))
	}
	var first []string
	for i := range n - 1 {
		first = append(first, text(i))
	}
	return strings.Join(first, ", ") + " and " + text(n-1)
}

// Entry returns the tuned policy's item of the spec's policies at a point. A key at NaN stays as the spec has it.
func (t *Tuning) Entry(point []float64) *param.Value {
	policy := t.spec.Policies[t.Policy]
	path := []string{policiesPart, strconv.Itoa(policy.item)}
	root := t.spec.root.With(path, param.Encode(policy.entry))
	for k, x := range point {
		if !math.IsNaN(x) {
			root = withValue(root, t.Keys[k].axis.path, t.Keys[k].Value(x))
		}
	}
	return valueAt(root, path)
}

// alone returns the spec of the tuned policy alone, with some points as its first axis.
func (s *Spec) alone(t *Tuning, points [][]float64) *Spec {
	policy, alone := s.Policies[t.Policy], *s
	alone.Policies, alone.Baseline, alone.detail, alone.Tuning = []Policy{policy}, 0, "none", nil
	alone.Axes = []Axis{{
		Key: tuneSection + ".point", Policy: policy.Name, path: []string{policiesPart, strconv.Itoa(policy.item)}, shape: param.ShapeString,
		written: t.entry.Space, size: len(points), value: func(i int) *param.Value { return t.Entry(points[i]) },
	}}
	for _, axis := range s.Axes {
		if axis.Policy == "" || axis.Policy == policy.Name {
			alone.Axes = append(alone.Axes, axis)
		}
	}
	return &alone
}

// Searching returns the spec of the trials that score some points. Each has TrialsPerPoint of them in a row.
func (t *Tuning) Searching(points [][]float64) *Spec { return t.search.alone(t, points) }

// TrialsPerPoint returns how many trials a point's score is the mean of.
func (t *Tuning) TrialsPerPoint() int { return t.Searching([][]float64{nil}).Trials() }

// Comparing returns the spec in which the policy, at a point, meets the others. A nil point leaves it as it is.
func (t *Tuning) Comparing(point []float64) *Spec {
	spec, entry := *t.comparison, t.Entry(point)
	spec.Policies = slices.Clone(spec.Policies)
	policy := &spec.Policies[t.Policy]
	spec.root = spec.root.With([]string{policiesPart, strconv.Itoa(policy.item)}, entry)
	if policy.IsProgram() {
		program := *policy.choice.Program
		program.Options, _ = optionsJSON(entry.Get(optionsPart)) // checkKeys has written such options
		policy.choice.Program = &program
	}
	return &spec
}

// Compared returns the spec of the trials table, as far as it is known before any tuning.
func (s *Spec) Compared() *Spec {
	if s.Tuning == nil {
		return s
	}
	return s.Tuning.Comparing(nil)
}
