package layout

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/wattflow/wattflow/datasets/internal/cell"
	"github.com/wattflow/wattflow/datasets/internal/clock"
)

var (
	timeKeys   = cell.Set("time timestamp datetime date ts ds epoch unixtime datum zeit zeitstempel zeitpunkt uhrzeit fecha hora heure horodate")
	timeWords  = cell.Set("time timestamp timestamps datetime date ts t ds dt epoch unix unixtime utc start from begin end period interval datum zeit zeitstempel zeitpunkt fecha")
	endWords   = cell.Set("end ending ends ende fin finish he stop expires")
	untilWords = cell.Set("to until till through thru bis tot") // in a short header, unlike "Time (converted to UTC)"
	startWords = cell.Set("start starting begin beginning from von beginn")
	// Dates that say when a row was made, not what time it is about.
	asideWords = cell.Set("updated created issued origin published modified exported generated received sunrise sunset duration")
	partKeys   = []map[string]bool{
		cell.Set("year yr yyyy jahr año année"), cell.Set("month mo mon monat mes mois"), cell.Set("day dy dd tag día dia jour dayofmonth"),
		cell.Set("hour hr hh h he hourending hourbeginning hourofday stunde hora heure"), cell.Set("minute min mn minuto"), cell.Set("second sec"),
	}
)

// The parts of a time that is split over columns.
const (
	year = iota
	month
	day
	hour
	minute
	second
)

// When is the columns that say when a record is.
type When struct {
	date  int    // whole stamps or dates, or -1
	parts [6]int // -1 where absent; the hour may be a time of day
	// Rivals are other columns of dates, which were passed over.
	Rivals []int
}

func (w When) main() int { return w.Columns()[0] }

// Columns returns the columns that are read.
func (w When) Columns() []int {
	return slices.DeleteFunc(append([]int{w.date}, w.parts[:]...), func(column int) bool { return column < 0 })
}

// Yearless reports whether the stamps have no year.
func (w When) Yearless() bool { return w.date < 0 && w.parts[year] < 0 }

// IsCalendar reports whether a header names a part of a date or a time.
func IsCalendar(header string) bool {
	return slices.ContainsFunc(partKeys[:minute+1], func(keys map[string]bool) bool { return keys[partKey(header)] }) && len(header) > 3
}

// partKey is a header's key without its zone or remark: "Hour (LST)" gives hour.
func partKey(header string) string {
	name, _, _ := strings.Cut(strings.ReplaceAll(header, "[", "("), "(")
	return cell.Key(name)
}

func isClock(text string) bool {
	_, _, ok := clock.TimeOfDay(text)
	return ok
}

// When finds the time columns. chosen is the header that the user names, or "".
func (t *Table) When(chosen string) (When, error) {
	w := When{date: -1}
	if chosen != "" {
		column, err := t.Find("time_column", chosen)
		if err != nil {
			return w, err
		}
		if w = t.whenAt(column, nil); t.Starts(column) {
			w.Rivals = slices.DeleteFunc(t.dateColumns(), func(other int) bool { return !t.Ends(other) })
		}
		return w, nil
	}
	if dates := t.dateColumns(); len(dates) > 0 {
		w = t.whenAt(dates[0], nil)
		w.Rivals = dates[1:]
		return w, nil
	}
	for part := range w.parts {
		w.parts[part] = t.partColumn(part)
	}
	if w.parts[hour] < 0 {
		w.parts[hour], w.parts[minute], w.parts[second] = t.clockColumn(nil), -1, -1
	}
	if w.parts[month] >= 0 && w.parts[day] >= 0 {
		return w, nil
	}
	for column, header := range t.Header {
		if sample := t.Sample(column); timeKeys[partKey(header)] && len(sample) > 0 {
			return w, fmt.Errorf("%s: %w dates; column %s starts with %s, and a date and time such as 2025-06-01 12:00 is needed",
				t.Sheet.File, ErrNoTable, cell.Quote(header), cell.Quote(sample[0]))
		}
	}
	return w, fmt.Errorf("%s: %w column of dates and times among %s; name it with time_column", t.Sheet.File, ErrNoTable, cell.List(t.Header))
}

// Where returns the columns that pass a test.
func (t *Table) Where(test func(column int) bool) (columns []int) {
	for column := range t.Header {
		if test(column) {
			columns = append(columns, column)
		}
	}
	return columns
}

// dateColumns returns the columns of dates, the likeliest first.
func (t *Table) dateColumns() []int {
	var columns []int
	scores := map[int]int{}
	for column, header := range t.Header {
		sample, words := t.Sample(column), cell.Words(header)
		named := cell.HasAny(words, timeWords)
		if !Mostly(sample, clock.IsDate) && (!Mostly(sample, clock.IsCount) || !named && (column > 0 || len(words) > 0 && t.headerRow >= 0)) {
			continue
		}
		columns = append(columns, column)
		for weight, holds := range []bool{
			slices.Contains(words, "utc") || slices.Contains(words, "gmt"), !t.Ends(column), !datesOnly(sample),
			slices.ContainsFunc(sample, func(text string) bool { return text != sample[0] }), !cell.HasAny(words, asideWords),
		} {
			if holds {
				scores[column] += 1 << weight
			}
		}
	}
	slices.SortStableFunc(columns, func(a, b int) int { return scores[b] - scores[a] })
	return columns
}

// Ends reports whether a column's header says that it marks the ends of steps.
func (t *Table) Ends(column int) bool {
	words := cell.Words(t.Header[column])
	return (cell.HasAny(words, endWords) || cell.HasAny(words[:min(len(words), 2)], untilWords)) && !cell.HasAny(words, startWords)
}

// Starts reports whether a column's header says that it marks the starts of steps.
func (t *Table) Starts(column int) bool { return cell.HasAny(cell.Words(t.Header[column]), startWords) }

func datesOnly(sample []string) bool {
	reader := clock.Reader{Order: "dmy", Note: func(string, ...any) {}}
	return !slices.ContainsFunc(sample, func(text string) bool {
		one := cell.Column{Len: 1, At: func(int) string { return text }, Place: func(int) string { return "" }}
		stamps, err := reader.Read(one)
		return err == nil && stamps.Wall[0]%clock.Day != 0 || err != nil && strings.Contains(text, ":") && !strings.Contains(text, "00:00")
	})
}

// whenAt completes a column of dates with one of times of day, or the other
// way round. If near is not nil, it says which columns may be taken.
func (t *Table) whenAt(column int, near func(int) bool) When {
	w, sample := When{date: column, parts: [6]int{-1, -1, -1, -1, -1, -1}}, t.Sample(column)
	if Mostly(sample, isClock) {
		if dates := slices.DeleteFunc(t.dateColumns(), func(c int) bool { return near != nil && !near(c) }); len(dates) > 0 {
			w.date, w.parts[hour] = dates[0], column
		}
	} else if datesOnly(sample) {
		if w.parts[hour] = t.clockColumn(near); w.parts[hour] < 0 && near == nil {
			if w.parts[hour] = t.partColumn(hour); w.parts[hour] >= 0 {
				w.parts[minute] = t.partColumn(minute)
			} else if len(slices.Compact(sample)) < len(sample) {
				w.parts[hour] = t.periodColumn()
			}
		}
	}
	return w
}

func (t *Table) partColumn(part int) int {
	return slices.IndexFunc(t.Header, func(header string) bool { return partKeys[part][partKey(header)] })
}

// clockColumn returns a column of times of day, of starts if there is one; or -1.
func (t *Table) clockColumn(near func(int) bool) int {
	all := t.Where(func(column int) bool {
		if near != nil && !near(column) || cell.HasAny(cell.Words(t.Header[column]), asideWords) {
			return false
		}
		key, sample := partKey(t.Header[column]), t.Sample(column)
		named := (key == "time" || key == "uhrzeit" || key == "zeit") && len(sample) > 0 && !clock.IsDate(sample[0]) && !clock.IsCount(sample[0])
		return named || Mostly(sample, isClock)
	})
	return slices.Concat(slices.DeleteFunc(slices.Clone(all), t.Ends), all, []int{-1})[0]
}

// TimeColumn returns the main time column under the headers of all of them.
func (t *Table) TimeColumn(w When, records []int32) cell.Column {
	c := t.Column(w.main(), records)
	for _, column := range w.Columns()[1:] {
		before, next := c.At, t.Column(column, records)
		c.Header, c.At = c.Header+", "+next.Header, func(i int) string { return strings.TrimSpace(before(i) + " " + next.At(i)) }
	}
	return c
}

// Stamps reads the time columns.
func (t *Table) Stamps(w When, reader clock.Reader) (stamps clock.Stamps, err error) {
	if w.date < 0 {
		reader.Order = "ymd"
	}
	stamps, err = reader.Read(t.dates(w))
	if err == nil && w.parts[hour] >= 0 && w.parts[minute] < 0 {
		if counted, err := t.addPeriods(&stamps, w, reader); counted || err != nil {
			return stamps, err
		}
	}
	for i, scale := range []int64{clock.Hour, clock.Minute, clock.Second} {
		column := w.parts[hour+i]
		if column < 0 || err != nil {
			continue
		}
		times := t.Column(column, nil)
		if i == 0 && !partKeys[hour][partKey(t.Header[column])] && isDayFractions(t.Sample(column)) {
			scale = clock.Day
		} else if i == 0 {
			times = withColons(times)
			carryDates(stamps.Wall, times, reader.Note)
		}
		err = stamps.AddTimes(times, scale)
	}
	return stamps, err
}

// dayFraction is a spreadsheet's time of day that has lost its format.
var dayFraction = regexp.MustCompile(`^(?:0[.,]\d+|[01](?:[.,]0+)?)$`)

func isDayFractions(sample []string) bool {
	return !slices.ContainsFunc(sample, func(text string) bool { return !dayFraction.MatchString(text) }) &&
		strings.ContainsAny(strings.Join(sample, ""), "23456789")
}

// dates returns the column of dates, or their parts joined as one.
func (t *Table) dates(w When) cell.Column {
	if w.date >= 0 {
		return t.Column(w.date, nil)
	}
	c := t.TimeColumn(w, nil)
	c.At = func(i int) string {
		parts := []string{fmt.Sprint(clock.TypicalYear), "", ""}
		for part, column := range w.parts[:hour] {
			if column >= 0 {
				parts[part] = strings.TrimSuffix(t.Sheet.Cell(int(t.Rows[i]), column), ".0")
			}
		}
		return strings.Join(parts, "-")
	}
	return c
}
