package report

import (
	"fmt"
	"math"
	"slices"

	"github.com/wattflow/wattflow/internal/results"
)

// tuningFinding says what the search found, and whether the comparison is a fair test of it.
func (c *comparison) tuningFinding() string {
	t := c.Tuning
	if t == nil {
		return ""
	}
	policy, points := plain(t.Policy), counted(t.Points, "point")
	switch {
	case t.Unfinished:
		points = english.Sprintf("%d of %d points so far", t.Points, t.Budget)
	case t.Points < t.Budget:
		points = "all " + points + " of its space"
	}
	if t.Failed > 0 {
		points += english.Sprintf(" (%d gave no result)", t.Failed)
	}
	if t.Objective == nil {
		return fmt.Sprintf("%s is not tuned: it has no result after %s.", policy, points)
	}
	d := digitsFor(*t.Objective)
	found := fmt.Sprintf("%s was tuned over %s, and reached a mean %s of %s", policy, points, plain(t.Metric), d.format(*t.Objective))
	if t.Limit != nil && !t.BreaksLimit {
		found += " with " + describeLimit(t.Limit)
	}
	if !t.InSample {
		found += " on " + plain(t.Seen)
	}
	if t.Untuned != nil {
		found += ", against " + d.format(*t.Untuned) + " as the spec has it"
	}
	test := fmt.Sprintf("The policies are compared on %s, which tuning did not see.", plain(t.Unseen))
	if t.InSample {
		test = fmt.Sprintf("Its figure is in-sample, since %s, so it may do worse on other data.", t.WhyInSample)
	}
	return joined(found+".", test, c.brokenLimit())
}

func describeLimit(limit *results.Limit) string {
	switch metric := plain(limit.Metric); {
	case limit.Min == nil:
		return metric + " at most " + exact(*limit.Max)
	case limit.Max == nil:
		return metric + " at least " + exact(*limit.Min)
	default:
		return metric + " from " + exact(*limit.Min) + " to " + exact(*limit.Max)
	}
}

// brokenLimit says that no point met the limit, or that the tuned policy breaks it in the comparison.
func (c *comparison) brokenLimit() string {
	t := c.Tuning
	if t.Limit == nil {
		return ""
	}
	if t.BreaksLimit {
		return "No point had " + describeLimit(t.Limit) + ", so the nearest was taken."
	}
	policy, metric := slices.Index(c.Policies, t.Policy), c.metric(t.Limit.Metric)
	if policy < 0 || metric < 0 || t.InSample {
		return ""
	}
	mean := 0.0
	for point := range c.points {
		mean += c.means.number(c.row(point, policy, metric)) / float64(c.points)
	}
	if math.IsNaN(mean) || t.Limit.Holds(mean) {
		return ""
	}
	return fmt.Sprintf("There it breaks the limit: its mean %s is %s.", plain(t.Limit.Metric), figure(mean))
}

// tuningBlocks returns the finding for a terminal, and the tuned policy on one line, so that it can be pasted.
func (c *comparison) tuningBlocks() (blocks []string) {
	if c.Tuning == nil {
		return nil
	}
	if blocks = []string{wrapped(c.tuningFinding())}; c.Tuning.Entry != "" {
		blocks = append(blocks, "The tuned policy, for a spec's policies:\n  - "+plain(c.Tuning.Entry)+"\n")
	}
	return blocks
}
