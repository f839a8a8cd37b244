package results

import (
	"math"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/memory"

	"github.com/wattflow/wattflow/internal/study"
)

var arrowTypes = map[study.Type]arrow.DataType{
	study.TypeFloat: arrow.PrimitiveTypes.Float64,
	study.TypeInt:   arrow.PrimitiveTypes.Int64,
	study.TypeBool:  arrow.FixedWidthTypes.Boolean,
	study.TypeText:  arrow.BinaryTypes.String,
	study.TypeTime:  arrow.FixedWidthTypes.Timestamp_us,
}

func arrowSchema(schema study.Schema) *arrow.Schema {
	fields := make([]arrow.Field, len(schema.Columns))
	for i, column := range schema.Columns {
		fields[i] = arrow.Field{
			Name: column.Name, Type: arrowTypes[column.Type], Nullable: true,
			Metadata: arrow.NewMetadata([]string{"description"}, []string{column.Doc}),
		}
	}
	return arrow.NewSchema(fields, nil)
}

func newBatch(schema study.Schema) *array.RecordBuilder {
	return array.NewRecordBuilder(memory.DefaultAllocator, arrowSchema(schema))
}

// appendFloat takes NaN as null. It also fills integer columns, as metrics travel as floats.
func appendFloat(column array.Builder, x float64) {
	if math.IsNaN(x) {
		column.AppendNull()
	} else if floats, ok := column.(*array.Float64Builder); ok {
		floats.Append(x)
	} else {
		appendInt(column, int64(x))
	}
}

// appendInt fills integer, bool and time columns, as study.Cells holds them.
func appendInt(column array.Builder, n int64) {
	if n == study.NullInt {
		column.AppendNull()
		return
	}
	switch typed := column.(type) {
	case *array.Int64Builder:
		typed.Append(n)
	case *array.TimestampBuilder:
		typed.Append(arrow.Timestamp(n))
	case *array.BooleanBuilder:
		typed.Append(n != 0)
	}
}

func appendText(column array.Builder, text string) {
	if text == "" {
		column.AppendNull()
	} else {
		column.(*array.StringBuilder).Append(text)
	}
}
