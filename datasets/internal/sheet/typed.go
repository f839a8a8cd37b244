package sheet

import (
	"context"
	"errors"
	"math"
	"slices"
	"strings"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/decimal128"
	"github.com/apache/arrow/go/v17/arrow/memory"
)

// allowance is the memory that a typed file may ask for, whatever lengths it states. Past that, it panics.
type allowance struct{ left int }

func newAllowance() *allowance { return &allowance{left: 6 * maxBytes} }

func (a *allowance) Allocate(size int) []byte { return a.Reallocate(size, nil) }
func (a *allowance) Free([]byte)              {}

func (a *allowance) Reallocate(size int, old []byte) []byte {
	if a.left -= size - len(old); size > maxBytes || a.left < 0 {
		panic(errTooLarge)
	}
	return memory.DefaultAllocator.Reallocate(size, old)
}

// typedSheet makes a sheet of simplified columns, which begin with a null for the header's row.
func typedSheet(ctx context.Context, format string, names []string, columns []arrow.Array) ([]*Sheet, error) {
	b := New(ctx, "", "row")
	if err := b.AddRow(0, names...); err != nil || len(b.sheet.lines) == 0 {
		return nil, err
	}
	if slices.ContainsFunc(columns, func(a arrow.Array) bool { return a.Len() != columns[0].Len() }) {
		return nil, errors.New("its columns differ in length")
	}
	s := b.Sheet()
	s.Format, s.Headed, s.typed, s.lines = format, true, columns, make([]uint32, columns[0].Len())
	for row := range s.lines {
		s.lines[row] = uint32(row)
	}
	return []*Sheet{s}, nil
}

// simplified returns a column as float64s, int64s, durations, timestamps in microseconds, or else strings.
func simplified(a arrow.Array, mem memory.Allocator) arrow.Array {
	float, whole := arrow.PrimitiveTypes.Float64, arrow.PrimitiveTypes.Int64
	switch a := a.(type) {
	case *array.Float64, *array.Int64, *array.Duration:
		return a
	case *array.Float32:
		return converted(a, float, a.Float32Values(), widened)
	case *array.Int32:
		return converted(a, whole, a.Int32Values(), func(v int32) int64 { return int64(v) })
	case *array.Int16:
		return converted(a, whole, a.Int16Values(), func(v int16) int64 { return int64(v) })
	case *array.Decimal128:
		scale := math.Pow10(int(a.DataType().(arrow.DecimalType).GetScale()))
		return converted(a, float, a.Values(), func(v decimal128.Num) float64 { return v.ToFloat64(0) / scale })
	case *array.Timestamp:
		t := a.DataType().(*arrow.TimestampType)
		if t.Unit == arrow.Microsecond {
			return a
		}
		return converted(a, &arrow.TimestampType{Unit: arrow.Microsecond, TimeZone: t.TimeZone}, a.TimestampValues(),
			func(v arrow.Timestamp) int64 { return v.ToTime(t.Unit).UnixMicro() })
	}
	texts := array.NewStringBuilder(mem)
	_, nested := a.DataType().(arrow.NestedType) // a list is no cell
	for row := range a.Len() {
		if nested || a.IsNull(row) || a.DataType().ID() == arrow.NULL {
			texts.AppendNull()
		} else {
			texts.Append(strings.TrimSpace(a.ValueStr(row)))
		}
	}
	return texts.NewArray()
}

func converted[From any, To int64 | float64](a arrow.Array, t arrow.DataType, values []From, convert func(From) To) arrow.Array {
	out := make([]To, len(values))
	for row, value := range values {
		out[row] = convert(value)
	}
	buffers := []*memory.Buffer{a.Data().Buffers()[0], memory.NewBufferBytes(arrow.GetBytes(out))}
	return array.MakeFromData(array.NewData(t, a.Len(), buffers, nil, a.NullN(), 0))
}

// widened returns the shortest decimal that rounds to a float32, so that 0.1 stays 0.1.
func widened(value float32) float64 {
	scale := math.Pow10(5 - int(math.Floor(math.Log10(math.Abs(float64(value))))))
	for digits := 6; digits <= 9; digits, scale = digits+1, scale*10 {
		if short := math.Round(float64(value)*scale) / scale; float32(short) == value {
			return short
		}
	}
	return float64(value)
}

// textOf spells a cell of a simplified column, for samples, names and messages.
func textOf(a arrow.Array, row int) string {
	if a == nil || a.IsNull(row) {
		return ""
	}
	if stamps, ok := a.(*array.Timestamp); ok {
		text := stamps.Value(row).ToTime(arrow.Microsecond).Format(wallLayout)
		if stamps.DataType().(*arrow.TimestampType).TimeZone != "" {
			text += "Z"
		}
		return text
	}
	return a.ValueStr(row)
}
