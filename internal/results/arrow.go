package results

import (
	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/memory"
	"github.com/parquet-go/parquet-go"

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

func appendValue(column array.Builder, value parquet.Value) {
	if value.IsNull() {
		column.AppendNull()
		return
	}
	switch typed := column.(type) {
	case *array.Float64Builder:
		typed.Append(value.Double())
	case *array.Int64Builder:
		typed.Append(value.Int64())
	case *array.TimestampBuilder:
		typed.Append(arrow.Timestamp(value.Int64()))
	case *array.BooleanBuilder:
		typed.Append(value.Boolean())
	case *array.StringBuilder:
		typed.BinaryBuilder.Append(value.ByteArray())
	}
}
