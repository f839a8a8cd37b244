package clock

import (
	"strings"

	"github.com/wattflow/wattflow/datasets/internal/cell"
)

// pattern is a stamp that was read in full. Most stamps differ from the one
// above only in the digits of their time of day, and need no more reading than that.
type pattern struct {
	before, after string // the text around the time of day
	width         int    // of hh:mm or hh:mm:ss; 0 if nothing matches
	midnight      int64
	offset        int32
}

func patternOf(text string, st stamp, wall int64) pattern {
	start := strings.IndexByte(text, ':') - len("hh")
	for _, width := range []int{len("hh:mm:ss"), len("hh:mm")} {
		if start < 1 || start+width > len(text) || text[start-1] != ' ' && text[start-1] != 'T' {
			continue
		}
		p := pattern{text[:start], text[start+width:], width, wall - st.clock, st.offset}
		// With AM, PM or a zone's name, the meaning of the rest depends on the hour.
		if clock, ok := p.match(text); ok && clock == st.clock && strings.Trim(p.after, "Z+-:. 0123456789") == "" && !strings.HasPrefix(p.after, ":") {
			return p
		}
	}
	return pattern{}
}

// match returns the time of day of a stamp that is otherwise the same.
func (p *pattern) match(text string) (clock int64, ok bool) {
	start := len(p.before)
	if p.width == 0 || len(text) != start+p.width+len(p.after) || text[:start] != p.before || text[start+p.width:] != p.after {
		return 0, false
	}
	for at, unit := start, Hour; at < start+p.width; at, unit = at+3, unit/60 {
		if text[at]-'0' > 5 || !cell.IsDigit(text[at+1]) || at > start && text[at-1] != ':' {
			return 0, false
		}
		clock += int64((text[at]-'0')*10+text[at+1]-'0') * unit
	}
	return clock, clock < Day
}
