package layout

import (
	"cmp"
	"slices"
	"strings"

	"github.com/wattflow/wattflow/datasets/internal/cell"
	"github.com/wattflow/wattflow/datasets/internal/clock"
	"github.com/wattflow/wattflow/datasets/internal/units"
)

// isUnitRow reports whether a row only gives the units of the header above it.
func isUnitRow(cells []string) bool {
	known := 0
	for _, text := range cells {
		zone, _ := clock.ZoneIn(text)
		switch key := cell.Key(text); {
		case cell.Missing(text):
		case cell.IsDigit(text[0]) || timeKeys[key]:
			return false
		case units.Bare(text).Kind != units.Unknown || cell.TimeUnits[key] > 0 || strings.ContainsAny(text[:1], "[(") ||
			zone != nil || strings.ContainsAny(text, "$€£¥") || strings.Contains(key, "yy") || strings.Contains(key, "hhmm"):
			known++
		default:
			return false
		}
	}
	return known > 0
}

// joinSecondHeader puts the row under the header into it.
func (t *Table) joinSecondHeader() {
	t.annotate(t.Sheet.Row(t.start))
	t.start++
}

// joinUnitsAbove puts a row of units that stands right over the header into it.
func (t *Table) joinUnitsAbove() {
	s, row := t.Sheet, t.headerRow-1
	if row < 0 || s.Line(row) != s.Line(t.headerRow)-1 || s.Width(row) < 2 || s.Width(row) > len(t.Header) {
		return
	}
	isUnit := func(text string) bool {
		return units.Bare(text).Kind != units.Unknown || cell.TimeUnits[cell.Key(text)] > 0
	}
	if cells := s.Row(row); isUnitRow(cells) && slices.ContainsFunc(cells, isUnit) {
		t.annotate(cells)
	}
}

// joinNamesAbove puts the upper rows of a stacked header in front of its names:
// those that stand over just the columns of values, and those needed to tell columns apart.
func (t *Table) joinNamesAbove() {
	s := t.Sheet
	for row := t.headerRow - 1; row >= 0 && s.Line(row) == s.Line(row+1)-1 && !isUnitRow(s.Row(row)); row-- {
		stacked := s.Cell(row, 0) == "" && s.Width(row) == len(t.Header) && (t.Header[0] == "" || isUnitRow(s.Row(t.headerRow)))
		alike := len(slices.Compact(slices.Sorted(slices.Values(t.Header)))) < len(t.Header)
		if !stacked && (!alike || 2*s.Width(row) <= len(t.Header)) {
			return
		}
		for column, over := 0, ""; column < len(t.Header); column++ {
			if over = cmp.Or(s.Cell(row, column), over); t.Header[column] != "" && !hintsAtTime(t.Header[column]) { // a merged cell is written once
				t.Header[column] = strings.TrimSpace(over + " " + t.Header[column])
			}
		}
	}
}

// annotate adds cells to the headers, in brackets.
func (t *Table) annotate(cells []string) {
	t.Header = append(t.Header, make([]string, max(len(cells)-len(t.Header), 0))...)
	for column, text := range cells {
		if text = strings.Trim(text, "[]()"); !cell.Missing(text) {
			t.Header[column] = strings.TrimSpace(t.Header[column] + " (" + text + ")")
		}
	}
}
