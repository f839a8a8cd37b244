package layout

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/wattflow/wattflow/datasets/internal/cell"
	"github.com/wattflow/wattflow/datasets/internal/clock"
)

var hoursAndMinutes = regexp.MustCompile(`^(?:([01]?\d|2[0-4])\.?)?([0-5]\d)$|^\d$`)

// withColons rewrites times of day such as 1315 or 13.15, if the column cannot be a count of hours.
func withColons(c cell.Column) cell.Column {
	at, certain := c.At, false
	digits := func(i int) (int, error) { return strconv.Atoi(strings.Replace(at(i), ".", "", 1)) }
	for i := range c.Len {
		if !cell.Missing(at(i)) && !hoursAndMinutes.MatchString(at(i)) {
			return c
		}
		hhmm, _ := digits(i)
		dotted := strings.Contains(at(i), ".")
		certain = certain || dotted && hhmm%25 != 0 || !dotted && hhmm >= 100 // 1.25 and 1.50 may be decimal hours
	}
	c.At = func(i int) string {
		if hhmm, err := digits(i); certain && err == nil {
			return fmt.Sprintf("%02d:%02d", hhmm/100, hhmm%100)
		}
		return at(i)
	}
	return c
}

// carryDates gives a date that stands only in its day's first row, as in merged
// cells, to the later times below it. Most of the rows must lack a date.
func carryDates(dates []int64, times cell.Column, note Note) {
	var undated []int
	for i := 1; i < len(dates); i++ {
		if dates[i] == clock.Missing {
			now, _, ok := clock.TimeOfDay(times.At(i))
			if before, _, follows := clock.TimeOfDay(times.At(i - 1)); ok && follows && now >= before-clock.Hour {
				undated = append(undated, i)
			}
		}
	}
	if 2*len(undated) <= len(dates) {
		return
	}
	for _, i := range undated {
		dates[i] = dates[i-1]
	}
	note("rows with a time of day and no date take the date above them")
}

// unfoldDays rewrites a meter's table, with a row per day and a column per
// time of day, as one with a row per value. Any other table stays as it is.
func (t *Table) unfoldDays(ctx context.Context, when When) (*Table, error) {
	times := t.Where(func(column int) bool { return isClock(t.Header[column]) })
	if len(times) < 4 || when.date < 0 {
		return t, nil
	}
	kept := t.Where(func(column int) bool {
		return column == when.date || NamesSeries(t.Header[column]) || !isClock(t.Header[column]) && !Mostly(t.Sample(column), cell.IsNumber)
	})
	clocks := slices.Clone(t.Header)
	if last, _, _ := clock.TimeOfDay(clocks[times[len(times)-1]]); last == 0 {
		clocks[times[len(times)-1]] = "24:00"
	}
	b := t.Sheet.Rebuild(ctx)
	for _, column := range kept {
		b.Add(t.Header[column])
	}
	err := b.AddRow(t.Sheet.Line(t.headerRow), "time", "value")
	for _, row := range t.Rows {
		for i := 0; i < len(times) && err == nil; i++ {
			for _, column := range kept {
				b.Add(t.Sheet.Cell(int(row), column))
			}
			err = b.AddRow(t.Sheet.Line(int(row)), clocks[times[i]], t.Sheet.Cell(int(row), times[i]))
		}
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", t.Sheet.File, err)
	}
	long := newTable(b.Sheet(), 0, 1)
	long.Around, long.skipped = t.Around, t.skipped
	for row := 1; row < long.Sheet.Rows(); row++ {
		long.Rows = append(long.Rows, int32(row))
	}
	return long, nil
}
