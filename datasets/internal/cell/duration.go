package cell

import (
	"cmp"
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
)

// TimeUnits gives the seconds in each unit of time.
var TimeUnits = map[string]float64{
	"ns": 1e-9, "us": 1e-6, "µs": 1e-6, "μs": 1e-6, "ms": 1e-3, "millis": 1e-3, "milliseconds": 1e-3,
	"s": 1, "sec": 1, "secs": 1, "second": 1, "seconds": 1,
	"m": 60, "min": 60, "mins": 60, "minute": 60, "minutes": 60,
	"h": 3600, "hr": 3600, "hrs": 3600, "hour": 3600, "hours": 3600,
	"d": 86400, "day": 86400, "days": 86400,
}

var (
	// Days as Slurm, Python and pandas write them, then a clock.
	clockSpan = regexp.MustCompile(`^(?:(\d+)(?:-| days?,? ))?(\d+):([0-5]\d)(?::([0-5]\d(?:[.,]\d+)?))?$`)
	isoSpan   = regexp.MustCompile(`^p([\d.]+d)?(?:t([\d.hms]+))?$`)
	spanTerm  = regexp.MustCompile(`^(\d+(?:[.,]\d+)?) ?([a-zµμ]+)[ ,]*`)
)

// Durations reads a column as seconds, with NaN for Missing cells. A bare
// number counts in units of the given seconds.
func Durations(c Column, unit float64, decimals Decimals) ([]float64, error) {
	if a, ok := c.Array.(*array.Duration); ok {
		return gather(c, a.DurationValues(), 1e9/float64(a.DataType().(*arrow.DurationType).Unit.Multiplier())), nil
	}
	if values := c.TypedNumbers(); values != nil {
		for i := range values {
			values[i] = Scale(values[i], unit)
		}
		return values, nil
	}
	mark, err := decimals.choose(c)
	if err != nil {
		return nil, err
	}
	values, header := make([]float64, c.Len), Key(c.Header)
	spans := map[string]float64{} // a log repeats them, and patterns are slow
	for i := range values {
		text := c.At(i)
		if known, ok := spans[text]; ok {
			values[i] = known
			continue
		} else if number, ok := Parse(text, mark); ok {
			values[i] = Scale(number, unit)
			continue
		}
		if values[i] = math.NaN(); Missing(text) {
			continue
		}
		if strings.Count(text, ":") == 1 && clockSpan.MatchString(text) {
			switch {
			case strings.HasSuffix(header, "hmm"):
				text += ":00"
			case !strings.HasSuffix(header, "mmss"):
				return nil, c.Errorf(i, "could be hours and minutes, or minutes and seconds; write 01:30:00 or 1h30m, or end the header with (hh:mm) or (mm:ss)")
			}
		}
		var ok bool
		if values[i], ok = span(strings.ToLower(text), mark); !ok || values[i] >= largest {
			return nil, c.Errorf(i, "is not a duration such as 90, 1h30m or 01:30:00")
		}
		spans[text] = values[i]
	}
	return values, nil
}

// span reads a duration that is more than a number. A clock of two parts is minutes and seconds.
func span(text string, mark Mark) (float64, bool) {
	if match := clockSpan.FindStringSubmatch(text); match != nil {
		var parts [4]float64
		for i := range parts {
			parts[i], _ = strconv.ParseFloat(strings.Replace(match[i+1], ",", ".", 1), 64)
		}
		if match[4] == "" {
			return parts[1]*60 + parts[2], match[1] == ""
		}
		return parts[0]*86400 + parts[1]*3600 + parts[2]*60 + parts[3], true
	}
	if match := isoSpan.FindStringSubmatch(text); match != nil {
		text = match[1] + match[2]
	}
	total, terms := 0.0, 0
	for ; text != ""; terms++ {
		match := spanTerm.FindStringSubmatch(text)
		if match == nil {
			return 0, false
		}
		number, ok := Parse(match[1], cmp.Or(Evidence(match[1]), mark))
		if !ok || TimeUnits[match[2]] == 0 {
			return 0, false
		}
		total, text = total+number*TimeUnits[match[2]], text[len(match[0]):]
	}
	return total, terms > 0
}
