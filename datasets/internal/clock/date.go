package clock

import (
	"strings"
	"time"

	"github.com/wattflow/wattflow/datasets/internal/cell"
)

// follower reads the cells that are written like one that was scanned, which is most of them.
type follower struct {
	stamp             // its clock and offset are those of the latest cell
	dateLayout string // "" if time.Parse does not read the scanned cell the same
	day        string // the latest date, as written
	midnight   int64
	// times holds what has followed a date. A series repeats it daily, and looking it up is much faster than parsing.
	times  map[string]*timeOfDay
	latest *timeOfDay
}

type timeOfDay struct {
	text   string
	clock  int64
	offset int32
	next   *timeOfDay // that came after it last time
}

// follow learns the layout of a text from its stamp.
func (f *follower) follow(text string, st stamp, order string) {
	*f = follower{stamp: st, dateLayout: st.date[1], times: map[string]*timeOfDay{}, latest: &timeOfDay{}}
	for i, part := range order {
		written, field := st.date[2+2*i], map[rune]string{'y': "2006", 'm': "01", 'd': "02"}[part]
		if field = field[max(len(field)-len(written), 0):]; Month(written) > 0 {
			field = map[bool]string{true: "Jan", false: "January"}[len(written) == 3]
		}
		if f.dateLayout += field; i < 2 {
			f.dateLayout += st.date[3+2*i]
		}
	}
	f.layout = f.dateLayout + st.layout
	want, _ := st.wall(order)
	if wall, ok := f.parse(text); !ok || wall != want || f.offset != st.offset {
		*f = follower{stamp: st}
	}
}

// parse returns the wall time of a text, if it has the layout.
func (f *follower) parse(text string) (wall int64, ok bool) {
	if rest, ok := strings.CutPrefix(text, f.day); ok && f.day != "" {
		if f.latest.next == nil || f.latest.next.text != rest {
			f.latest.next = f.times[rest]
		}
		if known := f.latest.next; known != nil {
			f.latest, f.clock, f.offset = known, known.clock, known.offset
			return f.midnight + f.clock, true
		}
	}
	t, err := time.ParseInLocation(f.layout, text, time.UTC)
	_, offset := t.Zone()
	wall = t.UnixMicro() + int64(offset)*Second
	if err != nil || f.dateLayout == "" || !inRange(wall) || !strings.Contains(text, f.zone) { // in a layout, MST stands for any zone
		return 0, false
	}
	if midnight := Floor(wall, Day); f.day == "" || midnight != f.midnight {
		f.day, f.midnight = t.Format(f.dateLayout), midnight
	}
	if f.clock = wall - f.midnight; f.offset != noOffset {
		f.offset = int32(offset)
	}
	if rest, ok := strings.CutPrefix(text, f.day); ok && len(f.times) < 2*86400 {
		f.latest = &timeOfDay{text: rest, clock: f.clock, offset: f.offset}
		f.times[rest] = f.latest
	}
	return wall, true
}

// wall returns the stamp's time on its own clock, if its parts are a date in the given order.
func (st stamp) wall(order string) (int64, bool) {
	year, month, day := st.parts[0], st.parts[1], st.parts[2]
	switch order {
	case "dmy":
		year, day = day, year
	case "mdy":
		year, month, day = day, year, month
	}
	if st.shortYear {
		year = 1969 + (year+31)%100
	}
	midnight, ok := Date(year, month, day)
	return midnight + st.clock, ok
}

// The years that a stamp may have: any two of them are less than a time.Duration apart.
const firstYear, lastYear = 1900, 2190

var earliest, latest = time.Date(firstYear, 1, 1, 0, 0, 0, 0, time.UTC).UnixMicro(), time.Date(lastYear+1, 1, 1, 0, 0, 0, 0, time.UTC).UnixMicro()

func inRange(wall int64) bool { return wall >= earliest && wall < latest }

// Date returns the start of a day, if there is such a day.
func Date(year, month, day int) (int64, bool) {
	t := time.Date(year, time.Month(month), day, 0, 0, 0, 0, time.UTC)
	ok := year >= firstYear && year <= lastYear && month >= 1 && month <= 12 && day >= 1 && (day <= 28 || day <= 31 && t.Day() == day)
	return t.UnixMicro(), ok
}

// IsDate reports whether a cell is a date, with or without a time, and not just a number.
func IsDate(text string) bool {
	if len(text) < 6 || len(text) > 200 || cell.IsNumber(text) {
		return false
	}
	_, _, ok := scanStamp(text)
	return ok
}

// Month returns the number of a month's name, or 0.
func Month(name string) int { return months[strings.ToLower(name)] }
