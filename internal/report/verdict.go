package report

import (
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/wattflow/wattflow/internal/results"
)

// Conclusion is the answer of a results folder.
type Conclusion struct {
	// Best is the winner's name. It is nil if no policy is ranked, or if the
	// objectives of a sweep have different winners.
	Best *string `json:"best"`
	// Verdict is what the terminal prints below the table, with its caveats.
	Verdict string `json:"verdict,omitempty"`
	// Tuned has the value that a search chose for each of its keys.
	Tuned map[string]json.RawMessage `json:"tuned,omitempty"`
}

// Conclude returns the winner and the verdict of a results folder.
func Conclude(folder string) (conclusion Conclusion, err error) {
	err = compare(folder, nil, func(c *comparison) error {
		var sentences, winners []string
		for _, part := range c.judged().parts {
			sentences = append(sentences, part.verdict())
			if part.survey.points > 0 {
				winners = append(winners, c.Policies[part.variant(part.leaders()[0]).policy])
			}
		}
		if winners = slices.Compact(winners); len(winners) == 1 {
			conclusion.Best = &winners[0]
		}
		if c.Tuning != nil {
			conclusion.Tuned = c.Tuning.Values
		}
		conclusion.Verdict = joined(joined(sentences...), c.tuningFinding(), joined(c.caveats()...))
		return nil
	})
	return conclusion, err
}

// verdict says which policy is best, by how much, how surely, how far from the
// bound and at what price; and which policies were not ranked.
func (c *comparison) verdict() string {
	switch {
	case c.Finished == 0:
		return "No trial is finished, so there is nothing to compare."
	case c.Finished == c.Failed:
		return "Every trial failed or was infeasible, so there is nothing to compare."
	case c.survey.points == 0 && c.survey.unranked:
		return "No policy that could be run gave a result, so there is no winner."
	case c.survey.points == 0:
		return fmt.Sprintf("%s is null in every trial, so the policies are not ranked.", c.ranking().Name)
	}
	var finding string
	switch {
	case c.onePoint():
		finding = c.pointFinding()
	case len(c.Policies) == 1:
		finding = c.span(0)
	default:
		finding = c.sweepFinding()
	}
	if c.part >= 0 {
		finding = "Where the objective is " + c.objectiveName() + ", " + finding
	}
	return joined(finding, c.overstatement(), c.selection(), c.meaning(), c.priceOfLead(), c.references(), c.latecomers(), c.lateLead())
}

// onePoint reports whether the verdict rests on one point, any others being set aside.
func (c *comparison) onePoint() bool { return c.survey.covered-c.survey.aside == 1 }

// objectiveName tells one objective of a sweep from the others.
func (c *comparison) objectiveName() string {
	if unit := c.unit(c.headline[0]); unitEnding(c.ranking().Name) == "" && unit != "" {
		return "in " + unit
	}
	return c.ranking().Name
}

func (c *comparison) names(policies []int) string {
	names := make([]string, len(policies))
	for i, p := range policies {
		names[i] = c.policy(p)
	}
	return listed(names)
}

func (c *comparison) superlative() string {
	if direction(c.ranking()) < 0 {
		return "lowest " + c.ranking().Name
	}
	return "highest " + c.ranking().Name
}

// title is what the leaders have: the superlative, unless a policy that is not ranked may pass them.
func (c *comparison) title() string {
	if c.survey.aside > 0 || len(c.policiesWhere(func(_ int, r record) bool { return r.reference+r.late > 0 })) > 0 {
		return c.superlative() + " of the ranked policies"
	}
	return c.superlative()
}

// amount writes a figure of a metric as the table of means does, with its unit.
func (c *comparison) amount(metric int, x float64) string {
	return withUnit(digitsOf(c.Policies, func(p int) float64 { return c.mean(p, metric) }), x, c.unit(metric))
}

func (c *comparison) meanOf(policy, metric int) string {
	return c.amount(metric, c.mean(policy, metric))
}

func (c *comparison) pointFinding() string {
	leaders := c.leaders()
	lead, value := leaders[0], c.meanOf(leaders[0], c.headline[0])
	var sentence string
	switch {
	case c.survey.policies[lead].onPrice > 0:
		level := c.policiesWhere(func(_ int, r record) bool { return r.level > r.best })
		sentence = fmt.Sprintf("%s %s on price, being level with %s%s for the %s, at %s",
			c.names(leaders), agreeing(leaders, "wins", "win"), c.names(level), c.tieMargin(), c.title(), value)
	case len(leaders) > 1:
		sentence = fmt.Sprintf("%s tie for the %s, %s", c.names(leaders), c.title(), value)
	case len(c.policiesWhere(func(_ int, r record) bool { return r.means[c.headline[0]].N > 0 })) == 1:
		sentence = fmt.Sprintf("%s reaches %s %s", c.policy(lead), c.ranking().Name, value)
	case count(c.standings(c.survey.first, nil), standing.ranked) == 1:
		sentence = fmt.Sprintf("%s is the only policy that is ranked, and reaches %s %s", c.policy(lead), c.ranking().Name, value)
	default:
		sentence = fmt.Sprintf("%s has the %s, %s", c.policy(lead), c.title(), value)
		if near := c.justBehind(lead); len(near) > 0 {
			sentence += fmt.Sprintf(" (with %s within %g%% of it)", c.names(near), 100*nearMiss)
		}
	}
	if clauses := c.clauses(lead); clauses != "" {
		sentence += ": " + clauses
	}
	return sentence + "."
}

func (c *comparison) tieMargin() string {
	if c.terms.Tie == 0 {
		return ""
	}
	return fmt.Sprintf(" (to within %g%%)", 100*c.terms.Tie)
}

// nearMiss is a lead so small that naming only the best would mislead.
const nearMiss = 0.001

func (c *comparison) justBehind(lead int) (near []int) {
	all := c.standings(c.survey.first, nil)
	for p, s := range all {
		if s.ranked() && !s.best && p != c.rival() && all[lead].score-s.score <= nearMiss*math.Abs(all[lead].score) {
			near = append(near, p)
		}
	}
	return near
}

func (c *comparison) sweepFinding() string {
	leaders := c.leaders()
	lead := c.survey.policies[leaders[0]]
	where := somePoints(lead.best, c.survey.points)
	var claim string
	switch {
	case lead.onPrice > 0:
		claim = agreeing(leaders, "is", "are each") + " best in " + c.ranking().Name
		where += english.Sprintf(", at %d of them by its price in a tie%s", lead.onPrice, c.tieMargin())
	case lead.level > lead.best: // it may have the best figure at a point that it lost on price
		claim = agreeing(leaders, "is", "are each") + " best in " + c.ranking().Name + " and its price"
	case len(leaders) > 1 && lead.alone > 0:
		claim = "each have the " + c.title()
	case len(leaders) > 1:
		claim = "tie for the " + c.title()
	case lead.alone < lead.best:
		claim = "has or shares the " + c.title()
	default:
		claim = "has the " + c.title()
	}
	sentence := fmt.Sprintf("%s %s at %s; %s mean over the points is %s", c.names(leaders), claim, where,
		agreeing(leaders, "its", c.policy(leaders[0])+"'s"), c.meanOf(leaders[0], c.headline[0]))
	if clauses := c.clauses(leaders[0]); clauses != "" {
		sentence += ": " + clauses
	}
	return sentence + "."
}

// somePoints writes "3 of 5 points", in words where it is all or none.
func somePoints(some, all int) string {
	switch {
	case some == 0:
		return english.Sprintf("none of the %s", counted(all, "point"))
	case some < all:
		return english.Sprintf("%d of %s", some, counted(all, "point"))
	case all == 1:
		return "the one point"
	case all == 2:
		return "both points"
	}
	return "all " + counted(all, "point")
}

// rival returns the policy that the winner is measured against: the baseline, or
// the runner-up if the baseline wins. It is -1 if there is none.
func (c *comparison) rival() int {
	lead := c.leaders()[0]
	switch {
	case lead == c.baseline:
		return c.runnerUp()
	case c.survey.policies[lead].diff.N == 0:
		return -1
	}
	return c.baseline
}

// lead returns the winner less its rival, and the rival's mean over the same pairs.
// Only differences from the baseline are tested, so tested is whichever is not that.
func (c *comparison) lead() (diff, from float64, tested int) {
	if rival := c.rival(); rival != c.baseline {
		r := c.survey.policies[rival]
		return -r.diff.Mean(), r.base.Mean() + r.diff.Mean(), rival
	}
	r := c.survey.policies[c.leaders()[0]]
	return r.diff.Mean(), r.base.Mean(), c.leaders()[0]
}

func (c *comparison) clauses(lead int) string {
	clauses := c.margins(lead)
	if distance := c.fromBound(lead); distance != "" {
		clauses = append(clauses, distance)
	}
	return strings.Join(clauses, ", and ")
}

func (c *comparison) margin() string {
	diff, from, tested := c.lead()
	ranking, rival := c.headline[0], c.rival()
	other := c.policy(rival) + "'s " + c.amount(ranking, from)
	if !c.finishedWithBaseline(tested) {
		other = c.policy(rival) + " on the trials that both finished"
	}
	if math.Abs(change(diff, from)) < leastShare {
		return c.distance(diff, from, other)
	}
	return c.distance(diff, from, other) + c.certainty(tested)
}

// distance writes a difference in the ranking metric from another's figure.
func (c *comparison) distance(diff, from float64, other string) string {
	side, size := " above ", math.Abs(change(diff, from))
	if diff < 0 {
		side = " below "
	}
	switch {
	case size < leastShare:
		return "level with " + other
	case math.IsNaN(size):
		return c.amount(c.headline[0], math.Abs(diff)) + side + other
	}
	return percent(size) + side + other
}

// certainty says how sure the winner's lead is, from a policy's tests against the baseline.
func (c *comparison) certainty(tested int) string {
	r, reversed := c.survey.policies[tested], tested != c.leaders()[0]
	if r.tested == 0 {
		switch {
		case c.Runs() == 1:
			return " (one seed, so untested)"
		case c.oneInstance():
			return " (no significance is claimed: " + results.NoteOneInstance + ")"
		}
		return " (no significance is claimed: " + plain(c.evidence(r.top, tested).note) + ")"
	}
	if c.onePoint() {
		return c.pointCertainty(tested, reversed)
	}
	better, worse := r.better, r.worse
	if reversed {
		better, worse = worse, better
	}
	text := " (significantly better at " + somePoints(better, r.tested)
	if r.tested < c.survey.points {
		text += " that could be tested"
	}
	if worse > 0 {
		text += english.Sprintf(", worse at %d", worse)
	}
	return text + ")"
}

func (c *comparison) pointCertainty(tested int, reversed bool) string {
	e, pHolm := c.evidence(c.survey.first, tested), c.standings(c.survey.first, nil)[tested].pHolm
	wins, losses, word := e.wins, e.losses, "better"
	if reversed {
		wins, losses = losses, wins
	}
	if diff, _, _ := c.lead(); direction(c.ranking())*diff < 0 {
		wins, word = losses, "worse"
	}
	p := strings.Replace("p = "+pValue(pHolm), "= <", "< ", 1)
	if pHolm >= significance {
		p += ", not significant"
	}
	return english.Sprintf(" (%s on %.0f of %s, %s)", word, wins, counted(int(e.wins+e.ties+e.losses), c.replicate()), p)
}

func (c *comparison) fromBound(policy int) string {
	if c.bound < 0 {
		return ""
	}
	bound, means := "the bound", c.survey.policies[policy].averages()
	if c.bounded != c.headline[0] {
		bound += " on " + c.Metrics[c.bounded].Name
	}
	switch gap, distance := c.gapOf(means), math.Abs(means[c.bounded]-means[c.bound]); {
	case math.IsNaN(distance):
		return ""
	case math.IsNaN(gap):
		return c.amount(c.bounded, distance) + " from " + bound + ", which is " + c.amount(c.bounded, means[c.bound])
	case math.Abs(gap) < leastShare:
		return "at " + bound
	default:
		return percent(gap) + " from " + bound
	}
}

// span says where in the sweep a policy does best and worst.
func (c *comparison) span(policy int) string {
	r, sign, unit := c.survey.policies[policy], direction(c.ranking()), c.unit(c.headline[0])
	best, worst, d := sign*r.scores.high, sign*r.scores.low, digitsFor(r.scores.high, r.scores.low)
	where := ""
	if c.foresight[policy] > 0 && c.foresight[policy] < c.points {
		where = " without hindsight"
	}
	switch {
	case !r.scores.known:
		return fmt.Sprintf("%s gives no value%s.", c.policy(policy), where)
	case compareRoughly(best, worst) == 0:
		return fmt.Sprintf("%s reaches %s %s at every point that gives a value%s.", c.policy(policy), c.ranking().Name, withUnit(d, best, unit), where)
	}
	return fmt.Sprintf("%s has its %s%s, %s, at %s; its worst is %s, at %s.", c.policy(policy), c.superlative(), where,
		withUnit(d, best, unit), c.settings(r.top, -1), withUnit(d, worst, unit), c.settings(r.bottom, -1))
}
