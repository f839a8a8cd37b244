package report

import (
	"fmt"
	"image/color"
	"math"
	"sync"

	"gonum.org/v1/plot/palette/moreland"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/wattflow/wattflow/internal/study"
)

func rgb(hex uint32) color.NRGBA {
	return color.NRGBA{uint8(hex >> 16), uint8(hex >> 8), uint8(hex), 255}
}

var (
	ink       = rgb(0x1a1a1a)
	slate     = rgb(0x5b6b7b) // for what belongs to no one policy
	grey      = rgb(0xbbbbbb)
	faint     = rgb(0xe8e8e8)
	white     = rgb(0xffffff)
	sunYellow = rgb(0xfaedb0)

	// Okabe and Ito's colours, which colour-blind readers can tell apart, and then
	// some of Paul Tol's muted ones. Markers differ too.
	policyColors = []uint32{0x0072b2, 0xe69f00, 0x009e73, 0xd55e00, 0xcc79a7, 0x56b4e9, 0x332288, 0x999933, 0x882255, 0x44aa99, 0x661100, 0x777777}
	policyGlyphs = []draw.GlyphDrawer{
		draw.CircleGlyph{}, polygon{4, 45}, polygon{3, 90}, polygon{4, 0}, polygon{3, 270}, polygon{3, 0}, polygon{3, 180},
	}
	// Tol's light colours, for categories that are not policies.
	categoryColors = []uint32{0x77aadd, 0xee8866, 0xeedd88, 0x44bb99, 0xffaabb, 0x99ddff, 0xaaaa00, 0xbbcc33, 0xcccccc}
)

// polygon is a filled marker, of which the library has too few.
type polygon struct{ corners, firstDegrees float64 }

func (g polygon) DrawGlyph(c *draw.Canvas, style draw.GlyphStyle, centre vg.Point) {
	var points []vg.Point
	for i := range int(g.corners) {
		sin, cos := math.Sincos(2 * math.Pi * (g.firstDegrees/360 + float64(i)/g.corners))
		points = append(points, centre.Add(vg.Point{X: tenth(1.25 * style.Radius * vg.Length(cos)), Y: tenth(1.25 * style.Radius * vg.Length(sin))}))
	}
	c.FillPolygon(style.Color, points)
}

func policyColor(policy int) color.NRGBA { return rgb(policyColors[policy%len(policyColors)]) }

func policyGlyph(policy int) draw.GlyphDrawer { return policyGlyphs[policy%len(policyGlyphs)] }

func categoryColor(i int) color.NRGBA { return rgb(categoryColors[i%len(categoryColors)]) }

func cssColor(c color.NRGBA) string { return fmt.Sprintf("#%02x%02x%02x", c.R, c.G, c.B) }

func translucent(c color.NRGBA, opacity float64) color.NRGBA {
	c.A = uint8(255 * opacity)
	return c
}

func toneColor(tone study.Tone, own color.NRGBA) color.NRGBA {
	switch tone {
	case study.Pale:
		tint := func(channel uint8) uint8 { return 255 - uint8(0.4*float64(255-channel)) }
		return color.NRGBA{tint(own.R), tint(own.G), tint(own.B), 255}
	case study.Ink:
		return ink
	case study.Grey:
		return grey
	case study.Sun:
		return sunYellow
	}
	return own
}

// shades runs from dark to light through the hues of viridis, evenly in luminance.
var shades = sync.OnceValue(func() []color.Color {
	scale, err := moreland.NewLuminance([]color.Color{rgb(0x46327e), rgb(0x365c8d), rgb(0x277f8e), rgb(0x1fa187), rgb(0x4ac16d), rgb(0xa0da39), rgb(0xe3dc1c)})
	if err != nil {
		panic(err) // the colours above rise in luminance
	}
	scale.SetMax(1)
	return scale.Palette(24).Colors()
})

// colorScale shades the numbers of a range.
type colorScale struct {
	label string
	extent
}

// level returns the position of a number's shade.
func (s colorScale) level(x float64) int {
	if s.high == s.low {
		return len(shades()) / 2
	}
	return int(math.Round((x - s.low) / (s.high - s.low) * float64(len(shades())-1)))
}
