package tasks

import (
	"fmt"
	"math"
	"time"

	"github.com/wattflow/wattflow/internal/base/param"
)

// Period is the stretch of time that a trial covers, in the site's zone.
type Period struct{ Start, End time.Time }

// Seconds returns a time as seconds from the period's start.
func (p Period) Seconds(t time.Time) float64 {
	return float64(t.Unix()-p.Start.Unix()) + float64(t.Nanosecond()-p.Start.Nanosecond())/1e9
}

// Time is the inverse of Seconds, to the microsecond.
func (p Period) Time(seconds float64) time.Time {
	return time.UnixMicro(p.Start.UnixMicro() + int64(math.Round(seconds*1e6))).In(p.Start.Location())
}

func (p Period) String() string { return Clock(p.Start) + " to " + Clock(p.End) }

// Clock writes a time for a message, in its own zone.
func Clock(t time.Time) string { return t.Format("2006-01-02 15:04 MST") }

// InWords writes a length of time for a message.
func InWords(d time.Duration) string {
	const day = 24 * time.Hour
	if d >= 2*day {
		return fmt.Sprintf("%d days and %d hours", d/day, d%day/time.Hour)
	}
	return param.FormatDuration(d.Round(time.Second))
}

// Dates are the parameters that choose a period. Studies embed them inline.
type Dates struct {
	Start *Start `param:"start" unset:"the series' last whole days" doc:"first day of the period, as 2025-06-01, in the input's timezone"`
	Days  int    `param:"days" default:"1" min:"1" max:"3660" unit:"days" doc:"length of the period"`
}

// Period returns the chosen days in a zone, which must lie within the data that
// runs from first to last. A day runs from midnight to midnight, and so has 23
// or 25 hours when the clocks change.
func (d Dates) Period(zone *time.Location, first, last time.Time) (Period, error) {
	data := Period{first.In(zone), last.In(zone)}
	if d.Start == nil {
		year, month, day := data.End.Date()
		p := Period{midnight(year, month, day-d.Days, zone), midnight(year, month, day, zone)}
		if p.Start.Before(first) {
			return p, fmt.Errorf("params.days: the series runs from %v, which is less than %d whole day(s)", data, d.Days)
		}
		return p, nil
	}
	start := d.Start.In(zone)
	p := Period{start, addDays(start, d.Days)}
	if p.Start.Before(first) || p.End.After(last) {
		return p, fmt.Errorf("params.start, params.days: the period %v is not within the series, which runs from %v", p, data)
	}
	return p, nil
}

// midnight returns a day's first instant, which is 01:00 where the clocks skip
// midnight, and the first of the two where they repeat it.
func midnight(year int, month time.Month, day int, zone *time.Location) time.Time {
	noon := time.Date(year, month, day, 12, 0, 0, 0, zone)
	t := time.Date(year, month, day, 0, 0, 0, 0, zone)
	if t.Day() != noon.Day() {
		_, change := t.ZoneBounds()
		return change
	}
	if before := t.Add(-time.Second); before.Day() == noon.Day() {
		hour, minute, second := before.Clock()
		return t.Add(-time.Duration(hour*3600+minute*60+second+1) * time.Second)
	}
	return t
}

// addDays keeps the time of day.
func addDays(t time.Time, days int) time.Time {
	year, month, day := t.Date()
	if t.Equal(midnight(year, month, day, t.Location())) {
		return midnight(year, month, day+days, t.Location())
	}
	return t.AddDate(0, 0, days)
}

// Start is a date or a time, as the user wrote it. With no offset it is local.
type Start string

// UnmarshalText accepts a date, or a date and a time.
func (s *Start) UnmarshalText(text []byte) error {
	*s = Start(text)
	if s.In(time.UTC).IsZero() {
		return fmt.Errorf("%q is not a date such as 2025-06-01, or a time such as 2025-06-01T06:00", text)
	}
	return nil
}

// MarshalText returns the text that was given.
func (s Start) MarshalText() ([]byte, error) { return []byte(s), nil }

// In returns the instant in a zone, or the zero time if the text is not valid.
func (s Start) In(zone *time.Location) time.Time {
	if date, err := time.Parse(time.DateOnly, string(s)); err == nil {
		return midnight(date.Year(), date.Month(), date.Day(), zone)
	}
	t, _ := param.ParseTime(string(s), zone)
	return t.In(zone)
}
