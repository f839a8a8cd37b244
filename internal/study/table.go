package study

import (
	"fmt"
	"iter"
	"math"
	"reflect"
	"slices"
	"time"
)

// Type is the type of a column.
type Type string

// The types of column.
const (
	TypeFloat Type = "float"
	TypeInt   Type = "int"
	TypeBool  Type = "bool"
	TypeText  Type = "text"
	TypeTime  Type = "time"
)

// Column is a metric, or a column of a detail table. It comes from a struct field:
//
//	Energy float64 `col:"energy_j" doc:"energy used" better:"lower" bound:"energy_bound_j"`
//
// A field is a float64 or an integer; in a table, also a bool, a string or a
// time.Time. Null is NaN, the empty string, the zero time or NullInt. A metric
// with a good direction has better (higher or lower), and may name the metric
// that holds its bound.
type Column struct {
	Name   string `json:"name"`
	Type   Type   `json:"type"`
	Doc    string `json:"doc"`
	Better string `json:"better,omitempty"`
	Bound  string `json:"bound,omitempty"`
}

// NullInt is the null of an integer column.
const NullInt = math.MinInt64

// Schema describes a detail table. The runner puts trial_id before its columns.
type Schema struct {
	Name    string   `json:"name"`
	Doc     string   `json:"doc"`
	Columns []Column `json:"columns"`
}

func columnsOf(t reflect.Type) []Column {
	var columns []Column
	for field := range t.Fields() {
		tag := field.Tag
		column := Column{tag.Get("col"), typeOf(field.Type), tag.Get("doc"), tag.Get("better"), tag.Get("bound")}
		if column.Name == "" || column.Doc == "" || column.Type == "" {
			panic(fmt.Sprintf("%s.%s needs a col tag, a doc tag and a column's type", t, field.Name))
		}
		columns = append(columns, column)
	}
	return columns
}

func typeOf(t reflect.Type) Type {
	switch {
	case t == reflect.TypeFor[time.Time]():
		return TypeTime
	case t.Kind() == reflect.Float64:
		return TypeFloat
	case t.Kind() == reflect.String:
		return TypeText
	case t.Kind() == reflect.Bool:
		return TypeBool
	case reflect.Zero(t).CanInt():
		return TypeInt
	}
	return ""
}

// Table is a detail table whose rows are structs of type R.
type Table[R any] struct{ Schema }

// NewTable declares a detail table.
func NewTable[R any](name, doc string) Table[R] {
	return Table[R]{Schema{name, doc, columnsOf(reflect.TypeFor[R]())}}
}

// Rows is one trial's part of a detail table, by column.
type Rows struct {
	Table   string
	Count   int
	Columns []Cells
}

// Cells is a column's values. Bools are 0 or 1, and times are microseconds
// since 1970 UTC, both in Ints.
type Cells struct {
	Floats []float64
	Ints   []int64
	Texts  []string
}

// Rows turns rows into a trial's part of the table.
func (t Table[R]) Rows(rows []R) Rows { return t.RowsFrom(len(rows), slices.Values(rows)) }

// RowsFrom is Rows for a long table, whose rows are never all held. It makes room for some count of them.
func (t Table[R]) RowsFrom(count int, rows iter.Seq[R]) Rows {
	out := Rows{Table: t.Name, Columns: make([]Cells, len(t.Columns))}
	for c, column := range t.Columns {
		out.Columns[c].grow(column.Type, count)
	}
	var row R
	fields := reflect.ValueOf(&row).Elem()
	for row = range rows {
		for c := range t.Columns {
			out.Columns[c].add(t.Columns[c].Type, fields.Field(c))
		}
		out.Count++
	}
	return out
}

func (c *Cells) grow(t Type, count int) {
	switch t {
	case TypeFloat:
		c.Floats = slices.Grow(c.Floats, count)
	case TypeText:
		c.Texts = slices.Grow(c.Texts, count)
	case TypeInt, TypeBool, TypeTime:
		c.Ints = slices.Grow(c.Ints, count)
	}
}

func (c *Cells) add(t Type, v reflect.Value) {
	switch t {
	case TypeFloat:
		c.Floats = append(c.Floats, finiteOrNull(v.Float()))
	case TypeText:
		c.Texts = append(c.Texts, v.String())
	case TypeInt:
		c.Ints = append(c.Ints, v.Int())
	case TypeBool:
		if c.Ints = append(c.Ints, 0); v.Bool() {
			c.Ints[len(c.Ints)-1] = 1
		}
	case TypeTime:
		micros := int64(NullInt)
		if when := v.Addr().Interface().(*time.Time); !when.IsZero() {
			micros = when.Round(time.Microsecond).UnixMicro()
		}
		c.Ints = append(c.Ints, micros)
	}
}

func finiteOrNull(x float64) float64 {
	if math.IsInf(x, 0) || math.IsNaN(x) {
		return math.NaN()
	}
	return x
}

// Verdict is a referee's judgement of a feasible schedule.
type Verdict struct {
	Metrics []float64 // in the order of Study.Metrics; NaN is null
	Tables  []Rows
	// Own is filled in by Session.Verdict, and stored apart, so that it changes no key.
	Own Reported `codec:"-"`
}

// Score makes a Verdict from a struct of the study's metrics, and any detail tables.
func Score(metrics any, tables ...Rows) Verdict {
	fields := reflect.ValueOf(metrics)
	values := make([]float64, fields.NumField())
	for i := range values {
		switch field := fields.Field(i); {
		case field.CanFloat():
			values[i] = finiteOrNull(field.Float())
		case field.Int() == NullInt:
			values[i] = math.NaN()
		default:
			values[i] = float64(field.Int())
		}
	}
	return Verdict{Metrics: values, Tables: tables}
}

// Rows returns the verdict's part of a table, which may be empty.
func (v Verdict) Rows(table string) Rows {
	for _, rows := range v.Tables {
		if rows.Table == table {
			return rows
		}
	}
	return Rows{Table: table}
}
