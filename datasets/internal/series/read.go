// Package series turns a table into regular series in the project's units.
package series

import (
	"cmp"
	"context"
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
	Side        timeline.Side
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
		result.Series, result.Side = append(result.Series, series), c.group.line.Side
	}
	return result, nil
}

func (r *reader) readTimes(result *Result) (err error) {
	t := r.table
	if r.when, err = t.When(r.TimeColumn); err != nil {
		return err
	}
	in := timeline.Input{Column: t.TimeColumn(r.when, nil), Step: r.Step.Microseconds(), Typical: r.when.Yearless(), Note: r.Note}
	stamps, words := clock.Reader{Order: r.DateOrder, Zone: r.Timezone, Note: r.Note}, cell.Words(in.Column.Header)
	if slices.Contains(words, "mtu") { // ENTSO-E's market time unit
		stamps.Order = cmp.Or(stamps.Order, "dmy")
	}
	if len(r.when.Rivals) > 0 && !t.Ends(r.when.Rivals[0]) {
		r.Note("the time is read from column %s, not %s; time_column changes that", cell.Quote(in.Column.Header), cell.Quote(t.Name(r.when.Rivals[0])))
	}
	if in.Stamps, err = t.Stamps(r.when, stamps); err != nil {
		return err
	}
	if in.Zone, in.Named, err = stamps.ZoneOf(in.Stamps, in.Column, t.Zone()); err != nil {
		return err
	}
	if in.Lengths, err = t.Lengths(r.when, in.Stamps, stamps, in.Zone); err != nil {
		return err
	}
	logsChanges := slices.Contains(words, "changed") || slices.Contains(t.Header, "entity_id") && slices.Contains(t.Header, "state") // Home Assistant
	if in.Held = r.AbsentRows == "hold" || r.AbsentRows != "missing" && logsChanges; in.Held {
		r.Note("the file is read as a log of changes, so each value holds until the next row; absent_rows: missing changes that")
	}
	r.chooseSide(&in)
	if in.Stamps.FirstBare() >= 0 {
		result.StampZone = in.Zone.String()
	}
	for _, column := range r.when.Columns() {
		result.TimeColumns = append(result.TimeColumns, t.Name(column))
	}
	r.times = in
	return nil
}

// chooseSide settles which part of a step the stamps mark, if the file or the user says so.
func (r *reader) chooseSide(in *timeline.Input) {
	columns := r.when.Columns()
	delay, instants := r.table.Instants(r.when)
	switch ends := slices.ContainsFunc(columns, r.table.Ends); {
	case in.Stamps.Interval:
		in.Side = timeline.Start
	case r.Stamp != "":
		in.Side = timeline.Side(r.Stamp)
	case ends || r.table.FromTMY3():
		r.Note("stamps are read as the ends of their steps, as the file says")
		in.Side = timeline.End
	case instants:
		r.Note("this provider gives readings at instants, so each stands for the step around it; stamp: start changes that")
		in.Side, in.Delay = timeline.Middle, delay
	case in.Held || in.Lengths != nil || slices.ContainsFunc(columns, r.table.Starts):
		in.Side = timeline.Start
	}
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
	if r.AbsentRows == "zero" {
		r.noteAbsentPeaks(c, v)
	}
	series.Name, series.Values = c.name, v.line.Spread(v.values, r.AbsentRows == "zero")
	series.Start, series.Step = time.UnixMicro(line.Start).UTC(), time.Duration(line.Step)*time.Microsecond
	return series, nil
}

func (r *reader) lineOf(g *group) (line *timeline.Line, err error) {
	if g.line == nil {
		g.times = r.times
		g.times.Stamps, g.times.Lengths = r.times.Stamps.Pick(g.records), clock.Pick(r.times.Lengths, g.records)
		g.times.Column = r.table.TimeColumn(r.when, g.records)
		g.line, err = timeline.Build(g.times)
	}
	return g.line, err
}
