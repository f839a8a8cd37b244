package report

import (
	"fmt"
	"html"
	"html/template"
	"image/color"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgsvg"

	"github.com/wattflow/wattflow/internal/study"
)

const (
	chartWidth  vg.Length = 720
	lineHeight  vg.Length = 16 // of a panel's title, and of a row of a legend
	swatchWidth vg.Length = 16
)

var (
	titleFont = font.Font{Typeface: "Liberation", Variant: "Sans", Size: 10}
	bodyFont  = font.Font{Typeface: "Liberation", Variant: "Sans", Size: 9}
	smallFont = font.Font{Typeface: "Liberation", Variant: "Sans", Size: 8}
)

// chart is a grid of panels under one legend: one SVG picture that can stand alone.
type chart struct {
	title, caption string
	panels         []panel
	columns        int
	panelHeight    vg.Length
	legend         []swatch
	scale          *colorScale
}

type panel struct {
	title  string
	legend []swatch // beside the title
	x, y   axis
	paint  func(pen)
}

// swatch is an entry of a legend.
type swatch struct {
	label string
	color color.Color
	mark  study.Mark
	glyph draw.GlyphDrawer // over a line, or in place of a dot
}

func (c *comparison) policySwatch(policy int, mark study.Mark) swatch {
	return swatch{label: shortened(c.Policies[policy], 30), color: policyColor(policy), mark: mark}
}

func textStyle(f font.Font) text.Style {
	return text.Style{Color: ink, Font: f, YAlign: draw.YCenter, Handler: anchored{plot.DefaultTextHandler}}
}

// The library's SVG has no text anchors, so these marks, which plain removes from
// users' text, stand for them until inline puts them in.
const anchorMiddle, anchorEnd = "\x01", "\x02"

// anchored lays out text for a reader whose font may be wider than ours: it leaves
// room to spare, and lets the viewer do the aligning.
type anchored struct{ text.Handler }

func (a anchored) Box(line string, f font.Font) (width, height, depth vg.Length) {
	width, height, depth = a.Handler.Box(line, f)
	return 1.15 * width, height, depth
}

func (a anchored) Draw(c vg.Canvas, line string, style text.Style, at vg.Point) {
	line = map[text.XAlignment]string{draw.XCenter: anchorMiddle, draw.XRight: anchorEnd}[style.XAlign] + line
	style.XAlign = draw.XLeft
	a.Handler.Draw(c, line, style, at)
}

// svg draws the chart. Its text stays text, which the library escapes.
func (ch *chart) svg() template.HTML {
	columns := max(1, min(ch.columns, len(ch.panels)))
	rows := (len(ch.panels) + columns - 1) / columns
	legend := flow(ch.legend)
	top := vg.Length(len(legend)) * lineHeight
	if ch.scale != nil {
		top += lineHeight
	}
	height := top + 6 + vg.Length(rows)*ch.panelHeight
	picture := vgsvg.New(chartWidth, height)
	whole := draw.New(picture)
	whole.SetColor(white)
	whole.Fill(whole.Path())
	at := vg.Point{X: 2, Y: height - lineHeight/2}
	for _, row := range legend {
		drawSwatches(whole, at, row)
		at.Y -= lineHeight
	}
	if ch.scale != nil {
		ch.scale.draw(whole, at)
	}
	tiles := draw.Tiles{Rows: rows, Cols: columns, PadTop: top + 4, PadBottom: 2, PadLeft: 2, PadRight: 6, PadX: 16, PadY: 6}
	for i, p := range ch.panels {
		p.draw(tiles.At(whole, i%columns, i/columns))
	}
	var out strings.Builder
	_, _ = picture.WriteTo(&out) // a Builder takes anything
	return inline(out.String(), ch.title, height)
}

// inline gives a picture a header fit for a page, and names its font once, with
// fallbacks of the same widths.
func inline(document, title string, height vg.Length) template.HTML {
	body := strings.NewReplacer(
		`style="font-family:Liberation Sans;font-variant:normal;font-weight:normal;font-style:normal;`, `style="`,
		">"+anchorMiddle, ` text-anchor="middle">`, ">"+anchorEnd, ` text-anchor="end">`,
	).Replace(document[strings.Index(document, "<g "):])
	return template.HTML(fmt.Sprintf(`<svg xmlns="http://www.w3.org/2000/svg" width="%[1]gpt" height="%[2]gpt" viewBox="0 0 %[1]g %[2]g" role="img" `+
		`aria-label="%s" font-family="Liberation Sans, Arial, Helvetica, sans-serif" stroke-linejoin="round">%s`,
		chartWidth.Points(), height.Points(), html.EscapeString(title), body))
}

func (p panel) draw(c draw.Canvas) {
	if p.title != "" || p.legend != nil {
		middle := c.Max.Y - lineHeight/2 + 1
		room := c.Size().X - swatchesWidth(p.legend)
		c.FillText(textStyle(titleFont), vg.Point{X: c.Min.X, Y: middle}, shortened(p.title, max(12, int(room/5.4))))
		drawSwatches(c, vg.Point{X: c.Min.X + room, Y: middle}, p.legend)
		c.Max.Y -= lineHeight
	}
	const margin = 36 // about what the other axis takes
	plotted := plot.New()
	plotted.BackgroundColor = nil
	p.x.apply(&plotted.X, c.Size().X-margin, false)
	p.y.apply(&plotted.Y, c.Size().Y-margin+6, true)
	plotted.Add(p)
	plotted.Draw(c)
}

// Plot implements plot.Plotter.
func (p panel) Plot(c draw.Canvas, plotted *plot.Plot) {
	x, y := plotted.Transforms(&c)
	grid := draw.LineStyle{Color: faint, Width: 0.5}
	if p.y.names == nil && !p.y.reversed {
		for _, tick := range plotted.Y.Tick.Marker.Ticks(0, 0) {
			c.StrokeLine2(grid, c.Min.X, y(tick.Value), c.Max.X, y(tick.Value))
		}
	} else {
		for _, tick := range plotted.X.Tick.Marker.Ticks(0, 0) {
			c.StrokeLine2(grid, x(tick.Value), c.Min.Y, x(tick.Value), c.Max.Y)
		}
	}
	p.paint(pen{c, x, y})
}

func swatchesWidth(swatches []swatch) (width vg.Length) {
	for _, s := range swatches {
		width += swatchWidth + 4 + textStyle(bodyFont).Width(s.label) + 8
	}
	return width
}

// flow breaks a legend into rows.
func flow(swatches []swatch) (rows [][]swatch) {
	left := vg.Length(0)
	for i := range swatches {
		width := swatchesWidth(swatches[i : i+1])
		if width > left {
			rows, left = append(rows, nil), chartWidth
		}
		rows[len(rows)-1], left = append(rows[len(rows)-1], swatches[i]), left-width
	}
	return rows
}

func drawSwatches(c draw.Canvas, at vg.Point, swatches []swatch) {
	for i, s := range swatches {
		middle := at.Y - 1.5
		p := pen{c, func(x float64) vg.Length { return at.X + vg.Length(x)*swatchWidth }, func(y float64) vg.Length { return middle + vg.Length(y) }}
		switch s.mark {
		case study.Dots, study.Rings:
			if s.glyph == nil {
				p.mark(s.mark, []float64{0.5}, []float64{0}, s.color)
			}
		case study.Line, study.Dashed:
			p.mark(s.mark, []float64{0, 1}, []float64{0, 0}, s.color)
		default:
			p.band([]float64{0, 1}, []float64{-4, -4}, []float64{4, 4}, s.color)
		}
		if s.glyph != nil {
			p.glyph(0.5, 0, s.glyph, s.color)
		}
		c.FillText(textStyle(bodyFont), vg.Point{X: at.X + swatchWidth + 4, Y: at.Y}, s.label)
		at.X += swatchesWidth(swatches[i : i+1])
	}
}

// draw writes the scale as a row of a legend.
func (s colorScale) draw(c draw.Canvas, at vg.Point) {
	const shadeWidth = 6
	style, d := textStyle(bodyFont), digitsFor(s.low, s.high)
	label, shown := s.label+": "+d.format(s.low), shades()
	if s.high == s.low {
		shown = shown[s.level(s.low):][:1]
	}
	c.FillText(style, at, label)
	left := at.X + style.Width(label) + 4
	for _, shade := range shown {
		c.SetColor(shade)
		c.Fill(vg.Rectangle{Min: vg.Point{X: left, Y: at.Y - 5.5}, Max: vg.Point{X: left + shadeWidth + 0.3, Y: at.Y + 2.5}}.Path())
		left += shadeWidth
	}
	if s.high > s.low {
		c.FillText(style, vg.Point{X: left + 4, Y: at.Y}, d.format(s.high))
	}
}
