package results

import (
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/parquet-go/parquet-go"
)

// ErrStop, returned by the function given to ReadRows, ends the reading without an error.
var ErrStop = errors.New("stop reading")

// readRecords streams a table's Parquet file as Arrow records, each valid during its call.
func readRecords(folder string, table Table, each func(arrow.Record) error) error {
	path := filepath.Join(folder, table.File)
	if err := read(path, table, each); err != nil && !errors.Is(err, ErrStop) {
		return fmt.Errorf("reading %s: %w", path, err)
	}
	return nil
}

func read(path string, table Table, each func(arrow.Record) error) error {
	file, err := os.Open(path)
	if err != nil {
		return errors.Unwrap(err)
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	opened, err := parquet.OpenFile(file, info.Size())
	if err != nil {
		return err
	}
	same := func(a, b parquet.Field) bool {
		return a.Name() == b.Name() && a.Leaf() && a.Type().Kind() == b.Type().Kind()
	}
	if !slices.EqualFunc(opened.Schema().Fields(), parquetSchema(table.Schema).Fields(), same) {
		return errors.New("its columns are not those in the manifest")
	}
	reader, batch := parquet.NewReader(opened), newBatch(table.Schema)
	defer reader.Close()
	for rows := make([]parquet.Row, min(chunkRows, opened.NumRows()+1)); ; {
		n, err := reader.ReadRows(rows)
		if err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		for _, row := range rows[:n] {
			for c, value := range row {
				appendValue(batch.Field(c), value)
			}
		}
		if n > 0 {
			if err := each(batch.NewRecord()); err != nil {
				return err
			}
		}
		if err != nil {
			return nil
		}
	}
}

// Row is one row of a table, valid during the call that it was passed to.
type Row struct {
	record  arrow.Record
	columns map[string]int
	index   int
}

// ReadRows streams a table row by row.
func ReadRows(folder string, table Table, each func(Row) error) error {
	columns := map[string]int{}
	for c, column := range table.Columns {
		columns[column.Name] = c
	}
	return readRecords(folder, table, func(record arrow.Record) error {
		for i := range int(record.NumRows()) {
			if err := each(Row{record, columns, i}); err != nil {
				return err
			}
		}
		return nil
	})
}

func (r Row) cell(name string) arrow.Array {
	if c, ok := r.columns[name]; ok && !r.record.Column(c).IsNull(r.index) {
		return r.record.Column(c)
	}
	return nil
}

// Float returns a number, or a time in seconds since 1970. Anything else is NaN.
func (r Row) Float(column string) float64 {
	switch typed := r.cell(column).(type) {
	case *array.Float64:
		return typed.Value(r.index)
	case *array.Int64:
		return float64(typed.Value(r.index))
	case *array.Timestamp:
		return float64(typed.Value(r.index)) / 1e6
	}
	return math.NaN()
}

// Text returns any cell as text; null is empty.
func (r Row) Text(column string) string {
	if cell := r.cell(column); cell != nil {
		return cellText(cell, r.index)
	}
	return ""
}
