package sheet

import (
	"bytes"
	"encoding/base64"
	"fmt"

	flatbuffers "github.com/google/flatbuffers/go"
	"github.com/parquet-go/parquet-go"
)

// These are from Arrow's Message.fbs and Schema.fbs: places in a table's index, and values.
const (
	messageHeader = 8
	schemaFields  = 6
	fieldName     = 4
	fieldKind     = 8
	fieldType     = 10
	typeUnit      = 4

	kindDuration = 18
	milliseconds = 1
)

var durationUnits = [...]string{"s", "ms", "us", "ns"}

// durationColumns returns the unit of each column that holds durations. Parquet stores
// those as bare integers, and pandas and Polars leave the unit in an Arrow schema.
//
// Arrow's own reader allocates whatever a length in the schema asks for, so one flipped
// bit would end the process. This one panics at a wrong offset, which can be recovered.
func durationColumns(file *parquet.File) (map[string]string, error) {
	encoded, _ := file.Lookup("ARROW:schema")
	if encoded == "" {
		return nil, nil
	}
	framed, err := base64.StdEncoding.DecodeString(encoded)
	if err != nil {
		return nil, fmt.Errorf("its Arrow schema is damaged: %w", err)
	}
	// The message follows its length and, since Arrow 0.15, a mark before that.
	data := bytes.TrimPrefix(framed, []byte{0xFF, 0xFF, 0xFF, 0xFF})[flatbuffers.SizeUint32:]
	schema := subtable(flatbuffers.Table{Bytes: data, Pos: flatbuffers.GetUOffsetT(data)}, messageHeader)
	units, fields := map[string]string{}, flatbuffers.UOffsetT(schema.Offset(schemaFields))
	for i := range flatbuffers.UOffsetT(schema.VectorLen(fields)) {
		field := flatbuffers.Table{Bytes: data, Pos: schema.Indirect(schema.Vector(fields) + i*flatbuffers.SizeUOffsetT)}
		if name := field.Offset(fieldName); name != 0 && field.GetByteSlot(fieldKind, 0) == kindDuration {
			duration := subtable(field, fieldType)
			units[string(field.ByteVector(field.Pos+flatbuffers.UOffsetT(name)))] = durationUnits[duration.GetInt16Slot(typeUnit, milliseconds)]
		}
	}
	return units, nil
}

func subtable(parent flatbuffers.Table, place flatbuffers.VOffsetT) (child flatbuffers.Table) {
	parent.Union(&child, flatbuffers.UOffsetT(parent.Offset(place)))
	return child
}
