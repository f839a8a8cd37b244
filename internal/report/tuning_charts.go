package report

import (
	"errors"
	"math"
	"slices"

	"gonum.org/v1/plot/vg/draw"

	"github.com/wattflow/wattflow/internal/results"
	"github.com/wattflow/wattflow/internal/study"
)

// tuningPlot draws the tuning table.
type tuningPlot struct {
	*comparison
	table      *table
	objectives []float64
	within     []bool
}

// addTuning draws the search's progress, and each key's effect.
func (p *page) addTuning(c *comparison) (err error) {
	if c.Tuning == nil || c.Tuning.Chosen == 0 {
		return nil
	}
	t := tuningPlot{comparison: c}
	if t.table, err = openTable(c.folder, c.Manifest, results.TuningTable); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, t.table.close()) }()
	t.objectives = t.numbers("objective")
	for row := range t.table.Rows {
		t.within = append(t.within, t.table.column("within_limit").number(row) == 1)
	}
	p.illustrate(&p.TuningCharts, "The progress of the search", func() (*chart, error) { return t.progress(), nil })
	p.illustrate(&p.TuningCharts, "Each key's effect", func() (*chart, error) { return t.effects(), nil })
	return nil
}

func (t tuningPlot) numbers(name string) (values []float64) {
	column := t.table.column(name)
	for row := range t.table.Rows {
		values = append(values, column.number(row))
	}
	return values
}

func (t tuningPlot) policy() int { return max(0, slices.Index(t.Policies, t.Tuning.Policy)) }

func (t tuningPlot) chart(title, caption string, columns int) *chart {
	ch := &chart{title: title, caption: caption, columns: columns, panelHeight: 210, legend: []swatch{
		{label: "a point", color: policyColor(t.policy()), mark: study.Dots}, {label: "the chosen one", color: ink, mark: study.Rings},
	}}
	for i, objective := range t.objectives {
		if !t.within[i] && !math.IsNaN(objective) {
			ch.legend = append(ch.legend, swatch{label: "beyond the limit, or leaves work late", color: grey, mark: study.Dots})
			break
		}
	}
	if t.Tuning.Failed > 0 {
		ch.legend = append(ch.legend, swatch{label: "no result, at the lower edge", color: ink, mark: study.Dots, glyph: draw.CrossGlyph{}})
	}
	return ch
}

// scatter plots every point's objective against some figure of it, over whatever under draws.
func (t tuningPlot) scatter(title string, x axis, xs []float64, under func(pen)) panel {
	y := axis{label: axisLabel(t.Tuning.Metric)}
	y.add(t.objectives...)
	y = y.roomy().roomy()
	return panel{title: title, x: x, y: y, paint: func(p pen) {
		under(p)
		for i, objective := range t.objectives {
			switch {
			case math.IsNaN(objective):
				p.glyph(xs[i], y.low, draw.CrossGlyph{}, ink)
			case t.within[i]:
				p.mark(study.Dots, xs[i:i+1], t.objectives[i:i+1], policyColor(t.policy()))
			default:
				p.mark(study.Dots, xs[i:i+1], t.objectives[i:i+1], grey)
			}
		}
		chosen := t.Tuning.Chosen
		p.mark(study.Rings, xs[chosen-1:chosen], t.objectives[chosen-1:chosen], ink)
	}}
}

func (t tuningPlot) progress() *chart {
	ch := t.chart("The progress of the search", "Each dot is a mean over the trials that tuning saw. If the line still moves near its end, raise the budget.", 2)
	ch.legend = append(ch.legend, swatch{label: "best so far", color: slate, mark: study.Line})
	points, x := t.numbers("point"), axis{label: "point", kind: study.TypeInt}
	x.add(points...)
	var stepXs, stepYs []float64
	for i, best := range t.numbers("best_objective") {
		stepXs, stepYs = append(stepXs, points[i], points[min(i+1, len(points)-1)]), append(stepYs, best, best)
	}
	title := metricTitle(study.Column{Name: t.Tuning.Metric, Better: t.Tuning.Better})
	ch.panels = []panel{t.scatter(title, x.roomy(), points, func(p pen) { p.mark(study.Line, stepXs, stepYs, slate) })}
	if limit := t.Tuning.Limit; limit != nil {
		ch.panels = append(ch.panels, t.limitPanel(limit))
	}
	return ch
}

func (t tuningPlot) limitPanel(limit *results.Limit) panel {
	figures, x := t.numbers(results.TuningColumn(limit.Metric)), axis{label: axisLabel(limit.Metric)}
	var bounds []float64
	for _, bound := range []*float64{limit.Min, limit.Max} {
		if bound != nil {
			bounds = append(bounds, *bound)
		}
	}
	x.add(slices.Concat(figures, bounds)...)
	var drawn panel
	drawn = t.scatter("the limit: "+describeLimit(limit), x.roomy(), figures, func(p pen) {
		for _, bound := range bounds {
			p.segment(bound, drawn.y.low, bound, drawn.y.high, dashedInk)
		}
	})
	return drawn
}

func (t tuningPlot) effects() *chart {
	ch := t.chart("Each key's effect", "The line is the mean effect of one key: a model of all the points, averaged over the other keys' values. "+
		"A flat line means that the key matters little. The dots also differ in the other keys.", 2)
	ch.legend = append(ch.legend, swatch{label: "mean effect", color: slate, mark: study.Line})
	var keys []plottedKey
	for _, key := range t.Tuning.Keys {
		keys = append(keys, t.plotted(key))
	}
	effects := meanEffects(keys, t.objectives)
	for k, key := range keys {
		ch.panels = append(ch.panels, t.scatter(plain(t.Tuning.Keys[k].Key), key.axis, key.xs, func(p pen) {
			for i := 0; effects != nil && key.axis.names != nil && i < len(key.grid); i++ {
				p.mark(study.Line, []float64{key.grid[i] - 0.3, key.grid[i] + 0.3}, []float64{effects[k][i], effects[k][i]}, slate)
			}
			if effects != nil && key.axis.names == nil {
				p.mark(study.Line, key.grid, effects[k], slate)
			}
		}))
	}
	return ch
}

// plotted places a key's values along an axis: numbers as they are, and other values in the order of their names.
func (t tuningPlot) plotted(key results.TunedKey) plottedKey {
	const gridSize = 25
	column := t.table.column(key.Column)
	if column.Type == study.TypeFloat || column.Type == study.TypeInt {
		k := plottedKey{axis: axisOf(column), xs: t.numbers(key.Column), log: key.Log}
		k.span.add(k.xs...)
		for i := range gridSize {
			k.grid = append(k.grid, k.at(float64(i)/(gridSize-1)))
		}
		// A log axis has ticks only at the powers of ten.
		if k.axis.extent = k.span; key.Log && k.span.high >= 10*k.span.low {
			k.axis.log, k.axis.label = true, k.axis.label+", log scale"
		}
		k.axis = k.axis.roomy()
		return k
	}
	var values []string
	for row := range t.table.Rows {
		values = append(values, column.text(row))
	}
	names := slices.Compact(slices.Sorted(slices.Values(values)))
	k := plottedKey{axis: namedAxis(axisLabel(key.Column), names)}
	for _, value := range values {
		k.xs = append(k.xs, float64(slices.Index(names, value)))
	}
	for i := range names {
		k.grid = append(k.grid, float64(i))
	}
	return k
}
