package charset

import "testing"

func TestToUTF8(t *testing.T) {
	for _, c := range []struct{ data, name string }{
		{"ab€", "UTF-8"},
		{"\xEF\xBB\xBFab€", "UTF-8"},
		{"\xFF\xFEa\x00b\x00\xAC\x20", "UTF-16LE"},
		{"a\x00b\x00\xAC\x20", "UTF-16LE"},
		{"\xFE\xFF\x00a\x00b\x20\xAC", "UTF-16BE"},
		{"\x00a\x00b\x20\xAC", "UTF-16BE"},
		{"ab\x80", "Windows-1252"},
	} {
		text, name, err := ToUTF8([]byte(c.data))
		if err != nil || string(text) != "ab€" || name != c.name {
			t.Errorf("%q gave %q as %s (%v), want %s", c.data, text, name, err, c.name)
		}
	}
}
