package report

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/wattflow/wattflow/internal/results"
	"github.com/wattflow/wattflow/internal/study"
)

// meaning says what the objective adds up, and so what the winner's lead is a share of.
func (c *comparison) meaning() string {
	if c.terms.Meaning == "" || c.ranking().Name != c.terms.Objective {
		return ""
	}
	if c.rival() >= 0 {
		if diff, from, _ := c.lead(); math.Abs(change(diff, from)) >= leastShare {
			return "Percentages are of " + plain(c.terms.Meaning) + "."
		}
	}
	if c.unit(c.headline[0]) == "" {
		return "" // a ratio is not the amount that the meaning names
	}
	return "Here " + c.ranking().Name + " is " + plain(c.terms.Meaning) + "."
}

// priceOfLead sets the winner's price beside that of its rival, and of a policy that lost to it on price.
func (c *comparison) priceOfLead() string {
	lead := c.leaders()[0]
	var others []int
	if rival := c.rival(); rival >= 0 {
		others = append(others, rival)
	}
	if c.survey.policies[lead].onPrice > 0 && c.onePoint() {
		level := c.policiesWhere(func(p int, r record) bool { return r.level > r.best && !slices.Contains(others, p) })
		others = append(others, level[:min(len(level), 2)]...)
	}
	var parts []string
	for _, m := range c.telling(c.price) {
		if m == c.missed && c.mean(lead, m) == 0 && !slices.ContainsFunc(others, func(p int) bool { return c.mean(p, m) != 0 }) {
			continue // only policies that are not ranked pay it
		}
		var against []string
		for _, p := range others {
			if c.Failed == 0 || c.finishedWithBaseline(lead) && c.finishedWithBaseline(p) {
				against = append(against, c.meanOf(p, m)+" for "+c.policy(p))
			}
		}
		part := "in " + c.Metrics[m].Name + " is " + c.meanOf(lead, m)
		if len(against) > 0 {
			part += ", against " + listed(against)
		}
		parts = append(parts, part)
	}
	if len(parts) == 0 {
		return ""
	}
	return c.policy(lead) + "'s price " + strings.Join(parts, "; its price ") + "."
}

// finishedWithBaseline reports whether a policy's means are over the same trials as the baseline's.
func (c *comparison) finishedWithBaseline(policy int) bool {
	r, ranking := c.survey.policies[policy], c.headline[0]
	return policy == c.baseline ||
		compareRoughly(r.base.Mean(), c.mean(c.baseline, ranking)) == 0 && compareRoughly(r.base.Mean()+r.diff.Mean(), c.mean(policy, ranking)) == 0
}

func (c *comparison) references() string {
	var sentences []string
	s := c.survey
	switch references := c.policiesWhere(func(_ int, r record) bool { return r.reference > 0 }); {
	case len(references) == 1 && s.policies[references[0]].means[c.headline[0]].N > 0:
		sentences = append(sentences, fmt.Sprintf("%s has hindsight, so its %s is only a reference.", c.names(references), c.meanOf(references[0], c.headline[0])))
	case len(references) > 1:
		sentences = append(sentences, c.names(references)+" have hindsight, so they are only references.")
	}
	if s.aside > 0 && len(c.Policies) > 1 {
		sentences = append(sentences, "This leaves out "+counted(s.aside, "point")+" at which the sweep gives some of the policies hindsight.")
	}
	switch {
	case s.foreseen == s.points:
		sentences = append(sentences, "Every policy has hindsight here, so none could be run as it is.")
	case s.foreseen > 0:
		sentences = append(sentences, english.Sprintf("At %d of the %d points, every policy has hindsight.", s.foreseen, s.points))
	}
	return joined(sentences...)
}

func (c *comparison) latecomers() string {
	when := ", since"
	if c.survey.covered > 1 {
		when = " at the points where"
	}
	var sentences []string
	if late := c.policiesWhere(func(_ int, r record) bool { return r.late > r.incomplete }); len(late) > 0 {
		sentences = append(sentences, fmt.Sprintf("%s %s not ranked%s %s more work late or undone than the rest (%s).", c.names(late),
			agreeing(late, "is", "are"), when, agreeing(late, "it leaves", "they leave"), c.Metrics[c.missed].Name))
	}
	if some := c.policiesWhere(func(_ int, r record) bool { return r.incomplete > 0 }); len(some) > 0 {
		sentences = append(sentences, fmt.Sprintf("%s %s not ranked%s more of %s trials were infeasible or failed than of the rest.", c.names(some),
			agreeing(some, "is", "are"), when, agreeing(some, "its", "their")))
	}
	return joined(sentences...)
}

// lateLead says that even the winner leaves work late, unless its price has said so.
func (c *comparison) lateLead() string {
	lead := c.leaders()[0]
	if c.missed < 0 || slices.Contains(c.price, c.missed) || !(c.mean(lead, c.missed) > solverNoise) {
		return ""
	}
	against := ""
	if rival := c.rival(); rival >= 0 {
		against = ", against " + c.meanOf(rival, c.missed) + " for " + c.policy(rival)
	}
	return fmt.Sprintf("%s leaves work late or undone: its %s is %s%s.", c.policy(lead), c.Metrics[c.missed].Name, c.meanOf(lead, c.missed), against)
}

// oneInstance reports whether there were several runs, and all met the same instance.
func (c *comparison) oneInstance() bool { return c.Instances == 1 && c.Runs() > 1 }

// replicate names what the summary's n counts.
func (c *comparison) replicate() string {
	switch {
	case len(c.Repeat) == 0 && c.Replicates() == c.Seeds:
		return "seed"
	case c.oneInstance():
		return "run"
	}
	return "instance"
}

// replicates says what the means and their intervals are over.
func (c *comparison) replicates() string {
	text := counted(c.Seeds, "seed")
	if len(c.Repeat) > 0 {
		var keys []string
		for _, axis := range c.Repeat {
			keys = append(keys, plain(axis.Key))
		}
		text = counted(c.RepeatPoints, "setting") + " of " + listed(keys)
		if c.Seeds > 1 {
			text += ", with " + counted(c.Seeds, "seed") + " each"
		}
	}
	switch {
	case c.oneInstance():
		return text + " on one instance"
	case c.replicate() == "instance":
		return counted(c.Replicates(), "instance") + " (" + text + ")"
	case c.Instances > 1:
		return text + ", each with its own instance"
	}
	return text
}

// caveats returns what limits every verdict of the folder.
func (c *comparison) caveats() []string {
	var caveats []string
	if c.Failed > 0 {
		caveats = append(caveats, english.Sprintf("%d of %s failed or were infeasible. Means leave them out, "+
			"and no significance is claimed where they are missing.", c.Failed, counted(c.Trials, "trial")))
	}
	switch {
	case c.oneInstance() && len(c.Repeat) > 0:
		caveats = append(caveats, "The instance never varied, so the intervals say nothing of any other.")
	case c.oneInstance() && c.terms.Chance != "":
		caveats = append(caveats, "The instance never varied: seeds change at most "+plain(c.terms.Chance)+", and the intervals cover only that.")
	}
	caveats = append(caveats, c.studysCaveats()...)
	if i := slices.IndexFunc(c.Terms, func(t results.Terms) bool { return t.Incomparable != "" }); i >= 0 {
		caveats = append(caveats, fmt.Sprintf("The policies' own parameters give %s different meanings, so they are ranked by %s.",
			plain(c.Terms[i].Incomparable), plain(c.Terms[i].Objective)))
	}
	if len(c.Assumed) > 0 {
		caveats = append(caveats, "Assumed, since the spec does not give them: "+plain(strings.Join(c.Assumed, "; "))+".")
	}
	if c.hindsight.table == nil {
		caveats = append(caveats, "These results do not record hindsight, prices or whether the instance varied; `starter run` writes them anew.")
	}
	return caveats
}

// studysCaveats gives a caveat once, though each point may have its own figures in it.
func (c *comparison) studysCaveats() (caveats []string) {
	var kinds catalog
	alike := map[int][]string{}
	for _, note := range c.Assumptions {
		if caveat, ok := strings.CutPrefix(note, study.CaveatPrefix); ok {
			kind := kinds.number(study.NoteKind(caveat))
			alike[kind] = append(alike[kind], plain(caveat))
		}
	}
	for kind := range kinds.names {
		if len(alike[kind]) > 1 {
			caveats = append(caveats, "Caveat, with the figures of one point among several: "+alike[kind][0]+".")
		} else {
			caveats = append(caveats, "Caveat: "+alike[kind][0]+".")
		}
	}
	return caveats
}

// remarks returns what a reader of the page should also know: the runner-up or the
// best point, and where else the winner does worse than the baseline.
func (c *comparison) remarks() string {
	if c.survey.points == 0 || len(c.Policies) == 1 {
		return ""
	}
	lead, remark := c.leaders()[0], ""
	if next := c.runnerUp(); !c.onePoint() {
		remark = c.span(lead)
	} else if next >= 0 && next != c.rival() && c.survey.policies[next].level == 0 {
		remark = fmt.Sprintf("Next is %s, with %s.", c.policy(next), c.meanOf(next, c.headline[0]))
	}
	var worse []string
	for _, m := range c.headline[1+len(c.price):] {
		own, base := c.meanOf(lead, m), c.meanOf(c.baseline, m)
		if metric := c.Metrics[m]; metric.Better != "" && direction(metric)*(c.mean(lead, m)-c.mean(c.baseline, m)) < 0 && own != base {
			worse = append(worse, fmt.Sprintf("%s (%s against %s)", metric.Name, own, base))
		}
	}
	if len(worse) == 0 {
		return remark
	}
	return joined(remark, fmt.Sprintf("%s does worse than %s in %s.", c.policy(lead), c.policy(c.baseline), listed(worse)))
}
