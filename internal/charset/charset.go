// Package charset turns text files, as editors and spreadsheets save them,
// into UTF-8.
package charset

import (
	"bytes"
	"fmt"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
)

// ToUTF8 returns data as UTF-8 without a byte order mark, and the name of the
// encoding that it had. Text that is neither UTF-8 nor UTF-16 is taken to be
// Windows-1252. UTF-8 is not copied.
func ToUTF8(data []byte) (text []byte, name string, err error) {
	var from encoding.Encoding
	switch {
	case bytes.HasPrefix(data, []byte{0xFF, 0xFE}), zeroesAt(data, 1):
		from, name = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), "UTF-16LE"
	case bytes.HasPrefix(data, []byte{0xFE, 0xFF}), zeroesAt(data, 0):
		from, name = unicode.UTF16(unicode.BigEndian, unicode.UseBOM), "UTF-16BE"
	case utf8.Valid(data):
		return bytes.TrimPrefix(data, []byte("\uFEFF")), "UTF-8", nil
	default:
		from, name = charmap.Windows1252, "Windows-1252"
	}
	text, err = from.NewDecoder().Bytes(data)
	if err != nil {
		return nil, name, fmt.Errorf("the text is not valid %s: %w", name, err)
	}
	return text, name, nil
}

// zeroesAt spots UTF-16 without a mark: in Latin text, one byte of each pair is zero.
func zeroesAt(data []byte, offset int) bool {
	return len(data) >= 4 && data[offset] == 0 && data[offset+2] == 0 && data[1-offset] != 0 && data[3-offset] != 0
}
