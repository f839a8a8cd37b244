// Package layout finds the table in a sheet: its header, its rows, its time
// columns, and what stands around it.
package layout

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/wattflow/wattflow/datasets/internal/cell"
	"github.com/wattflow/wattflow/datasets/internal/clock"
	"github.com/wattflow/wattflow/datasets/internal/sheet"
	"github.com/wattflow/wattflow/internal/base/param"
)

// Note receives an assumption or a repair.
type Note = func(format string, args ...any)

// searchRows is how far down a header may stand.
const searchRows = 1000

// Table is the header and the records of a sheet.
type Table struct {
	Sheet  *sheet.Sheet
	Header []string
	Rows   []int32  // of the sheet
	Around []string // the rows over the header, the legend and the container's remarks, as lines

	headerRow int // -1 if there is none
	start     int // the first row after the header
	skipped   []string
}

func newTable(s *sheet.Sheet, headerRow, start int) *Table {
	t := &Table{Sheet: s, headerRow: headerRow, start: start, Around: slices.Clone(s.Meta)}
	for column := 0; headerRow >= 2 && s.Width(0) > 3 && s.Width(1) > 3 && column < s.Width(0); column++ { // NSRDB and Open-Meteo put names over values
		t.Around = append(t.Around, s.Cell(0, column)+": "+s.Cell(1, column))
	}
	if headerRow < 0 {
		for column := range s.Width(start) {
			t.Header = append(t.Header, fmt.Sprint("column ", column+1))
		}
	} else {
		for _, text := range s.Row(headerRow) {
			t.Header = append(t.Header, strings.Clone(text)) // a name outlives the sheet's text
		}
		t.Header[0] = strings.TrimLeft(t.Header[0], "# ")
	}
	if t.hasRowNames() {
		t.Header = slices.Insert(t.Header, 0, "")
	}
	return t
}

// hasRowNames spots R's tables, whose header has no cell for the rows' numbers.
func (t *Table) hasRowNames() bool {
	s := t.Sheet
	for i := range 2 {
		if row := t.start + i; row >= s.Rows() || s.Width(row) != len(t.Header)+1 || s.Cell(row, 0) != fmt.Sprint(i+1) {
			return false
		}
	}
	key := cell.Key(t.Header[0])
	return key != "" && (clock.IsDate(s.Cell(t.start, 1)) || !cell.IsNumber(s.Cell(t.start, 1)))
}

// Name returns a column's header, or its number if it has none.
func (t *Table) Name(column int) string {
	return cmp.Or(t.Header[column], fmt.Sprint("column ", column+1))
}

// Column returns a column's cells in the given records; nil stands for all.
func (t *Table) Column(column int, records []int32) cell.Column {
	rows := clock.Pick(t.Rows, records)
	return cell.Column{
		Header: t.Name(column), Len: len(rows), Array: t.Sheet.Array(column), Rows: rows,
		At:    func(i int) string { return t.Sheet.Cell(int(rows[i]), column) },
		Place: func(i int) string { return t.Sheet.Place(int(rows[i])) },
	}
}

// Sample returns some of a column's cells that are not missing, from all over it.
func (t *Table) Sample(column int) []string {
	const size = 200
	var sample []string
	for i := 0; i < len(t.Rows); i++ {
		if text := t.Sheet.Cell(int(t.Rows[i]), column); !cell.Missing(text) {
			if sample = append(sample, text); len(sample) > size/2 {
				i += len(t.Rows) / size
			}
		}
	}
	return sample
}

// Mostly reports whether at least half of a sample, which is not empty, passes a test.
func Mostly(sample []string, test func(string) bool) bool {
	passed := 0
	for _, text := range sample {
		if test(text) {
			passed++
		}
	}
	return passed > 0 && 2*passed >= len(sample)
}

// Find returns the column that a user names: by its header as typed, or in any case and spacing.
func (t *Table) Find(option, name string) (int, error) {
	exact := t.Where(func(column int) bool { return t.Name(column) == name })
	if found := append(exact, t.Where(func(column int) bool { return cell.Key(t.Name(column)) == cell.Key(name) })...); found != nil {
		return found[0], nil
	}
	return -1, t.Sheet.Errorf("%s names %s, and the file has no such column; %s", option, cell.Quote(name), Suggest(name, t.Header))
}

// Suggest is param.Suggest for names from a file, which may be long and many.
func Suggest(name string, names []string) string {
	if hint := param.Suggest(name, names[:min(len(names), 200)]); strings.HasPrefix(hint, "did") && len(hint) < 200 {
		return hint
	}
	return "it has " + cell.List(names)
}

// IsIndex reports whether a column only numbers the rows, as pandas' index does.
func (t *Table) IsIndex(column int) bool {
	key := cell.Key(t.Header[column])
	return key == "" && column == 0 || indexKeys[key] || strings.HasPrefix(key, "unnamed") || strings.HasPrefix(key, "indexlevel")
}

var indexKeys = cell.Set("index idx level0 row rownumber no nr")

// Decimals returns the way to settle a column's decimal mark: by the user's
// choice, or by the table's other numbers, or by the container.
func (t *Table) Decimals(stated string, note Note) cell.Decimals {
	evidence := sync.OnceValue(t.decimalEvidence)
	return cell.Decimals{
		Stated: map[string]cell.Mark{"point": cell.Point, "comma": cell.Comma}[stated],
		Typed:  t.Sheet.Separator == 0,
		Elsewhere: func(seen cell.Mark, grouped bool) cell.Mark {
			separator := t.Sheet.Separator
			switch {
			case separator != 0 && evidence() != cell.Unknown:
				return evidence()
			case seen == cell.Comma && separator == ',' && grouped:
				note("the comma in numbers such as 1,234 is read as a thousands separator; decimal: comma changes that")
			case seen == cell.Comma || separator == ';' || separator != 0 && grouped:
				return cell.Unknown
			case separator != 0 && separator != ',':
				note("the point in numbers such as 1.234 is read as a decimal mark; decimal: comma changes that")
			}
			return cell.Point
		},
	}
}

// decimalEvidence returns the mark that the table's numbers show, if they agree.
func (t *Table) decimalEvidence() (mark cell.Mark) {
	for column := range min(len(t.Header), 200) {
		sample := t.Sample(column)
		if !Mostly(sample, cell.IsNumber) {
			continue
		}
		for _, text := range sample {
			own := cell.Evidence(text)
			if mark = cmp.Or(mark, own); own != cell.Unknown && own != mark {
				return cell.Unknown
			}
		}
	}
	return mark
}

// Choose finds the table in the one sheet that has it, or in the sheet that the user names.
func Choose(sheets []*sheet.Sheet, name string, note Note, find func(*sheet.Sheet) (*Table, error)) (*Table, error) {
	var names, fitting []string
	var table *Table
	var failure error
	for _, s := range sheets {
		if names = append(names, s.Name); name != "" && !strings.EqualFold(name, s.Name) {
			continue
		}
		found, err := find(s)
		if err == nil {
			table, fitting = found, append(fitting, s.Name)
		} else if failure == nil || errors.Is(failure, ErrNoTable) {
			failure = err
		}
	}
	switch {
	case len(fitting) > 1:
		return nil, fmt.Errorf("%s: other sheets or lists fit too; set sheet to one of %s", table.Sheet.File, cell.List(fitting))
	case table == nil && failure == nil:
		return nil, sheets[0].Errorf("there is no sheet %s; %s", cell.Quote(name), Suggest(name, names))
	case table == nil:
		return nil, failure
	case len(sheets) > 1 && name == "":
		note("read %s, the only sheet or list that fits", cell.Quote(table.Sheet.Name))
	}
	if len(table.skipped) > 0 {
		note("skipped %s", strings.Join(table.skipped, "; "))
	}
	return table, nil
}

// ErrNoTable marks a sheet that does not hold the table at all.
var ErrNoTable = errors.New("found no")
