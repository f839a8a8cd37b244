package sheet

import (
	"archive/zip"
	"bytes"
	"cmp"
	"compress/bzip2"
	"fmt"
	"io"
	"path"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"github.com/wattflow/wattflow/datasets/internal/cell"
	"github.com/wattflow/wattflow/internal/base/param"
)

// content returns a file's bytes, decompressed: all of them, or the first few if head is positive.
func content(file param.File, head int) (data []byte, packing string, err error) {
	switch {
	case file.Bytes == nil:
		return nil, "", fmt.Errorf("%s: there is no built-in data for this input; name a file", cmp.Or(file.Name, "no file"))
	case file.Size > maxBytes:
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
	return data[:min(len(data), cmp.Or(head, len(data)))], "", nil
}

var zipMagic = []byte("PK\x03\x04")

// opener starts reading from memory, with no goroutine, so nothing needs closing.
type opener func() (io.Reader, error)

func packingOf(data []byte) (string, opener) {
	switch {
	case bytes.HasPrefix(data, []byte{0x1f, 0x8b}):
		return "gzip", func() (io.Reader, error) { return gzip.NewReader(bytes.NewReader(data)) }
	case bytes.HasPrefix(data, []byte("BZh")) && len(data) > 10 && string(data[4:10]) == "1AY&SY":
		return "bzip2", func() (io.Reader, error) { return bzip2.NewReader(bytes.NewReader(data)), nil }
	case bytes.HasPrefix(data, []byte{0x28, 0xb5, 0x2f, 0xfd}):
		return "zstd", func() (io.Reader, error) {
			return zstd.NewReader(bytes.NewReader(data), zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(128<<20))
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
		return func() (io.Reader, error) { return nil, err }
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
		return func() (io.Reader, error) { return member.Open() }
	}
	return func() (io.Reader, error) {
		return nil, fmt.Errorf("it holds %d files (%s), and one is needed; unpack it, or save a spreadsheet as xlsx", len(names), cell.List(names))
	}
}

// unpack measures the content before it keeps any, so that a bomb costs no memory.
func unpack(open opener, head int) ([]byte, error) {
	limit := int64(cmp.Or(head, maxBytes+1))
	copyTo := func(w io.Writer) (int64, error) {
		reader, err := open()
		if err != nil {
			return 0, err
		}
		return io.Copy(w, io.LimitReader(reader, limit))
	}
	size, err := copyTo(io.Discard)
	if err != nil || size > maxBytes {
		return nil, cmp.Or(err, errTooLarge)
	}
	out := bytes.NewBuffer(make([]byte, 0, size+bytes.MinRead))
	_, err = copyTo(out)
	return out.Bytes(), err
}
