package sheet

import (
	"bytes"
	"context"
	"fmt"
	"strings"
	"unsafe"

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

// view returns bytes as a string with no copy. Cells are copied out of it before parsing returns.
func view(data []byte) string { return unsafe.String(unsafe.SliceData(data), len(data)) }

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

func splitText(ctx context.Context, data []byte) (*Sheet, error) {
	text, line := view(data), 1
	first, rest, _ := strings.Cut(text, "\n")
	var d dialect
	if stated, ok := strings.CutPrefix(strings.Trim(first, `"`), "sep="); ok && stated != "" { // Excel's hint
		d, text, line = dialect{separator: stated[0], name: fmt.Sprintf("%q-separated", stated[:1])}, rest, 2
	} else {
		d = sniff(ctx, text)
	}
	b := newBuilder(ctx, "line")
	rows := bytes.Count(data, []byte{'\n'}) + 2
	b.reserve(rows, rows+bytes.Count(data, []byte{d.separator}), len(text))
	if err := d.split(text, line, b); err != nil {
		return nil, err
	}
	s := b.Sheet()
	s.Separator, s.Format = d.separator, d.name+" text"
	return s, nil
}

// sniff returns the dialect that makes the most numbers and dates of a text's start.
func sniff(ctx context.Context, text string) dialect {
	end := 0
	for lines := 0; end < len(text) && lines < 400 && (lines < 3 || end < 1<<18); lines++ {
		length := strings.IndexByte(text[end:], '\n')
		if length < 0 {
			length = len(text) - end - 1
		}
		end += length + 1
	}
	best, bestScore := separated[len(separated)-1], 0
	for _, dialects := range [][]dialect{separated, spaced} {
		for _, d := range dialects {
			b := newBuilder(ctx, "")
			_ = d.split(text[:min(end, maxLineBytes)], 1, b) // the rows before a fault still count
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

// split adds the rows of a text, which starts at the given line.
func (d dialect) split(text string, line int, b *Builder) error {
	for ; text != ""; line++ {
		end := strings.IndexByte(text, '\n')
		if end < 0 {
			end = len(text)
		}
		if end > maxLineBytes {
			return fmt.Errorf("line %d is longer than the limit of %d MiB", line, maxLineBytes>>20)
		}
		start := line
		if d.separator != ' ' && strings.IndexByte(text[:end], '"') < 0 {
			d.plainRow(text[:end], b)
		} else {
			var err error
			if end, err = d.quotedRow(text, b); err != nil {
				return fmt.Errorf("line %d: %w", line, err)
			}
			line += strings.Count(text[:end], "\n")
		}
		if err := b.endRow(start); err != nil {
			return err
		}
		text = text[min(end+1, len(text)):]
	}
	return nil
}

func (d dialect) plainRow(row string, b *Builder) {
	for {
		end := strings.IndexByte(row, d.separator)
		if end < 0 {
			b.Add(row)
			return
		}
		b.Add(row[:end])
		row = row[end+1:]
	}
}

// quotedRow adds the cells of the row that begins a text, and returns the row's length.
func (d dialect) quotedRow(text string, b *Builder) (int, error) {
	if text[0] == '#' && strings.Count(firstLine(text), `"`)%2 == 1 {
		b.Add(firstLine(text)) // a comment's stray quote opens nothing
		return len(firstLine(text)), nil
	}
	for rest := text; ; rest = rest[1:] {
		for rest != "" && (rest[0] == ' ' || rest[0] == '\t' && d.separator != '\t') {
			rest = rest[1:]
		}
		value := d.firstCell(rest)
		length := len(value)
		if strings.HasPrefix(rest, `"`) || strings.HasPrefix(rest, `="`) {
			inside, end, ok := unquote(rest)
			tail := d.firstCell(rest[end:])
			switch {
			case ok && strings.TrimSpace(tail) == "":
				value, length = inside, end+len(tail)
			case !ok || strings.Contains(inside, "\n"):
				return 0, fmt.Errorf("the quote that opens %s is not closed", cell.Quote(firstLine(rest)))
			}
		} else if d.joinTimes && strings.HasPrefix(rest[length:], " ") {
			if both := rest[:length+1+len(d.firstCell(rest[length+1:]))]; strings.Contains(both[length:], ":") && clock.IsDate(both) {
				value, length = both, len(both)
			}
		}
		b.Add(value)
		if rest = rest[length:]; rest == "" || rest[0] == '\n' {
			return len(text) - len(rest), nil
		}
		if len(text)-len(rest) > maxLineBytes {
			return 0, fmt.Errorf("the row is longer than the limit of %d MiB", maxLineBytes>>20)
		}
	}
}

// firstCell returns a text up to its first separator or line end, whatever its quotes.
func (d dialect) firstCell(text string) string {
	for i := range len(text) {
		if b := text[i]; b == d.separator || b == '\n' || b == '\t' && d.separator == ' ' {
			return text[:i]
		}
	}
	return text
}

func firstLine(text string) string {
	line, _, _ := strings.Cut(text, "\n")
	return line
}

// unquote returns what stands in the first quotes of a text, and where they end.
func unquote(text string) (inside string, end int, ok bool) {
	start := strings.IndexByte(text, '"') + 1
	for end, doubled := start, false; ; end, doubled = end+1, true {
		next := strings.IndexByte(text[end:], '"')
		if next < 0 {
			return "", 0, false
		}
		if end += next + 1; end < len(text) && text[end] == '"' {
			continue
		}
		if doubled {
			return strings.ReplaceAll(text[start:end-1], `""`, `"`), end, true
		}
		return text[start : end-1], end, true
	}
}
