package sheet

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"io"
	"strings"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/arrio"
	"github.com/apache/arrow/go/v17/arrow/bitutil"
	"github.com/apache/arrow/go/v17/arrow/ipc"
	"github.com/apache/arrow/go/v17/arrow/memory"
	flatbuffers "github.com/google/flatbuffers/go"
)

// parseArrow reads an Arrow IPC file (Feather), or a stream.
func parseArrow(ctx context.Context, data []byte) ([]*Sheet, error) {
	var reader arrio.Reader
	var err error
	mem := newAllowance()
	if bytes.HasPrefix(data, ipc.Magic) {
		checkFile(data)
		reader, err = ipc.NewFileReader(bytes.NewReader(data), ipc.WithAllocator(mem))
	} else {
		for rest := data; len(rest) > 0; {
			rest = checkMessage(rest)
		}
		reader, err = ipc.NewReader(bytes.NewReader(data), ipc.WithAllocator(mem))
	}
	var names []string
	var chunks [][]arrow.Array
	for rows := int64(0); err == nil; {
		var batch arrow.Record
		if batch, err = reader.Read(); err != nil {
			break
		}
		rows += min(batch.NumRows(), maxRows+1)
		if err := errors.Join(ctx.Err(), checkSize(rows, rows*batch.NumCols())); err != nil {
			return nil, err
		}
		var columns []arrow.Array
		names, columns = leaves("", array.RecordToStructArray(batch), mem)
		for i, chunk := range columns {
			if i == len(chunks) {
				chunks = append(chunks, []arrow.Array{array.MakeArrayOfNull(mem, chunk.DataType(), 1)})
			}
			chunks[i] = append(chunks[i], chunk)
		}
	}
	if err != io.EOF { //nolint:errorlint // a wrapped EOF is a file that was cut short
		return nil, err
	}
	columns := make([]arrow.Array, len(chunks))
	for i := range columns {
		if columns[i], err = array.Concatenate(chunks[i], mem); err != nil {
			return nil, err
		}
	}
	return typedSheet(ctx, "Arrow IPC", names, columns)
}

// leaves returns an array simplified or, of a struct, each field, with names joined by dots as Parquet's are.
func leaves(name string, a arrow.Array, mem memory.Allocator) (names []string, columns []arrow.Array) {
	parent, ok := a.(*array.Struct)
	if !ok {
		return []string{strings.TrimPrefix(name, ".")}, []arrow.Array{simplified(a, mem)}
	}
	for i, field := range a.DataType().(*arrow.StructType).Fields() {
		inner, arrays := leaves(name+"."+field.Name, parent.Field(i), mem)
		names, columns = append(names, inner...), append(columns, arrays...)
	}
	for i := 0; i < len(columns) && a.NullN() > 0; i++ { // under a null struct, a field may hold anything
		valid, data := make([]byte, a.Len()/8+1), columns[i].Data()
		for row := range a.Len() {
			bitutil.SetBitTo(valid, row, a.IsValid(row) && columns[i].IsValid(row))
		}
		buffers := append([]*memory.Buffer{memory.NewBufferBytes(valid)}, data.Buffers()[1:]...)
		columns[i] = array.MakeFromData(array.NewData(data.DataType(), a.Len(), buffers, nil, array.UnknownNullCount, 0))
	}
	return names, columns
}

// Arrow's reader makes slices of whatever lengths the metadata states, so one
// flipped bit would end the process. The checks below go over those lengths
// first, and panic at a wrong one, which can be recovered.

// These are from Arrow's File.fbs, Message.fbs and Schema.fbs: places in a table's index, and values.
const (
	footerSchema, footerDictionaries, footerBatches                = 6, 8, 10
	messageKind, messageHeader, messageBodyLength                  = 6, 8, 10
	schemaFields, schemaMetadata                                   = 6, 8
	fieldName, fieldKind, fieldType, fieldChildren, fieldMetadata  = 4, 8, 10, 14, 16
	dictionaryBatch, batchBufferCounts, durationUnit, kindDuration = 6, 12, 4, 18
	blockBytes                                                     = 24
)

// messageMark begins a message, since Arrow 0.15. Its length follows.
var messageMark = []byte{0xFF, 0xFF, 0xFF, 0xFF}

func checkFile(data []byte) {
	end := len(data) - len(ipc.Magic) - 4
	footer := rootOf(data[end-int(binary.LittleEndian.Uint32(data[end:])) : end])
	checkFields(footer.child(footerSchema), schemaFields, schemaMetadata, 0)
	for _, place := range []flatbuffers.VOffsetT{footerDictionaries, footerBatches} {
		for _, block := range footer.vector(place, blockBytes) {
			checkMessage(data[footer.GetInt64(block):])
		}
	}
}

// checkMessage returns what follows the message that begins data.
func checkMessage(data []byte) []byte {
	data = bytes.TrimPrefix(data, messageMark)
	end := 4 + int(binary.LittleEndian.Uint32(data))
	if end == 4 {
		return nil
	}
	message := rootOf(data[4:end])
	header := message.child(messageHeader)
	switch ipc.MessageType(message.GetByteSlot(messageKind, 0)) {
	case ipc.MessageSchema:
		checkFields(header, schemaFields, schemaMetadata, 0)
	case ipc.MessageDictionaryBatch:
		header = header.child(dictionaryBatch)
		fallthrough
	default:
		for _, count := range header.vector(batchBufferCounts, 8) {
			_ = header.Bytes[header.GetInt64(count)] // each buffer takes up some of the message
		}
	}
	return data[end:][message.GetInt64Slot(messageBodyLength, 0):]
}

func checkFields(parent table, fields, metadata flatbuffers.VOffsetT, depth int) {
	if parent.vector(metadata, flatbuffers.SizeUOffsetT); depth > maxDepth {
		panic("its types nest without end")
	}
	for _, field := range parent.vector(fields, flatbuffers.SizeUOffsetT) {
		checkFields(parent.at(field), fieldChildren, fieldMetadata, depth+1)
	}
}

// durationUnits returns the columns of durations in a schema's message, which may be empty.
func durationUnits(message []byte) map[string]*arrow.DurationType {
	if len(message) == 0 {
		return nil
	}
	durations, schema := map[string]*arrow.DurationType{}, rootOf(bytes.TrimPrefix(message, messageMark)[4:]).child(messageHeader)
	for _, at := range schema.vector(schemaFields, flatbuffers.SizeUOffsetT) {
		if field := schema.at(at); field.GetByteSlot(fieldKind, 0) == kindDuration {
			name, duration := field.ByteVector(field.Pos+flatbuffers.UOffsetT(field.Offset(fieldName))), field.child(fieldType)
			durations[string(name)] = &arrow.DurationType{Unit: arrow.TimeUnitValues[duration.GetInt16Slot(durationUnit, int16(arrow.Millisecond))]}
		}
	}
	return durations
}

type table struct{ *flatbuffers.Table }

func rootOf(data []byte) table { return table{&flatbuffers.Table{Bytes: data}}.at(0) }

// at returns the table that an offset points to.
func (t table) at(offset flatbuffers.UOffsetT) table {
	return table{&flatbuffers.Table{Bytes: t.Bytes, Pos: t.Indirect(offset)}}
}

func (t table) child(place flatbuffers.VOffsetT) table {
	return t.at(t.Pos + flatbuffers.UOffsetT(t.Offset(place)))
}

// vector returns where each item of a vector lies, and panics if they cannot all be there.
func (t table) vector(place flatbuffers.VOffsetT, size int) (items []flatbuffers.UOffsetT) {
	offset := flatbuffers.UOffsetT(t.Offset(place))
	for i := 0; offset != 0 && i < t.VectorLen(offset); i++ {
		items = append(items, t.Vector(offset)+flatbuffers.UOffsetT(i*size))
		_ = t.Bytes[items[i]]
	}
	return items
}
