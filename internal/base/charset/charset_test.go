package charset

import (
	"strings"
	"testing"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
)

func TestEachEncodingGivesTheSameText(t *testing.T) {
	long := strings.Repeat("2025-06-01 12:00;0,25\n", 5000)
	for _, c := range []struct {
		name string
		from encoding.Encoding
	}{
		{"UTF-8", unicode.UTF8},
		{"UTF-8", unicode.UTF8BOM},
		{"UTF-16LE", unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)},
		{"UTF-16BE", unicode.UTF16(unicode.BigEndian, unicode.UseBOM)},
		{"UTF-16LE", unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)},
		{"UTF-16BE", unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)},
		{"Windows-1252", charmap.Windows1252},
	} {
		for _, want := range []string{
			"café", "€/kWh;t\n", "t;Süd\n1;2\n", "Zeitpunkt;Ø W/m²\n" + long, long + "m²" + long, long + "créée\n", "t;\x1b[0m€\n", "<meta charset=gbk>€",
		} {
			data, err := c.from.NewEncoder().Bytes([]byte(want))
			if err != nil {
				t.Fatal(err)
			}
			if text, name, err := ToUTF8(data); err != nil || string(text) != want || name != c.name {
				t.Errorf("%.30q in %v gave %.30q as %s (%v)", want, c.from, text, name, err)
			}
		}
	}
}
