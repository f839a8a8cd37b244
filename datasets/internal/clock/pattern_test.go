package clock

import "testing"

// The quick path must agree with reading a stamp in full.
func FuzzPattern(f *testing.F) {
	f.Add("2025-06-01T12:00:00Z", "2025-06-01T13:45:10Z")
	f.Add("01.06.2025 12:00", "01.06.2025 23:59")
	f.Add("2025-06-01 11:00 AM", "2025-06-01 12:00 AM")
	f.Add("2025-06-01 11:00:00.000-07:00", "2025-06-01 00:00:59.000-07:00")
	f.Fuzz(func(t *testing.T, first, second string) {
		lead, interval, ok := scanStamp(first)
		p := patternOf(first, lead, lead.clock)
		clock, matched := p.match(second)
		if !ok || interval || !matched {
			return
		}
		want := lead
		want.clock = clock
		if got, interval, ok := scanStamp(second); !ok || interval || got != want {
			t.Errorf("got %+v, want %+v", got, want)
		}
	})
}
