package clock

import (
	"cmp"
	"math"
	"regexp"
	"strings"
	"time"

	"github.com/wattflow/wattflow/datasets/internal/cell"
)

// count is a way to write a time as a number. The ranges do not overlap.
type count struct {
	name     string
	from, to float64
	micros   float64
}

var (
	serial = count{"spreadsheet day numbers", 20000, 80000, float64(Day)}
	counts = []count{
		serial,
		{"seconds since 1970 UTC", 1e8, 6.9e9, 1e6},
		{"milliseconds since 1970 UTC", 1e11, 6.9e12, 1e3},
		{"microseconds since 1970 UTC", 1e14, 6.9e15, 1},
		{"nanoseconds since 1970 UTC", 1e17, 6.9e18, 1e-3},
	}
)

func countOf(text string) (count, float64, bool) {
	for _, mark := range []cell.Mark{cell.Point, cell.Comma} {
		number, ok := cell.Parse(text, mark)
		for _, c := range counts {
			if ok && c.holds(number) {
				return c, number, true
			}
		}
	}
	return count{}, 0, false
}

func (c count) holds(number float64) bool { return number >= c.from && number < c.to }

// IsCount reports whether a cell could be a time written as a number.
func IsCount(text string) bool {
	_, _, ok := countOf(text)
	return ok || isCompact(text)
}

// isCompact reports whether a cell is digits such as 20250601 or 202506011200.
func isCompact(text string) bool {
	day, err := time.Parse("20060102", text[:min(len(text), 8)])
	return err == nil && inRange(day.UnixMicro()) && compactTime.MatchString(text[8:])
}

// compactTime allows 24:00, which time.Parse refuses.
var compactTime = regexp.MustCompile(`^(?:(?:[01]\d|2[0-3])(?:[0-5]\d){0,2}|24(?:00){0,2})?$`)

// allCompact reports whether a column is of compact dates. Eight digits are no
// count, so a column that begins with them is, and reading it names a faulty cell.
func allCompact(c cell.Column, lead string) bool {
	return len(lead) == 8 && isCompact(lead) || c.Find(func(text string) bool { return !isCompact(text) }) < 0
}

// FromSerial returns the time of a spreadsheet's day number, to the millisecond.
func FromSerial(days float64) int64 {
	const serialOf1970 = 25569
	return int64(math.Round((days-serialOf1970)*86400e3)) * 1000
}

func (r Reader) numbers(c cell.Column, first int) (Stamps, error) {
	kind, _, ok := countOf(c.At(first))
	if !ok {
		return Stamps{}, c.Errorf(first, "is no date: it is neither a count since 1970 nor a spreadsheet's day number; write dates such as 2025-06-01 12:00")
	}
	out := Stamps{Wall: make([]int64, c.Len)}
	if kind != serial {
		out.Offset = make([]int32, c.Len)
	}
	typed := c.TypedNumbers()
	for i := range c.Len {
		if typed != nil && kind != serial && kind.holds(typed[i]) {
			out.Wall[i] = int64(math.Round(typed[i] * kind.micros))
			continue
		}
		text := c.At(i)
		if out.Wall[i] = Missing; cell.Missing(text) {
			continue
		}
		own, number, _ := countOf(text)
		if own != kind {
			return out, c.Errorf(i, "is not like the column's other stamps, which are %s", kind.name)
		}
		if out.Wall[i] = int64(math.Round(number * kind.micros)); kind == serial {
			out.Wall[i] = roundSerial(FromSerial(number), text)
		}
	}
	r.Note("the numbers in column %s are read as %s", cell.Quote(cmp.Or(c.Header, "1")), kind.name)
	return out, nil
}

// roundSerial undoes the rounding of a day number that was written with few decimals.
func roundSerial(wall int64, text string) int64 {
	decimals := len(text) - 1 - strings.LastIndexAny(text, ".,")
	doubt := int64(float64(Day) * math.Pow10(-decimals))
	for _, unit := range []int64{Minute, Second} {
		if near := Round(wall, unit); max(near-wall, wall-near) <= doubt {
			return near
		}
	}
	return wall
}

// Floor returns the multiple of unit at or below t.
func Floor(t, unit int64) int64 { return t - (t%unit+unit)%unit }

// Round returns the multiple of unit that is nearest to t.
func Round(t, unit int64) int64 { return Floor(t+unit/2, unit) }
