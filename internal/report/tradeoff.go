package report

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/wattflow/wattflow/internal/study"
)

// offer is what a policy gains on the baseline, and what it pays for that.
type offer struct {
	policy      int
	price, gain float64
}

// paretoFront returns the offers that no other beats on both counts, the cheapest
// first. The direction is 1 if a higher price figure is better, as an SLA is.
func paretoFront(offers []offer, direction float64) []offer {
	front := slices.DeleteFunc(slices.Clone(offers), func(o offer) bool {
		return slices.ContainsFunc(offers, func(other offer) bool {
			price, gain := compareRoughly(direction*other.price, direction*o.price), compareRoughly(other.gain, o.gain)
			return price >= 0 && gain >= 0 && price+gain > 0
		})
	})
	slices.SortStableFunc(front, func(a, b offer) int { return cmp.Compare(a.gain, b.gain) })
	return front
}

// tradeOff plots the saving against each price on which the policies differ.
func (c *comparison) tradeOff() *chart {
	ch := &chart{title: "The saving against its price", columns: 2, panelHeight: 230}
	if c.part >= 0 {
		ch.title += ", where the objective is " + c.objectiveName()
	}
	var fronts []string
	for _, m := range c.telling(c.price) {
		if p, front := c.tradeOffPanel(m); front != nil {
			ch.panels = append(ch.panels, p)
			fronts = append(fronts, "With "+c.Metrics[m].Name+" as the price, it holds "+c.names(front)+".")
		}
	}
	ch.caption = "Up the page, a policy gains more in " + c.ranking().Name + ". The line, the Pareto front, joins the ranked policies that nothing beats on both counts. " + joined(fronts...)
	if c.survey.covered > 1 {
		ch.caption += " Each is at its means over the sweep."
	}
	if c.folding != nil {
		ch.caption += " A policy has a mark for each setting of its own swept keys."
	}
	if y, flattered := c.fairer(); flattered || c.folding != nil {
		ch.caption += " Gains are over " + cmp.Or(y.name, c.policy(c.baseline)) + "."
	}
	for _, policy := range c.whole().drawn() {
		s := c.whole().policySwatch(policy, study.Dots)
		s.glyph = policyGlyph(policy)
		ch.legend = append(ch.legend, s)
	}
	ch.legend = append(ch.legend, swatch{label: "Pareto front", color: slate})
	if len(c.policiesWhere(func(_ int, r record) bool { return r.reference > 0 })) > 0 {
		ch.legend = append(ch.legend, swatch{label: "reference, with hindsight", color: slate, mark: study.Rings})
	}
	return ch
}

// tradeOffPanel also returns the policies on the front, which are none if there is no trade to show.
func (c *comparison) tradeOffPanel(price int) (panel, []int) {
	gain, label := c.gainScale()
	x, y := axis{label: c.metricLabel(price)}, axis{label: label}
	var all, runnable []offer
	for policy, r := range c.survey.policies {
		o := offer{policy, c.mean(policy, price), gain(policy)}
		if math.IsNaN(o.price + o.gain) {
			continue
		}
		x.add(o.price)
		y.add(o.gain)
		// Lateness buys a place on the front only where it is the price that is plotted.
		if all = append(all, o); r.reference == 0 && (price == c.missed || r.late < r.means[price].N) {
			runnable = append(runnable, o)
		}
	}
	if compareRoughly(x.low, x.high) == 0 {
		return panel{}, nil
	}
	var policies []int
	var xs, ys []float64
	for _, o := range paretoFront(runnable, direction(c.Metrics[price])) {
		policies, xs, ys = append(policies, o.policy), append(xs, o.price), append(ys, o.gain)
	}
	drawn := c.whole().drawn()
	return panel{title: metricTitle(c.Metrics[price]), x: x.roomy(), y: y.roomy(), paint: func(p pen) {
		for i := 1; i < len(xs); i++ {
			p.segment(xs[i-1], ys[i-1], xs[i], ys[i], draw.LineStyle{Color: slate, Width: 1.1})
		}
		for _, o := range all {
			owner := c.variant(o.policy).policy
			if !slices.Contains(drawn, owner) {
				p.mark(study.Dots, []float64{o.price}, []float64{o.gain}, grey)
				continue
			}
			if c.survey.policies[o.policy].reference > 0 {
				p.mark(study.Rings, []float64{o.price}, []float64{o.gain}, slate)
			}
			p.glyph(o.price, o.gain, policyGlyph(owner), policyColor(owner))
		}
		c.labelSettings(p, all)
	}}, policies
}

// labelSettings writes each variant's values beside its mark, where no other label is in the way.
func (c *comparison) labelSettings(p pen, offers []offer) {
	const gap = 6
	var taken []vg.Rectangle
	for _, o := range offers {
		label := shortened(c.variant(o.policy).values, 16)
		if label == "" {
			continue
		}
		style, at := textStyle(bodyFont), p.point(o.price, o.gain)
		width := style.Width(label)
		left := at.X + gap
		if at.X = left; left+width > p.Max.X {
			at.X -= 2 * gap
			left, style.XAlign = at.X-width, draw.XRight
		}
		room := vg.Rectangle{Min: vg.Point{X: left - gap, Y: at.Y - gap}, Max: vg.Point{X: left + width + gap, Y: at.Y + gap}}
		if !slices.ContainsFunc(taken, func(r vg.Rectangle) bool {
			return r.Min.X < room.Max.X && room.Min.X < r.Max.X && r.Min.Y < room.Max.Y && room.Min.Y < r.Max.Y
		}) {
			taken = append(taken, room)
			p.FillText(style, at, label)
		}
	}
}

// gainScale gives gains as percentages of the baseline, or of a fairer yardstick, if all have one, and else in the metric's unit.
func (c *comparison) gainScale() (func(policy int) float64, string) {
	sign, label := direction(c.ranking()), "gain"
	if sign < 0 {
		label = "saving"
	}
	// These are means: a mean of each point's change would be ruled by any point whose baseline is near zero.
	name, from := c.whole().Baseline, func(p int) (diff, base float64) {
		return c.survey.policies[p].diff.Mean(), c.survey.policies[p].base.Mean()
	}
	if y, flattered := c.fairer(); flattered {
		name, from = y.name, func(p int) (diff, base float64) {
			return c.mean(p, c.headline[0]) - c.mean(p, y.metric), c.mean(p, y.metric)
		}
	}
	gain := func(policy int) float64 {
		diff, _ := from(policy)
		return sign * diff
	}
	if len(c.policiesWhere(func(p int, _ record) bool { return !math.IsNaN(gain(p)) && math.IsNaN(change(from(p))) })) > 0 {
		return gain, label + " in " + c.metricLabel(c.headline[0])
	}
	return func(policy int) float64 { return 100 * sign * change(from(policy)) }, label + " (% of " + shortened(name, 14) + "'s)"
}
