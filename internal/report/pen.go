package report

import (
	"image/color"
	"math"
	"slices"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/wattflow/wattflow/internal/study"
)

// pen draws in a panel, in the units of its axes. It leaves out what is NaN.
type pen struct {
	draw.Canvas
	x, y func(float64) vg.Length
}

// point rounds to a tenth of a point, which keeps the page small.
func (p pen) point(x, y float64) vg.Point { return vg.Point{X: tenth(p.x(x)), Y: tenth(p.y(y))} }

func tenth(l vg.Length) vg.Length { return vg.Length(math.Round(10*float64(l)) / 10) }

// stretches calls each with every longest run of positions at which no series is NaN.
func stretches(each func(from, to int), series ...[]float64) {
	from := 0
	for i := range len(series[0]) + 1 {
		if i == len(series[0]) || slices.ContainsFunc(series, func(s []float64) bool { return math.IsNaN(s[i]) }) {
			if from < i {
				each(from, i)
			}
			from = i + 1
		}
	}
}

// trace keeps only the lowest and highest of the points within each point of width.
func (p pen) trace(xs, ys []float64) []vg.Point {
	var points []vg.Point
	for from, to := 0, 0; from < len(xs); from = to {
		low, high, edge := from, from, p.x(xs[from])+1
		for to = from + 1; to < len(xs) && p.x(xs[to]) < edge; to++ {
			if ys[to] < ys[low] {
				low = to
			} else if ys[to] > ys[high] {
				high = to
			}
		}
		points = append(points, p.point(xs[min(low, high)], ys[min(low, high)]), p.point(xs[max(low, high)], ys[max(low, high)]))
	}
	return slices.Compact(points)
}

func (p pen) mark(mark study.Mark, xs, ys []float64, c color.Color) {
	style := draw.LineStyle{Color: c, Width: 1.1}
	switch mark {
	case study.Dots:
		p.circles(xs, ys, 2.4, c, draw.LineStyle{Color: white, Width: 0.6})
		return
	case study.Rings:
		p.circles(xs, ys, 5, nil, draw.LineStyle{Color: white, Width: 3})
		p.circles(xs, ys, 5, nil, draw.LineStyle{Color: c, Width: 1.5})
		return
	case study.Dashed:
		style.Width, style.Dashes = 0.9, []vg.Length{3, 2}
	}
	var path vg.Path
	stretches(func(from, to int) {
		points := p.trace(xs[from:to], ys[from:to])
		if len(points) == 1 { // a lone value shows as a short dash
			points = []vg.Point{points[0].Sub(vg.Point{X: 1}), points[0].Add(vg.Point{X: 1})}
		}
		extend(&path, points)
	}, xs, ys)
	if len(path) > 0 {
		p.SetLineStyle(style)
		p.Stroke(path)
	}
}

func extend(path *vg.Path, points []vg.Point) {
	path.Move(points[0])
	for _, point := range points[1:] {
		path.Line(point)
	}
}

func (p pen) circles(xs, ys []float64, radius vg.Length, fill color.Color, outline draw.LineStyle) {
	const most = 300
	var centres []vg.Point
	for i := range xs {
		if !math.IsNaN(xs[i] + ys[i]) {
			centres = append(centres, p.point(xs[i], ys[i]))
		}
	}
	var path vg.Path
	for i := range spaced(len(centres), most) {
		path.Move(centres[i].Add(vg.Point{X: radius}))
		path.Arc(centres[i], radius, 0, 2*math.Pi)
	}
	if len(path) == 0 {
		return
	}
	if fill != nil {
		p.fill(path, fill)
	}
	p.SetLineStyle(outline)
	p.Stroke(path)
}

func (p pen) band(xs, lows, highs []float64, c color.Color) {
	var path vg.Path
	stretches(func(from, to int) {
		back := p.trace(xs[from:to], lows[from:to])
		slices.Reverse(back)
		extend(&path, append(p.trace(xs[from:to], highs[from:to]), back...))
		path.Close()
	}, xs, lows, highs)
	p.fill(path, c)
}

func (p pen) fill(path vg.Path, c color.Color) {
	if len(path) > 0 {
		p.SetColor(c)
		p.Fill(path)
	}
}

func (p pen) glyph(x, y float64, shape draw.GlyphDrawer, c color.Color) {
	if !math.IsNaN(x + y) {
		p.DrawGlyphNoClip(draw.GlyphStyle{Color: c, Radius: 2.8, Shape: shape}, p.point(x, y))
	}
}

// segment draws a straight line, such as an interval's whisker.
func (p pen) segment(x0, y0, x1, y1 float64, style draw.LineStyle) {
	if !math.IsNaN(x0 + y0 + x1 + y1) {
		p.StrokeLines(style, []vg.Point{p.point(x0, y0), p.point(x1, y1)})
	}
}

// box is a rectangle in the units of the axes.
type box struct{ left, right, bottom, top float64 }

// boxes fills rectangles, each at least wide enough to see. A gap sets wide ones apart.
func (p pen) boxes(all []box, gap vg.Length, c color.Color) {
	const narrowest = 0.4
	var path vg.Path
	for _, b := range all {
		from, to := p.point(b.left, b.bottom), p.point(b.right, b.top)
		if to.X-from.X > 4*gap {
			to.X -= gap
		}
		to.X = max(to.X, from.X+narrowest)
		extend(&path, []vg.Point{from, {X: to.X, Y: from.Y}, to, {X: from.X, Y: to.Y}})
	}
	p.fill(path, c)
}
