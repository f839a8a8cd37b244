package results

import (
	"encoding/binary"
	"fmt"
	"math"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"github.com/wattflow/wattflow/internal/study"
)

// Parquet's bytes depend on how rows are handed over, so both sizes are fixed.
const (
	chunkRows = 4096
	groupRows = 32 * chunkRows
)

// Writer streams one table to a Parquet file. A row is given cell by cell, in the
// order of the columns, and ends with EndRow. NaN, study.NullInt and the empty
// string are null. The first error is kept for Close.
type Writer struct {
	table  Table
	file   *parquetFile
	column int
	// One chunk is filled while another goroutine encodes the other, and then
	// sends its error on encoded.
	filling, spare chunk
	encoded        chan error
	err            error
}

// chunk holds some rows by column, as the table's hash covers them: per cell a
// zero byte for null, or a one and then eight little-endian bytes, which for text
// are its length and are followed by the text.
type chunk [][]byte

// NewWriter creates the file of a table in a folder.
func NewWriter(folder string, schema study.Schema) (w *Writer, err error) {
	w = &Writer{
		table:   Table{Schema: schema, File: schema.Name + ".parquet"},
		filling: make(chunk, len(schema.Columns)), spare: make(chunk, len(schema.Columns)), encoded: make(chan error, 1),
	}
	w.encoded <- nil
	if w.file, err = createParquet(filepath.Join(folder, w.table.File), schema); err != nil {
		return nil, err
	}
	return w, nil
}

func (w *Writer) null() {
	w.filling[w.column] = append(w.filling[w.column], 0)
	w.column++
}

func (w *Writer) add(bits uint64, text string) {
	w.filling[w.column] = append(binary.LittleEndian.AppendUint64(append(w.filling[w.column], 1), bits), text...)
	w.column++
}

// Floats adds cells to float columns or, as metrics travel as floats, to integer ones.
func (w *Writer) Floats(cells ...float64) {
	for _, cell := range cells {
		switch {
		case math.IsNaN(cell):
			w.null()
		case w.table.Columns[w.column].Type == study.TypeFloat:
			w.add(math.Float64bits(cell), "")
		default:
			w.Ints(int64(cell))
		}
	}
}

// Ints adds cells to integer, bool or time columns, as study.Cells holds them.
func (w *Writer) Ints(cells ...int64) {
	for _, cell := range cells {
		if cell == study.NullInt {
			w.null()
		} else {
			w.add(uint64(cell), "")
		}
	}
}

// Texts adds cells to text columns.
func (w *Writer) Texts(cells ...string) {
	for _, cell := range cells {
		if !utf8.ValidString(cell) {
			cell = strings.ToValidUTF8(cell, "\uFFFD")
		}
		if cell == "" {
			w.null()
		} else {
			w.add(uint64(len(cell)), cell)
		}
	}
}

// Cells adds cells that are each a bool, an int64, a float64 or a string.
func (w *Writer) Cells(cells ...any) {
	for _, cell := range cells {
		switch typed := cell.(type) {
		case bool:
			var bit int64
			if typed {
				bit = 1
			}
			w.Ints(bit)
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
		w.null()
	}
	w.column = 0
	if w.table.Rows++; w.table.Rows%chunkRows == 0 {
		w.flush()
	}
}

// Detail adds a trial's part of a detail table, with its values of the repeated keys.
func (w *Writer) Detail(trialID string, rows study.Rows, repeated ...any) {
	for r := range rows.Count {
		w.Texts(trialID)
		w.Cells(repeated...)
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

// Err returns the first error that is known so far.
func (w *Writer) Err() error { return w.err }

func (w *Writer) flush() {
	if w.err == nil {
		w.err = <-w.encoded
	}
	if w.filling, w.spare = w.spare, w.filling; w.err == nil {
		go func(rows chunk, endsGroup bool) { w.encoded <- w.file.write(rows, endsGroup) }(w.spare, w.table.Rows%groupRows == 0)
	}
	for c := range w.filling {
		w.filling[c] = w.filling[c][:0]
	}
}

// Close finishes the file, and describes it.
func (w *Writer) Close() (Table, error) {
	if w.table.Rows%chunkRows != 0 {
		w.flush()
	}
	if w.err == nil {
		w.err = <-w.encoded
	}
	w.table.RowsSHA256 = w.file.hash()
	if err := w.file.close(w.err); err != nil {
		return w.table, fmt.Errorf("writing %s: %w", w.table.File, err)
	}
	return w.table, nil
}
