package datasets

import (
	"fmt"
	"math"
	"slices"
	"time"
)

// ColumnType is what a column's cells hold.
type ColumnType uint8

// The types of column.
const (
	Text     ColumnType = iota // as typed, less surrounding spaces
	Number                     // finite, with either decimal mark
	Duration                   // 90, 1h30m or 01:30:00, or a number in the header's unit; read as seconds
	Time                       // an instant
	Bool                       // true, yes, 1 and their opposites
)

// Column declares a column that a caller wants. Headers match in any case,
// spacing and punctuation: "Work (s)" is work_s.
type Column struct {
	Name     string
	Synonyms []string // other headers, best first
	Type     ColumnType
	// Required makes it an error if the column is absent or, unless Sparse is
	// set too, if one of its cells is empty.
	Required, Sparse bool
	// Units lists, in lower case, the units that may follow the header of a
	// Number, each with its factor: {"gb": 1, "mb": 1.0 / 1024} with the synonym
	// "memory" reads "Memory [MB]". A Duration knows its units already.
	Units map[string]float64
	// Blanks lists, in lower case, further words that stand for an empty cell.
	Blanks []string
	// Rest makes this declaration stand for every column that no other takes,
	// each under its own header; Name is ignored. As a Number, it leaves out
	// columns of mere words, such as remarks. See Table.Rest.
	Rest bool
	// Yields marks an optional column whose header is a synonym of another. It is
	// absent where that one needs the header.
	Yields   bool
	rewrite  func(string) string // if not nil, it is applied to each cell first
	measured bool                // it is one of the Rest of a table over time, and may hold fault codes
}

// Table holds the declared columns of a file, in the file's row order. The
// slices that it returns are its own. Asking for an absent column gives nil;
// asking for one as the wrong type panics.
type Table struct {
	file    string
	place   func(row int) string
	rows    int
	rest    []string
	columns map[string]any // each a slice
}

// Len returns the number of rows, which is at least 1.
func (t *Table) Len() int { return t.rows }

// Has reports whether the file has a declared column.
func (t *Table) Has(name string) bool { return t.columns[name] != nil }

// Rest returns the names of the columns that a Rest declaration took, in the file's order.
func (t *Table) Rest() []string { return slices.Clone(t.rest) }

// Missing reports whether a cell is empty, or its column absent.
func (t *Table) Missing(name string, row int) bool {
	switch values := t.columns[name].(type) {
	case []float64:
		return math.IsNaN(values[row])
	case []time.Time:
		return values[row].IsZero()
	case []*bool:
		return values[row] == nil
	}
	return cellOf(t.Texts(name), row) == ""
}

// Texts returns a Text column, with "" in empty cells.
func (t *Table) Texts(name string) []string { return valuesOf[string](t, name) }

// Numbers returns a Number column, or a Duration column in seconds, with NaN
// in empty cells.
func (t *Table) Numbers(name string) []float64 { return valuesOf[float64](t, name) }

// NumberOr returns a cell of a Number or Duration column, or fallback if it is Missing.
func (t *Table) NumberOr(name string, row int, fallback float64) float64 {
	if t.Missing(name, row) {
		return fallback
	}
	return t.Numbers(name)[row]
}

// Times returns a Time column in UTC, with the zero time in empty cells.
func (t *Table) Times(name string) []time.Time { return valuesOf[time.Time](t, name) }

// Bools returns a Bool column, with nil in empty cells.
func (t *Table) Bools(name string) []*bool { return valuesOf[*bool](t, name) }

func valuesOf[T any](t *Table, name string) []T {
	if !t.Has(name) {
		return nil
	}
	return t.columns[name].([]T)
}

// Errorf returns an error that begins with the file and the line of a row.
func (t *Table) Errorf(row int, format string, args ...any) error {
	return fmt.Errorf("%s, %s: %w", t.file, t.place(row), fmt.Errorf(format, args...))
}

// IDs returns the column id, whose cells must be filled and distinct. They are all empty if it is absent.
func (t *Table) IDs() ([]string, error) {
	if !t.Has("id") {
		return make([]string, t.rows), nil
	}
	ids, rows := t.Texts("id"), make(map[string]int, t.rows)
	for row, id := range ids {
		if id == "" {
			return nil, t.Errorf(row, "the id is empty")
		}
		if first, seen := rows[id]; seen {
			return nil, t.Errorf(row, "the id %q is on %s too", id, t.place(first))
		}
		rows[id] = row
	}
	return ids, nil
}

// cellOf returns a row of a column, or the zero value if the column is absent.
func cellOf[T any](column []T, row int) (value T) {
	if column == nil {
		return value
	}
	return column[row]
}
