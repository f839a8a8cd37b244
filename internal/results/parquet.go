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

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/compress/zstd"

	"github.com/wattflow/wattflow/internal/study"
)

var compression = &zstd.Codec{Level: zstd.SpeedFastest}

// parquetFile encodes and hashes a table's chunks.
type parquetFile struct {
	file   *os.File
	writer *parquet.GenericWriter[any]
	kinds  []parquet.Kind
	hashes []hash.Hash
	values []parquet.Value
}

func createParquet(path string, schema study.Schema) (*parquetFile, error) {
	f, descriptions := new(parquetFile), map[string]string{}
	for _, column := range schema.Columns {
		descriptions[column.Name] = column.Doc
		f.kinds, f.hashes = append(f.kinds, parquetTypes[column.Type].Type().Kind()), append(f.hashes, sha256.New())
	}
	described, err := json.Marshal(descriptions)
	if err != nil {
		return nil, err
	}
	if f.file, err = os.Create(path); err != nil {
		return nil, err
	}
	f.writer = parquet.NewGenericWriter[any](f.file, parquetSchema(schema), parquet.Compression(compression),
		parquet.KeyValueMetadata("wattflow.format_version", fmt.Sprint(Format)),
		parquet.KeyValueMetadata("wattflow.description", schema.Doc),
		parquet.KeyValueMetadata("wattflow.columns", string(described)))
	return f, nil
}

var parquetTypes = map[study.Type]parquet.Node{
	study.TypeFloat: parquet.Leaf(parquet.DoubleType),
	study.TypeInt:   parquet.Int(64),
	study.TypeBool:  parquet.Leaf(parquet.BooleanType),
	study.TypeText:  parquet.Encoded(parquet.String(), &parquet.RLEDictionary),
	study.TypeTime:  parquet.Timestamp(parquet.Microsecond),
}

// orderedGroup keeps the columns' order, which parquet.Group would sort by name.
type orderedGroup struct {
	parquet.Group
	fields []parquet.Field
}

func (g orderedGroup) Fields() []parquet.Field { return g.fields }

func parquetSchema(schema study.Schema) *parquet.Schema {
	root := orderedGroup{Group: parquet.Group{}}
	for _, column := range schema.Columns {
		node := parquetTypes[column.Type]
		if seldomRepeats[[2]string{schema.Name, column.Name}] {
			node = parquet.Encoded(parquet.String(), &parquet.Plain)
		}
		node = parquet.Optional(node)
		root.Group[column.Name] = node
		root.fields = append(root.fields, parquet.Group{column.Name: node}.Fields()[0])
	}
	return parquet.NewSchema(schema.Name, root)
}

// seldomRepeats has the tables' columns of hashes, where a dictionary would only cost time and memory.
var seldomRepeats = map[[2]string]bool{{"trials", "trial_id"}: true, {"timings", "trial_id"}: true, {"timings", "key"}: true}

// write runs on a goroutine of its own, where a panic would end the process.
func (f *parquetFile) write(rows chunk, endsGroup bool) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("encoding panicked: %v", cause)
		}
	}()
	for c, writer := range f.writer.ColumnWriters() {
		f.hashes[c].Write(rows[c])
		f.values = appendValues(f.values[:0], rows[c], f.kinds[c], c)
		if _, err := writer.WriteRowValues(f.values); err != nil {
			return err
		}
	}
	if endsGroup {
		return f.writer.Flush()
	}
	return nil
}

// appendValues reads one column of a chunk.
func appendValues(values []parquet.Value, cells []byte, kind parquet.Kind, column int) []parquet.Value {
	for len(cells) > 0 {
		if cells[0] == 0 {
			values, cells = append(values, parquet.NullValue().Level(0, 0, column)), cells[1:]
			continue
		}
		bits := binary.LittleEndian.Uint64(cells[1:])
		var value parquet.Value
		switch cells = cells[9:]; kind {
		case parquet.Double:
			value = parquet.DoubleValue(math.Float64frombits(bits))
		case parquet.Boolean:
			value = parquet.BooleanValue(bits != 0)
		case parquet.ByteArray:
			value, cells = parquet.ByteArrayValue(cells[:bits]), cells[bits:]
		default:
			value = parquet.Int64Value(int64(bits))
		}
		values = append(values, value.Level(0, 1, column))
	}
	return values
}

func (f *parquetFile) hash() string {
	whole := sha256.New()
	for _, column := range f.hashes {
		whole.Write(column.Sum(nil))
	}
	return hex.EncodeToString(whole.Sum(nil))
}

// close writes the footer, unless writing has failed with err.
func (f *parquetFile) close(err error) error {
	if err == nil {
		err = f.writer.Close()
	}
	return errors.Join(err, f.file.Close())
}
