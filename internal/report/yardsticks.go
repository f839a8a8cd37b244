package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
)

// muchLess is the share of the gain on the rival below which the gain on a yardstick leads the verdict.
const muchLess = 0.75

// yardstick is a further baseline, with its objective and the winner's less that.
type yardstick struct {
	name       string
	metric     int
	from, diff float64
}

// yardsticks returns those that have a figure and are not the winner or its rival, the hardest first.
func (c *comparison) yardsticks(lead int) (all []yardstick) {
	for _, y := range c.terms.Yardsticks {
		metric, rival := c.metric(y.Metric), c.rival()
		if metric < 0 || c.ranking().Name != c.terms.Objective || y.Name == c.Policies[lead] || rival >= 0 && y.Name == c.Policies[rival] {
			continue
		}
		if from := c.mean(lead, metric); !math.IsNaN(from) {
			all = append(all, yardstick{plain(y.Name), metric, from, c.mean(lead, c.headline[0]) - from})
		}
	}
	sign := direction(c.ranking())
	slices.SortStableFunc(all, func(a, b yardstick) int { return cmp.Compare(sign*a.diff, sign*b.diff) })
	return all
}

// amountBeside writes a figure with the digits that tell a yardstick from the winner. It need not be a policy of the table.
func (c *comparison) amountBeside(y yardstick, x float64) string {
	return withUnit(digitsFor(y.from, y.from+y.diff), x, c.unit(c.headline[0]))
}

// flattered reports whether the winner gains much less on a yardstick than on the baseline.
func (c *comparison) flattered(lead int) bool {
	all := c.yardsticks(lead)
	if len(all) == 0 || c.rival() != c.baseline {
		return false
	}
	diff, from, _ := c.lead()
	sign := direction(c.ranking())
	return sign*diff > leastShare*math.Abs(from) && sign*all[0].diff < muchLess*sign*diff
}

// fairer returns the yardstick that tables and charts measure against, if the baseline flatters the winner.
func (c *comparison) fairer() (yardstick, bool) {
	for _, part := range append([]*comparison{c}, c.parts...) {
		if lead := part.leaders()[0]; len(part.parts) <= 1 && part.survey.points > 0 && part.flattered(lead) {
			return part.yardsticks(lead)[0], true
		}
	}
	return yardstick{}, false
}

// fairerColumn stands in a table for the comparisons with a baseline that flatters.
const fairerColumn = "vs yardstick"

func (c *comparison) fairerField(mean func(policy, metric int) float64) field {
	y, _ := c.fairer()
	d := digitsOf(c.Policies, func(p int) float64 { return mean(p, c.headline[0]) })
	return c.field("vs "+y.name, func(p int) string {
		if c.policy(p) == y.name {
			return ""
		}
		return changeCell(d, mean(p, c.headline[0])-mean(p, y.metric), mean(p, y.metric))
	})
}

// margins sets the winner against its rival and each yardstick. A rival that flatters it is left to overstatement.
func (c *comparison) margins(lead int) (clauses []string) {
	if c.rival() >= 0 && !c.flattered(lead) {
		clauses = append(clauses, c.margin())
	}
	for _, y := range c.yardsticks(lead) {
		clauses = append(clauses, c.distance(y.diff, y.from, y.name+"'s "+c.amountBeside(y, y.from)))
	}
	return clauses
}

// overstatement gives the gain on a baseline that flatters the winner, and says why it does not count.
func (c *comparison) overstatement() string {
	lead := c.leaders()[0]
	if len(c.Policies) == 1 || !c.flattered(lead) {
		return ""
	}
	diff, from, _ := c.lead()
	ranking, hardest := c.headline[0], c.yardsticks(lead)[0]
	return fmt.Sprintf("It gains %s on %s's %s, but that overstates it: %s already does %s better than %[2]s.",
		c.amount(ranking, math.Abs(diff)), c.policy(c.baseline), c.amount(ranking, from), hardest.name, c.amountBeside(hardest, math.Abs(hardest.from-from)))
}
