package report

import (
	"cmp"
	"image/color"
	"math"
	"slices"

	"github.com/wattflow/wattflow/internal/study"
)

// plotted is a frame's layers, each as the values at its bottom and its top. A line has only a top.
type plotted struct {
	*frame
	bottoms, tops [][]float64
}

func (d *drawing) plotted(f *frame) plotted {
	p := plotted{frame: f}
	zeros := make([]float64, len(f.rows))
	stack := zeros
	for _, layer := range d.Layers {
		var bottom []float64
		top := d.numbers(layer.Column, f)
		switch layer.Mark {
		case study.Band:
			bottom, top = top, d.numbers(layer.Upper, f)
		case study.Backdrop:
			bottom = zeros
		case study.Area:
			for i := range top {
				top[i] += stack[i]
			}
			bottom, stack = stack, top
		}
		p.bottoms, p.tops = append(p.bottoms, bottom), append(p.tops, top)
	}
	return p
}

func (p plotted) equals(q plotted) bool {
	same := func(a, b []float64) bool { return slices.CompareFunc(a, b, cmp.Compare) == 0 } // NaN equals NaN
	return p.split == q.split && same(p.xs, q.xs) && slices.EqualFunc(p.tops, q.tops, same) && slices.EqualFunc(p.bottoms, q.bottoms, same)
}

func layerColor(layer study.Layer, own color.NRGBA) color.NRGBA {
	if layer.Mark == study.Band {
		return translucent(toneColor(layer.Tone, own), 0.25)
	}
	return toneColor(layer.Tone, own)
}

// layerLegend shows bands as dark as they look where they lie over each other.
func (d *drawing) layerLegend(own color.NRGBA) []swatch {
	var legend []swatch
	clearness := 1.0
	for _, layer := range d.Layers {
		s := swatch{label: plain(layer.Label), color: toneColor(layer.Tone, own), mark: layer.Mark}
		if layer.Mark == study.Band {
			clearness *= 0.75
			s.color = translucent(toneColor(layer.Tone, own), 1-clearness)
		}
		if d.Kind == study.Bars {
			s.mark = study.Area
		}
		legend = append(legend, s)
	}
	return legend
}

// jointLegend is that of a panel which all the policies share.
func (d *drawing) jointLegend(mark study.Mark) []swatch {
	var legend []swatch
	for _, trial := range d.table.parts {
		if !d.Saving || trial.policy != d.sample.baseline {
			legend = append(legend, d.sample.policySwatch(trial.policy, mark))
		}
	}
	if len(d.Layers) > 1 {
		legend = append(legend, d.layerLegend(slate)...)
	}
	return legend
}

func (d *drawing) paintLayers(p pen, layers plotted, own color.NRGBA) {
	for i, layer := range d.Layers {
		if layers.bottoms[i] != nil {
			p.band(layers.xs, layers.bottoms[i], layers.tops[i], layerColor(layer, own))
		} else {
			p.mark(layer.Mark, layers.xs, layers.tops[i], layerColor(layer, own))
		}
	}
}

func (d *drawing) lines(ch *chart) {
	x, y := axisOf(d.table.column(d.X)), axis{label: plain(d.YLabel)}
	bySplit := make([][]plotted, len(d.splits))
	for _, f := range d.frames {
		layers, i := d.plotted(f), slices.Index(d.splits, f.split)
		bySplit[i] = append(bySplit[i], layers)
		x.add(f.xs...)
	}
	ch.columns, ch.panelHeight = 1, 140
	for _, group := range bySplit {
		// Each split has its own scale, as series differ in size.
		y.extent = extent{}
		for _, layers := range group {
			y.add(slices.Concat(slices.Concat(layers.tops...), slices.Concat(layers.bottoms...))...)
		}
		if y.low > 0 && y.low < y.high/3 {
			y.low = 0
		}
		y.high += 0.04 * (y.high - y.low)
		for _, p := range d.linePanels(group) {
			p.x, p.y = x, y
			ch.panels = append(ch.panels, p)
		}
	}
	if d.Together {
		ch.legend = d.jointLegend(study.Line)
	}
	if len(ch.panels) == 1 {
		ch.panelHeight = 200
	}
}

// linePanels draws one split. What is the same for every policy is drawn once.
func (d *drawing) linePanels(group []plotted) []panel {
	if len(group) == 0 {
		return nil
	}
	split := ""
	if len(d.splits) > 1 {
		split = plain(group[0].split)
	}
	if d.Together {
		return []panel{{title: split, paint: func(p pen) {
			for _, layers := range group {
				d.paintLayers(p, layers, policyColor(layers.policy))
			}
		}}}
	}
	one := func(title string, layers plotted, own color.NRGBA) panel {
		var legend []swatch
		for i, s := range d.layerLegend(own) {
			if slices.ContainsFunc(layers.tops[i], func(y float64) bool { return !math.IsNaN(y) }) {
				legend = append(legend, s)
			}
		}
		return panel{title: title, legend: legend, paint: func(p pen) { d.paintLayers(p, layers, own) }}
	}
	if len(group) > 1 && len(group) == len(d.sample.ids) && !slices.ContainsFunc(group, func(other plotted) bool { return !other.equals(group[0]) }) {
		return []panel{one(cmp.Or(split, "the same for every policy"), group[0], slate)}
	}
	var panels []panel
	for _, layers := range group {
		panels = append(panels, one(d.title(layers.frame), layers, policyColor(layers.policy)))
	}
	return panels
}
