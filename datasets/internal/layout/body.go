package layout

import (
	"cmp"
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
		for t.headerRow < 0 && len(t.Header) < width {
			t.Header = append(t.Header, fmt.Sprint("column ", len(t.Header)+1))
		}
		// Words past the header are a remark. A number there, or in a column of words, is part of a cell that was split.
		if last := len(t.Header) - 1; width > last+1 &&
			(slices.ContainsFunc(s.Row(row)[last+1:], cell.IsAmount) || cell.IsNumber(s.Cell(row, last)) && !cell.IsNumber(s.Cell(t.start, last))) {
			return fmt.Errorf("%s: found %d cells under a header of %d; quote any cell that holds the separator, such as a number with a comma, and name every column",
				s.Place(row), width, len(t.Header))
		}
		t.Rows = append(t.Rows, int32(row))
	}
	if len(t.Rows) == 0 {
		return fmt.Errorf("%s: %w", s.File, sheet.ErrNoRows)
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
		t.skipped = append(t.skipped, fmt.Sprintf("%s of totals, notes or other tables below the table, from %s", cell.Count(s.Rows()-end, "row"), s.Namer()(end)))
	}
	for row := end; row < min(s.Rows(), end+searchRows); row++ {
		t.Around = append(t.Around, strings.Join(s.Row(row), " "))
	}
	return nil
}

// legendStart returns the first row of what follows the last record.
func (t *Table) legendStart(isRecord func(int) bool) int {
	s := t.Sheet
	if s.Headed {
		return s.Rows()
	}
	end := t.start
	for end < s.Rows() && (end == t.start || cell.IsDigit(cmp.Or(s.Cell(end, 0), " ")[0]) || isRecord(end) || !t.opensAnother(end)) {
		end++
	}
	row := end
	for row > t.start && !isRecord(row-1) {
		row--
	}
	for row = max(row, t.start+1); row < end; row++ {
		label, filled := t.label(row)
		key := cell.Key(label)
		if s.Line(row) > s.Line(row-1)+1 && s.Line(t.start+1) == s.Line(t.start)+1 || t.isAside(row, isRecord) || summaries[key] ||
			strings.HasSuffix(label, ":") || filled == 1 && strings.ContainsAny(label, " :") && !cell.IsDigit(label[0]) {
			break
		}
	}
	return min(row, end)
}

// opensAnother reports whether a row is the header of a second table over time.
func (t *Table) opensAnother(row int) bool {
	cells := t.Sheet.Row(row)
	return t.headerRow >= 0 && slices.ContainsFunc(cells, namesTime) && kindOfRow(t.Sheet, row) == headerRow && !slices.Equal(cells, t.Sheet.Row(t.headerRow))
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
	label, filled := t.label(row)
	title := filled == 1 && t.headerRow >= 0 && row+1 < s.Rows() && slices.Equal(s.Row(row+1), s.Row(t.headerRow))
	return title || strings.HasPrefix(label, "#") && !cell.Missing(label) || strings.HasPrefix(label, "//") || isTotal(label) ||
		strings.Trim(strings.Join(s.Row(row), ""), "-=:+` ") == ""
}

func isTotal(label string) bool {
	words := cell.Words(label)
	return len(words) > 0 && (totals[words[0]] || totals[words[len(words)-1]] || words[0] == "sum")
}
