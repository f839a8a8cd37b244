package layout

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/wattflow/wattflow/datasets/internal/cell"
	"github.com/wattflow/wattflow/datasets/internal/clock"
)

var zoneLine = regexp.MustCompile(`(?i)^[#/ ]*(?:time[ _]?zone|tz|zeitzone|(?:all )?time(?:stamp)?s (?:are )?in)\b[:= ]*(.+)`)

// FromTMY3 reports whether the table is one of NREL's typical years, which
// have a station line, and stamps at the end of each hour.
func (t *Table) FromTMY3() bool {
	return len(t.Above) == 1 && len(t.Above[0]) == 7 && strings.HasPrefix(t.Header[0], "Date (MM/DD/YYYY)")
}

// FromPVGIS reports whether the table is an export of PVGIS, whose stamps are UTC.
func (t *Table) FromPVGIS() bool {
	return slices.ContainsFunc(t.Around, func(line string) bool { return strings.Contains(line, "PVGIS") })
}

// Zone returns the zone that the text around the table, or a column of zones, gives its stamps, or nil.
func (t *Table) Zone() *time.Location {
	switch {
	case t.FromTMY3():
		return offsetIn(t.Above[0][3], time.Hour)
	case t.FromPVGIS():
		return time.UTC
	case len(t.Above) == 2: // NSRDB and SAM put names over values
		if at := slices.Index(t.Above[0], "Time Zone"); at > 0 && at < len(t.Above[1]) {
			return offsetIn(t.Above[1][at], time.Hour)
		}
		if at := slices.Index(t.Above[0], "utc_offset_seconds"); at > 0 && at < len(t.Above[1]) { // as does Open-Meteo
			return offsetIn(t.Above[1][at], time.Second)
		}
	}
	for _, line := range t.Around {
		if seconds, ok := strings.CutPrefix(line, "utc_offset_seconds: "); ok { // Open-Meteo, which says this first
			return offsetIn(seconds, time.Second)
		}
		if match := zoneLine.FindStringSubmatch(line); match != nil {
			if zone, _ := clock.ZoneIn(match[1]); zone != nil {
				return zone
			}
			return offsetIn(match[1], time.Hour)
		}
	}
	return t.zoneInRows()
}

var zoneKeys = cell.Set("timezone tz zeitzone")

// zoneInRows returns the one zone that a column of zones names, perhaps by its winter and summer names.
func (t *Table) zoneInRows() *time.Location {
	column := slices.IndexFunc(t.Header, func(header string) bool { return zoneKeys[cell.Key(header)] })
	if column < 0 {
		return nil
	}
	names := slices.Compact(slices.Sorted(slices.Values(t.Sample(column))))
	switch len(names) {
	case 1:
		zone, _ := clock.ZoneIn(names[0])
		if zone == nil {
			return offsetIn(names[0], time.Hour)
		}
		return zone
	case 2:
		return clock.ZoneOfPair(names[0], names[1])
	}
	return nil
}

func offsetIn(text string, unit time.Duration) *time.Location {
	number, err := strconv.ParseFloat(text, 64)
	if seconds := number * unit.Seconds(); err == nil && seconds >= -14*3600 && seconds <= 14*3600 {
		return clock.Fixed(int(seconds))
	}
	zone, _ := clock.Zone("UTC" + text)
	if text == "" {
		return nil
	}
	return zone
}
