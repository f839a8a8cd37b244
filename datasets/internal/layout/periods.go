package layout

import (
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/wattflow/wattflow/datasets/internal/cell"
	"github.com/wattflow/wattflow/datasets/internal/clock"
)

var periodNumber = regexp.MustCompile(`^[12]?\d?\d(?:\.0)?$`)

var periodWords = cell.Set("period periode période periodo período perioda interval sp isp ptu mtu hour hr ora uur godzina hodina block slot position quarter viertelstunde")

// periodColumn returns a column that numbers the periods of a day, or -1. A
// year's months or quarters are too few to pass for those.
func (t *Table) periodColumn() int {
	return append(t.Where(func(column int) bool {
		numbers := slices.DeleteFunc(t.Sample(column), func(text string) bool { return !periodNumber.MatchString(text) })
		return cell.HasAny(cell.Words(t.Header[column]), periodWords) && len(slices.Compact(slices.Sorted(slices.Values(numbers)))) > 12
	}), -1)[0]
}

// addPeriods adds to the dates a column that counts periods from local
// midnight, and reports whether it is one. A day's periods are as long as the
// highest number so far makes them. Hours are a count only if a day of 23 or
// 25 hours has that many; otherwise they are the clock's.
func (t *Table) addPeriods(stamps *clock.Stamps, w When, reader clock.Reader) (counted bool, err error) {
	c, first := t.Column(w.parts[hour], nil), 1
	numbers, highest := make([]int, c.Len), map[int64]int{}
	for i, day := range stamps.Wall {
		if numbers[i], err = strconv.Atoi(strings.TrimSuffix(c.At(i), ".0")); err != nil || numbers[i] < 0 || numbers[i] > 300 || day == clock.Missing {
			return false, nil
		}
		first, highest[day] = min(first, numbers[i]), max(highest[day], numbers[i])
	}
	zone, _, err := reader.ZoneOf(*stamps, t.TimeColumn(w, nil), t.Zone())
	if err != nil {
		return false, err
	}
	type day struct{ length, period, offset int64 }
	days, most, hourly := map[int64]day{}, 0, partKeys[hour][partKey(c.Header)]
	for _, wall := range slices.Sorted(maps.Keys(highest)) {
		y, m, d := time.UnixMicro(wall).UTC().Date()
		midnight, count := time.Date(y, m, d, 0, 0, 0, 0, zone), highest[wall]+1-first
		most = max(most, count)
		one := day{length: midnight.AddDate(0, 0, 1).Sub(midnight).Microseconds(), offset: (wall - midnight.UnixMicro()) / clock.Second}
		for _, perHour := range []int{12, 4, 2, 1} {
			if most <= 25*perHour && (most >= 23*perHour || hourly && perHour == 1) {
				one.period = clock.Hour / int64(perHour)
			}
		}
		days[wall] = one
		counted = counted || !hourly || one.period > 0 && (most > 24 || one.length != clock.Day && int64(count)*one.period == one.length)
	}
	for i := 0; i < c.Len && counted; i++ {
		day := days[stamps.Wall[i]]
		since := int64(numbers[i]-first) * day.period
		if day.period == 0 || since >= day.length {
			return false, c.Errorf(i, "is not one of the 24, 48, 96 or 288 periods of a day in %s; the first day must be whole, and timezone must be the market's", zone)
		}
		if stamps.Wall[i] += since; day.length != clock.Day {
			stamps.SetOffset(i, int32(day.offset))
		}
	}
	stamps.Interval = counted
	return counted, nil
}

// Lengths returns how long each record holds by a column of ends, or by the
// second half of an interval, with 0 where it has none; or nil.
func (t *Table) Lengths(w When, starts clock.Stamps, reader clock.Reader, zone *time.Location) ([]int64, error) {
	own := t.TimeColumn(w, nil)
	c := own
	if at := slices.IndexFunc(w.Rivals, t.Ends); at >= 0 {
		c = t.TimeColumn(t.whenAt(w.Rivals[at], t.Ends), nil)
	} else if column := t.clockColumn(t.Ends); column >= 0 && column != w.parts[hour] {
		c = t.Column(column, nil)
	} else if c.At = func(i int) string { return intervalEnd(own.At(i)) }; !starts.Interval {
		return nil, nil
	}
	c = c.Rewritten(withoutOpenEnd)
	ends, err := starts, error(nil)
	if isClock(c.At(max(c.First(), 0))) {
		ends.Wall = slices.Clone(starts.Wall)
		for i, wall := range ends.Wall {
			if end, _, ok := clock.TimeOfDay(c.At(i)); ok && wall != clock.Missing {
				ends.Wall[i] = clock.Floor(wall-end, clock.Day) + clock.Day + end
			}
		}
	} else {
		reader.Others, reader.Note = []cell.Column{own}, func(string, ...any) {}
		ends, err = reader.Read(c)
	}
	if err != nil {
		return nil, err
	}
	// A last day is included if the next row, above or below, starts on the day after it.
	e, s := ends.Wall, starts.Wall
	included := len(e) > 1 && (e[0]+clock.Day == s[1] || e[1]+clock.Day == s[0]) && !strings.Contains(c.At(0), ":")
	for i := 0; i < len(e) && included; i++ {
		if e[i] != clock.Missing {
			e[i] += clock.Day
		}
	}
	from, lengths := starts.Place(zone, 0, false).Instants, ends.Place(zone, 0, false).Instants
	for i, end := range lengths {
		if lengths[i] = 0; end > from[i] && from[i] != clock.Missing {
			lengths[i] = end - from[i]
		}
		// An end such as 05:59 or 05:59:59 names the last minute or second that is included.
		if whole := clock.Round(lengths[i], 5*clock.Minute); whole-lengths[i] <= clock.Minute {
			lengths[i] = max(lengths[i], whole)
		}
	}
	return lengths, nil
}

// farDate is how databases write "no end", as in 9999-12-31.
var farDate = regexp.MustCompile(`^(?:\d\d?[./-]\d\d?[./-])?[2-9]999(?:\D|$|1231)`)

func withoutOpenEnd(text string) string {
	if strings.Contains(text, "999") && farDate.MatchString(text) {
		return ""
	}
	return text
}

// intervalEnd returns the second half of an interval, or "".
func intervalEnd(text string) string {
	for _, mark := range []string{" - ", "–", " to ", " bis ", "/", "-"} {
		halves := strings.Split(text, mark)
		if end := strings.TrimSpace(halves[len(halves)-1]); len(halves) > 1 && (clock.IsDate(end) || isClock(end)) {
			return end
		}
	}
	return ""
}
