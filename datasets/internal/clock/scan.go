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
	offset    int32 // seconds east of UTC, or noOffset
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
	st.offset = noOffset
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

// Month returns the number of a month's name, or 0.
func Month(name string) int { return months[strings.ToLower(name)] }
