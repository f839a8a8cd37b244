package clock

import (
	"strings"

	"github.com/wattflow/wattflow/datasets/internal/cell"
)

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
		} else if st.offset != noOffset && strings.HasPrefix(s.rest, " (") && strings.HasSuffix(s.rest, ")") {
			next.rest = "" // JavaScript spells out the zone after its offset
		} else {
			return
		}
		next.skip(")]")
		*s = next
	}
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
