package report

import (
	"cmp"
	"math"
	"slices"

	"github.com/wattflow/wattflow/internal/study"
)

// direction is 1 if more of a metric is better, and -1 if less is.
func direction(metric study.Column) float64 {
	if metric.Better == "lower" {
		return -1
	}
	return 1
}

// standing is how one policy did at one point. What is unknown is NaN.
type standing struct {
	means []float64 // of every metric
	// Of the ranking metric: the paired difference from the baseline, the baseline's
	// mean over the same pairs, and the corrected p-value.
	diff, base, pHolm float64
	// score orders the policies, the best highest. It comes from the paired difference
	// where there is one, so that a policy gains nothing by failing on the hard seeds.
	score float64
	// gap is the distance from the bound, as a share of the bound.
	gap float64

	hindsight bool
	// A reference has hindsight that others lack, and a policy that is late left work
	// late or undone where others did not. Neither is ranked.
	reference, late bool
	// incomplete marks a late policy whose undone work is whole trials.
	incomplete bool
	// level marks the policies that tie for the best score; of these, the cheapest is best.
	level, best bool
}

func (s standing) ranked() bool { return !math.IsNaN(s.score) && !s.reference && !s.late }

func (c *comparison) hasHindsight(point, policy int) bool {
	return c.hindsight.number(c.row(point, policy, 0)) == 1
}

func (c *comparison) countHindsight() {
	c.foresight = make([]int, len(c.Policies))
	for point := range c.points {
		for p := range c.Policies {
			if c.hasHindsight(point, p) {
				c.foresight[p]++
			}
		}
	}
}

// standings returns each policy's standing at a point, reusing the memory of into.
func (c *comparison) standings(point int, into []standing) []standing {
	all := slices.Grow(into[:0], len(c.Policies))[:len(c.Policies)]
	ranking := c.headline[0]
	for p := range all {
		means, row := all[p].means[:0], c.row(point, p, ranking)
		for m := range c.Metrics {
			means = append(means, c.means.number(c.row(point, p, m)))
		}
		all[p] = standing{means: means, diff: c.diffs.number(row), pHolm: c.pHolms.number(row), gap: c.gapOf(means), hindsight: c.hasHindsight(point, p)}
	}
	if c.folding != nil {
		c.restate(point, all)
	}
	base := all[c.baseline].means[ranking]
	for p := range all {
		s := &all[p]
		s.base, s.score = base, base+s.diff
		if c.incomplete() {
			s.base = c.pairedBase(point, p, *s, base)
		}
		if math.IsNaN(s.score) {
			s.score = s.means[ranking]
		}
		s.score *= direction(c.ranking())
	}
	c.markReferences(all)
	c.markIncomplete(point, all)
	c.markLate(all)
	c.markBest(all)
	return all
}

// pairedBase returns the baseline's mean over the seeds of a policy that has only some of the baseline's.
func (c *comparison) pairedBase(point, policy int, s standing, overAll float64) float64 {
	row := c.row(point, policy, c.headline[0])
	if c.summary.column("pairs").number(row) == c.summary.column("n").number(row) {
		return s.means[c.headline[0]] - s.diff
	}
	return overAll
}

// markReferences leaves hindsight in the ranking only where every policy has it. Even
// there, one that always has it does not compete with those that can be run without.
func (c *comparison) markReferences(all []standing) {
	someLackIt := slices.ContainsFunc(all, func(s standing) bool { return !s.hindsight })
	for p := range all {
		all[p].reference = all[p].hindsight && (someLackIt || c.foresight[p] == c.points && slices.Min(c.foresight) < c.points)
	}
}

// markIncomplete keeps a policy that breaks the rules on some instances from beating one that never does.
func (c *comparison) markIncomplete(point int, all []standing) {
	if c.Infeasible == 0 || c.Finished < c.Trials {
		return
	}
	n := func(policy int) float64 { return c.summary.column("n").number(c.row(point, policy, c.headline[0])) }
	most := 0.0
	for p, s := range all {
		if s.ranked() {
			most = max(most, n(p))
		}
	}
	for p, s := range all {
		all[p].incomplete = s.ranked() && n(p) < most
		all[p].late = all[p].incomplete
	}
}

// markLate allows no lateness if some policy has none. Where all are late, the
// instance is at fault, and it allows as much as the baseline has.
func (c *comparison) markLate(all []standing) {
	if c.missed < 0 {
		return
	}
	var missed extent
	for _, s := range all {
		if s.ranked() {
			missed.add(s.means[c.missed])
		}
	}
	allowed := missed.low
	if base := all[c.baseline].means[c.missed]; allowed > solverNoise && base > allowed {
		allowed = base
	}
	for p := range all {
		all[p].late = all[p].incomplete || missed.known && all[p].means[c.missed] > allowed*(1+tieTolerance)+solverNoise
	}
}

func (c *comparison) markBest(all []standing) {
	top := math.Inf(-1)
	for _, s := range all {
		if s.ranked() {
			top = max(top, s.score)
		}
	}
	order := func(a, b standing) int {
		return cmp.Or(c.comparePrices(a.means, b.means), compareRoughly(a.score, b.score))
	}
	best := -1
	for p, s := range all {
		all[p].level = s.ranked() && s.score >= top-max(c.terms.Tie, tieTolerance)*math.Abs(top)
		if all[p].level && (best < 0 || order(s, all[best]) > 0) {
			best = p
		}
	}
	for p, s := range all {
		all[p].best = s.level && order(s, all[best]) >= 0
	}
}

// comparePrices is above zero if the first means are the cheaper.
func (c *comparison) comparePrices(a, b []float64) int {
	for _, m := range c.price {
		sign := direction(c.Metrics[m])
		if order := compareRoughly(sign*a[m], sign*b[m]); order != 0 {
			return order
		}
	}
	return 0
}

// compareRoughly takes figures that differ by rounding, or are unknown, for equal.
func compareRoughly(a, b float64) int {
	if math.Abs(a-b) > tieTolerance*max(math.Abs(a), math.Abs(b)) {
		return cmp.Compare(a, b)
	}
	return 0
}

// gapOf returns the distance from the bound as a share of it. There is none if the bound
// is zero, or lies across zero.
func (c *comparison) gapOf(means []float64) float64 {
	if c.bound < 0 {
		return math.NaN()
	}
	// A solver's error grows with the size of its figures.
	const relativeNoise = 1e-6
	value, bound := means[c.bounded], means[c.bound]
	if math.Abs(value) >= solverNoise && (math.Abs(bound) < relativeNoise*math.Abs(value) || value*bound < 0) {
		return math.NaN()
	}
	return share(direction(c.Metrics[c.bounded])*(bound-value), bound)
}

// share returns part/|whole|, where a figure within the solvers' noise is zero.
func share(part, whole float64) float64 {
	switch {
	case math.Abs(part) < solverNoise:
		return 0
	case math.Abs(whole) < solverNoise:
		return math.NaN()
	}
	return part / math.Abs(whole)
}

// change is a difference as a share of where it started. One that crosses zero, as
// from a loss to a profit, has no share that a person would quote.
func change(diff, from float64) float64 {
	if to := from + diff; from*to < 0 && math.Abs(to) >= solverNoise {
		return math.NaN()
	}
	return share(diff, from)
}
