package results

import (
	"encoding/csv"
	"errors"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/ipc"

	"github.com/wattflow/wattflow/internal/base/disk"
)

// Parquet is the format that a run writes its tables in.
const Parquet = "parquet"

// Formats lists the formats that tables can be written in.
var Formats = []string{Parquet, "arrow", "csv"}

var tableWriters = map[string]func(io.Writer, string, Table) error{"arrow": writeArrow, "csv": writeCSV}

// Convert leaves a results folder's Parquet tables in some of Formats. The first of
// Formats among those becomes a table's file, and the others its copies.
func Convert(folder string, formats ...string) error {
	formats = slices.DeleteFunc(slices.Clone(Formats), func(format string) bool { return !slices.Contains(formats, format) })
	if len(formats) == 0 || slices.Equal(formats, []string{Parquet}) {
		return nil
	}
	manifest, err := ReadManifest(folder)
	if err != nil {
		return err
	}
	for i, table := range manifest.Tables {
		var files []string
		for _, format := range formats {
			name := table.Name + "." + format
			files = append(files, name)
			if write := tableWriters[format]; write != nil {
				err = errors.Join(err, disk.Create(filepath.Join(folder, name), func(w io.Writer) error { return write(w, folder, table) }))
			}
		}
		if err == nil && files[0] != table.File {
			err = os.Remove(filepath.Join(folder, table.File))
		}
		if err != nil {
			return err
		}
		manifest.Tables[i].File, manifest.Tables[i].Copies = files[0], files[1:]
	}
	return manifest.Write(folder)
}

func writeArrow(w io.Writer, folder string, table Table) error {
	writer, err := ipc.NewFileWriter(w.(io.WriteSeeker), ipc.WithSchema(arrowSchema(table.Schema)))
	if err != nil {
		return err
	}
	return errors.Join(readRecords(folder, table, writer.Write), writer.Close())
}

func writeCSV(w io.Writer, folder string, table Table) error {
	writer, line := csv.NewWriter(w), make([]string, len(table.Columns))
	for c, column := range table.Columns {
		line[c] = SafeText(column.Name)
	}
	if err := writer.Write(line); err != nil {
		return err
	}
	err := readRecords(folder, table, func(record arrow.Record) error {
		for i := range int(record.NumRows()) {
			for c, column := range record.Columns() {
				if line[c] = cellText(column, i); column.DataType().ID() == arrow.STRING {
					line[c] = SafeText(line[c])
				}
			}
			if err := writer.Write(line); err != nil {
				return err
			}
		}
		return nil
	})
	writer.Flush()
	return errors.Join(err, writer.Error())
}

// SafeText puts an apostrophe before a CSV cell's text if a spreadsheet would
// take it for a formula.
func SafeText(text string) string {
	if trimmed := strings.TrimLeft(text, " "); trimmed != "" && strings.ContainsAny(trimmed[:1], "=+-@\t\r") {
		return "'" + text
	}
	return text
}

func cellText(column arrow.Array, i int) string {
	if column.IsNull(i) {
		return ""
	}
	switch typed := column.(type) {
	case *array.Timestamp:
		return time.UnixMicro(int64(typed.Value(i))).UTC().Format("2006-01-02T15:04:05.000000Z")
	case *array.Float64:
		if size := math.Abs(typed.Value(i)); size >= 1e-4 && size < 1e15 {
			return strconv.FormatFloat(typed.Value(i), 'f', -1, 64)
		}
	case *array.String:
		return strings.Clone(typed.Value(i))
	}
	return column.ValueStr(i)
}
