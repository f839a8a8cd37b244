package datasets

import (
	"fmt"
	"math"
	"time"

	"github.com/wattflow/wattflow/datasets/internal/clock"
)

// Series is a quantity at regular steps. Values[i] is its mean over
// [Start + i Step, Start + (i+1) Step), or NaN where that is unknown.
type Series struct {
	Name   string
	File   FileName // that it was read from, if any
	Unit   string   // "W", "g/kWh", "/kWh", or what the file says, which may be nothing
	Start  time.Time
	Step   time.Duration
	Values []float64
	Zone   string        // where days begin: the input's timezone option, or "UTC"
	MaxGap time.Duration // the longest gap that Fill closes
	// Constant marks one value that holds at all times. Start and Step are then
	// zero, and only At, Slice, Fill and Resample have a meaning.
	Constant bool
}

// FileName is a path as the user wrote it, for messages.
type FileName string

// MarshalBinary keeps nothing, so that no key or stored output depends on a file's name.
func (FileName) MarshalBinary() ([]byte, error) { return nil, nil }

// UnmarshalBinary is the inverse of MarshalBinary.
func (*FileName) UnmarshalBinary([]byte) error { return nil }

// LoadZone returns the zone of an IANA name, or of an offset such as
// "UTC-05:00". The empty name is UTC, and the machine's own zone is refused.
func LoadZone(name string) (*time.Location, error) { return clock.Zone(name) }

// Location returns the zone in which the series' days begin.
func (s Series) Location() *time.Location {
	if zone, err := clock.Zone(s.Zone); err == nil {
		return zone
	}
	return time.UTC
}

// Len returns the number of steps.
func (s Series) Len() int { return len(s.Values) }

// Time returns the start of step i, which may lie outside the series.
func (s Series) Time(i int) time.Time { return s.Start.Add(time.Duration(i) * s.Step) }

// End returns the end of the last step.
func (s Series) End() time.Time { return s.Time(s.Len()) }

// Index returns the step that holds t, which may lie outside the series.
func (s Series) Index(t time.Time) int {
	if s.Step == 0 {
		return 0
	}
	since := t.Sub(s.Start)
	if since%s.Step < 0 {
		return int(since/s.Step) - 1
	}
	return int(since / s.Step)
}

// At returns the value at t, or NaN outside the series.
func (s Series) At(t time.Time) float64 {
	if i := s.Index(t); i >= 0 && i < s.Len() {
		return s.Values[i]
	}
	return math.NaN()
}

// Missing counts the unknown values.
func (s Series) Missing() int {
	count := 0
	for _, value := range s.Values {
		if math.IsNaN(value) {
			count++
		}
	}
	return count
}

// Slice returns the steps that overlap [from, to), sharing their values.
func (s Series) Slice(from, to time.Time) Series {
	if s.Constant {
		return s
	}
	first := min(max(s.Index(from), 0), s.Len())
	end := min(max(s.Index(to.Add(-1))+1, first), s.Len())
	s.Start, s.Values = s.Time(first), s.Values[first:end:end]
	return s
}

// Resample returns n steps from start, each the time-weighted mean of what it
// overlaps, so that energy is kept. A step that overlaps an unknown value, or
// reaches outside the series, is NaN. The step must be positive.
func (s Series) Resample(start time.Time, step time.Duration, n int) Series {
	out := s
	out.Start, out.Step, out.Values, out.Constant = start.UTC(), step, make([]float64, n), false
	for i := range out.Values {
		out.Values[i] = s.mean(out.Time(i), step)
	}
	return out
}

func (s Series) mean(from time.Time, length time.Duration) float64 {
	first, last := s.Index(from), s.Index(from.Add(length-1))
	if first < 0 || last >= s.Len() {
		return math.NaN()
	}
	if first == last {
		return s.Values[first]
	}
	begin, sum := from.Sub(s.Start), 0.0
	for i := first; i <= last; i++ {
		overlap := min(time.Duration(i+1)*s.Step, begin+length) - max(time.Duration(i)*s.Step, begin)
		sum += s.Values[i] * overlap.Seconds()
	}
	return sum / length.Seconds()
}

func (s Series) stretch(from, to time.Time) string {
	const layout = "2006-01-02 15:04"
	zone := s.Location()
	return fmt.Sprintf("from %s to %s %s", from.In(zone).Format(layout), to.In(zone).Format(layout), zone)
}
