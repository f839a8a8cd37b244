package report

import (
	"cmp"
	"image/color"
	"math"
	"slices"

	"gonum.org/v1/plot/vg"

	"github.com/wattflow/wattflow/internal/study"
)

// tiling is the boxes of one frame, each with a number or a category that colours it.
type tiling struct {
	boxes  []box
	values []float64
}

// fills colours the boxes of a picture by one column.
type fills struct {
	categories catalog
	scale      colorScale
}

// explain gives a chart the key to the colours, once all values are known.
func (f *fills) explain(ch *chart) {
	switch names := f.categories.names; {
	case len(names) > len(categoryColors):
		ch.caption += english.Sprintf(" The colours repeat, as there are %d values of %s.", len(names), f.scale.label)
	case len(names) > 1:
		for i, name := range names {
			ch.legend = append(ch.legend, swatch{label: shortened(cmp.Or(name, "none"), 30), color: categoryColor(i), mark: study.Area})
		}
	case len(names) == 0 && f.scale.known:
		ch.scale = &f.scale
	}
}

// paint draws the boxes of each colour as one path, which keeps the page small. Boxes
// with no value, or all of one category, are plain.
func (f *fills) paint(p pen, t tiling, gap vg.Length, plainColor color.Color) {
	colors := slices.Clone(shades())
	if len(f.categories.names) > 0 {
		colors = colors[:len(categoryColors)]
		for i := range colors {
			colors[i] = categoryColor(i)
		}
	}
	colors = append(colors, plainColor)
	byColor := make([][]box, len(colors))
	for i, b := range t.boxes {
		level := len(colors) - 1
		if categories := len(f.categories.names); categories > 1 {
			level = int(t.values[i]) % len(categoryColors)
		} else if categories == 0 && !math.IsNaN(t.values[i]) {
			level = f.scale.level(t.values[i])
		}
		if !math.IsNaN(b.left + b.right + b.bottom + b.top) {
			byColor[level] = append(byColor[level], b)
		}
	}
	for level, boxes := range byColor {
		p.boxes(boxes, gap, colors[level])
	}
}

func (d *drawing) colored(f *frame, colors *fills) tiling {
	t := tiling{values: d.positions(d.Color, f, &colors.categories)}
	colors.scale.label = axisLabel(d.Color)
	colors.scale.add(t.values...)
	return t
}

func (d *drawing) gantt(ch *chart) {
	const halfHeight = 0.42
	var lanes catalog
	var colors fills
	x, y := axisOf(d.table.column(d.X)), axisOf(d.table.column(d.Y))
	if x.kind != study.TypeTime {
		x.label = axisLabel("time" + unitEnding(d.X))
		x.add(0)
	}
	for _, f := range d.frames {
		t, ends := d.colored(f, &colors), d.numbers(d.End, f)
		for i, lane := range d.positions(d.Y, f, &lanes) {
			t.boxes = append(t.boxes, box{f.xs[i], ends[i], lane - halfHeight, lane + halfHeight})
			x.add(f.xs[i], ends[i])
			y.add(lane-0.5, lane+0.5)
		}
		ch.panels = append(ch.panels, panel{title: d.title(f), paint: func(p pen) { colors.paint(p, t, 0.5, policyColor(f.policy)) }})
	}
	y.names, y.reversed = lanes.names, true
	ch.share(x, y)
	colors.explain(ch)
	ch.columns, ch.panelHeight = 1, vg.Length(56+min(max(11*(y.high-y.low), 50), 130))
	if len(ch.panels) > 4 {
		ch.columns = 2
	}
}

// edges returns where the cell at each value of an axis begins and ends. A full
// grid's cells meet halfway; otherwise each is as wide as the least step, and a time
// is its cell's start.
func edges(a *axis, values []float64, full bool) func(float64) (from, to float64) {
	values = slices.Compact(slices.Sorted(slices.Values(slices.DeleteFunc(values, math.IsNaN))))
	step := math.Inf(1)
	for i := 1; i < len(values); i++ {
		step = min(step, values[i]-values[i-1])
	}
	if len(values) < 2 || !full && a.kind == study.TypeInt {
		step = 1
	}
	of := func(x float64) (float64, float64) {
		from, to := x-step/2, x+step/2
		if a.kind == study.TypeTime {
			return x, x + step
		}
		i, found := slices.BinarySearch(values, x)
		if full && found && i > 0 {
			from = (values[i-1] + x) / 2
		}
		if full && found && i+1 < len(values) {
			to = (x + values[i+1]) / 2
		}
		return from, to
	}
	for _, x := range values {
		a.add(of(x))
	}
	return of
}

// cells draws a Heat or a Surface.
func (d *drawing) cells(ch *chart) error {
	var columns, rows catalog
	var colors fills
	xs, ys := make([][]float64, len(d.frames)), make([][]float64, len(d.frames))
	for i, f := range d.frames {
		xs[i], ys[i] = d.positions(d.X, f, &columns), d.positions(d.Y, f, &rows)
	}
	x, y := axisOf(d.table.column(d.X)), axisOf(d.table.column(d.Y))
	across, up := edges(&x, slices.Concat(xs...), d.Kind == study.Surface), edges(&y, slices.Concat(ys...), d.Kind == study.Surface)
	for i, f := range d.frames {
		t := d.colored(f, &colors)
		t.boxes = make([]box, len(f.rows))
		for row := range t.boxes {
			b := &t.boxes[row]
			b.left, b.right = across(xs[i][row])
			b.bottom, b.top = up(ys[i][row])
		}
		points, err := d.points(f)
		if err != nil {
			return err
		}
		ch.panels = append(ch.panels, panel{title: d.title(f), paint: func(p pen) {
			colors.paint(p, t, 0, grey)
			for l, layer := range d.Layers {
				p.mark(layer.Mark, points[l].xs, points[l].ys, ink)
			}
		}})
	}
	x.names, y.names = columns.names, rows.names
	ch.share(x, y)
	ch.legend, ch.columns, ch.panelHeight = d.layerLegend(ink), 1, 150
	if colors.explain(ch); d.Kind == study.Surface {
		ch.columns, ch.panelHeight = max(len(d.splits), 2), 200
	}
	return nil
}

type scatter struct{ xs, ys []float64 }

// points returns the points of each layer over a frame.
func (d *drawing) points(f *frame) ([]scatter, error) {
	all := make([]scatter, len(d.Layers))
	for l, layer := range d.Layers {
		t, err := d.sample.detail(cmp.Or(layer.Table, d.Table))
		if err != nil {
			return nil, err
		}
		for _, trial := range t.parts {
			for row := trial.from; trial.policy == f.policy && row < min(trial.to, trial.from+maxRowsSeen); row++ {
				if t.column(d.Split).text(row) == f.split && (layer.Column == "" || t.column(layer.Column).number(row) == 1) {
					all[l] = scatter{append(all[l].xs, t.column(d.X).number(row)), append(all[l].ys, t.column(d.Y).number(row))}
				}
			}
		}
	}
	return all, nil
}
