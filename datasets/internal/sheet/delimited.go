package sheet

import (
	"bytes"
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/wattflow/wattflow/datasets/internal/cell"
	"github.com/wattflow/wattflow/datasets/internal/clock"
)

// dialect is how a text parts its cells. A space stands for any run of spaces and tabs.
type dialect struct {
	separator byte
	name      string
	joinTimes bool // a date and a time with a space between are one cell
}

// In order of preference, since a comma may also be a decimal mark.
var (
	separated = []dialect{{'\t', "tab-separated", false}, {';', "semicolon-separated", false}, {'|', "bar-separated", false}, {',', "comma-separated", false}}
	spaced    = []dialect{{' ', "space-separated", false}, {' ', "space-separated", true}}
)

func parseDelimited(ctx context.Context, data []byte) ([]*Sheet, error) {
	s, err := splitText(ctx, data)
	if err != nil {
		return nil, err
	}
	if lines := unwrapped(s); lines != nil {
		if inner, err := splitText(ctx, lines); err == nil && inner.Rows() > 0 && inner.Separator != ' ' && inner.Width(0) > 1 {
			s = inner
		}
	}
	return []*Sheet{s}, nil
}

// unwrapped returns the text of a sheet with one cell in each row, as a
// spreadsheet saves a file that it opened with the wrong separator; or nil.
func unwrapped(s *Sheet) []byte {
	if s.Rows() < 2 || len(s.ends)-1 != s.Rows() || !strings.ContainsAny(s.Cell(0, 0), ",;\t") {
		return nil
	}
	var text []byte
	for row, line := 0, 1; row < s.Rows(); row++ {
		for ; line < s.Line(row); line++ {
			text = append(text, '\n')
		}
		text = append(text, s.Cell(row, 0)...)
	}
	return text
}

// excelHint is a first line that states the separator.
var excelHint = regexp.MustCompile(`^"?sep=([\t -~]).*`)

func splitText(ctx context.Context, text []byte) (*Sheet, error) {
	newline, start := []byte("\n"), 0
	for at := 0; at+maxLineBytes < len(text); {
		length := 1 + bytes.LastIndexByte(text[at:at+maxLineBytes+1], '\n')
		if at += length; length == 0 {
			return nil, fmt.Errorf("line %d is longer than the limit of %d MiB", 1+bytes.Count(text[:at], newline), maxLineBytes>>20)
		}
	}
	for lines := 0; start < len(text) && lines < 400 && (lines < 3 || start < 1<<18); lines++ {
		line, _, _ := bytes.Cut(text[start:], newline)
		start = min(start+len(line)+1, len(text))
	}
	d := sniff(ctx, text[:start])
	if hint := excelHint.FindSubmatch(text[:start]); hint != nil {
		d, text = dialect{separator: hint[1][0], name: fmt.Sprintf("%q-separated", hint[1])}, text[len(hint[0]):]
	}
	b, lines := New(ctx, "", "line"), bytes.Count(text, newline)+1
	b.Reserve(lines, lines+bytes.Count(text, []byte{d.separator}), len(text))
	if err := d.split(text, b); err != nil {
		return nil, err
	}
	s := b.Sheet()
	s.Separator, s.Format = d.separator, d.name+" text"
	return s, nil
}

// sniff returns the dialect that makes the most numbers and dates of a text's start.
func sniff(ctx context.Context, start []byte) dialect {
	best, bestScore := separated[len(separated)-1], 0
	for _, dialects := range [][]dialect{separated, spaced} {
		for _, d := range dialects {
			b := New(ctx, "", "")
			_ = d.split(start, b) // the rows before a fault still count
			if score := d.score(b.Sheet()); score > bestScore {
				best, bestScore = d, score
			}
		}
		if bestScore > 0 {
			break
		}
	}
	return best
}

func (d dialect) score(s *Sheet) int {
	values, split, widths := 0, 0, map[int]int{}
	for row := range s.Rows() {
		if s.Width(row) < 2 {
			if split > 0 && clock.IsDate(s.Cell(row, 0)) { // a time whose values are empty
				values++
			}
			continue
		}
		split++
		widths[s.Width(row)]++
		for column := range min(s.Width(row), 50) {
			if text := s.Cell(row, column); cell.IsNumber(text) || clock.IsDate(text) {
				values++
			}
		}
	}
	commonest := 0
	for _, count := range widths {
		commonest = max(commonest, count)
	}
	switch {
	case d.separator == ' ':
		return commonest
	case values == 0 && 2*split < s.Rows(), 20*split < s.Rows() && values < 4: // a stray mark in a title
		return 0
	}
	return 2*values + commonest
}

func (d dialect) reader(text []byte) *csv.Reader {
	reader := csv.NewReader(bytes.NewReader(text))
	reader.Comma, reader.FieldsPerRecord, reader.ReuseRecord = rune(d.separator), -1, true
	// Trimming takes time, and would take empty cells between tabs for space.
	reader.TrimLeadingSpace = d.separator == ' ' || d.separator != '\t' && bytes.Contains(text[:min(len(text), 1<<16)], []byte(` "`))
	return reader
}

// split adds the rows of a text.
func (d dialect) split(text []byte, b *Builder) error {
	if d.separator == ' ' {
		text = bytes.ReplaceAll(text, []byte("\t"), []byte(" "))
	}
	for reader := d.reader(text); ; {
		from, line := reader.InputOffset(), 0
		cells, err := reader.Read()
		if err == nil {
			line, _ = reader.FieldPos(0)
		} else if fault, ok := errors.AsType[*csv.ParseError](err); ok {
			line = fault.StartLine
			cells, err = d.loosely(bytes.Trim(text[from:reader.InputOffset()], "\n"), fault)
		}
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		for i := 1; d.joinTimes && i < len(cells); i++ {
			if both := cells[i-1] + " " + cells[i]; strings.Contains(cells[i], ":") && clock.IsDate(both) {
				cells = slices.Replace(cells, i-1, i+1, both)
			}
		}
		if err := b.AddRow(line, cells...); err != nil {
			return err
		}
	}
}

// loosely reads a row whose quotes break RFC 4180 in a harmless way: with
// space around them, inside a cell, or as Excel's ="007".
func (d dialect) loosely(row []byte, fault *csv.ParseError) ([]string, error) {
	if first, _, more := bytes.Cut(row, []byte("\n")); more || errors.Is(fault, csv.ErrQuote) && bytes.Count(row, []byte(`"`))%2 == 1 {
		return nil, fmt.Errorf("line %d: a quote in %s is not closed", fault.StartLine, cell.Quote(string(first)))
	}
	reader := d.reader(aroundQuotes.ReplaceAll(row, []byte("$1$2$3$4")))
	reader.LazyQuotes = true
	return reader.Read()
}

var aroundQuotes = regexp.MustCompile(`(^|[,;|\t]) *=?(")|(") +([,;|\t]|$)`)
