package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/wattflow/wattflow/internal/study"
)

const (
	maxCurvePoints = 200 // along a key with numbers
	maxCurveNames  = 12  // along any other key
	maxSweptKeys   = 4
	maxFacets      = 12
)

// course is the points along one swept key, in the order that they are drawn.
type course struct {
	key    sweptKey
	values []int // positions in the key's list
	xs     []float64
	axis   axis
}

func (c *comparison) courseOf(key sweptKey) course {
	if !key.numeric() {
		along := course{key: key, values: slices.Collect(spaced(key.size, maxCurveNames))}
		var names []string
		for x, i := range along.values {
			names, along.xs = append(names, c.setting(key, key.moved(0, i))), append(along.xs, float64(x))
		}
		along.axis = namedAxis(axisLabel(key.Name), names)
		return along
	}
	along := course{key: key, values: slices.Collect(spaced(key.size, maxCurvePoints)), axis: axisOf(key.column)}
	value := map[int]float64{}
	for _, i := range along.values {
		value[i] = key.number(c.row(key.moved(0, i), 0, 0))
	}
	slices.SortFunc(along.values, func(a, b int) int { return cmp.Compare(value[a], value[b]) })
	unit := 1.0
	if key.duration && value[along.values[len(along.values)-1]] >= 2*3600 {
		unit, along.axis.label = 3600, axisLabel(key.label())+" (h)"
	}
	for _, i := range along.values {
		along.xs = append(along.xs, value[i]/unit)
	}
	along.axis.add(along.xs...)
	along.axis = along.axis.fitted(along.xs).roomy()
	return along
}

// fitted gives values that crowd at the low end, such as 1, 10 and 100, a log
// scale; and values that stand apart, a tick each.
func (a axis) fitted(sorted []float64) axis {
	place := func(x float64) float64 { return x }
	if len(sorted) > 2 && a.low > 0 && a.high >= 100*a.low && sorted[(len(sorted)-1)/2] < a.high/4 {
		a.log, a.label, place = true, a.label+", log scale", math.Log
	}
	for i := 1; i < len(sorted); i++ {
		if place(sorted[i])-place(sorted[i-1]) < (place(a.high)-place(a.low))/9 {
			return a
		}
	}
	a.marks = sorted
	return a
}

// sweepCharts shows each headline metric along each swept key, with the other
// keys held at one point; and the ranking metric at other settings of them.
func (c *comparison) sweepCharts(held int) []func() *chart {
	var charts []func() *chart
	longest := -1
	for k, key := range c.keys {
		if key.size > 1 && len(charts) < maxSweptKeys {
			charts = append(charts, func() *chart { return c.alongKey(k, held) })
			if longest < 0 || key.size > c.keys[longest].size {
				longest = k
			}
		}
	}
	if len(charts) > 1 {
		charts = slices.Insert(charts, 0, func() *chart { return c.facets(longest) })
	}
	return charts
}

func (c *comparison) curveChart(title string, along course) *chart {
	ch := &chart{title: title, caption: c.intervalCaption(), columns: 2, panelHeight: 200}
	if len(along.values) < along.key.size {
		ch.caption += english.Sprintf(" It shows %d of the key's %d values, evenly spread.", len(along.values), along.key.size)
	}
	for _, policy := range c.drawn() {
		s := c.policySwatch(policy, study.Line)
		s.glyph = policyGlyph(policy)
		ch.legend = append(ch.legend, s)
	}
	return ch
}

func (c *comparison) alongKey(k, held int) *chart {
	along := c.courseOf(c.keys[k])
	ch := c.curveChart("Along "+plain(c.Sweep[k].Key), along)
	if len(c.keys) > 1 {
		ch.caption += " Held at " + c.settings(held, k) + "."
	}
	ch.panels = c.curvePanels(along, held, c.charted())
	return ch
}

func (c *comparison) facets(k int) *chart {
	key, along := c.keys[k], c.courseOf(c.keys[k])
	ch := c.curveChart(plain(c.ranking().Name)+" across the sweep", along)
	if ch.caption += " Each panel has its own scale."; c.ranking().Better != "" {
		ch.caption += fmt.Sprintf(" Here %s is better.", c.ranking().Better)
	}
	others := c.points / key.size
	if others > maxFacets {
		ch.caption += english.Sprintf(" It shows %d of the other keys' %d settings, evenly spread.", maxFacets, others)
	}
	for i := range spaced(others, maxFacets) {
		point := i/key.stride*key.stride*key.size + i%key.stride
		for _, p := range c.curvePanels(along, point, c.headline[:1]) {
			p.title = c.settings(point, k)
			ch.panels = append(ch.panels, p)
		}
	}
	return ch
}

// curve is one policy's means along a course.
type curve struct {
	policy             int
	means, lows, highs []float64
}

// curvePanels returns a panel for each metric that has values. It reads point by
// point, as the summary's rows run.
func (c *comparison) curvePanels(along course, held int, metrics []int) []panel {
	policies := c.drawn()
	curves, bounds := make([]curve, len(metrics)*len(policies)), make([][]float64, len(metrics))
	for _, value := range along.values {
		point := along.key.moved(held, value)
		for p, policy := range policies {
			for m, metric := range metrics {
				line, i := &curves[m*len(policies)+p], c.estimate(point, policy, metric)
				*line = curve{policy, append(line.means, i.mean), append(line.lows, i.low), append(line.highs, i.high)}
			}
		}
		for m, metric := range metrics {
			bounds[m] = append(bounds[m], c.boundAt(point, metric))
		}
	}
	var panels []panel
	for m, metric := range metrics {
		if p := c.curvePanel(along, metric, curves[m*len(policies):][:len(policies)], bounds[m]); p.y.known {
			panels = append(panels, p)
		}
	}
	return panels
}

func (c *comparison) curvePanel(along course, metric int, curves []curve, bounds []float64) panel {
	y := axis{label: c.metricLabel(metric)}
	var legend []swatch
	if y.add(bounds...); y.known {
		legend = []swatch{boundSwatch}
	}
	for _, line := range curves {
		y.add(slices.Concat(line.means, line.lows, line.highs)...)
	}
	return panel{title: metricTitle(c.Metrics[metric]), legend: legend, x: along.axis, y: y.roomy(), paint: func(p pen) {
		if along.key.numeric() {
			p.mark(study.Dashed, along.xs, bounds, ink)
			for i, line := range curves {
				line.drawJoined(p, along.xs, 1.6*(vg.Length(i)-vg.Length(len(curves)-1)/2))
			}
			return
		}
		for x, bound := range bounds {
			p.segment(float64(x)-0.4, bound, float64(x)+0.4, bound, dashedInk)
		}
		for i, line := range curves {
			line.drawPoints(p, along.xs, 0.7*((float64(i)+0.5)/float64(len(curves))-0.5))
		}
	}}
}

// drawJoined shifts a short curve by some points, so that the policies' whiskers
// do not hide each other. A long one has a band, and only some markers.
func (line curve) drawJoined(p pen, xs []float64, shift vg.Length) {
	const maxMarkers = 15
	color := policyColor(line.policy)
	if len(xs) > maxMarkers {
		p.band(xs, line.lows, line.highs, translucent(color, 0.13))
		p.mark(study.Line, xs, line.means, color)
		for i := range spaced(len(xs), maxMarkers) {
			p.glyph(xs[i], line.means[i], policyGlyph(line.policy), color)
		}
		return
	}
	shifted := pen{p.Canvas, func(x float64) vg.Length { return p.x(x) + shift }, p.y}
	shifted.mark(study.Line, xs, line.means, color)
	line.drawPoints(shifted, xs, 0)
}

func (line curve) drawPoints(p pen, xs []float64, shift float64) {
	for i, x := range xs {
		p.segment(x+shift, line.lows[i], x+shift, line.highs[i], draw.LineStyle{Color: policyColor(line.policy), Width: 0.8})
		p.glyph(x+shift, line.means[i], policyGlyph(line.policy), policyColor(line.policy))
	}
}
