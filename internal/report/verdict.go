package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
)

// verdict says in one sentence which policy is best, by how much, how surely and
// how far from the bound.
func (c *comparison) verdict() string {
	switch {
	case c.Finished == 0:
		return "No trial is finished, so there is nothing to compare."
	case c.Finished == c.Failed:
		return "Every trial failed or was infeasible, so there is nothing to compare."
	case c.survey.points == 0:
		return fmt.Sprintf("%s is null in every trial, so the policies are not ranked.", c.ranking().Name)
	case c.points == 1:
		return c.pointVerdict()
	}
	return c.sweepVerdict()
}

// leaders returns the policies that are best most often: by their mean change from
// the baseline, and the baseline last.
func (c *comparison) leaders() []int {
	most := slices.MaxFunc(c.survey.policies, func(a, b record) int { return cmp.Compare(a.best, b.best) }).best
	var leaders []int
	for p, r := range c.survey.policies {
		if r.best == most && p != c.baseline {
			leaders = append(leaders, p)
		}
	}
	if c.points > 1 {
		slices.SortStableFunc(leaders, func(a, b int) int { return cmp.Compare(c.gain(b), c.gain(a)) })
	}
	if c.survey.policies[c.baseline].best == most {
		leaders = append(leaders, c.baseline)
	}
	return leaders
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

// runnerUp returns the best of the policies that are not best, or -1.
func (c *comparison) runnerUp(all []standing) int {
	next := -1
	for p, s := range all {
		if score := c.score(all, p); !s.best && !math.IsNaN(score) && (next < 0 || score > c.score(all, next)) {
			next = p
		}
	}
	return next
}

func (c *comparison) pointVerdict() string {
	all, leaders := c.standings(0, nil), c.leaders()
	lead, next := all[leaders[0]], c.runnerUp(all)
	value := figure(lead.means[c.headline[0]])
	var sentence string
	switch {
	case len(leaders) > 1:
		sentence = fmt.Sprintf("%s tie for the %s, %s", c.names(leaders), c.superlative(), value)
	case next < 0:
		sentence = fmt.Sprintf("%s reaches %s %s", c.names(leaders), c.ranking().Name, value)
	default:
		sentence = fmt.Sprintf("%s has the %s, %s", c.names(leaders), c.superlative(), value)
	}
	if near := c.justBehind(all, leaders[0]); len(near) > 0 {
		sentence += fmt.Sprintf(" (with %s within %s of it)", c.names(near), percent(nearTie))
	}
	var clauses []string
	switch {
	case !all[c.baseline].best && !math.IsNaN(lead.diff):
		clauses = append(clauses, margin(lead.diff, lead.change, c.policy(c.baseline))+c.certainty(leaders[0], lead))
	case all[c.baseline].best && next >= 0 && !math.IsNaN(all[next].diff):
		diff := -all[next].diff
		clauses = append(clauses, margin(diff, share(diff, all[next].means[c.headline[0]]), c.policy(next))+c.certainty(next, all[next]))
	}
	if !math.IsNaN(lead.gap) {
		clauses = append(clauses, c.fromBound(lead.gap))
	}
	if len(clauses) > 0 {
		sentence += ": " + strings.Join(clauses, ", and ")
	}
	return sentence + "."
}

// nearTie is a lead so small that naming only the best would mislead.
const nearTie = 0.001

func (c *comparison) justBehind(all []standing, leader int) []int {
	var near []int
	top := c.score(all, leader)
	for p, s := range all {
		if !s.best && p != c.baseline && !all[c.baseline].best && top-c.score(all, p) <= nearTie*math.Abs(top) {
			near = append(near, p)
		}
	}
	return near
}

// margin is a share, unless that is one of zero.
func margin(diff, change float64, rival string) string {
	amount := percent(math.Abs(change))
	if math.IsNaN(change) {
		amount = figure(math.Abs(diff))
	}
	if diff == 0 {
		return "level with " + rival
	}
	if diff < 0 {
		return amount + " below " + rival
	}
	return amount + " above " + rival
}

// certainty says how sure a policy's difference from the baseline is.
func (c *comparison) certainty(policy int, s standing) string {
	if math.IsNaN(s.pHolm) {
		return c.untested(0, policy)
	}
	e := c.evidence(0, policy)
	wins, p := e.wins, "p = "+pValue(s.pHolm)
	if !s.best {
		wins = e.losses
	}
	if p = strings.Replace(p, "= <", "< ", 1); s.pHolm >= significance {
		p += ", not significant"
	}
	return english.Sprintf(" (better on %.0f of %.0f seeds, %s)", wins, e.wins+e.ties+e.losses, p)
}

func (c *comparison) fromBound(gap float64) string {
	bound := "the bound"
	if c.bounded != c.headline[0] {
		bound += " on " + c.Metrics[c.bounded].Name
	}
	if math.Abs(gap) < tieTolerance {
		return "at " + bound
	}
	return percent(gap) + " from " + bound
}

func (c *comparison) sweepVerdict() string {
	leaders := c.leaders()
	lead := c.survey.policies[leaders[0]]
	if len(c.Policies) == 1 {
		return c.span(0)
	}
	verb, where := "has the", english.Sprintf("%d of %s", lead.best, counted(c.survey.points, "point"))
	switch {
	case len(leaders) > 1 && lead.alone > 0:
		verb = "each have the"
	case len(leaders) > 1:
		verb = "tie for the"
	case lead.alone < lead.best:
		verb = "has or shares the"
	}
	if lead.best == c.survey.points && lead.best > 1 {
		where = "all " + counted(lead.best, "point")
	}
	sentence := fmt.Sprintf("%s %s %s at %s", c.names(leaders), verb, c.superlative(), where)
	var clauses []string
	if change := lead.change.Mean(); leaders[0] != c.baseline && !math.IsNaN(change) {
		clauses = append(clauses, margin(change, change, c.policy(c.baseline))+c.sweepCertainty(leaders[0], lead.better, lead.worse))
	} else if rival := c.challenger(); leaders[0] == c.baseline && rival >= 0 {
		r := c.survey.policies[rival]
		clauses = append(clauses, margin(r.reverse.Mean(), r.reverse.Mean(), c.policy(rival))+c.sweepCertainty(rival, r.worse, r.better))
	}
	if lead.gap.N > 0 {
		clauses = append(clauses, c.fromBound(lead.gap.Mean()))
	}
	if len(clauses) > 0 {
		sentence += fmt.Sprintf("; on average %s is %s", c.subject(leaders), strings.Join(clauses, ", and "))
	}
	return sentence + "."
}

func (c *comparison) subject(leaders []int) string {
	if len(leaders) == 1 {
		return "it"
	}
	return c.policy(leaders[0])
}

// challenger returns the policy that does best against the baseline over the sweep, or -1.
func (c *comparison) challenger() int {
	best := -1
	for p, r := range c.survey.policies {
		if p != c.baseline && r.reverse.N > 0 && (best < 0 || c.gain(p) > c.gain(best)) {
			best = p
		}
	}
	return best
}

// gain is a policy's mean change from the baseline, in the good direction.
func (c *comparison) gain(policy int) float64 {
	return direction(c.ranking()) * c.survey.policies[policy].change.Mean()
}

// sweepCertainty counts the leader's significant wins and losses, in the tests of a policy against the baseline.
func (c *comparison) sweepCertainty(policy, better, worse int) string {
	r := c.survey.policies[policy]
	if r.tested == 0 {
		return c.untested(r.top, policy)
	}
	text := english.Sprintf(" (significantly better at %d of %s", better, counted(r.tested, "point"))
	if r.tested < c.points {
		text += " that could be tested"
	}
	if worse > 0 {
		text += english.Sprintf(", worse at %d", worse)
	}
	return text + ")"
}

func (c *comparison) untested(point, policy int) string {
	if c.Seeds == 1 {
		return " (one seed, so untested)"
	}
	return " (no significance is claimed: " + plain(c.evidence(point, policy).note) + ")"
}

// span says where in the sweep a policy does best and worst.
func (c *comparison) span(policy int) string {
	r, sign := c.survey.policies[policy], direction(c.ranking())
	best, worst := figure(sign*r.scores.high), figure(sign*r.scores.low)
	if r.scores.high-r.scores.low <= tieTolerance*math.Abs(r.scores.high) {
		return fmt.Sprintf("%s reaches %s %s at every point that gives a value.", c.policy(policy), c.ranking().Name, best)
	}
	return fmt.Sprintf("%s has its %s, %s, at %s; its worst is %s, at %s.",
		c.policy(policy), c.superlative(), best, c.settings(r.top, -1), worst, c.settings(r.bottom, -1))
}

// remarks returns what a reader of the verdict should also know: the runner-up,
// the best point, and what the leader pays for its lead.
func (c *comparison) remarks() []string {
	if c.survey.points == 0 || len(c.Policies) == 1 {
		return nil
	}
	var remarks []string
	leaders := c.leaders()
	if c.points > 1 {
		remarks = append(remarks, c.span(leaders[0]))
	} else if all := c.standings(0, nil); !all[c.baseline].best {
		if next := c.runnerUp(all); next >= 0 && next != c.baseline {
			remarks = append(remarks, fmt.Sprintf("Next is %s, with %s.", c.policy(next), figure(all[next].means[c.headline[0]])))
		}
	}
	for _, p := range leaders[:min(len(leaders), 3)] {
		if price := c.priceOf(p); price != "" {
			remarks = append(remarks, price)
		}
	}
	return remarks
}

func (c *comparison) priceOf(policy int) string {
	var worse []string
	for i, m := range c.headline[1:] {
		own, base := c.survey.policies[policy].means[i+1].Mean(), c.survey.policies[c.baseline].means[i+1].Mean()
		d := digitsFor(own, base)
		if metric := c.Metrics[m]; metric.Better != "" && direction(metric)*(own-base) < 0 && d.format(own) != d.format(base) {
			worse = append(worse, fmt.Sprintf("%s (%s against %s)", metric.Name, d.format(own), d.format(base)))
		}
	}
	if len(worse) == 0 {
		return ""
	}
	return fmt.Sprintf("%s does worse than %s in %s.", c.policy(policy), c.policy(c.baseline), listed(worse))
}
