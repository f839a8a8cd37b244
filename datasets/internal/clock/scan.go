package clock

import (
	"strings"
	"time"
	"unicode"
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
	offset    int32 // seconds east of UTC, or NoOffset
	zone      string
}

// scanner reads from the front of a text.
type scanner struct{ rest string }

func (s *scanner) peek() byte {
	if s.rest == "" {
		return 0
	}
	return s.rest[0]
}

func (s *scanner) take(prefix string) bool {
	var ok bool
	s.rest, ok = strings.CutPrefix(s.rest, prefix)
	return ok
}

func (s *scanner) skip(set string) { s.rest = strings.TrimLeft(s.rest, set) }

// number reads up to most digits.
func (s *scanner) number(most int) (value, digits int) {
	for ; digits < most && digits < len(s.rest) && cell.IsDigit(s.rest[digits]); digits++ {
		value = value*10 + int(s.rest[digits]-'0')
	}
	s.rest = s.rest[digits:]
	return value, digits
}

// word returns the letters that come next, without taking them.
func (s *scanner) word() string {
	if end := strings.IndexFunc(s.rest, func(r rune) bool { return !unicode.IsLetter(r) }); end >= 0 {
		return s.rest[:end]
	}
	return s.rest
}

const spaces = " \u00a0\u202f"

var (
	weekdays = cell.Set("mon tue tues wed thu thur thurs fri sat sun monday tuesday wednesday thursday friday saturday sunday mo di mi do fr sa so")
	ordinals = cell.Set("st nd rd th")
	months   = func() map[string]int {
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
)

// scanStamp reads a date with an optional time and zone. Of an interval, it reads the start.
func scanStamp(text string) (st stamp, interval, ok bool) {
	s := scanner{text}
	if !s.date(&st) {
		return st, false, false
	}
	st.offset = NoOffset
	if s.rest != "" && !s.intervalFollows() {
		if !s.take("T") {
			s.skip(spaces + ",:_-t")
			s.take("at ")
		}
		if cell.IsDigit(s.peek()) && !s.time(&st, true) {
			return st, false, false
		}
		s.zone(&st)
	}
	if s.rest == "" {
		return st, false, true
	}
	if s.intervalFollows() {
		return st, true, true
	}
	s.skip(spaces + "-–")
	return st, true, st.timed && s.time(&stamp{}, false) && s.rest == ""
}

// intervalFollows reports whether the rest is a dash and a second date.
func (s *scanner) intervalFollows() bool {
	if s.peek() == 'T' {
		return false
	}
	rest := scanner{strings.TrimLeft(s.rest, spaces)}
	if !rest.take("-") && !rest.take("–") && !rest.take("/") && !rest.take("to ") && !rest.take("bis ") {
		return false
	}
	rest.skip(spaces)
	second := rest
	return second.date(&stamp{})
}

func (s *scanner) date(st *stamp) bool {
	if !cell.IsDigit(s.peek()) {
		if word := s.word(); weekdays[strings.ToLower(word)] {
			s.take(word)
			s.skip(spaces + ".,")
		}
	}
	start := *s
	if value, digits := s.number(8); digits == 8 {
		st.parts, st.order = [3]int{value / 10000, value / 100 % 100, value % 100}, "ymd"
		return true
	}
	*s = start
	var digits [3]int
	named := -1
	for i := range st.parts {
		if i > 0 && !s.dateSeparator(st, i, named) {
			return false
		}
		if st.parts[i], digits[i] = s.number(4); digits[i] == 0 {
			word := s.word()
			if st.parts[i] = months[strings.ToLower(word)]; st.parts[i] == 0 || named >= 0 || i == 2 {
				return false
			}
			s.take(word)
			named = i
		}
	}
	s.take("日")
	return !cell.IsDigit(s.peek()) && st.settle(digits, named)
}

func (s *scanner) dateSeparator(st *stamp, part, named int) bool {
	first := s.peek()
	if (first == '-' || first == '/' || first == '.') && len(s.rest) > 1 && cell.IsDigit(s.rest[1]) {
		s.rest = s.rest[1:]
	} else {
		if word := s.word(); ordinals[word] || word == "年" || word == "月" {
			s.take(word)
		}
		s.skip(spaces + "-/.,")
		if named < 0 && cell.IsDigit(s.peek()) && first != '.' && first < utf8.RuneSelf {
			return false
		}
	}
	if part == 1 {
		st.separator = first
	}
	return first == st.separator || named >= 0 || first >= utf8.RuneSelf
}

// settle sets the order where the cell shows it, and reports whether the parts can be a date at all.
func (st *stamp) settle(digits [3]int, named int) bool {
	if digits[0] == 4 {
		st.order = "ymd"
		return digits[1] <= 2 && digits[2] <= 2
	}
	if named >= 0 {
		st.order = []string{"mdy", "dmy"}[named]
	}
	st.shortYear = digits[2] == 2
	return digits[0] <= 2 && digits[1] <= 2 && (st.shortYear || digits[2] == 4)
}

// time reads a time of day. After a date, 0530, 05.30 and 05 are times too.
func (s *scanner) time(st *stamp, afterDate bool) bool {
	var parts [3]int
	var digits int
	parts[0], digits = s.number(2)
	count, separator := 1, s.peek()
	for ; count < 3 && digits > 0; count++ {
		if afterDate && cell.IsDigit(separator) && cell.IsDigit(s.peek()) {
			parts[count], digits = s.number(2)
		} else if (separator == ':' || afterDate && (separator == '.' || separator == 'h')) && s.peek() == separator {
			s.rest = s.rest[1:]
			parts[count], digits = s.number(2)
		} else {
			break
		}
		if digits != 2 {
			return false
		}
	}
	fraction := int64(0)
	if count == 3 && (s.take(".") || s.take(",")) {
		value, digits := s.number(6)
		for fraction = int64(value); digits < 6; digits++ {
			fraction *= 10
		}
		s.skip("0123456789")
	}
	hour, halved := s.meridiem(parts[0])
	st.clock, st.timed = int64(hour)*Hour+int64(parts[1])*Minute+int64(parts[2])*Second+fraction, true
	return digits > 0 && (count > 1 || halved || afterDate) && hour >= 0 && st.clock <= Day && parts[1] < 60 && parts[2] <= 60
}

// meridiem reads AM or PM, and returns the hour of 24, or -1 if there is no such hour.
func (s *scanner) meridiem(hour int) (int, bool) {
	if len(s.rest) < 2 {
		return hour, false
	}
	rest := strings.TrimLeft(s.rest, spaces)
	for i, word := range []string{"am", "pm", "a.m.", "p.m."} {
		if len(rest) < len(word) || !strings.EqualFold(rest[:len(word)], word) || (&scanner{rest[len(word):]}).word() != "" {
			continue
		}
		if s.rest = rest[len(word):]; hour > 12 {
			return -1, true
		}
		return hour%12 + i%2*12, true
	}
	s.take(" Uhr")
	return hour, false
}

// zone reads an offset, a zone's name, or both.
func (s *scanner) zone(st *stamp) {
	if s.take("Z") || s.take("z") {
		st.offset = 0
	}
	for range 3 {
		if s.rest == "" || s.intervalFollows() {
			return
		}
		next := scanner{strings.TrimLeft(s.rest, spaces+"([")}
		if sign := next.peek(); sign == '+' || sign == '-' {
			next.rest = next.rest[1:]
			hours, digits := next.number(2)
			next.take(":")
			minutes, _ := next.number(2)
			if digits == 0 || hours > 14 || minutes > 59 {
				return
			}
			if st.offset = int32(hours*3600 + minutes*60); sign == '-' {
				st.offset = -st.offset
			}
		} else if name := zoneName.FindString(next.rest); name != "" {
			next.take(name)
			st.zone = name
		} else if st.offset != NoOffset && strings.HasPrefix(s.rest, " (") && strings.HasSuffix(s.rest, ")") {
			next.rest = "" // JavaScript spells out the zone after its offset
		} else {
			return
		}
		next.skip(")]")
		*s = next
	}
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

// Date returns the start of a day, if there is such a day.
func Date(year, month, day int) (int64, bool) {
	t := time.Date(year, time.Month(month), day, 0, 0, 0, 0, time.UTC)
	ok := year >= firstYear && year <= lastYear && month >= 1 && month <= 12 && day >= 1 && (day <= 28 || day <= 31 && t.Day() == day)
	return t.UnixMicro(), ok
}

// IsDate reports whether a cell is a date, with or without a time, and not just a number.
func IsDate(text string) bool {
	if len(text) < 6 || len(text) > 200 {
		return false
	}
	st, _, ok := scanStamp(text)
	return ok && (st.separator != 0 || !cell.IsNumber(text))
}

// TimeOfDay reads "05:30" or "5:30 PM", or the start of "05:30 - 05:45" or "05 - 06".
func TimeOfDay(text string) (clock int64, interval, ok bool) {
	var st stamp
	s := scanner{text}
	if !s.time(&st, false) {
		s = scanner{text}
		from, digits := s.number(2)
		s.skip(spaces)
		dashed := s.take("-") || s.take("–")
		s.skip(spaces)
		to, _ := s.number(2)
		ok = digits > 0 && dashed && s.rest == "" && from < 24 && to%24 == (from+1)%24
		return int64(from) * Hour, ok, ok
	}
	if s.rest == "" {
		return st.clock, false, true
	}
	s.skip(spaces + "-–")
	return st.clock, true, s.time(&stamp{}, false) && s.rest == ""
}

// Month returns the number of a month's name, or 0.
func Month(name string) int { return months[strings.ToLower(name)] }
