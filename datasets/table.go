package datasets

import (
	"fmt"
	"slices"
	"time"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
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
	Yields bool
}

// Table holds the declared columns of a file, in the file's row order, as an
// Arrow record. Asking for an absent column gives nil; asking for one as the
// wrong type panics.
type Table struct {
	file    string
	place   func(row int) string
	rows    int
	names   []string
	rest    []string
	columns map[string]arrow.Array
}

// Len returns the number of rows, which is at least 1.
func (t *Table) Len() int { return t.rows }

// Has reports whether the file has a declared column.
func (t *Table) Has(name string) bool { return t.columns[name] != nil }

// Rest returns the names of the columns that a Rest declaration took, in the file's order.
func (t *Table) Rest() []string { return slices.Clone(t.rest) }

// Missing reports whether a cell is empty, or its column absent.
func (t *Table) Missing(name string, row int) bool {
	return !t.Has(name) || t.columns[name].IsNull(row)
}

// Texts returns a Text column, with "" in empty cells.
func (t *Table) Texts(name string) []string {
	return cellsOf(t, name, (*array.String).Value)
}

// Numbers returns a Number column, or a Duration column in seconds, with NaN
// in empty cells. The slice is the table's own.
func (t *Table) Numbers(name string) []float64 {
	if !t.Has(name) {
		return nil
	}
	return t.columns[name].(*array.Float64).Float64Values()
}

// NumberOr returns a cell of a Number or Duration column, or fallback if it is Missing.
func (t *Table) NumberOr(name string, row int, fallback float64) float64 {
	if t.Missing(name, row) {
		return fallback
	}
	return t.Numbers(name)[row]
}

// Times returns a Time column in UTC, with the zero time in empty cells.
func (t *Table) Times(name string) []time.Time {
	return cellsOf(t, name, func(column *array.Timestamp, row int) time.Time {
		return time.UnixMicro(int64(column.Value(row))).UTC()
	})
}

// Bools returns a Bool column, with false in empty cells.
func (t *Table) Bools(name string) []bool {
	return cellsOf(t, name, (*array.Boolean).Value)
}

func cellsOf[A arrow.Array, T any](t *Table, name string, cell func(A, int) T) []T {
	if !t.Has(name) {
		return nil
	}
	column, out := t.columns[name].(A), make([]T, t.rows)
	for row := range out {
		if column.IsValid(row) {
			out[row] = cell(column, row)
		}
	}
	return out
}

// Record returns the columns that are present: strings, float64s, booleans
// and microsecond timestamps, with nulls for empty cells.
func (t *Table) Record() arrow.Record {
	fields, columns := make([]arrow.Field, len(t.names)), make([]arrow.Array, len(t.names))
	for i, name := range t.names {
		columns[i] = t.columns[name]
		fields[i] = arrow.Field{Name: name, Type: columns[i].DataType(), Nullable: true}
	}
	return array.NewRecord(arrow.NewSchema(fields, nil), columns, int64(t.rows))
}

// Errorf returns an error that begins with the file and the line of a row.
func (t *Table) Errorf(row int, format string, args ...any) error {
	return fmt.Errorf("%s, %s: %w", t.file, t.place(row), fmt.Errorf(format, args...))
}
