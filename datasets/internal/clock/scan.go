package clock

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/wattflow/wattflow/datasets/internal/cell"
)

// Times are counted in microseconds.
const (
	Second = int64(1e6)
	Minute = 60 * Second
	Hour   = 60 * Minute
	Day    = 24 * Hour
)

// stamp is a cell's date and time, before the order of the date's parts is known.
type stamp struct {
	parts     [3]int
	order     string // "ymd", "dmy" or "mdy", where the cell itself shows it
	shortYear bool
	separator byte
	clock     int64 // since midnight, up to 24:00
	timed     bool
	offset    int32 // seconds east of UTC, or noOffset
	zone      string

	date   []string // the groups of datePattern
	layout string   // for time.Parse, of what follows the date
}

// These take apart what time.Parse cannot: a stamp of unknown layout, months
// in other languages, 24:00 and intervals.
const (
	weekday = `(?i:(?:mon|tues?|wed(?:nes)?|thu(?:rs?)?|fri|sat(?:ur)?|sun)(?:day)?|mo|di|mi|do|fr|sa|so)[\pZ.,]+`
	gap     = `((?:st|nd|rd|th|年|月)?[\pZ/.,-]*)`
	names   = `(?:[\pZ(\[]*([A-Z][A-Za-z]+(?:/[A-Z][\w+-]*)+|[A-Z]{3,5}\b|utc\b)[)\]]*)*`
)

var (
	datePattern = regexp.MustCompile(`^(` + weekday + `)?(\d{1,4}|\pL+)` + gap + `(\d\d?|\pL+)` + gap + `(\d{1,4})日?`)
	compactDate = regexp.MustCompile(`^()(\d{4})()(\d\d)()(\d\d)`)
	timePattern = regexp.MustCompile(`^(T|[\pZ,:_t-]*(?:at )?)(\d\d?)(?:([:.h]?)([0-5]\d)(?:([:.]?)([0-5]\d|60)([.,]\d+)?)?)?(?:(\pZ*)([AaPp]\.?[Mm]\b\.?)| Uhr)?`)
	// JavaScript spells out the zone after its offset.
	zonePattern = regexp.MustCompile(`^` + names + `(?:([\pZ(\[]*)([Zz]\b|[+-](?:1[0-4]|0?\d)(?::?[0-5]\d)?\b)[)\]]*` + names + `(?: \(.*\)$)?)?`)
	dashPattern = regexp.MustCompile(`^\pZ*(?:[-–/]|to |bis )\pZ*`)
	hourRange   = regexp.MustCompile(`^(\d\d?)\pZ*[-–]\pZ*(\d\d?)$`)
)

var months = func() map[string]int {
	names := map[string]int{}
	for i, list := range []string{
		"jan january januar janv janvier ene enero", "feb february februar févr février febrero", "mar march mär mrz märz mars marzo",
		"apr april avr avril abr abril", "may mai mayo", "jun june juni juin junio", "jul july juli juil juillet julio",
		"aug august août ago agosto", "sep sept september septembre septiembre", "oct october okt oktober octobre octubre",
		"nov november novembre noviembre", "dec december dez dezember déc décembre dic diciembre",
	} {
		for name := range cell.Set(list) {
			names[name] = i + 1
		}
	}
	return names
}()

func atoi(digits string) int {
	number, _ := strconv.Atoi(digits)
	return number
}

// scanStamp reads a date with an optional time and zone. Of an interval, it reads the start.
func scanStamp(text string) (st stamp, interval, ok bool) {
	st.offset = noOffset
	if text, ok = st.scanDate(text); !ok {
		return st, false, false
	}
	for _, scan := range []func(string) string{st.scanTime, st.scanZone} {
		if text != "" && !dateFollows(text) {
			text = scan(text)
		}
	}
	return st, text != "", text == "" || dateFollows(text) || st.timed && timeFollows(text)
}

// dateFollows reports whether a text is a dash and the date that ends an interval.
func dateFollows(text string) bool {
	dash := dashPattern.FindString(text)
	if dash == "" {
		return false
	}
	_, ok := new(stamp).scanDate(text[len(dash):])
	return ok
}

// timeFollows reports whether a text is the time of day that ends an interval.
func timeFollows(text string) bool {
	_, interval, ok := TimeOfDay(strings.TrimLeft(text, " \u00a0\u202f-–"))
	return ok && !interval
}

// scanDate reads the date that begins a text, and returns the rest.
func (st *stamp) scanDate(text string) (string, bool) {
	compact := compactDate.FindStringSubmatch(text)
	if st.date = compact; compact == nil {
		if st.date = datePattern.FindStringSubmatch(text); st.date == nil {
			return text, false
		}
	}
	first, second, third, rest := st.date[2], st.date[4], st.date[6], text[len(st.date[0]):]
	st.parts = [3]int{cmp.Or(Month(first), atoi(first)), cmp.Or(Month(second), atoi(second)), atoi(third)}
	st.separator = cmp.Or(st.date[3], "\x00")[0]
	numeric, yearFirst := cell.IsDigit(first[0]) && cell.IsDigit(second[0]), cell.IsDigit(first[0]) && len(first) == 4
	switch {
	case !numeric && (Month(first) == 0 || !cell.IsDigit(second[0])) && (Month(second) == 0 || !cell.IsDigit(first[0])):
		return text, false
	case yearFirst:
		st.order = "ymd"
	case Month(first) > 0:
		st.order = "mdy"
	case !numeric:
		st.order = "dmy"
	}
	st.shortYear = !yearFirst && len(third) == 2
	sized := yearFirst && len(third) <= 2 || !yearFirst && len(third)%2 == 0 && (len(first) <= 2 || Month(first) > 0)
	parted := !numeric || st.separator >= utf8.RuneSelf || st.date[3] == st.date[5] && numericGaps[st.date[3]]
	parted = parted && (st.date[5] != "" || Month(second) > 0) // May 2025 is not the 20th
	return rest, compact != nil || sized && parted && (rest == "" || !cell.IsDigit(rest[0]))
}

var numericGaps = map[string]bool{"-": true, "/": true, ".": true, ". ": true}

// scanTime reads the time of day that begins a text, if there is one, and returns the rest.
func (st *stamp) scanTime(text string) string {
	m := timePattern.FindStringSubmatch(text)
	if m == nil {
		return text
	}
	hour, micros, half := atoi(m[2]), atoi((strings.TrimLeft(m[7], ".,") + "000000")[:6]), m[9]
	layout := m[1] + "15" + m[3] + "04"[:len(m[4])] + m[5] + "05"[:len(m[6])]
	if half != "" {
		if hour > 12 {
			return text
		}
		if hour %= 12; half[0]|0x20 == 'p' {
			hour += 12
		}
		layout = strings.Replace(layout, "15", "3", 1) + m[8] + strings.NewReplacer("A", "P", "a", "p").Replace(half)
	}
	clock := int64(hour)*Hour + int64(atoi(m[4]))*Minute + int64(atoi(m[6]))*Second + int64(micros)
	if clock > Day {
		return text
	}
	st.clock, st.timed, st.layout = clock, true, layout
	return text[len(m[0]):]
}

// scanZone reads the offset and the zone's name that begin a text, and returns the rest.
func (st *stamp) scanZone(text string) string {
	m := zonePattern.FindStringSubmatch(text)
	st.zone = cmp.Or(m[4], m[1])
	layout := m[0]
	if zone, err := Zone(strings.ToUpper(m[3])); m[3] != "" && err == nil {
		_, offset := time.Unix(0, 0).In(zone).Zone()
		st.offset, layout = int32(offset), strings.Replace(layout, m[3], cmp.Or(offsetLayouts[len(m[3])], "Z07:00"), 1)
	}
	st.layout += layout
	return text[len(m[0]):]
}

var offsetLayouts = map[int]string{len("+01"): "Z07", len("+0100"): "Z0700"}

// TimeOfDay reads "05:30" or "5:30 PM", or the start of "05:30 - 05:45" or "05 - 06".
func TimeOfDay(text string) (clock int64, interval, ok bool) {
	if t, err := time.Parse(time.TimeOnly[:max(len("15:04"), min(len(text), len(time.TimeOnly)))], text); err == nil {
		return t.UnixMicro() - Floor(t.UnixMicro(), Day), false, true
	}
	if m := hourRange.FindStringSubmatch(text); m != nil {
		ok = atoi(m[1]) < 24 && atoi(m[2])%24 == (atoi(m[1])+1)%24
		return int64(atoi(m[1])) * Hour, ok, ok
	}
	var st stamp
	rest := st.scanTime(text)
	// Only after a date are 0530, 05.30 and 05 times.
	ok = (strings.HasPrefix(st.layout, "15:") || strings.HasPrefix(st.layout, "3")) && (rest == "" || timeFollows(rest))
	return st.clock, ok && rest != "", ok
}
