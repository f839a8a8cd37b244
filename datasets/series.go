package datasets

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/wattflow/wattflow/datasets/internal/clock"
	"github.com/wattflow/wattflow/internal/param"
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

// FillRule says how Fill closes gaps, to end a sentence such as "3 missing values were filled ...".
const FillRule = "by a straight line between their neighbours (in gaps over 3h, from the day before)"

const longestLine = 3 * time.Hour

// Fill returns a copy of the steps that overlap [from, to) with no value
// unknown, and the number that it filled, by FillRule. A gap at an end of the
// series takes the nearest value. It is an error, naming the stretch, if the
// series does not cover the period or a gap in it is longer than MaxGap.
func (s Series) Fill(from, to time.Time) (Series, int, error) {
	if s.Constant {
		return s, 0, nil
	}
	if from.Before(s.Start) || to.After(s.End()) {
		return Series{}, 0, fmt.Errorf("%s runs %s, but is needed %s; the input's year option moves a series to another year",
			s.subject(), s.stretch(s.Start, s.End()), s.stretch(from, to))
	}
	out, filled := s.Slice(from, to), 0
	out.Values = slices.Clone(out.Values)
	offset := s.Index(out.Start)
	for i := 0; i < out.Len(); i++ {
		if !math.IsNaN(out.Values[i]) {
			continue
		}
		first, end := s.gapAround(offset + i)
		if length := time.Duration(end-first) * s.Step; length > s.MaxGap || end-first == s.Len() {
			return Series{}, 0, fmt.Errorf("%s has no values %s (%s); gaps are filled up to the input's max_gap, which is %s",
				s.subject(), s.stretch(s.Time(first), s.Time(end)), param.FormatDuration(length), param.FormatDuration(s.MaxGap))
		}
		for ; i < min(end-offset, out.Len()); i++ {
			out.Values[i] = s.guess(offset+i, first, end)
			filled++
		}
	}
	return out, filled, nil
}

func (s Series) subject() string {
	if s.File == "" {
		return fmt.Sprintf("the series %q", s.Name)
	}
	return fmt.Sprintf("%s: the series %q", s.File, s.Name)
}

// gapAround returns the run of unknown values that holds step i.
func (s Series) gapAround(i int) (first, end int) {
	for first = i; first > 0 && math.IsNaN(s.Values[first-1]); {
		first--
	}
	for end = i; end < s.Len() && math.IsNaN(s.Values[end]); {
		end++
	}
	return first, end
}

func (s Series) guess(i, first, end int) float64 {
	const day = 24 * time.Hour
	if time.Duration(end-first)*s.Step > longestLine {
		daysBack := time.Duration(i-first)*s.Step/day + 1
		if earlier := s.At(s.Time(i).Add(-daysBack * day)); !math.IsNaN(earlier) {
			return earlier
		}
	}
	switch {
	case first == 0:
		return s.Values[end]
	case end == s.Len():
		return s.Values[first-1]
	}
	share := float64(i-first+1) / float64(end-first+1)
	return s.Values[first-1] + share*(s.Values[end]-s.Values[first-1])
}

func (s Series) stretch(from, to time.Time) string {
	const layout = "2006-01-02 15:04"
	zone := s.Location()
	return fmt.Sprintf("from %s to %s %s", from.In(zone).Format(layout), to.In(zone).Format(layout), zone)
}
