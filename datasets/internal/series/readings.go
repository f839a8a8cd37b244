package series

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/wattflow/wattflow/datasets/internal/cell"
	"github.com/wattflow/wattflow/datasets/internal/clock"
	"github.com/wattflow/wattflow/datasets/internal/timeline"
	"github.com/wattflow/wattflow/datasets/internal/units"
)

// readings is a column's values in the order of a line's records.
type readings struct {
	column cell.Column
	line   *timeline.Line
	values []float64
	unit   string // that the cells carried
	mixed  bool   // some carried another, and were brought to this one
}

func (v *readings) errorf(i int, format string, args ...any) error {
	return v.column.Errorf(int(v.line.Records[i]), format, args...)
}

func (r *reader) valuesOf(c candidate, line *timeline.Line) (*readings, error) {
	v := &readings{line: line}
	var all []float64
	for _, rival := range r.when.Rivals {
		if name := r.table.Name(rival); rival < c.columns[0] && name == r.times.Column.Header && !slices.Equal(r.table.Sample(rival), r.table.Sample(r.when.Columns()[0])) {
			return v, r.table.Sheet.Errorf("%s follows a second column %s, as in tables side by side; rename that one, and set time_column", cell.Quote(c.name), cell.Quote(name))
		}
	}
	for _, column := range c.columns {
		v.column = r.table.Column(column, c.group.records)
		v.column.Ratio = func(one, other string) float64 {
			v.mixed = true
			return units.Ratio(one, other)
		}
		part, unit, err := cell.Numbers(v.column, r.decimals)
		if err != nil {
			return v, err
		}
		for i := range all {
			part[i] += all[i]
		}
		all, v.unit = part, unit
	}
	if r.Readings != asIs {
		DropCodes(c.name, all, r.Quantity == Any && r.Unit == "" && (c.unit.Kind == units.Unknown || c.unit.Kind == units.Other), func(format string, args ...any) {
			r.Note(format+"; readings: as-is keeps them", args...)
		})
	}
	v.values = clock.Pick(all, line.Records)
	if err := cmp.Or(r.checkUnplaced(c.group, all), r.mergeRepeats(c.group, v, all)); err != nil {
		return v, err
	}
	if !slices.ContainsFunc(v.values, func(value float64) bool { return !math.IsNaN(value) }) {
		return v, r.table.Sheet.Errorf("%s holds no values", cell.Quote(c.name))
	}
	return v, nil
}

// checkUnplaced makes sure that no value is lost for want of a time.
func (r *reader) checkUnplaced(g *group, values []float64) error {
	for i, wall := range g.times.Stamps.Wall {
		switch {
		case wall != clock.Missing || math.IsNaN(values[i]):
		case i == len(values)-1:
			r.Note("the last row has no time, and is skipped as a total")
		default:
			return g.times.Column.Errorf(i, "is no time, and the row has a value")
		}
	}
	for _, record := range g.line.Skipped {
		zone := g.times.Zone
		advice := fmt.Sprint("if the file's clock has no summer time, set timezone: ", clock.Standard(zone, time.UnixMicro(g.line.Start).UTC().Year()))
		if math.Abs(values[record]) > 0 {
			return g.times.Column.Errorf(int(record), "does not exist in %s, whose clocks skip it; %s", zone, advice)
		}
		r.Note("left out %s with no reading in the hour that %s skips; %s", cell.Count(len(g.line.Skipped), "row"), zone, advice)
	}
	return nil
}

// mergeRepeats makes sure that all the records of one time agree.
func (r *reader) mergeRepeats(g *group, v *readings, all []float64) error {
	for _, repeat := range v.line.Repeats {
		if value, first := all[repeat.Record], int(v.line.Records[repeat.Of]); math.IsNaN(v.values[repeat.Of]) {
			v.values[repeat.Of] = value
		} else if !math.IsNaN(value) && value != v.values[repeat.Of] {
			return v.column.Errorf(int(repeat.Record), "disagrees with %s at the same time, %s (%s); remove one, or set series_column if they are different series, or timezone if the clock has summer time; numbered periods need a header such as Period",
				cell.Quote(v.column.At(first)), g.times.Column.At(first), v.column.Place(first))
		}
	}
	if v.line.Repeats != nil {
		r.Note("left out %s that only repeated another's time and value", cell.Count(len(v.line.Repeats), "row"))
	}
	return nil
}
