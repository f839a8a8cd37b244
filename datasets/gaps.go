package datasets

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/wattflow/wattflow/datasets/internal/cell"
	"github.com/wattflow/wattflow/internal/base/param"
)

// gaps returns the runs of unknown values.
func (s Series) gaps() (runs [][2]int) {
	for i, value := range s.Values {
		if last := len(runs) - 1; math.IsNaN(value) && last >= 0 && runs[last][1] == i {
			runs[last][1]++
		} else if math.IsNaN(value) {
			runs = append(runs, [2]int{i, i + 1})
		}
	}
	return runs
}

// nights returns the gaps that are as long as a night, or a part of one at an
// end of the series, if most days have one.
func (s Series) nights() (runs [][2]int) {
	whole := 0
	for _, gap := range s.gaps() {
		switch length := time.Duration(gap[1]-gap[0]) * s.Step; {
		case length > 20*time.Hour:
		case length >= 5*time.Hour:
			runs, whole = append(runs, gap), whole+1
		case gap[0] == 0 || gap[1] == s.Len():
			runs = append(runs, gap)
		}
	}
	if float64(whole) <= s.End().Sub(s.Start).Hours()/24/2 {
		return nil
	}
	return runs
}

// zeroNights serves loggers that write a row with an empty cell while the inverter sleeps.
func (s Series) zeroNights(say func(string, ...any)) {
	nights := s.nights()
	for _, night := range nights {
		clear(s.Values[night[0]:night[1]])
	}
	if nights != nil {
		say("%s has %s of empty cells, read as zero", cell.Quote(s.Name), cell.Count(len(nights), "night"))
	}
}

func (s Series) noteGaps(solar bool, say func(string, ...any)) {
	gaps := s.gaps()
	if gaps == nil {
		return
	}
	longest := slices.MaxFunc(gaps, func(a, b [2]int) int { return (a[1] - a[0]) - (b[1] - b[0]) })
	advice := ""
	if solar && s.nights() != nil {
		advice = "; if the file has no rows or only empty cells at night, set absent_rows: zero"
	}
	if len(gaps) > 1 && 5*s.Missing() > s.Len() {
		advice += "; if it has a row only when the value changes, set absent_rows: hold"
	}
	say("%s has %s of %d, in %s, the longest %s%s", cell.Quote(s.Name), cell.Count(s.Missing(), "missing value"), s.Len(),
		cell.Count(len(gaps), "gap"), s.stretch(s.Time(longest[0]), s.Time(longest[1])), advice)
}

// FillRule says how Fill closes gaps, to end a sentence such as "3 missing values were filled ...".
const FillRule = "from earlier readings: the last one or, from 3h into a gap and for the sun around night, that of the day before"

// longestHold is how long the last reading stands in for the missing ones.
const longestHold = 3 * time.Hour

// Fill returns a copy of the steps that overlap [from, to) with no value
// unknown, and the number that it filled, by FillRule. Before its first reading,
// the sun is zero. It is an error, naming the stretch, if the series does not
// cover the period, if a gap in it is longer than MaxGap, or if any other
// quantity is needed before its first reading.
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
	for _, gap := range s.gaps() {
		first, end := gap[0], gap[1]
		if max(first, offset) >= min(end, offset+out.Len()) {
			continue
		}
		if length := time.Duration(end-first) * s.Step; length > s.MaxGap || end-first == s.Len() {
			return Series{}, 0, fmt.Errorf("%s has no values %s (%s); gaps are filled up to the input's max_gap, which is %s",
				s.subject(), s.stretch(s.Time(first), s.Time(end)), param.FormatDuration(length), param.FormatDuration(s.MaxGap))
		}
		if first == 0 && !s.hasNights() {
			return Series{}, 0, fmt.Errorf("%s has no values %s, where it begins, and a gap is filled only from earlier readings; start the period later, or give those values",
				s.subject(), s.stretch(s.Time(first), s.Time(end)))
		}
		for i := max(first, offset); i < min(end, offset+out.Len()); i++ {
			out.Values[i-offset] = s.guess(i, first)
			filled++
		}
	}
	return out, filled, nil
}

// FillableUntil returns where the series ends, or where the first gap begins that is too long
// to fill, of those from some time on.
func (s Series) FillableUntil(from time.Time) time.Time {
	for _, gap := range s.gaps() {
		if start := s.Time(gap[0]); !start.Before(from) && time.Duration(gap[1]-gap[0])*s.Step > s.MaxGap {
			return start
		}
	}
	return s.End()
}

func (s Series) subject() string {
	return strings.TrimPrefix(fmt.Sprintf("%s: the series %q", s.File, s.Name), ": ")
}

// guess fills step i of the gap that begins at step first. It reads nothing that follows the gap,
// not even its length, since a policy sees the filled value as the present one.
func (s Series) guess(i, first int) float64 {
	const day = 24 * time.Hour
	if first == 0 {
		return 0
	}
	last, age := s.Values[first-1], time.Duration(i-first)*s.Step
	earlier := s.At(s.Time(i).Add(-(age/day + 1) * day))
	// To hold the sun would carry it into the night, or the night into the morning.
	nearNight := s.Unit == "W" && (last == 0 || earlier == 0)
	if math.IsNaN(earlier) || age < longestHold && !nearNight {
		return last
	}
	return earlier
}

// hasNights tells the sun from a load, which is a power too.
func (s Series) hasNights() bool { return s.Unit == "W" && slices.Contains(s.Values, 0) }
