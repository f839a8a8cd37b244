package clock

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"

	"github.com/wattflow/wattflow/datasets/internal/cell"
)

// Marks in Stamps.
const (
	Missing  = math.MinInt64
	noOffset = math.MinInt32
)

// Stamps is a column of times as they were written.
type Stamps struct {
	Wall     []int64 // microseconds from 1970 on the stamp's own clock, or Missing
	Offset   []int32 // seconds east of UTC, or noOffset; nil if no stamp has one
	Interval bool    // the cells were intervals, and these are their starts
	// Midnights counts the times written as 00:00 and as 24:00.
	Midnights [2]int
}

// Reader reads the time columns of one table.
type Reader struct {
	Order string // the user's order of day, month and year, or ""
	Zone  string // the user's zone, or ""
	Note  func(format string, args ...any)
	// Others are further time columns, which may show the order of dates.
	Others []cell.Column
}

// Read reads a column in the one format that fits all of its cells.
func (r Reader) Read(c cell.Column) (Stamps, error) {
	first := c.First()
	if first < 0 {
		return Stamps{Wall: slices.Repeat([]int64{Missing}, c.Len)}, nil
	}
	if stamps, ok := c.Array.(*array.Timestamp); ok {
		return typedStamps(c, stamps)
	}
	if cell.IsNumber(c.At(first)) && !allCompact(c, c.At(first)) {
		return r.numbers(c, first)
	}
	lead, _, ok := scanStamp(c.At(first))
	if !ok {
		return Stamps{}, notAStamp(c, first)
	}
	order := lead.order
	if order == "" {
		var err error
		if order, err = r.chooseOrder(c, first, lead); err != nil {
			return Stamps{}, err
		}
	}
	return r.texts(c, lead, order)
}

// typedStamps reads microseconds. They are instants if their type names a zone, and otherwise on a wall clock.
func typedStamps(c cell.Column, stamps *array.Timestamp) (Stamps, error) {
	out := Stamps{Wall: make([]int64, c.Len)}
	if stamps.DataType().(*arrow.TimestampType).TimeZone != "" {
		out.Offset = make([]int32, c.Len)
	}
	for i, row := range c.Rows {
		if out.Wall[i] = int64(stamps.Value(int(row))); stamps.IsNull(int(row)) {
			out.Wall[i] = Missing
		} else if !inRange(out.Wall[i]) {
			return out, c.Errorf(i, "is no date from %d to %d", firstYear, lastYear)
		}
	}
	return out, nil
}

func notAStamp(c cell.Column, i int) error {
	return c.Errorf(i, "is not a date and time such as 2025-06-01 12:00")
}

func (r Reader) texts(c cell.Column, lead stamp, order string) (Stamps, error) {
	out := Stamps{Wall: make([]int64, c.Len)}
	var bareDates []int
	var last follower
	ranges := clockRanges(c)
	for i := range c.Len {
		text := c.At(i)
		if out.Wall[i] = Missing; cell.Missing(text) {
			continue
		}
		wall, ok := last.parse(text)
		if !ok {
			st, interval, ok := scanStamp(text)
			if !ok {
				return out, notAStamp(c, i)
			}
			if st.order != lead.order || st.shortYear != lead.shortYear {
				return out, c.Errorf(i, "is not written like the column's first stamp, %s", cell.Quote(c.At(c.First())))
			}
			if wall, ok = st.wall(order); !ok {
				return out, c.Errorf(i, "is no date from %d to %d in the column's order, %s", firstYear, lastYear, orderWords[order])
			}
			if last = (follower{stamp: st}); !interval {
				last.follow(text, st, order)
			}
			out.Interval = out.Interval || interval || ranges
		}
		offset := last.offset
		if ranges {
			offset = noOffset
		} else if offset == noOffset && last.zone != "" {
			if offset, ok = namedOffset(last.zone, wall, r.Zone); !ok {
				return out, c.Errorf(i, "names the zone %s, which is unknown or has several meanings; set timezone, as in timezone: America/Chicago", last.zone)
			}
		}
		if out.Wall[i] = wall; last.timed {
			out.countMidnight(last.clock)
		} else {
			bareDates = append(bareDates, i)
		}
		out.SetOffset(i, offset)
	}
	out.lendOffsets(bareDates)
	return out, nil
}

// clockRanges tells "2025-06-01 05:00-06:00", an interval, from a stamp with
// an offset: what follows the dash moves with every row.
func clockRanges(c cell.Column) bool {
	ends := map[string]bool{}
	for i := range min(c.Len, 4) {
		text := c.At(i)
		dash := strings.LastIndexByte(text, '-')
		if _, _, ok := TimeOfDay(text[dash+1:]); !ok || dash < 0 || strings.Count(text, ":") != 2 {
			return false
		}
		ends[text[dash:]] = true
	}
	return len(ends) > 2
}

// SetOffset gives a stamp an offset of its own, in seconds.
func (s *Stamps) SetOffset(i int, offset int32) {
	if offset == noOffset {
		return
	}
	if s.Offset == nil {
		s.Offset = slices.Repeat([]int32{noOffset}, len(s.Wall))
	}
	s.Offset[i] = offset
}

func (s *Stamps) countMidnight(clock int64) {
	if clock == 0 || clock == Day {
		s.Midnights[clock/Day]++
	}
}

// lendOffsets gives a midnight that is written as a bare date the offset of a neighbour.
func (s *Stamps) lendOffsets(bareDates []int) {
	if s.Offset == nil {
		return
	}
	for _, i := range bareDates {
		for _, neighbour := range []int{i - 1, i + 1} {
			if s.Offset[i] == noOffset && neighbour >= 0 && neighbour < len(s.Offset) {
				s.Offset[i] = s.Offset[neighbour]
			}
		}
	}
}

// Pick returns the stamps at the given indices.
func (s Stamps) Pick(indices []int32) Stamps {
	s.Wall, s.Offset = Pick(s.Wall, indices), Pick(s.Offset, indices)
	return s
}

// Pick returns the items at the given indices; nil indices stand for all.
func Pick[T any](items []T, indices []int32) []T {
	if items == nil || indices == nil {
		return items
	}
	picked := make([]T, len(indices))
	for i, index := range indices {
		picked[i] = items[index]
	}
	return picked
}

// AddTimes adds a column of times of day to a column of dates. Numbers count in units of scale.
func (s *Stamps) AddTimes(c cell.Column, scale int64) error {
	for i, wall := range s.Wall {
		text := c.At(i)
		if wall == Missing {
			continue
		}
		clock, interval, ok := int64(0), false, false
		if number, isNumber := cell.Parse(text, cmp.Or(cell.Evidence(text), cell.Point)); isNumber {
			clock, ok = int64(math.Round(number*float64(scale/Second)))*Second, number >= 0 && number*float64(scale) <= float64(Day)
		} else if clock, interval, ok = TimeOfDay(text); !ok {
			st, _, isStamp := scanStamp("2000-01-01T" + text)
			clock, ok = st.clock, isStamp && st.offset != noOffset
			s.SetOffset(i, st.offset)
		}
		if !ok {
			return c.Errorf(i, "is not a time of day")
		}
		s.Wall[i] += clock
		s.Interval = s.Interval || interval
		if scale >= Hour {
			s.countMidnight(clock)
		}
	}
	return nil
}
