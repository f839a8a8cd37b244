package report

import (
	"cmp"
	"math"
	"slices"

	"github.com/wattflow/wattflow/internal/numeric/stats"
)

// wildShare is a change so large that it says only how small the baseline is.
const wildShare = 10

// survey is one pass over the points of a comparison.
type survey struct {
	// Of the covered points, some are set aside, for hindsight. The others are counted in
	// points if some policy is ranked there, and also in foreseen if all have hindsight.
	covered, aside, points, foreseen int
	first                            int // the first of the points
	tested                           bool
	// unranked says that some row of a table needs a word on hindsight or lateness.
	unranked bool
	nonzero  []bool // by metric
	policies []record
}

// record is how one policy did over the sweep.
type record struct {
	means []stats.Sample // of every metric
	// diff and base are the standings', over the points that have both.
	diff, base stats.Sample
	// diffs and changes are the ranges of the points' differences and their shares. wild says that
	// some point has no share worth quoting, its baseline being near zero or across it.
	diffs, changes extent
	wild           bool
	// These count points. best includes ties, and onPrice those that its price broke;
	// better and worse are significant differences from the baseline.
	best, alone, onPrice, level, reference, late, incomplete, tested, better, worse int
	// top and bottom are the points with its best and worst mean, which are scores' ends.
	top, bottom int
	scores      extent
}

func (r record) averages() []float64 {
	averages := make([]float64, len(r.means))
	for m, sample := range r.means {
		averages[m] = sample.Mean()
	}
	return averages
}

func (c *comparison) mean(policy, metric int) float64 {
	return c.survey.policies[policy].means[metric].Mean()
}

// gain is a policy's mean difference from the baseline, in the good direction.
func (c *comparison) gain(policy int) float64 {
	return direction(c.ranking()) * c.survey.policies[policy].diff.Mean()
}

// takeSurvey sets aside the points at which the sweep lends hindsight to only some
// of the policies, so that it raises no mean of a policy that is ranked.
func (c *comparison) takeSurvey() survey {
	if s := c.surveyPoints(true); s.points > 0 || s.aside == 0 {
		return s
	}
	return c.surveyPoints(false)
}

func (c *comparison) surveyPoints(setAside bool) survey {
	s := survey{policies: make([]record, len(c.Policies)), nonzero: make([]bool, len(c.Metrics))}
	for p := range s.policies {
		s.policies[p].means = make([]stats.Sample, len(c.Metrics))
	}
	var all []standing
	for point := range c.eachPoint(c.points) {
		all = c.standings(point, all)
		s.note(all)
		if setAside && c.lendsHindsight(all) {
			s.aside++
			continue
		}
		winners := count(all, func(one standing) bool { return one.best })
		if s.points == 0 {
			s.first = point
		}
		s.points += min(winners, 1)
		if count(all, func(one standing) bool { return one.hindsight }) == len(all) {
			s.foreseen += min(winners, 1)
		}
		for p := range all {
			s.policies[p].add(c, point, all, p, winners)
		}
	}
	return s
}

func count[T any](items []T, holds func(T) bool) (n int) {
	for _, item := range items {
		if holds(item) {
			n++
		}
	}
	return n
}

func (c *comparison) lendsHindsight(all []standing) bool {
	for p, s := range all {
		if s.reference && c.foresight[p] < c.points {
			return true
		}
	}
	return false
}

// note takes what decides the columns of a table.
func (s *survey) note(all []standing) {
	s.covered++
	for _, one := range all {
		s.tested = s.tested || !math.IsNaN(one.pHolm)
		s.unranked = s.unranked || one.hindsight || one.late
		for m, mean := range one.means {
			s.nonzero[m] = s.nonzero[m] || math.Abs(mean) >= solverNoise
		}
	}
}

func (r *record) add(c *comparison, point int, all []standing, policy, winners int) {
	s, sign := all[policy], direction(c.ranking())
	for m, mean := range s.means {
		r.means[m].Add(mean)
	}
	if !math.IsNaN(s.diff) {
		r.diff.Add(s.diff)
		r.base.Add(s.base)
		size := change(s.diff, s.base)
		r.diffs.add(s.diff)
		r.changes.add(size)
		r.wild = r.wild || math.IsNaN(size) || math.Abs(size) >= wildShare
	}
	tally := func(counter *int, holds bool) {
		if holds {
			*counter++
		}
	}
	tally(&r.best, s.best)
	tally(&r.alone, s.best && winners == 1)
	tally(&r.onPrice, s.best && slices.ContainsFunc(all, func(o standing) bool { return o.level && !o.best && compareRoughly(o.score, s.score) >= 0 }))
	tally(&r.level, s.level)
	tally(&r.reference, s.reference)
	tally(&r.late, s.late)
	tally(&r.incomplete, s.incomplete)
	tally(&r.tested, !math.IsNaN(s.pHolm))
	tally(&r.better, s.pHolm < significance && sign*s.diff > 0)
	tally(&r.worse, s.pHolm < significance && sign*s.diff < 0)
	if s.hindsight && c.foresight[policy] < c.points {
		return // its best point must be one that could be run
	}
	score, before := sign*s.means[c.headline[0]], r.scores
	r.scores.add(score)
	if score == r.scores.high && (!before.known || score > before.high) {
		r.top = point
	}
	if score == r.scores.low && (!before.known || score < before.low) {
		r.bottom = point
	}
}

// leaders returns the policies that are best at the most points, the winner first:
// by their mean, then by their price, and then the baseline before the others.
func (c *comparison) leaders() []int {
	records := c.survey.policies
	most := slices.MaxFunc(records, func(a, b record) int { return cmp.Compare(a.best, b.best) }).best
	leaders := slices.DeleteFunc(c.baselineFirst(), func(p int) bool { return records[p].best < most })
	sign := direction(c.ranking())
	slices.SortStableFunc(leaders, func(a, b int) int {
		return cmp.Or(compareRoughly(sign*c.mean(b, c.headline[0]), sign*c.mean(a, c.headline[0])),
			c.comparePrices(records[b].averages(), records[a].averages()))
	})
	return leaders
}

func (c *comparison) baselineFirst() []int {
	return append([]int{c.baseline}, c.policiesWhere(func(p int, _ record) bool { return p != c.baseline })...)
}

func (c *comparison) policiesWhere(holds func(policy int, r record) bool) (policies []int) {
	for p, r := range c.survey.policies {
		if holds(p, r) {
			policies = append(policies, p)
		}
	}
	return policies
}

// runnerUp returns the ranked policy that does best against the baseline, of those that do not lead; or -1.
func (c *comparison) runnerUp() int {
	leaders := c.leaders()
	rest := c.policiesWhere(func(p int, r record) bool {
		return !slices.Contains(leaders, p) && r.diff.N > 0 && r.reference == 0 && r.late < r.diff.N
	})
	if len(rest) == 0 {
		return -1
	}
	return slices.MaxFunc(rest, func(a, b int) int { return cmp.Compare(c.gain(a), c.gain(b)) })
}
