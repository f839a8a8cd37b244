package study

import (
	"fmt"
	"slices"
	"time"
)

// Picture is a chart of a detail table, declared as data: the manifest records
// it, so that the report can be drawn from a results folder alone. The report
// draws it for one seed at one point of the sweep, in a panel per policy, all on
// the same scales. A policy with no rows in the table gets no panel. Axes take
// their units from the ends of the columns' names.
type Picture struct {
	Kind  PictureKind `json:"kind"`
	Title string      `json:"title"`
	// Caption says in a sentence or two how to read the picture.
	Caption string `json:"caption"`
	Table   string `json:"table"`

	// These name columns of the table. Each kind says which it uses.
	X     string `json:"x"`
	End   string `json:"end,omitempty"`
	Y     string `json:"y,omitempty"`
	Color string `json:"color,omitempty"` // numbers get a scale, and texts a legend
	// Split, if set, gives each of the first few values of a column its own panels.
	Split string `json:"split,omitempty"`

	// YLabel names the vertical axis of Lines and Bars, with its unit: "power (W)".
	YLabel string  `json:"y_label,omitempty"`
	Layers []Layer `json:"layers,omitempty"`
	// Span, if set, keeps only so much from the start of a time axis.
	Span time.Duration `json:"span_ns,omitempty"`
	// Groups, if set, keeps only the first so many of Bars, so that each has room for its name.
	Groups int `json:"groups,omitempty"`
	// Together puts all policies of Lines or Bars in one panel.
	Together bool `json:"together,omitempty"`
	// Saving makes Bars show the baseline's value less each other policy's.
	Saving bool `json:"saving,omitempty"`
}

// PictureKind is a way to draw a table.
type PictureKind string

// The kinds of picture.
const (
	// Lines draws the Layers over X. Where X steps back, as it does between
	// forecasts that overlap, the later rows replace the earlier.
	Lines PictureKind = "lines"
	// Bars stacks the Layers, summed over the rows of each value of X. Times are
	// grouped by their month in UTC; for other groups, give X as text.
	Bars PictureKind = "bars"
	// Gantt draws a box from X to End in the lane Y, filled by Color.
	Gantt PictureKind = "gantt"
	// Heat fills a cell at X and Y by Color, and leaves absent cells blank.
	Heat PictureKind = "heat"
	// Surface is Heat on a full grid, which may be uneven. Its Layers are points.
	Surface PictureKind = "surface"
)

// Layer is one series of a picture. Later layers lie over earlier ones.
type Layer struct {
	Label string `json:"label"`
	// Column holds the values. On a Surface it is optional, and is a bool that picks rows.
	Column string `json:"column,omitempty"`
	Upper  string `json:"upper,omitempty"` // the top of a Band
	// Table holds a Surface's points, under the picture's X, Y and Split; default: the picture's.
	Table string `json:"table,omitempty"`
	Mark  Mark   `json:"mark,omitempty"`
	Tone  Tone   `json:"tone,omitempty"`
}

// Mark is how a layer is drawn.
type Mark string

// The marks. Bars have none, and a Surface has Dots and Rings.
const (
	Line     Mark = ""
	Dashed   Mark = "dashed"
	Dots     Mark = "dots"
	Rings    Mark = "rings"
	Band     Mark = "band"     // translucent, from Column to Upper
	Area     Mark = "area"     // stacked on the Areas before it
	Backdrop Mark = "backdrop" // filled from zero, and not stacked
)

// Tone is a layer's colour. Hues belong to the policies, so there are few others.
type Tone string

// The tones.
const (
	Own  Tone = ""     // the policy's colour
	Pale Tone = "pale" // a tint of it
	Ink  Tone = "ink"  // black, for the truth
	Grey Tone = "grey"
	Sun  Tone = "sun"
)

// Check returns an error if the picture names a table or a column that is not there.
func (p Picture) Check(tables []Schema) error {
	required := map[PictureKind][]string{
		Lines: {p.X}, Bars: {p.X}, Gantt: {p.X, p.End, p.Y}, Heat: {p.X, p.Y, p.Color}, Surface: {p.X, p.Y, p.Color},
	}[p.Kind]
	if required == nil || slices.Contains(required, "") {
		return fmt.Errorf("the picture %q is of an unknown kind, or lacks a column that its kind needs", p.Title)
	}
	err := p.checkColumns(tables, p.Table, p.X, p.End, p.Y, p.Color, p.Split)
	for _, layer := range p.Layers {
		switch {
		case err != nil:
		case layer.Table != "":
			err = p.checkColumns(tables, layer.Table, p.X, p.Y, p.Split, layer.Column)
		default:
			err = p.checkColumns(tables, p.Table, layer.Column, layer.Upper)
		}
	}
	return err
}

func (p Picture) checkColumns(tables []Schema, table string, names ...string) error {
	t := slices.IndexFunc(tables, func(s Schema) bool { return s.Name == table })
	if t < 0 {
		return fmt.Errorf("the picture %q needs a table %q", p.Title, table)
	}
	for _, name := range names {
		if name != "" && !slices.ContainsFunc(tables[t].Columns, func(c Column) bool { return c.Name == name }) {
			return fmt.Errorf("the picture %q needs a column %q in the table %s", p.Title, name, table)
		}
	}
	return nil
}
