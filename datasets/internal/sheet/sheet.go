// Package sheet opens every container as rows of cells: delimited text,
// workbooks, JSON, Parquet and Arrow IPC, compressed or not.
package sheet

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/apache/arrow/go/v17/arrow"
)

// Limits, well above real use. Below them, time and memory are linear.
const (
	maxBytes     = 1 << 30 // of a file, and of what it decompresses to
	maxRows      = 50_000_000
	MaxCells     = 200_000_000
	MaxColumns   = 100_000
	maxLineBytes = 16 << 20 // of delimited text
	maxDepth     = 64       // of JSON
)

// Sheet is rows of cells, trimmed of spaces. The empty cells that end a row
// are left out and so, unless the file is typed, are empty rows.
type Sheet struct {
	File   string // for messages
	Name   string // of a workbook's sheet, or the path of a list in JSON
	Format string // in words
	// Separator parts the cells of delimited text. It is 0 where the container
	// has numbers of its own, which are then written with a decimal point.
	Separator byte
	Headed    bool     // the container names its columns, in row 0
	Meta      []string // what the container says beside the table, as "key: value"

	noun    string   // what lines counts
	text    string   // all cells
	ends    []uint32 // 0, then the end of each cell in text
	rowEnds []uint32 // 0, then the number of cells up to each row's end
	lines   []uint32
	typed   []arrow.Array // of Parquet and Arrow IPC, where only the header is in text
}

// Rows returns the number of rows.
func (s *Sheet) Rows() int { return len(s.lines) }

// Width returns the number of cells up to a row's last that is not empty.
func (s *Sheet) Width(row int) int {
	if s.typed == nil || row == 0 {
		return int(s.rowEnds[row+1] - s.rowEnds[row])
	}
	width := len(s.typed)
	for width > 0 && s.typed[width-1].IsNull(row) {
		width--
	}
	return width
}

// Array returns a column of a typed file, with a null in the header's row; or nil.
func (s *Sheet) Array(column int) arrow.Array {
	if column >= len(s.typed) {
		return nil
	}
	return s.typed[column]
}

// Cell returns a cell as text, or "" past the row's end.
func (s *Sheet) Cell(row, column int) string {
	if s.typed != nil && row > 0 {
		return textOf(s.Array(column), row)
	}
	at := int(s.rowEnds[row]) + column
	if at >= int(s.rowEnds[row+1]) {
		return ""
	}
	return s.text[s.ends[at]:s.ends[at+1]]
}

// Row returns a row's cells.
func (s *Sheet) Row(row int) []string {
	cells := make([]string, s.Width(row))
	for column := range cells {
		cells[column] = s.Cell(row, column)
	}
	return cells
}

// Line returns a row's number in the file.
func (s *Sheet) Line(row int) int { return int(s.lines[row]) }

// Namer returns a function that words a row's place, such as "line 7", and
// does not keep the cells alive.
func (s *Sheet) Namer() func(row int) string {
	noun, lines := s.noun, s.lines
	return func(row int) string { return fmt.Sprintf("%s %d", noun, lines[row]) }
}

// Place names the file and the line of a row.
func (s *Sheet) Place(row int) string { return s.File + ", " + s.Namer()(row) }

// Errorf returns an error that begins with the file's name.
func (s *Sheet) Errorf(format string, args ...any) error {
	return fmt.Errorf("%s: %s", s.File, fmt.Sprintf(format, args...))
}

// Builder makes a Sheet within the limits.
type Builder struct {
	ctx    context.Context
	sheet  Sheet
	text   strings.Builder
	blanks int   // empty cells that are kept only if another follows
	cells  int64 // empty ones too
	work   int   // since the context was last checked
}

// New starts a sheet. The noun says what its rows are numbered as. Open fills in the file's name later.
func New(ctx context.Context, file, noun string) *Builder {
	return &Builder{ctx: ctx, sheet: Sheet{File: file, noun: noun, ends: []uint32{0}, rowEnds: []uint32{0}}}
}

// Rebuild starts a sheet that is like s, but has no rows yet.
func (s *Sheet) Rebuild(ctx context.Context) *Builder {
	b := New(ctx, s.File, s.noun)
	b.sheet.Name, b.sheet.Format, b.sheet.Separator = s.Name, s.Format, s.Separator
	return b
}

// Reserve makes room for a table of a known size, unless that is beyond the limits.
func (b *Builder) Reserve(rows, cells, size int) {
	if s := &b.sheet; checkSize(int64(rows), int64(cells)) == nil {
		b.text.Grow(size)
		s.ends, s.rowEnds, s.lines = slices.Grow(s.ends, cells), slices.Grow(s.rowEnds, rows), slices.Grow(s.lines, rows)
	}
}

// Add adds a cell to the present row.
func (b *Builder) Add(text string) {
	if text != "" && (text[0]-'!' > '~'-'!' || text[len(text)-1]-'!' > '~'-'!') {
		text = strings.Trim(strings.TrimSpace(text), "\ufeff\u200b\u200e\u200f")
	}
	if text == "" {
		b.blanks++
		return
	}
	for ; b.blanks > 0; b.blanks-- {
		b.sheet.ends = append(b.sheet.ends, uint32(b.text.Len()))
	}
	if b.text.Len() <= maxBytes { // endRow reports the excess
		b.text.WriteString(text)
	}
	b.sheet.ends = append(b.sheet.ends, uint32(b.text.Len()))
}

// endRow ends the present row, which has the given number in the file.
func (b *Builder) endRow(line int) error {
	s := &b.sheet
	cells := len(s.ends) - 1
	width := cells - int(s.rowEnds[len(s.rowEnds)-1])
	b.cells += int64(width + b.blanks)
	if b.work += width + b.blanks + 1; b.work > 1<<16 {
		if b.work = 0; b.ctx.Err() != nil {
			return b.ctx.Err()
		}
	}
	if b.blanks = 0; width > 0 {
		s.rowEnds, s.lines = append(s.rowEnds, uint32(cells)), append(s.lines, uint32(line))
	}
	switch {
	case width > MaxColumns:
		return fmt.Errorf("%s %d has %d columns, and the limit is %d", s.noun, line, width, MaxColumns)
	case b.text.Len() > maxBytes:
		return errTooLarge
	}
	return checkSize(int64(len(s.lines)), b.cells)
}

func checkSize(rows, cells int64) error {
	switch {
	case rows > maxRows:
		return fmt.Errorf("the table has more than the limit of %d rows", maxRows)
	case cells > MaxCells:
		return fmt.Errorf("the table has more than the limit of %d cells", MaxCells)
	}
	return nil
}

// AddRow adds a whole row.
func (b *Builder) AddRow(line int, cells ...string) error {
	for _, text := range cells {
		b.Add(text)
	}
	return b.endRow(line)
}

// Sheet returns what was built.
func (b *Builder) Sheet() *Sheet {
	sheet := b.sheet
	sheet.text = b.text.String()
	return &sheet
}
