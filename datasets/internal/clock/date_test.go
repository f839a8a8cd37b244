package clock

import (
	"testing"
	"time"

	"pgregory.net/rapid"
)

// The layout that one cell shows must read another as scanning it in full does.
func TestALayoutIsLearntFromACell(t *testing.T) {
	layouts := [][2]string{
		{time.RFC3339, "ymd"}, {time.DateTime, "ymd"}, {"2006-01-02 15:04:05.000 -0700", "ymd"}, {"20060102:1504", "ymd"}, {"06/01/02 15.04", "ymd"},
		{"02.01.2006 15:04", "dmy"}, {"02-Jan-06 15:04 UTC", "dmy"}, {"01/02/2006 3:04:05 PM", "mdy"}, {"January 02, 2006 at 3pm", "mdy"},
	}
	rapid.Check(t, func(r *rapid.T) {
		layout := rapid.SampledFrom(layouts).Draw(r, "layout")
		write := func() string {
			zone := Fixed(900 * rapid.IntRange(-48, 56).Draw(r, "offset"))
			return time.Unix(rapid.Int64Range(0, 3e9).Draw(r, "time"), 0).In(zone).Format(layout[0])
		}
		first, second := write(), write()
		var lead follower
		st, _, _ := scanStamp(first)
		lead.follow(first, st, layout[1])
		full, _, scanned := scanStamp(second)
		want, _ := full.wall(layout[1])
		lead.parse(second) // so that the next call looks it up
		got, parsed := lead.parse(second)
		if lead.dateLayout == "" || !scanned || parsed && (got != want || lead.offset != full.offset) {
			r.Fatalf("%q shows %q, which reads %q as %v, want %v", first, lead.layout, second, got, want)
		}
	})
}

func TestWhatIsNoDate(t *testing.T) {
	for _, text := range []string{"May 2025", "10.0.0.1", "12 34 2025", "1,5,2025", "2025-06/01", "20250601", "2025-06-01 25:00", "2025-06-01 13:00 PM"} {
		if IsDate(text) {
			t.Errorf("%q is taken for a date", text)
		}
	}
}
