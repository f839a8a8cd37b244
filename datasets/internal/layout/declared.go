package layout

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/wattflow/wattflow/datasets/internal/cell"
	"github.com/wattflow/wattflow/datasets/internal/clock"
	"github.com/wattflow/wattflow/datasets/internal/sheet"
)

// Want is a column that a reader declares.
type Want struct {
	Names          []string           // its own, then the synonyms
	Units          map[string]float64 // that may end the header
	Text, Time     bool
	Required, Rest bool
	Yields         bool // it is absent if another want takes its header
}

// Match is where a wanted column is.
type Match struct {
	Column int     // -1 if it is absent
	Factor float64 // of the header's unit
	rank   int     // of the name that matched; lower is better
	twin   int     // another column that matches as well, or -1
}

// BySynonym reports whether the header is another word than the column's own name.
func (m Match) BySynonym() bool { return m.Column >= 0 && m.rank >= 2 }

// takes reports whether one of the matches is at a column.
func takes(matches []Match, column int) bool {
	return slices.ContainsFunc(matches, func(m Match) bool { return m.Column == column })
}

// heading is a header cell, and each way to read it as a name with a unit.
type heading struct {
	key     string
	remark  string      // the key without what is in brackets
	endings [][2]string // the key of a name, and a unit
}

func headingOf(header string) heading {
	words := slices.DeleteFunc(cell.Words(header), func(word string) bool { return unicode.Is(unicode.Sc, []rune(word)[0]) })
	h := heading{key: strings.Join(words, ""), remark: partKey(header)}
	words = slices.Compact(words) // "energy_kwh (kWh)" states one unit
	for cut := len(words) - 1; cut >= max(1, len(words)-3); cut-- {
		name, unit := strings.Join(words[:cut], ""), slices.DeleteFunc(slices.Clone(words[cut:]), func(word string) bool { return word == "in" })
		h.endings = append(h.endings, [2]string{name, strings.Join(unit, "")})
	}
	return h
}

// factor returns the factor of a header's unit, if that follows the name, or any name when that is empty.
func (w Want) factor(h heading, name string) (float64, bool) {
	for _, ending := range h.endings {
		if name != "" && ending[0] != name {
			continue
		}
		if zone, _ := clock.ZoneIn(ending[1]); w.Time && zone != nil {
			return 1, true
		}
		for _, unit := range slices.Sorted(maps.Keys(w.Units)) {
			if cell.Key(unit) == ending[1] {
				return w.Units[unit], true
			}
		}
	}
	// A number that has no units to choose from, such as a speed, may name its own.
	unitless := w.Units == nil && name == cell.Key(w.Names[0]) && !strings.Contains(h.key, "%")
	neutral := neutralRemarks[strings.TrimPrefix(h.key, name)]
	return 1, (w.Text || w.Time || unitless || neutral) && h.remark == name
}

// neutralRemarks say in brackets that a number is plain.
var neutralRemarks = cell.Set("count number int integer float fraction share ratio probability 01 0to1 eur usd gbp chf")

func (w Want) match(headings []heading, taken []bool) Match {
	for rank, name := range w.Names {
		key := cell.Key(name)
		for _, exact := range []bool{true, false} {
			m := Match{Column: -1, twin: -1, rank: 2 * rank}
			for column, h := range headings {
				factor, ok := 1.0, h.key == key
				if !exact {
					factor, ok = w.factor(h, key)
				}
				if ok && !taken[column] && m.Column < 0 {
					m.Column, m.Factor = column, factor
				} else if ok && !taken[column] {
					m.twin = column
				}
			}
			if m.Column >= 0 {
				return m
			}
		}
	}
	return Match{Column: -1, twin: -1}
}

// matchAll gives each header to one wanted column at most: first by the
// user's mapping, then by the columns' own names, then by synonyms.
func matchAll(header []string, wants []Want, mapping map[string]string) []Match {
	headings, taken := make([]heading, len(header)), make([]bool, len(header))
	for column, text := range header {
		headings[column] = headingOf(text)
	}
	matches := slices.Repeat([]Match{{Column: -1, twin: -1}}, len(wants))
	for pass := range 3 {
		for i, w := range wants {
			mapped, isMapped := mapping[w.Names[0]]
			if w.Rest || matches[i].Column >= 0 || isMapped != (pass == 0) || w.Yields && !isMapped {
				continue
			}
			if w.Names = [][]string{{mapped}, w.Names[:1], w.Names}[pass]; isMapped {
				w.Units, w.Text, w.Time = nil, false, false
			}
			if matches[i] = w.match(headings, taken); matches[i].Column < 0 {
				continue
			}
			if taken[matches[i].Column] = true; isMapped {
				matches[i].Factor, _ = wants[i].factor(headings[matches[i].Column], "")
			}
		}
	}
	for i, w := range wants {
		if w.Yields && mapping[w.Names[0]] == "" {
			if m := w.match(headings, make([]bool, len(header))); m.Column >= 0 && !taken[m.Column] {
				matches[i] = m
			}
		}
	}
	return matches
}

// Declared finds the table that has the wanted columns. mapping gives the user's headers for them.
func Declared(s *sheet.Sheet, wants []Want, mapping map[string]string) (*Table, error) {
	t := declaredHeader(s, wants, mapping)
	typed := slices.ContainsFunc(wants, func(w Want) bool { return !w.Text })
	if typed && !s.Headed && t.start < s.Rows() && isUnitRow(s.Row(t.start)) {
		t.joinSecondHeader()
	} else if typed {
		t.joinUnitsAbove()
	}
	for row := t.start; row < min(s.Rows(), t.start+200); row++ {
		t.Rows = append(t.Rows, int32(row))
	}
	matches, err := t.Match(wants, mapping)
	if err != nil {
		return nil, err
	}
	return t, t.collect(func(row int) bool { return t.isRecord(row, wants, matches) })
}

// declaredHeader takes the first row that names the most columns. Without any
// name to go by, it takes the first that is nearly as wide as the table.
func declaredHeader(s *sheet.Sheet, wants []Want, mapping map[string]string) *Table {
	if s.Headed {
		return newTable(s, 0, 1)
	}
	best, most, rows := -1, 0, min(s.Rows(), searchRows)
	for row, cells := 0, 0; row < rows && cells < 2*sheet.MaxColumns; row++ {
		header := s.Row(row)
		count := len(slices.DeleteFunc(matchAll(header, wants, mapping), func(m Match) bool { return m.Column < 0 }))
		// A preamble's "Job:, nightly" names a column too, but is narrower than the table.
		if cells += len(header); count > most && (count > 1 || best < 0 && len(header) >= s.Width(rows/2) && len(header) >= s.Width(min(row+1, rows-1))) {
			best, most = row, count
		}
	}
	for row := 0; best < 0; row++ {
		if s.Width(row) >= s.Width(rows/2) {
			best = row
		}
	}
	return newTable(s, best, best+1)
}

// Match finds the wanted columns in the header.
func (t *Table) Match(wants []Want, mapping map[string]string) ([]Match, error) {
	matches := matchAll(t.Header, wants, mapping)
	var absent []string
	for i, w := range wants {
		if w.Rest {
			continue
		}
		m, name := &matches[i], w.Names[0]
		if mapped, ok := mapping[name]; ok && m.Column < 0 {
			return nil, fmt.Errorf("%s: %w column %s, which columns.%s names; %s", t.Sheet.File, ErrNoTable, cell.Quote(mapped), name, Suggest(mapped, t.Header))
		}
		if m.Column < 0 && w.Time && name == "timestamp" { // a table's one time, which may go by any name
			if when, err := t.When(""); err == nil && !takes(matches, when.main()) {
				if t.Ends(when.main()) {
					return nil, t.Sheet.Errorf("column %s marks the ends of steps; to take it, set columns: {timestamp: %[1]s} and, for weather, stamp: end", cell.Quote(t.Name(when.main())))
				}
				*m = Match{Column: when.main(), Factor: 1, twin: -1, rank: 2}
			}
		}
		if m.Column < 0 && name == "id" && t.IsIndex(0) && !takes(matches, 0) && !Mostly(t.Sample(0), cell.IsNumber) && !Mostly(t.Sample(0), clock.IsDate) {
			*m = Match{Factor: 1, twin: -1, rank: 2} // pandas leaves an index of names without a header
		}
		if m.twin >= 0 {
			return nil, t.Sheet.Errorf("columns %d and %d, %s and %s, could both be %s; rename one",
				m.Column+1, m.twin+1, cell.Quote(t.Name(m.Column)), cell.Quote(t.Name(m.twin)), name)
		}
		if m.Column < 0 && w.Required {
			absent = append(absent, name)
		} else if other := t.inOtherUnit(w, matches); m.Column < 0 && other != nil {
			return nil, t.Sheet.Errorf("column %s seems to be %s, but in an unknown unit; convert or rename it, or set columns: {%s: %s} to take its numbers as they are",
				cell.Quote(t.Name(other[0])), name, name, cell.Quote(t.Name(other[0])))
		}
	}
	if absent != nil {
		return nil, fmt.Errorf("%s: %w column for %s among %s; rename it, or set columns: {%s: HEADER}",
			t.Sheet.Place(t.headerRow), ErrNoTable, strings.Join(absent, ", "), cell.List(t.Header), absent[0])
	}
	return matches, nil
}

// inOtherUnit returns the free columns that have a wanted name, but something else in brackets.
func (t *Table) inOtherUnit(w Want, matches []Match) []int {
	return t.Where(func(column int) bool {
		return strings.ContainsAny(t.Header[column], "([") && !takes(matches, column) &&
			slices.ContainsFunc(w.Names, func(name string) bool { return cell.Key(name) == partKey(t.Header[column]) })
	})
}

// isRecord reports whether a row has a time or, in a table without times, a value and no sign of being a total.
func (t *Table) isRecord(row int, wants []Want, matches []Match) bool {
	s, timed, valued, typed := t.Sheet, false, false, false
	for i, w := range wants {
		if w.Rest && !w.Text {
			typed, valued = true, valued || cell.IsNumber(s.Cell(row, s.Width(row)-1))
		}
		if matches[i].Column < 0 || w.Text {
			continue
		}
		text := s.Cell(row, matches[i].Column)
		if w.Time && text != "" && (cell.IsDigit(text[0]) || clock.IsDate(text)) {
			return true
		}
		typed, timed = true, timed || w.Time && w.Required
		valued = valued || cell.IsAmount(text) || text != "" && cell.IsDigit(text[0]) || strings.HasPrefix(text, "PT")
	}
	label, filled := t.label(row)
	if timed || typed && !valued || !typed && filled < min(2, len(t.Header)) {
		return false
	}
	key := strings.ToLower(strings.Trim(label, ": "))
	return !totals[strings.ReplaceAll(key, " ", "")] && (key != "sum" || row < s.Rows()-1) && !strings.HasPrefix(label, "# ")
}

// WhenOf returns the time columns of a match, with a neighbour that no other
// match takes if the date and the time of day stand apart.
func (t *Table) WhenOf(m Match, all []Match) When {
	if when, err := t.When(""); err == nil && when.date < 0 && slices.Contains(when.Columns(), m.Column) {
		return when
	}
	return t.whenAt(m.Column, func(column int) bool {
		return (column == m.Column-1 && Mostly(t.Sample(m.Column), isClock) || column == m.Column+1) &&
			!takes(all, column)
	})
}
