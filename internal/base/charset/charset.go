// Package charset turns text files, as editors and spreadsheets save them,
// into UTF-8.
package charset

import (
	"bytes"
	"strings"
	"unicode/utf8"

	"github.com/wlynxg/chardet/consts"
	"github.com/wlynxg/chardet/probe"
	"golang.org/x/net/html/charset"
)

// ToUTF8 returns data as UTF-8 without a byte order mark, and the name of the
// encoding that it had: UTF-8, UTF-16 or Windows-1252. UTF-8 is not copied.
func ToUTF8(data []byte) (text []byte, name string, err error) {
	from, name, _ := charset.DetermineEncoding(data, "text/plain; charset="+unmarked(data))
	if text = data; name != "utf-8" {
		text, err = from.NewDecoder().Bytes(data)
	}
	return bytes.TrimPrefix(text, []byte("\uFEFF")), strings.NewReplacer("utf", "UTF", "le", "LE", "be", "BE", "win", "Win").Replace(name), err
}

// unmarked names the encoding of a text with no byte order mark. General detectors are made for prose:
// in a table with one € or ², they take UTF-8 for another encoding, or do not look far enough.
func unmarked(data []byte) string {
	wide := probe.NewUTF1632Probe()
	wide.ExpectedRatio = 0.5 // of Latin letters among the first eight
	switch {
	case wide.Feed(data[:min(len(data), 16)]) == consts.FoundItProbingState:
		return wide.CharSetName()
	case utf8.Valid(data):
		return "utf-8"
	}
	return "windows-1252"
}
