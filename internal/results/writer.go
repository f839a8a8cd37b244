package results

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"hash"
	"math"
	"os"
	"path/filepath"
	"strings"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/compress/zstd"

	"github.com/wattflow/wattflow/internal/study"
)

// Parquet's bytes depend on how rows are handed over, so both sizes are fixed.
const (
	chunkRows = 4096
	groupRows = 32 * chunkRows
)

var compression = &zstd.Codec{Level: zstd.SpeedFastest}

// Writer streams one table to a Parquet file. A row is given cell by cell, in the
// order of the columns, and ends with EndRow. NaN, study.NullInt and the empty
// string are null. The first error is kept for Close.
type Writer struct {
	table   Table
	file    *os.File
	parquet *parquet.GenericWriter[any]
	batch   *array.RecordBuilder
	column  int
	hashes  []hash.Hash
	values  []parquet.Value
	cells   []byte
	err     error
}

// NewWriter creates the file of a table in a folder.
func NewWriter(folder string, schema study.Schema) (*Writer, error) {
	w := &Writer{table: Table{Schema: schema, File: schema.Name + ".parquet"}, batch: newBatch(schema)}
	descriptions := map[string]string{}
	for _, column := range schema.Columns {
		descriptions[column.Name] = column.Doc
		w.hashes = append(w.hashes, sha256.New())
	}
	described, err := json.Marshal(descriptions)
	if err != nil {
		return nil, err
	}
	if w.file, err = os.Create(filepath.Join(folder, w.table.File)); err != nil {
		return nil, err
	}
	w.parquet = parquet.NewGenericWriter[any](w.file, parquetSchema(schema), parquet.Compression(compression),
		parquet.KeyValueMetadata("wattflow.format_version", fmt.Sprint(Format)),
		parquet.KeyValueMetadata("wattflow.description", schema.Doc),
		parquet.KeyValueMetadata("wattflow.columns", string(described)))
	return w, nil
}

// orderedGroup keeps the columns' order, which parquet.Group would sort by name.
type orderedGroup struct {
	parquet.Group
	fields []parquet.Field
}

func (g orderedGroup) Fields() []parquet.Field { return g.fields }

func parquetSchema(schema study.Schema) *parquet.Schema {
	nodes := map[study.Type]parquet.Node{
		study.TypeFloat: parquet.Leaf(parquet.DoubleType),
		study.TypeInt:   parquet.Int(64),
		study.TypeBool:  parquet.Leaf(parquet.BooleanType),
		study.TypeText:  parquet.Encoded(parquet.String(), &parquet.RLEDictionary),
		study.TypeTime:  parquet.Timestamp(parquet.Microsecond),
	}
	root := orderedGroup{Group: parquet.Group{}}
	for _, column := range schema.Columns {
		node := parquet.Optional(nodes[column.Type])
		root.Group[column.Name] = node
		root.fields = append(root.fields, parquet.Group{column.Name: node}.Fields()[0])
	}
	return parquet.NewSchema(schema.Name, root)
}

func (w *Writer) next() array.Builder {
	w.column++
	return w.batch.Field(w.column - 1)
}

// Floats adds cells to float or integer columns.
func (w *Writer) Floats(cells ...float64) {
	for _, cell := range cells {
		appendFloat(w.next(), cell)
	}
}

// Ints adds cells to integer, bool or time columns.
func (w *Writer) Ints(cells ...int64) {
	for _, cell := range cells {
		appendInt(w.next(), cell)
	}
}

// Texts adds cells to text columns.
func (w *Writer) Texts(cells ...string) {
	for _, cell := range cells {
		appendText(w.next(), strings.ToValidUTF8(cell, "\uFFFD"))
	}
}

// Cells adds cells that are each a bool, an int64, a float64 or a string.
func (w *Writer) Cells(cells ...any) {
	for _, cell := range cells {
		switch typed := cell.(type) {
		case bool:
			w.next().(*array.BooleanBuilder).Append(typed)
		case int64:
			w.Ints(typed)
		case float64:
			w.Floats(typed)
		case string:
			w.Texts(typed)
		}
	}
}

// EndRow ends a row. Columns that got no cell are null.
func (w *Writer) EndRow() {
	for w.column < len(w.table.Columns) {
		w.next().AppendNull()
	}
	w.column = 0
	if w.table.Rows++; w.table.Rows%chunkRows == 0 {
		w.flush()
	}
}

// Detail adds a trial's part of a detail table.
func (w *Writer) Detail(trialID string, rows study.Rows) {
	for r := range rows.Count {
		appendText(w.next(), trialID)
		for c := range rows.Columns {
			switch cells := &rows.Columns[c]; {
			case cells.Floats != nil:
				w.Floats(cells.Floats[r])
			case cells.Ints != nil:
				w.Ints(cells.Ints[r])
			default:
				w.Texts(cells.Texts[r])
			}
		}
		w.EndRow()
	}
}

// Err returns the first error so far.
func (w *Writer) Err() error { return w.err }

func (w *Writer) flush() {
	record := w.batch.NewRecord()
	defer record.Release()
	w.batch.Reserve(int(record.NumRows()))
	for c, writer := range w.parquet.ColumnWriters() {
		if w.err == nil {
			w.convert(record.Column(c), c)
			w.hashes[c].Write(w.cells)
			_, w.err = writer.WriteRowValues(w.values)
		}
	}
	if w.err == nil && w.table.Rows%groupRows == 0 {
		w.err = w.parquet.Flush()
	}
}

// convert fills values for Parquet, and cells for the hash: per cell a zero byte
// for null, or a one and then eight little-endian bytes, which for text are its
// length and are followed by the text.
func (w *Writer) convert(column arrow.Array, c int) {
	w.values, w.cells = w.values[:0], w.cells[:0]
	for i := range column.Len() {
		if column.IsNull(i) {
			w.values, w.cells = append(w.values, parquet.NullValue().Level(0, 0, c)), append(w.cells, 0)
			continue
		}
		var value parquet.Value
		var bits uint64
		var text []byte
		switch typed := column.(type) {
		case *array.Float64:
			value, bits = parquet.DoubleValue(typed.Value(i)), math.Float64bits(typed.Value(i))
		case *array.Int64:
			value, bits = parquet.Int64Value(typed.Value(i)), uint64(typed.Value(i))
		case *array.Timestamp:
			value, bits = parquet.Int64Value(int64(typed.Value(i))), uint64(typed.Value(i))
		case *array.Boolean:
			if value = parquet.BooleanValue(typed.Value(i)); typed.Value(i) {
				bits = 1
			}
		case *array.String:
			text = typed.ValueBytes()[typed.ValueOffset(i):typed.ValueOffset(i+1)]
			value, bits = parquet.ByteArrayValue(text), uint64(len(text))
		}
		w.values = append(w.values, value.Level(0, 1, c))
		w.cells = append(binary.LittleEndian.AppendUint64(append(w.cells, 1), bits), text...)
	}
}

// Close finishes the file, and describes it.
func (w *Writer) Close() (Table, error) {
	if w.table.Rows%chunkRows != 0 {
		w.flush()
	}
	if w.err == nil {
		w.err = w.parquet.Close()
	}
	whole := sha256.New()
	for _, column := range w.hashes {
		whole.Write(column.Sum(nil))
	}
	w.table.RowsSHA256 = hex.EncodeToString(whole.Sum(nil))
	if err := errors.Join(w.err, w.file.Close()); err != nil {
		return w.table, fmt.Errorf("writing %s: %w", w.table.File, err)
	}
	return w.table, nil
}
