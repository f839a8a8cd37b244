package layout

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/wattflow/wattflow/datasets/internal/cell"
	"github.com/wattflow/wattflow/datasets/internal/clock"
	"github.com/wattflow/wattflow/datasets/internal/sheet"
)

// block is a run of rows under what may be a header.
type block struct {
	header int     // -1 at the top of a sheet
	rows   []int32 // the first few that hold values
}

// Timed finds a table of values over time, the longest if several start near the top.
// timeColumn is the user's choice, or "".
func Timed(ctx context.Context, s *sheet.Sheet, timeColumn string) (*Table, error) {
	var best *Table
	var bestWhen When
	var failure error
	for _, b := range blocksOf(s) {
		t := b.table(s)
		when, err := t.When(timeColumn)
		if err != nil {
			if failure == nil || len(b.rows) >= 3 {
				failure = err
			}
			continue
		}
		// A row or two may be a preamble that states a date. After more, only a header of times starts a rival.
		if best == nil || len(t.Rows) > len(best.Rows) && (len(best.Rows) < 3 || best.opensAnother(b.header)) {
			best, bestWhen = t, when
		}
	}
	switch {
	case best == nil && failure != nil:
		return nil, failure
	case best == nil:
		return nil, fmt.Errorf("%s: %w rows with a time and a value; the first row is %s", s.File, ErrNoTable, cell.List(s.Row(0)))
	}
	column := bestWhen.main()
	err := best.collect(func(row int) bool {
		text := s.Cell(row, column)
		return text != "" && cell.IsDigit(text[0]) && (s.Width(row) > 1 || !strings.Contains(text, " ")) || clock.IsDate(text)
	})
	if err != nil {
		return nil, err
	}
	return best.unfoldDays(ctx, bestWhen)
}

func blocksOf(s *sheet.Sheet) []block {
	blocks := []block{{header: -1}}
	for row := range min(s.Rows(), searchRows) {
		last := &blocks[len(blocks)-1]
		switch kind := kindOfRow(s, row); {
		case s.Headed && row == 0, !s.Headed && kind == headerRow && !last.goesOn(s, row):
			blocks = append(blocks, block{header: row})
		case (kind == valueRow || s.Headed) && len(last.rows) < 200:
			last.rows = append(last.rows, int32(row))
		}
	}
	return slices.DeleteFunc(blocks, func(b block) bool { return b.rows == nil })
}

// goesOn reports whether a row of words is still part of a block: a second
// row of its header, that header again, or a faulty record.
func (b block) goesOn(s *sheet.Sheet, row int) bool {
	if b.header < 0 {
		return false
	}
	if b.header == row-1 {
		return continuesHeader(s, row)
	}
	header, cells := s.Row(b.header), s.Row(row)
	return slices.Equal(header, cells) || b.rows != nil && s.Line(row) == s.Line(row-1)+1 && len(cells) == len(header) &&
		slices.ContainsFunc(header, namesTime) && !slices.ContainsFunc(cells, hintsAtTime)
}

func namesTime(header string) bool { return timeKeys[partKey(header)] }

func hintsAtTime(header string) bool {
	return cell.HasAny(cell.Words(header), timeWords) || IsCalendar(header)
}

type rowKind uint8

const (
	otherRow rowKind = iota
	headerRow
	valueRow
)

func kindOfRow(s *sheet.Sheet, row int) rowKind {
	dates, numbers, texts, named := 0, 0, 0, false
	for column := range min(s.Width(row), 200) {
		switch text := s.Cell(row, column); {
		case cell.Missing(text):
		case clock.IsDate(text):
			dates++
		case cell.IsAmount(text):
			numbers++
		default:
			texts++
			named = named || timeKeys[cell.Key(text)]
		}
	}
	dated := func(row int) bool {
		return clock.IsDate(s.Cell(row, 0)) || numbers == 0 && clock.IsCount(s.Cell(row, 0))
	}
	overDates := s.Cell(row, 0) == "" && row+1 < s.Rows() && dated(row+1) && (row == 0 || !dated(row-1))
	switch {
	case dates > 0 && (numbers > 0 || texts == 0):
		return valueRow
	case dates == 0 && s.Width(row) >= 2 && (named || overDates && numbers+texts > 0 || numbers == 0 && texts >= 2):
		return headerRow
	case numbers >= 2:
		return valueRow
	}
	return otherRow
}

// continuesHeader reports whether a row of words belongs to the header above
// it: it gives units, or the name of pandas' index, or only the row above names the time.
func continuesHeader(s *sheet.Sheet, row int) bool {
	cells, above := s.Row(row), s.Row(row-1)
	return isUnitRow(cells) || len(cells) == 1 && namesTime(cells[0]) ||
		kindOfRow(s, row) == headerRow && len(cells) <= len(above) && slices.ContainsFunc(above, namesTime) &&
			!slices.ContainsFunc(cells, hintsAtTime)
}

func (b block) table(s *sheet.Sheet) *Table {
	if b.header < 0 {
		first := int(b.rows[0])
		for len(b.rows) > 1 && s.Width(first) == 1 && s.Width(int(b.rows[1])) > 1 && s.Cell(first, 0) != "" && !strings.Contains(s.Cell(first, 0), ":") {
			b.rows = b.rows[1:] // a title that is a date
			first = int(b.rows[0])
		}
		t := newTable(s, -1, first)
		t.Rows = b.rows
		return t
	}
	t := newTable(s, b.header, b.header+1)
	t.Rows = b.rows
	t.joinNamesAbove()
	if !s.Headed && continuesHeader(s, t.start) {
		t.joinSecondHeader()
	} else {
		t.joinUnitsAbove()
	}
	return t
}

var seriesWords = cell.Set("series site plant name id item station zone region area country city location variable metric measurement " +
	"entity meter device inverter sensor system channel customer key category source anlage standort")

// NamesSeries reports whether a header is like those that say whose value a row holds.
func NamesSeries(header string) bool {
	words := cell.Words(header)
	return len(words) > 0 && len(words) <= 2 && seriesWords[words[len(words)-1]]
}
