// Package series turns a table into regular series in the project's units.
package series

import (
	"context"
	"math"
	"slices"
	"time"

	"github.com/wattflow/wattflow/datasets/internal/cell"
	"github.com/wattflow/wattflow/datasets/internal/clock"
	"github.com/wattflow/wattflow/datasets/internal/layout"
	"github.com/wattflow/wattflow/datasets/internal/sheet"
	"github.com/wattflow/wattflow/datasets/internal/timeline"
)

// Request says what to read. Its fields are the options of the same names.
type Request struct {
	Quantity                            Quantity
	Columns                             []string
	Unit, TimeColumn, SeriesColumn      string
	Timezone, DateOrder, Decimal, Sheet string
	Stamp, Readings, AbsentRows         string
	CapacityW, Scale                    float64
	Step                                time.Duration
	Note                                layout.Note
}

// Series is one series that was read.
type Series struct {
	Name     string
	Unit     string // of Values
	FileUnit string // as the file or the user gave it
	Solar    bool   // it follows the sun, not the clock
	Start    time.Time
	Step     time.Duration
	Values   []float64
}

// Result is the series of a table, and how its time was read.
type Result struct {
	Table       *layout.Table
	TimeColumns []string
	StampZone   string // "" where each stamp has its own offset
	Ended       bool   // stamps mark the ends of steps
	Series      []Series
}

type reader struct {
	Request
	table    *layout.Table
	when     layout.When
	context  surroundings
	decimals cell.Decimals
	times    timeline.Input // of all records
	steps    int
}

// Read returns the series that a request asks for: exactly one, unless the quantity is Any.
func Read(ctx context.Context, sheets []*sheet.Sheet, request Request) (*Result, error) {
	table, err := layout.Choose(sheets, request.Sheet, request.Note, func(s *sheet.Sheet) (*layout.Table, error) {
		return layout.Timed(ctx, s, request.TimeColumn)
	})
	if err != nil {
		return nil, err
	}
	r := &reader{Request: request, table: table, context: surroundingsOf(table), decimals: table.Decimals(request.Decimal, request.Note)}
	result := &Result{Table: table}
	if err := r.readTimes(result); err != nil {
		return nil, err
	}
	chosen, err := r.choose()
	if err != nil {
		return nil, err
	}
	for _, c := range chosen {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		series, err := r.read(c)
		if err != nil {
			return nil, err
		}
		result.Series, result.Ended = append(result.Series, series), c.group.line.Ended
	}
	return result, nil
}

func (r *reader) readTimes(result *Result) (err error) {
	t := r.table
	if r.when, err = t.When(r.TimeColumn); err != nil {
		return err
	}
	stamps := clock.Reader{Order: r.DateOrder, Zone: r.Timezone, Note: r.Note}
	in := timeline.Input{
		Column: t.TimeColumn(r.when, nil), Step: r.Step.Microseconds(), Side: r.side(),
		Typical: r.when.Yearless(), TypicalYear: layout.TypicalYear, Note: r.Note,
	}
	if len(r.when.Rivals) > 0 {
		r.Note("the time is read from column %s, not %s; time_column changes that", cell.Quote(in.Column.Header), cell.Quote(t.Name(r.when.Rivals[0])))
	}
	if in.Stamps, err = t.Stamps(r.when, stamps); err != nil {
		return err
	}
	if in.Zone, in.Named, err = stamps.ZoneOf(in.Stamps, in.Column, t.Zone()); err != nil {
		return err
	}
	if in.Stamps.FirstBare() >= 0 {
		result.StampZone = in.Zone.String()
	}
	for _, column := range r.when.Columns() {
		result.TimeColumns = append(result.TimeColumns, t.Name(column))
	}
	r.times = in
	return nil
}

// side returns which end of a step the user or the headers say that stamps mark.
func (r *reader) side() timeline.Side {
	columns := r.when.Columns()
	switch {
	case r.Stamp == "end":
		return timeline.End
	case r.Stamp == "start" || slices.ContainsFunc(columns, r.table.Starts) && !slices.ContainsFunc(columns, r.table.Ends):
		return timeline.Start
	case slices.ContainsFunc(columns, r.table.Ends) || r.table.FromTMY3():
		r.Note("stamps are read as the ends of their steps, as the file says")
		return timeline.End
	}
	return timeline.Unstated
}

func (r *reader) read(c candidate) (Series, error) {
	line, err := r.lineOf(c.group)
	if err != nil {
		return Series{}, err
	}
	if r.steps += line.Len; r.steps > sheet.MaxCells {
		return Series{}, r.table.Sheet.Errorf("the series have more than the limit of %d steps in all", sheet.MaxCells)
	}
	v, err := r.valuesOf(c, line)
	if err != nil {
		return Series{}, err
	}
	series, err := r.convert(c, v)
	if err != nil {
		return Series{}, err
	}
	absent := math.NaN()
	if r.AbsentRows == "zero" {
		absent = 0
	}
	series.Name, series.Values = c.name, line.Spread(v.values, absent)
	series.Start, series.Step = time.UnixMicro(line.Start).UTC(), time.Duration(line.Step)*time.Microsecond
	return series, nil
}

func (r *reader) lineOf(g *group) (line *timeline.Line, err error) {
	if g.line == nil {
		in := r.times
		in.Stamps, in.Column = in.Stamps.Pick(g.records), r.table.TimeColumn(r.when, g.records)
		g.times = in
		g.line, err = timeline.Build(in)
	}
	return g.line, err
}
