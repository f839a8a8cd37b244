package layout

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/wattflow/wattflow/datasets/internal/cell"
	"github.com/wattflow/wattflow/datasets/internal/sheet"
)

var (
	totals    = cell.Set("total totals subtotal grandtotal gesamt gesamtsumme summe zwischensumme totale totaal")
	summaries = cell.Set("sum average avg mean median min max minimum maximum count mittelwert durchschnitt")
)

// ErrNoRows marks a table that is only a header.
var ErrNoRows = errors.New("the table has a header, but no rows")

// collect gathers the records under the header, and leaves out comments,
// totals, repeated headers and the legend. A row that is none of those stays,
// whatever it holds, so that reading it fails and names it. isRecord says
// whether a row surely is a record.
func (t *Table) collect(isRecord func(row int) bool) error {
	s := t.Sheet
	top := t.start
	if t.headerRow >= 0 {
		top = t.headerRow
	}
	for row := range top {
		t.Above = append(t.Above, s.Row(row))
		t.Around = append(t.Around, strings.Join(s.Row(row), " "))
	}
	end := t.legendStart(isRecord)
	t.Rows = make([]int32, 0, end-t.start)
	var asides []int
	for row := t.start; row < end; row++ {
		width := s.Width(row)
		if width == 0 {
			continue
		}
		if !s.Headed && !cell.IsDigit(cmp.Or(s.Cell(row, 0), " ")[0]) && t.isAside(row, isRecord) {
			asides = append(asides, row)
			continue
		}
		if width > len(t.Header) && t.headerRow >= 0 {
			return fmt.Errorf("%s: found %d cells under a header of %d; quote any cell that holds the separator, such as a number with a comma, and name every column",
				s.Place(row), s.Width(row), len(t.Header))
		}
		for len(t.Header) < width {
			t.Header = append(t.Header, fmt.Sprint("column ", len(t.Header)+1))
		}
		t.Rows = append(t.Rows, int32(row))
	}
	if len(t.Rows) == 0 {
		return fmt.Errorf("%s: %w", s.File, ErrNoRows)
	}
	if len(t.Rows)*len(t.Header) > sheet.MaxCells {
		return s.Errorf("the table has more than the limit of %d cells", sheet.MaxCells)
	}
	if top > 0 {
		t.skipped = append(t.skipped, cell.Count(top, "row")+" above the table")
	}
	if len(asides) > 0 {
		t.skipped = append(t.skipped, fmt.Sprintf("%s of totals, comments or repeated headers, from %s", cell.Count(len(asides), "row"), s.Namer()(asides[0])))
	}
	if end < s.Rows() {
		t.skipped = append(t.skipped, fmt.Sprintf("%s of totals or notes below the table, from %s", cell.Count(s.Rows()-end, "row"), s.Namer()(end)))
	}
	for row := end; row < min(s.Rows(), end+searchRows); row++ {
		t.Around = append(t.Around, strings.Join(s.Row(row), " "))
	}
	return nil
}

// legendStart returns the first row of what follows the last record.
func (t *Table) legendStart(isRecord func(int) bool) int {
	s := t.Sheet
	row := s.Rows()
	if s.Headed {
		return row
	}
	for row > t.start && !isRecord(row-1) {
		row--
	}
	for row = max(row, t.start+1); row < s.Rows(); row++ {
		label, filled := t.label(row)
		key := cell.Key(label)
		if s.Line(row) > s.Line(row-1)+1 && s.Line(t.start+1) == s.Line(t.start)+1 || t.isAside(row, isRecord) || summaries[key] ||
			strings.HasSuffix(label, ":") || filled == 1 && strings.ContainsAny(label, " :") && !cell.IsDigit(label[0]) {
			break
		}
	}
	return min(row, s.Rows())
}

// label returns a row's first cell that is not empty, and how many there are.
func (t *Table) label(row int) (label string, filled int) {
	for column := t.Sheet.Width(row) - 1; column >= 0; column-- {
		if text := t.Sheet.Cell(row, column); text != "" {
			label, filled = text, filled+1
		}
	}
	return label, filled
}

func (t *Table) isAside(row int, isRecord func(int) bool) bool {
	s := t.Sheet
	if t.headerRow >= 0 && s.Cell(row, 0) == s.Cell(t.headerRow, 0) && s.Cell(row, 1) == s.Cell(t.headerRow, 1) &&
		slices.Equal(s.Row(row), s.Row(t.headerRow)) {
		return true
	}
	if isRecord(row) {
		return false
	}
	label, _ := t.label(row)
	return strings.HasPrefix(label, "#") && !cell.Missing(label) || strings.HasPrefix(label, "//") || isTotal(label) ||
		strings.Trim(strings.Join(s.Row(row), ""), "-=:+` ") == ""
}

func isTotal(label string) bool {
	words := cell.Words(label)
	return len(words) > 0 && (totals[words[0]] || totals[words[len(words)-1]] || words[0] == "sum")
}
