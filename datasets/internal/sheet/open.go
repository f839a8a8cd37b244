package sheet

import (
	"archive/zip"
	"bytes"
	"cmp"
	"compress/bzip2"
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"github.com/wattflow/wattflow/datasets/internal/cell"
	"github.com/wattflow/wattflow/internal/charset"
	"github.com/wattflow/wattflow/internal/param"
)

var errTooLarge = fmt.Errorf("the content is larger than the limit of %d MiB", MaxBytes>>20)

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
	if text = bytes.TrimRight(text, "\x00\x1a"); bytes.IndexByte(text, 0) >= 0 {
		return nil, "", errors.New("this is not text in UTF-8, UTF-16 or Windows-1252")
	}
	if bytes.IndexByte(text, '\r') >= 0 {
		text = unixLines(text)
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

func unixLines(text []byte) []byte {
	out := make([]byte, 0, len(text))
	for {
		line, rest, found := bytes.Cut(text, []byte{'\r'})
		if out = append(out, line...); !found {
			return out
		}
		if !bytes.HasPrefix(rest, []byte("\n")) && !bytes.HasPrefix(rest, []byte("\r\n")) {
			out = append(out, '\n')
		}
		text = rest
	}
}

// content returns a file's bytes, decompressed: all of them, or the first few if head is positive.
func content(file param.File, head int) (data []byte, packing string, err error) {
	switch {
	case file.Bytes == nil:
		return nil, "", fmt.Errorf("%s: there is no such built-in data for this input", cmp.Or(file.Name, "no file"))
	case file.Size > MaxBytes:
		return nil, "", fmt.Errorf("%s: %w", file.Name, errTooLarge)
	}
	if data, err = file.Bytes(); err != nil {
		return nil, "", fmt.Errorf("%s: %w", file.Name, err)
	}
	if packing, open := packingOf(data); open != nil {
		if data, err = unpack(open, head); err != nil {
			return nil, "", fmt.Errorf("%s: cannot unpack the %s file: %w", file.Name, packing, err)
		}
		return data, packing, nil
	}
	if head > 0 {
		data = data[:min(len(data), head)]
	}
	return data, "", nil
}

var zipMagic = []byte("PK\x03\x04")

type opener func() (io.ReadCloser, error)

func packingOf(data []byte) (string, opener) {
	switch {
	case bytes.HasPrefix(data, []byte{0x1f, 0x8b}):
		return "gzip", func() (io.ReadCloser, error) { return gzip.NewReader(bytes.NewReader(data)) }
	case bytes.HasPrefix(data, []byte("BZh")) && len(data) > 10 && string(data[4:10]) == "1AY&SY":
		return "bzip2", func() (io.ReadCloser, error) { return io.NopCloser(bzip2.NewReader(bytes.NewReader(data))), nil }
	case bytes.HasPrefix(data, []byte{0x28, 0xb5, 0x2f, 0xfd}):
		return "zstd", func() (io.ReadCloser, error) {
			decoder, err := zstd.NewReader(bytes.NewReader(data), zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(128<<20))
			if err != nil {
				return nil, err
			}
			return decoder.IOReadCloser(), nil
		}
	case bytes.HasPrefix(data, zipMagic):
		return "zip", onlyMember(data)
	}
	return "", nil
}

// onlyMember opens the one file in an archive. It is nil for a workbook.
func onlyMember(data []byte) opener {
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return func() (io.ReadCloser, error) { return nil, err }
	}
	var names []string
	var member *zip.File
	for _, file := range archive.File {
		if file.Name == "[Content_Types].xml" {
			return nil
		}
		if !strings.HasSuffix(file.Name, "/") && !strings.HasPrefix(path.Base(file.Name), ".") {
			names, member = append(names, file.Name), file
		}
	}
	if len(names) == 1 {
		return member.Open
	}
	return func() (io.ReadCloser, error) {
		return nil, fmt.Errorf("it holds %d files (%s), and one is needed; unpack it, or save a spreadsheet as xlsx", len(names), cell.List(names))
	}
}

// unpack measures the content before it keeps any, so that a bomb costs no memory.
func unpack(open opener, head int) ([]byte, error) {
	limit := int64(cmp.Or(head, MaxBytes+1))
	copyTo := func(w io.Writer) (int64, error) {
		reader, err := open()
		if err != nil {
			return 0, err
		}
		size, err := io.Copy(w, io.LimitReader(reader, limit))
		return size, errors.Join(err, reader.Close())
	}
	size, err := copyTo(io.Discard)
	if err != nil {
		return nil, err
	}
	if size > MaxBytes {
		return nil, errTooLarge
	}
	out := bytes.NewBuffer(make([]byte, 0, size+bytes.MinRead))
	_, err = copyTo(out)
	return out.Bytes(), err
}
