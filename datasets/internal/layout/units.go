package layout

import (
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
			zone != nil || strings.Contains(key, "yy") || strings.Contains(key, "hhmm"):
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

// annotate adds cells to the headers, in brackets.
func (t *Table) annotate(cells []string) {
	for column, text := range cells[:min(len(cells), len(t.Header))] {
		if text = strings.Trim(text, "[]()"); !cell.Missing(text) {
			t.Header[column] = strings.TrimSpace(t.Header[column] + " (" + text + ")")
		}
	}
}
