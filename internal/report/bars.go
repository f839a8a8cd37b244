package report

import (
	"cmp"
	"math"
	"slices"
	"time"

	"gonum.org/v1/plot/vg/draw"

	"github.com/wattflow/wattflow/internal/study"
)

const maxBarGroups = 60

func (d *drawing) mostGroups() int { return min(cmp.Or(d.Groups, maxBarGroups), maxBarGroups) }

// totals is a frame's sums, by layer and then by group.
type totals struct {
	*frame
	sums [][maxBarGroups]float64
}

func (d *drawing) totals(f *frame, groups *catalog) totals {
	t, xs := totals{f, make([][maxBarGroups]float64, len(d.Layers))}, d.table.column(d.X)
	groupOf := make([]int, len(f.rows))
	for i, row := range f.rows {
		if xs.Type == study.TypeTime {
			groupOf[i] = groups.number(time.Unix(int64(f.xs[i]), 0).UTC().Format("Jan 2006"))
		} else {
			groupOf[i] = groups.number(xs.text(row))
		}
	}
	for l, layer := range d.Layers {
		for i, value := range d.numbers(layer.Column, f) {
			if groupOf[i] < d.mostGroups() && !math.IsNaN(value) {
				t.sums[l][groupOf[i]] += value
			}
		}
	}
	return t
}

// savings returns the baseline's sums less each other policy's, split by split.
func savings(all []totals, baseline int) (saved []totals) {
	for _, t := range all {
		base := slices.IndexFunc(all, func(b totals) bool { return b.policy == baseline && b.split == t.split })
		if base < 0 || t.policy == baseline {
			continue
		}
		for l := range t.sums {
			for g := range t.sums[l] {
				t.sums[l][g] = all[base].sums[l][g] - t.sums[l][g]
			}
		}
		saved = append(saved, t)
	}
	return saved
}

// stacked returns the boxes of each layer: gains stack upwards and losses downwards.
// The bars take the slot-th of some slots in each group.
func (t totals) stacked(slot, slots, groups int) [][]box {
	// Among few groups, a bar is kept from filling its panel.
	const widestGroup, widestBar = 0.8, 0.1
	filled := min(widestGroup, widestBar*float64(slots*groups))
	boxes := make([][]box, len(t.sums))
	for g := range maxBarGroups {
		left := float64(g) + filled*(float64(slot)/float64(slots)-0.5)
		var above, below float64
		for l := range t.sums {
			value, end := t.sums[l][g], &above
			if value < 0 {
				end = &below
			}
			if value != 0 {
				boxes[l] = append(boxes[l], box{left, left + filled/float64(slots), *end, *end + value})
				*end += value
			}
		}
	}
	return boxes
}

func (d *drawing) bars(ch *chart) {
	var groups catalog
	var all []totals
	for _, f := range d.frames {
		all = append(all, d.totals(f, &groups))
	}
	if d.Saving {
		all = savings(all, d.sample.baseline)
	}
	label := axisLabel(d.X)
	if d.table.column(d.X).Type == study.TypeTime {
		label = "month (UTC)"
	}
	x := namedAxis(label, groups.names[:min(len(groups.names), d.mostGroups())])
	if len(groups.names) > len(x.names) {
		ch.caption += english.Sprintf(" It shows the first %d of %d groups.", len(x.names), len(groups.names))
	}
	ch.columns, ch.panelHeight = 1, 160
	if d.Together {
		ch.legend, ch.panelHeight = d.jointLegend(study.Area), 200
	}
	for _, split := range d.splits {
		ch.panels = append(ch.panels, d.barPanels(x, len(groups.names), slices.DeleteFunc(slices.Clone(all), func(t totals) bool { return t.split != split }))...)
	}
}

// barPanels draws one split, on one scale.
func (d *drawing) barPanels(x axis, groups int, group []totals) []panel {
	y := axis{label: plain(d.YLabel), extent: extent{known: true}}
	var panels []panel
	var painters []func(pen)
	for i, t := range group {
		boxes, own := t.stacked(0, 1, groups), policyColor(t.policy)
		if d.Together {
			boxes = t.stacked(i, len(group), groups)
		}
		for _, b := range slices.Concat(boxes...) {
			y.add(1.04 * b.top)
		}
		painters = append(painters, func(p pen) {
			for l, layer := range d.Layers {
				p.boxes(boxes[l], 0.6, toneColor(layer.Tone, own))
			}
			p.segment(x.low, 0, x.high, 0, draw.LineStyle{Color: slate, Width: 0.5})
		})
		if len(slices.Concat(boxes...)) > 0 { // as a rule, the baseline saves nothing
			panels = append(panels, panel{title: d.title(t.frame), legend: d.layerLegend(own), paint: painters[i]})
		}
	}
	if d.Together && len(group) > 0 {
		panels = []panel{{title: plain(group[0].split), paint: func(p pen) {
			for _, paint := range painters {
				paint(p)
			}
		}}}
	}
	for i := range panels {
		panels[i].x, panels[i].y = x, y
	}
	return panels
}
