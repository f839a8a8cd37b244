package series

import (
	"math"
	"slices"
	"time"

	"github.com/wattflow/wattflow/datasets/internal/cell"
	"github.com/wattflow/wattflow/datasets/internal/clock"
	"github.com/wattflow/wattflow/datasets/internal/timeline"
)

// readings is a column's values in the order of a line's records.
type readings struct {
	column cell.Column
	line   *timeline.Line
	values []float64
	unit   string // that the cells carried
}

func (v readings) errorf(i int, format string, args ...any) error {
	return v.column.Errorf(int(v.line.Records[i]), format, args...)
}

func (r *reader) valuesOf(c candidate, line *timeline.Line) (readings, error) {
	v := readings{column: r.table.Column(c.columns[0], c.group.records), line: line}
	var all []float64
	for _, column := range c.columns {
		part, unit, err := cell.Numbers(r.table.Column(column, c.group.records), r.decimals)
		if err != nil {
			return v, err
		}
		for i := range all {
			part[i] += all[i]
		}
		all, v.unit = part, unit
	}
	r.dropPlaceholders(c, all)
	if err := r.checkUnplaced(c.group, all); err != nil {
		return v, err
	}
	v.values = clock.Pick(all, line.Records)
	if !slices.ContainsFunc(v.values, func(value float64) bool { return !math.IsNaN(value) }) {
		return v, r.table.Sheet.Errorf("%s holds no values", cell.Quote(c.name))
	}
	return v, r.mergeRepeats(c.group, v)
}

// dropPlaceholders takes out the numbers that loggers write for "no value".
func (r *reader) dropPlaceholders(c candidate, values []float64) {
	isMark := func(value float64) bool {
		return value == -999 || value == -9999 || value == -99999 || value == -9900 || value == -999.9
	}
	if !slices.ContainsFunc(values, isMark) || slices.ContainsFunc(values, func(value float64) bool { return value < -500 && !isMark(value) }) {
		return
	}
	count := 0
	for i, value := range values {
		if isMark(value) {
			values[i], count = math.NaN(), count+1
		}
	}
	r.Note("%s has %s such as -999, read as missing", cell.Quote(c.name), cell.Count(count, "placeholder"))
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
	if len(g.line.Skipped) == 0 {
		return nil
	}
	zone := g.times.Zone
	standard := clock.Standard(zone, time.UnixMicro(g.line.Start).UTC().Year())
	if at := slices.IndexFunc(g.line.Skipped, func(record int32) bool { return math.Abs(values[record]) > 0 }); at >= 0 {
		return g.times.Column.Errorf(int(g.line.Skipped[at]), "does not exist in %s, whose clocks skip it; if the file's clock has no summer time, set timezone: %s", zone, standard)
	}
	advice := ""
	if slices.ContainsFunc(g.line.Skipped, func(record int32) bool { return values[record] == 0 }) {
		advice = "; if the file's clock has no summer time, set timezone: " + standard.String()
	}
	r.Note("left out %s with no reading in the hour that %s skips%s", cell.Count(len(g.line.Skipped), "row"), zone, advice)
	return nil
}

// mergeRepeats gives all the records of one time the same value, unless they disagree.
func (r *reader) mergeRepeats(g *group, v readings) error {
	starts, repeats := v.line.Starts, 0
	for first := 0; first < len(starts); {
		known, end := first, first+1
		for ; end < len(starts) && starts[end] == starts[first]; end++ {
			if math.IsNaN(v.values[known]) {
				known = end
			} else if !math.IsNaN(v.values[end]) && v.values[end] != v.values[known] {
				earlier := int(v.line.Records[known])
				return v.errorf(end, "disagrees with %s at the same time, %s (%s); remove one, or set series_column if they are different series, or timezone if the clock has summer time",
					cell.Quote(v.column.At(earlier)), g.times.Column.At(earlier), v.column.Place(earlier))
			}
		}
		for repeats += end - first - 1; first < end; first++ {
			v.values[first] = v.values[known]
		}
	}
	if repeats > 0 {
		r.Note("left out %s that only repeated another's time and value", cell.Count(repeats, "row"))
	}
	return nil
}
