// Package charset turns text files, as editors and spreadsheets save them,
// into UTF-8.
package charset

import (
	"bytes"
	"encoding/binary"
	"slices"
	"strings"

	"golang.org/x/net/html/charset"
	"golang.org/x/text/encoding"
)

// ToUTF8 returns data as UTF-8 without a byte order mark or zero bytes, and
// the name of the encoding that it had: UTF-8, UTF-16 or Windows-1252. UTF-8 is not copied.
func ToUTF8(data []byte) (text []byte, name string, err error) {
	// The library looks at 1,024 bytes, so it gets those from where plain ASCII ends. It
	// disregards the last character, and takes ASCII for Windows-1252: hence the ending.
	rest := data
	for len(rest) >= 8 && binary.NativeEndian.Uint64(rest)&0x8080808080808080 == 0 {
		rest = rest[8:]
	}
	from, name, _ := charset.DetermineEncoding(slices.Concat(rest[:min(len(rest), 1024)], []byte("…\n")), "")
	if text = data; from != encoding.Nop {
		text, err = from.NewDecoder().Bytes(data)
	}
	// Zero bytes are all that sets Latin-1 letters in UTF-16 with no mark apart from Windows-1252.
	if text = bytes.TrimPrefix(text, []byte("\uFEFF")); bytes.IndexByte(text, 0) >= 0 {
		text = bytes.ReplaceAll(text, []byte{0}, nil)
	}
	return text, strings.NewReplacer("utf", "UTF", "le", "LE", "be", "BE", "win", "Win").Replace(name), err
}
