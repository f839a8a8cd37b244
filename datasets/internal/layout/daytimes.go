package layout

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/wattflow/wattflow/datasets/internal/cell"
	"github.com/wattflow/wattflow/datasets/internal/clock"
)

// withColons rewrites times of day such as 1315 or 13.15, if the column cannot be a count of hours.
func withColons(c cell.Column) cell.Column {
	certain := false
	for i := range c.Len {
		text := c.At(i)
		if cell.Missing(text) {
			continue
		}
		hhmm, ok := hoursAndMinutes(text)
		if !ok {
			return c
		}
		if strings.Contains(text, ".") {
			certain = certain || hhmm%25 != 0 // 1.25 and 1.50 may be decimal hours
		} else {
			certain = certain || hhmm >= 100
		}
	}
	if at := c.At; certain {
		c.At = func(i int) string {
			if hhmm, ok := hoursAndMinutes(at(i)); ok {
				return fmt.Sprintf("%02d:%02d", hhmm/100, hhmm%100)
			}
			return at(i)
		}
	}
	return c
}

func hoursAndMinutes(text string) (hhmm int, ok bool) {
	hours, minutes, dotted := strings.Cut(text, ".")
	hhmm, err := strconv.Atoi(hours + minutes)
	return hhmm, err == nil && (!dotted || len(minutes) == 2) && hhmm >= 0 && hhmm <= 2400 && hhmm%100 < 60
}

// carryDates gives a date that stands only in its day's first row, as in merged
// cells, to the later times below it. Most of the rows must lack a date.
func carryDates(dates []int64, times cell.Column, note Note) {
	var undated []int
	for i := 1; i < len(dates); i++ {
		if dates[i] != clock.Missing {
			continue
		}
		now, _, ok := clock.TimeOfDay(times.At(i))
		if before, _, follows := clock.TimeOfDay(times.At(i - 1)); ok && follows && now >= before-clock.Hour {
			undated = append(undated, i)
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
	var times, kept []int
	for column, header := range t.Header {
		if isClock(header) {
			times = append(times, column)
		} else {
			kept = append(kept, column)
		}
	}
	if len(times) < 4 || when.date < 0 {
		return t, nil
	}
	clocks := slices.Clone(t.Header)
	if last, _, _ := clock.TimeOfDay(clocks[times[len(times)-1]]); last == 0 {
		clocks[times[len(times)-1]] = "24:00"
	}
	kept = slices.DeleteFunc(kept, func(column int) bool {
		return column != when.date && !NamesSeries(t.Header[column]) && Mostly(t.Sample(column), cell.IsNumber)
	})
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
