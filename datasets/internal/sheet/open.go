package sheet

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/apache/arrow/go/v17/arrow/ipc"

	"github.com/wattflow/wattflow/datasets/internal/cell"
	"github.com/wattflow/wattflow/internal/base/charset"
	"github.com/wattflow/wattflow/internal/base/param"
)

// ErrNoRows marks a table that is only a header, or an empty list.
var ErrNoRows = errors.New("the table has no rows")

var errTooLarge = fmt.Errorf("the content is larger than the limit of %d MiB", maxBytes>>20)

// Open returns the tables of a file that are not empty: at least one.
func Open(ctx context.Context, file param.File) ([]*Sheet, error) {
	data, packing, err := content(file, 0)
	if err != nil {
		return nil, err
	}
	all, err := parse(ctx, data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", file.Name, err)
	}
	var sheets []*Sheet
	for _, s := range all {
		if s.File = file.Name; len(all) > 1 && s.Name != "" {
			s.File += " (" + cell.Quote(s.Name) + ")"
		}
		if packing != "" {
			s.Format += ", " + packing
		}
		if s.Rows() > 0 {
			sheets = append(sheets, s)
		}
	}
	if sheets == nil {
		return nil, fmt.Errorf("%s: the file is empty, or holds no table", file.Name)
	}
	return sheets, nil
}

func parse(ctx context.Context, data []byte) ([]*Sheet, error) {
	switch {
	case bytes.HasPrefix(data, []byte("PAR1")):
		return guarded(ctx, "Parquet file", data, parseParquet)
	case bytes.HasPrefix(data, ipc.Magic), bytes.HasPrefix(data, messageMark):
		return guarded(ctx, "Arrow file", data, parseArrow)
	case bytes.HasPrefix(data, []byte("FEA1")):
		return nil, errors.New("this is a file of Feather 1; save it again as Feather 2 or Parquet")
	case bytes.HasPrefix(data, zipMagic):
		return guarded(ctx, "workbook", data, parseWorkbook)
	}
	text, encoding, err := decode(data)
	if err != nil {
		return nil, err
	}
	read := parseDelimited
	if start := strings.ToLower(string(bytes.TrimSpace(text[:min(len(text), 64)]))); strings.HasPrefix(start, "<!doctype") ||
		strings.HasPrefix(start, "<html") || strings.HasPrefix(start, "<?xml") {
		return nil, errors.New("this is a web page or XML, not a table; export the data as CSV or xlsx")
	} else if jsonStart.MatchString(start) {
		read = parseJSON
	}
	sheets, err := read(ctx, text)
	for _, s := range sheets {
		s.Format += ", " + encoding
	}
	return sheets, err
}

// guarded turns a library's panic on a damaged file into an error.
func guarded(ctx context.Context, what string, data []byte, read func(context.Context, []byte) ([]*Sheet, error)) (sheets []*Sheet, err error) {
	defer func() {
		if fault := recover(); fault != nil {
			sheets, err = nil, fmt.Errorf("cannot read the %s, which seems to be damaged: %v", what, fault)
		}
	}()
	if sheets, err = read(ctx, data); err != nil {
		return nil, fmt.Errorf("cannot read the %s: %w", what, err)
	}
	return sheets, nil
}

// Text returns a file's content as UTF-8 with "\n" line ends.
func Text(file param.File) ([]byte, error) {
	data, _, err := content(file, 0)
	if err != nil {
		return nil, err
	}
	text, _, err := decode(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", file.Name, err)
	}
	return text, nil
}

// Head returns the start of a file's text, or nothing if the file is not text.
func Head(file param.File) ([]byte, error) {
	data, _, err := content(file, 1<<18)
	text, _, _ := decode(data)
	return text, err
}

func decode(data []byte) (text []byte, encoding string, err error) {
	if bytes.HasPrefix(data, []byte{0xD0, 0xCF, 0x11, 0xE0}) {
		return nil, "", errors.New("this is an old or password-protected workbook; save it as plain xlsx or CSV")
	}
	if text, encoding, err = charset.ToUTF8(data); err != nil {
		return nil, "", err
	}
	// A crash leaves zero bytes in a log, and what stands around them must not become one number.
	if text = bytes.TrimRight(text, "\x00\x1a"); bytes.IndexByte(text, 0) >= 0 || bytes.ContainsAny(text[:min(len(text), 4096)], "\x01\x02\x03\x04\x05\x06") {
		return nil, "", errors.New("this is damaged, or is not text in UTF-8, Windows-1252, or UTF-16 with a byte order mark")
	}
	if bytes.IndexByte(text, '\r') >= 0 {
		text = bytes.ReplaceAll(bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")), []byte("\r"), []byte("\n"))
	}
	return withoutFences(text), encoding, nil
}

// withoutFences takes off the Markdown fences around a pasted text, and keeps the lines' numbers.
func withoutFences(text []byte) []byte {
	fence := []byte("```")
	if end := bytes.IndexByte(text, '\n'); end >= 0 && bytes.HasPrefix(text, fence) {
		text = text[end:]
	}
	if body := bytes.TrimRight(text, " \t\n"); bytes.HasSuffix(body, []byte("\n```")) {
		text = body[:len(body)-len(fence)]
	}
	return text
}
