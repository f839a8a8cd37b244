package charset

import (
	"strings"
	"testing"
)

func TestToUTF8(t *testing.T) {
	long := strings.Repeat("plain text\n", 500)
	for _, c := range []struct{ data, want, name string }{
		{"ab", "ab", "UTF-8"},
		{"ab€", "ab€", "UTF-8"},
		{"\xEF\xBB\xBFab€", "ab€", "UTF-8"},
		{"\xFF\xFEa\x00b\x00\xAC\x20", "ab€", "UTF-16LE"},
		{"\xFE\xFF\x00a\x00b\x20\xAC", "ab€", "UTF-16BE"},
		{"S\x00\xFC\x00d\x00", "Süd", "Windows-1252"},
		{"\x00S\x00\xFC\x00d", "Süd", "Windows-1252"},
		{"ab\x80", "ab€", "Windows-1252"},
		{"caf\xE9", "café", "Windows-1252"},
		{long + "m²" + long, long + "m²" + long, "UTF-8"},
		{long + "m\xB2" + long, long + "m²" + long, "Windows-1252"},
		{strings.Repeat("€", 500), strings.Repeat("€", 500), "UTF-8"},
	} {
		text, name, err := ToUTF8([]byte(c.data))
		if err != nil || string(text) != c.want || name != c.name {
			t.Errorf("%.30q gave %.30q as %s (%v), want %s", c.data, text, name, err, c.name)
		}
	}
}
