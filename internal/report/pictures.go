package report

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/wattflow/wattflow/internal/study"
)

const (
	maxSplits = 4
	// maxRowsSeen bounds the rows of one trial that a picture looks at.
	maxRowsSeen = 400_000
)

// rowBudgets holds how many rows a picture of each kind draws, over all policies.
var rowBudgets = map[study.PictureKind]int{
	study.Lines: 120_000, study.Bars: 1_000_000, study.Gantt: 12_000, study.Heat: 16_000, study.Surface: 16_000,
}

// frame is the rows of one panel.
type frame struct {
	policy int
	split  string
	rows   []int64
	xs     []float64
}

// drawing is one of the study's pictures, with its rows chosen.
type drawing struct {
	study.Picture
	sample *sample
	table  *detail
	frames []*frame
	splits []string
	// What was left out, for the caption.
	pastSpan, pastBudget, pastSplits bool
}

// draw returns nil if the sample has nothing to show in the picture.
func (s *sample) draw(picture study.Picture) (*chart, error) {
	var schemas []study.Schema
	for _, t := range s.Tables {
		schemas = append(schemas, t.Schema)
	}
	if err := picture.Check(schemas); err != nil {
		return nil, err
	}
	table, err := s.detail(picture.Table)
	if err != nil {
		return nil, err
	}
	d := &drawing{Picture: picture, sample: s, table: table}
	for _, part := range table.parts {
		d.choose(part, rowBudgets[d.Kind]/len(table.parts))
	}
	if d.dropEmptyLayers(); len(d.frames) == 0 {
		return nil, nil
	}
	ch := &chart{title: plain(d.Title), caption: d.caption()}
	switch d.Kind {
	case study.Lines:
		d.lines(ch)
	case study.Bars:
		d.bars(ch)
	case study.Gantt:
		d.gantt(ch)
	default:
		err = d.cells(ch)
	}
	return ch, err
}

// dropEmptyLayers leaves out the lines and bars that are zero or null for every policy, as
// a battery's are at a site with none. With no layer left, there is nothing to draw.
func (d *drawing) dropEmptyLayers() {
	if d.Kind != study.Lines && d.Kind != study.Bars {
		return
	}
	d.Layers = slices.DeleteFunc(slices.Clone(d.Layers), func(layer study.Layer) bool {
		return !slices.ContainsFunc(d.frames, func(f *frame) bool {
			values := append(d.numbers(layer.Column, f), d.numbers(layer.Upper, f)...)
			return slices.ContainsFunc(values, func(x float64) bool { return math.Abs(x) >= solverNoise })
		})
	})
	if len(d.Layers) == 0 {
		d.frames = nil
	}
}

// choose sorts a trial's rows into frames.
func (d *drawing) choose(trial part, budget int) {
	xs, splits := d.table.column(d.X), d.table.column(d.Split)
	var frames [maxSplits]*frame
	end := min(trial.to, trial.from+maxRowsSeen)
	for row := trial.from; row < end && budget > 0; row++ {
		i, x := d.splitOf(splits, row), xs.number(row)
		if i < 0 || xs.cell(row).IsNull() {
			continue
		}
		if frames[i] == nil {
			frames[i] = &frame{policy: trial.policy, split: d.splits[i]}
			d.frames = append(d.frames, frames[i])
		}
		f := frames[i]
		if d.Span > 0 && len(f.xs) > 0 && x >= f.xs[0]+d.Span.Seconds() {
			d.pastSpan = true
			continue
		}
		for d.Kind == study.Lines && len(f.xs) > 0 && f.xs[len(f.xs)-1] >= x {
			f.xs, f.rows, budget = f.xs[:len(f.xs)-1], f.rows[:len(f.rows)-1], budget+1
		}
		f.xs, f.rows, budget = append(f.xs, x), append(f.rows, row), budget-1
		d.pastBudget = d.pastBudget || budget == 0 && row+1 < end
	}
	d.pastBudget = d.pastBudget || end < trial.to && !d.pastSpan
}

// splitOf returns the position of a row's value among the first few, or -1.
func (d *drawing) splitOf(splits *column, row int64) int {
	value := splits.text(row)
	i := slices.Index(d.splits, value)
	if i < 0 && len(d.splits) < maxSplits {
		i, d.splits = len(d.splits), append(d.splits, value)
	}
	d.pastSplits = d.pastSplits || i < 0
	return i
}

func (d *drawing) caption() string {
	parts := []string{plain(d.Caption)}
	if days := d.Span.Hours() / 24; d.pastSpan && days == math.Trunc(days) {
		parts = append(parts, "It shows the first "+counted(int(days), "day")+".")
	} else if d.pastSpan {
		parts = append(parts, fmt.Sprintf("It shows the first %s hours.", figure(d.Span.Hours())))
	}
	if d.pastSplits {
		parts = append(parts, fmt.Sprintf("It shows the first %d values of %s.", maxSplits, d.Split))
	}
	if d.pastBudget {
		parts = append(parts, fmt.Sprintf("The trials are too long to draw whole: it shows only their first rows in %s.", d.table.File))
	}
	return strings.Join(parts, " ")
}

func (d *drawing) title(f *frame) string {
	if len(d.splits) > 1 {
		return d.sample.policy(f.policy) + ": " + plain(f.split)
	}
	return d.sample.policy(f.policy)
}

func (d *drawing) numbers(name string, f *frame) []float64 {
	values, from := make([]float64, len(f.rows)), d.table.column(name)
	for i, row := range f.rows {
		values[i] = from.number(row)
	}
	return values
}

// catalog numbers texts in the order that they are met.
type catalog struct {
	names []string
	index map[string]int
}

func (c *catalog) number(name string) int {
	i, known := c.index[name]
	if !known {
		if c.index == nil {
			c.index = map[string]int{}
		}
		i, c.index[name], c.names = len(c.names), len(c.names), append(c.names, name)
	}
	return i
}

// positions returns a column's numbers, or else its texts' places in a catalog.
func (d *drawing) positions(name string, f *frame, texts *catalog) []float64 {
	from := d.table.column(name)
	if from.Type != study.TypeText {
		return d.numbers(name, f)
	}
	values := make([]float64, len(f.rows))
	for i, row := range f.rows {
		values[i] = float64(texts.number(from.text(row)))
	}
	return values
}

// share puts all of a chart's panels on the same axes.
func (ch *chart) share(x, y axis) {
	for i := range ch.panels {
		ch.panels[i].x, ch.panels[i].y = x, y
	}
}
