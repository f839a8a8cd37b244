package report

import (
	"math"
	"slices"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/wattflow/wattflow/internal/study"
)

var (
	boundSwatch = swatch{label: "bound", color: ink, mark: study.Dashed}
	dashedInk   = draw.LineStyle{Color: ink, Width: 0.9, Dashes: []vg.Length{3, 2}}
)

// drawn returns the policies that the pictures have colours for: if not all, the
// baseline, the leader and the first others whose colours differ from theirs.
func (c *comparison) drawn() []int {
	policies := []int{c.baseline}
	if leader := c.leaders()[0]; leader != c.baseline {
		policies = append(policies, leader)
	}
	for p := range c.Policies {
		if !slices.ContainsFunc(policies, func(q int) bool { return policyColor(p) == policyColor(q) }) {
			policies = append(policies, p)
		}
	}
	slices.Sort(policies)
	return policies
}

// boundAt returns the loosest of the policies' bounds on a metric, or NaN.
func (c *comparison) boundAt(point, metric int) float64 {
	var bounds extent
	if bound := c.metric(c.Metrics[metric].Bound); bound >= 0 {
		for p := range c.Policies {
			bounds.add(c.means.number(c.row(point, p, bound)))
		}
	}
	switch {
	case !bounds.known:
		return math.NaN()
	case direction(c.Metrics[metric]) < 0:
		return bounds.low
	}
	return bounds.high
}

// charted returns the headline metrics that are worth a panel: the ranking one, and
// others that vary and are not themselves bounds. The programs' own numbers follow.
func (c *comparison) charted() []int {
	const maxOwnPanels = 12
	var metrics []int
	for i, m := range c.headline {
		isBound := slices.ContainsFunc(c.Metrics, func(other study.Column) bool { return other.Bound == c.Metrics[m].Name })
		var means extent
		for _, r := range c.survey.policies {
			means.add(r.means[m].Mean(), r.means[m].Mean()+r.means[m].SD())
		}
		if means.known && (i == 0 || !isBound && c.survey.nonzero[m] && compareRoughly(means.high, means.low) > 0) {
			metrics = append(metrics, m)
		}
	}
	for _, m := range c.own(maxOwnPanels) {
		if slices.ContainsFunc(c.survey.policies, func(r record) bool { return r.means[m].N > 0 }) {
			metrics = append(metrics, m)
		}
	}
	return metrics
}

func metricTitle(metric study.Column) string {
	if metric.Better == "" {
		return plain(metric.Name)
	}
	return plain(metric.Name + ": " + metric.Better + " is better")
}

func (c *comparison) intervalCaption() string {
	if c.Runs() == 1 {
		return "One seed gives no intervals."
	}
	return "Means over " + c.replicates() + ", with 95% intervals over those."
}

// sideBySide compares the policies of a run with one point, in a panel for each headline metric.
func (c *comparison) sideBySide() *chart {
	policies := c.drawn()
	ch := &chart{title: "The policies side by side", caption: c.intervalCaption(), columns: 2, panelHeight: 62 + 15*vg.Length(len(policies))}
	for _, m := range c.charted() {
		p := c.dotPanel(policies, c.boundAt(0, m), func(policy int) interval { return c.estimate(0, policy, m) })
		p.title, p.x.label = metricTitle(c.Metrics[m]), c.metricLabel(m)
		if !math.IsNaN(c.boundAt(0, m)) {
			p.legend = []swatch{boundSwatch}
		}
		if ch.panels = append(ch.panels, p); m == c.headline[0] && c.survey.tested {
			p = c.dotPanel(policies, 0, func(policy int) interval { return c.evidence(0, policy).paired })
			p.title, p.x.label = "difference from "+c.policy(c.baseline)+", paired by "+c.replicate(), "difference in "+c.metricLabel(m)
			ch.panels = append(ch.panels, p)
		}
	}
	return ch
}

// dotPanel draws an interval for each policy, and a dashed line unless that is NaN.
func (c *comparison) dotPanel(policies []int, dashed float64, of func(policy int) interval) panel {
	var x axis
	var names []string
	var intervals []interval
	for _, policy := range policies {
		i := of(policy)
		x.add(i.mean, i.low, i.high, dashed)
		names, intervals = append(names, c.Policies[policy]), append(intervals, i)
	}
	y := namedAxis("", names)
	y.reversed = true
	return panel{x: x.roomy(), y: y, paint: func(p pen) {
		p.segment(dashed, y.low, dashed, y.high, dashedInk)
		for row, i := range intervals {
			color := policyColor(policies[row])
			p.segment(i.low, float64(row), i.high, float64(row), draw.LineStyle{Color: color, Width: 1.5})
			p.glyph(i.mean, float64(row), policyGlyph(policies[row]), color)
		}
	}}
}
