package report

import (
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/parquet-go/parquet-go"

	"github.com/wattflow/wattflow/internal/results"
	"github.com/wattflow/wattflow/internal/study"
)

// windowRows is how many of a column's cells are unpacked at a time.
const windowRows = 1024

// table reads single cells of a Parquet file, and decodes only the pages that
// hold them: a report needs a few columns of a long table, or a few of its rows.
// Rising row numbers are quickest. After an error, which is kept for close, every
// cell is null.
type table struct {
	results.Table
	path    string
	file    *os.File
	groups  []parquet.RowGroup
	columns []column
	err     error
}

func openTable(folder string, manifest *results.Manifest, name string) (*table, error) {
	described, ok := manifest.Table(name)
	if !ok {
		return nil, fmt.Errorf("%s lists no table %s", filepath.Join(folder, results.ManifestFile), name)
	}
	if kind := filepath.Ext(described.File); kind != ".parquet" {
		return nil, fmt.Errorf("the tables in %s are %s files, and a report is built from Parquet; `starter results %s --out DIR` writes that",
			folder, kind, plain(manifest.ID))
	}
	t := &table{Table: described, path: filepath.Join(folder, described.File)}
	var err error
	if t.file, err = os.Open(t.path); err != nil {
		return nil, err
	}
	if t.err = guarded(t.readFooter); t.err != nil {
		return nil, t.close()
	}
	return t, nil
}

func (t *table) readFooter() error {
	info, err := t.file.Stat()
	if err != nil {
		return err
	}
	opened, err := parquet.OpenFile(t.file, info.Size(), parquet.SkipBloomFilters(true))
	if err != nil {
		return err
	}
	same := func(field parquet.Field, c study.Column) bool { return field.Leaf() && field.Name() == c.Name }
	if opened.NumRows() != t.Rows || !slices.EqualFunc(opened.Schema().Fields(), t.Columns, same) {
		return errors.New("its rows or columns are not those in the manifest")
	}
	t.groups = opened.RowGroups()
	for i, described := range t.Columns {
		t.columns = append(t.columns, column{Column: described, table: t, index: i})
	}
	return nil
}

// close returns the first error of any reading.
func (t *table) close() error {
	for i := range t.columns {
		t.columns[i].release()
	}
	if err := errors.Join(t.err, t.file.Close()); err != nil {
		return fmt.Errorf("reading %s: %w", t.path, err)
	}
	return nil
}

// column returns a column, or one of nulls if there is none of that name.
func (t *table) column(name string) *column {
	if i := slices.IndexFunc(t.Columns, func(c study.Column) bool { return c.Name == name }); i >= 0 {
		return &t.columns[i]
	}
	return &column{}
}

type column struct {
	study.Column
	table *table
	index int

	pages                parquet.Pages
	groupStart, groupEnd int64
	page                 parquet.Page
	pageStart, pageEnd   int64
	window               []parquet.Value
	windowStart          int64
}

// cell returns a value that is valid until the column is next read.
func (c *column) cell(row int64) parquet.Value {
	if i := row - c.windowStart; i >= 0 && i < int64(len(c.window)) {
		return c.window[i]
	}
	if c.table == nil || c.table.err != nil {
		return parquet.NullValue()
	}
	if c.table.err = guarded(func() error { return c.load(row) }); c.table.err != nil {
		c.window = nil
		return parquet.NullValue()
	}
	return c.window[0]
}

func (c *column) load(row int64) error {
	if row < c.pageStart || row >= c.pageEnd {
		if err := c.loadPage(row); err != nil {
			return err
		}
	}
	count := min(windowRows, c.pageEnd-row)
	c.window, c.windowStart = slices.Grow(c.window[:0], int(count))[:count], row
	part := c.page.Slice(row-c.pageStart, row-c.pageStart+count)
	defer parquet.Release(part)
	n, err := part.Values().ReadValues(c.window)
	if int64(n) < count || count == 0 {
		return errors.Join(io.ErrUnexpectedEOF, err)
	}
	return nil
}

func (c *column) loadPage(row int64) (err error) {
	if row < c.groupStart || row >= c.groupEnd {
		c.release()
		c.groupEnd = 0
		for _, group := range c.table.groups {
			if c.groupStart, c.groupEnd = c.groupEnd, c.groupEnd+group.NumRows(); row < c.groupEnd {
				c.pages, c.pageEnd = group.ColumnChunks()[c.index].Pages(), c.groupStart
				break
			}
		}
		if c.pages == nil {
			return fmt.Errorf("it has no row %d", row+1)
		}
	}
	if row != c.pageEnd {
		if err := c.pages.SeekToRow(row - c.groupStart); err != nil {
			return err
		}
	}
	parquet.Release(c.page)
	if c.page, err = c.pages.ReadPage(); err != nil {
		return err
	}
	c.pageStart, c.pageEnd = row, row+c.page.NumRows()
	return nil
}

func (c *column) release() {
	if c.pages != nil {
		parquet.Release(c.page)
		_ = c.pages.Close() // it only returns buffers to their pool
		c.pages, c.page = nil, nil
	}
}

// number returns a number, a bool as 0 or 1, or a time in seconds since 1970.
// Anything else is NaN.
func (c *column) number(row int64) float64 {
	switch cell := c.cell(row); {
	case cell.IsNull() || c.Type == study.TypeText:
		return math.NaN()
	case c.Type == study.TypeFloat:
		return cell.Double()
	case c.Type == study.TypeTime:
		return float64(cell.Int64()) / 1e6
	default:
		return float64(cell.Int64())
	}
}

// text returns any cell as text; null is empty.
func (c *column) text(row int64) string {
	switch cell := c.cell(row); {
	case cell.IsNull():
		return ""
	case c.Type == study.TypeFloat:
		return exact(cell.Double())
	case c.Type == study.TypeInt:
		return strconv.FormatInt(cell.Int64(), 10)
	case c.Type == study.TypeTime:
		return time.UnixMicro(cell.Int64()).UTC().Format(time.RFC3339)
	default:
		return cell.String()
	}
}

// is reports whether a cell of a text column holds some text, and copies nothing.
func (c *column) is(row int64, text string) bool {
	cell := c.cell(row)
	return cell.Kind() == parquet.ByteArray && string(cell.ByteArray()) == text
}
