package layout

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/wattflow/wattflow/datasets/internal/cell"
	"github.com/wattflow/wattflow/datasets/internal/clock"
)

var (
	zoneLine = regexp.MustCompile(`(?i)^[#/ ]*(?:time[ _]?zone|tz|zeitzone|(?:all )?time(?:stamp)?s (?:are )?in)\b[:= ]*(.+)`)
	zoneKeys = cell.Set("timezone tz zeitzone")
	// PVGIS's typical years are stamped on the hour, and say how much later the sun was sampled.
	sampledLater = regexp.MustCompile(`(?im)^irradiance.time.offset[^:]*: *(-?[\d.]+)`)
)

// FromTMY3 reports whether the table is one of NREL's typical years, which
// have a station line, and stamps at the end of each hour.
func (t *Table) FromTMY3() bool {
	return t.headerRow == 1 && t.Sheet.Width(0) == 7 && strings.HasPrefix(t.Header[0], "Date (MM/DD/YYYY)")
}

// From reports whether the text around the table names a provider.
func (t *Table) From(provider string) bool {
	return slices.ContainsFunc(t.Around, func(line string) bool { return strings.Contains(line, provider) })
}

// Instants reports whether the table's provider gives readings at instants
// and not means over steps, and how long after its stamp each was taken.
func (t *Table) Instants(w When) (delay int64, ok bool) {
	if match := sampledLater.FindStringSubmatch(strings.Join(t.Around, "\n")); match != nil {
		hours, _ := strconv.ParseFloat(match[1], 64)
		return int64(math.Round(min(max(hours, -1), 1)*60)) * clock.Minute, true
	}
	return 0, t.From("PVGIS") || t.From("NSRDB") && w.parts[minute] >= 0
}

// Zone returns the zone that the text around the table, or a column of zones, gives its stamps, or nil.
func (t *Table) Zone() *time.Location {
	switch {
	case t.FromTMY3():
		return zoneIn(t.Sheet.Cell(0, 3), time.Hour)
	case t.From("PVGIS"):
		return time.UTC
	}
	for _, line := range t.Around {
		if seconds, ok := strings.CutPrefix(line, "utc_offset_seconds: "); ok { // Open-Meteo, which says this first
			return zoneIn(seconds, time.Second)
		}
		if match := zoneLine.FindStringSubmatch(line); match != nil {
			return zoneIn(match[1], time.Hour)
		}
	}
	column := slices.IndexFunc(t.Header, func(header string) bool { return zoneKeys[cell.Key(header)] })
	if column < 0 {
		return nil
	}
	// Two names must be those of one zone's winter and summer.
	names := slices.Compact(slices.Sorted(slices.Values(t.Sample(column))))
	both := strings.Join(names, " ")
	if zone := zoneIn(both, time.Hour); len(names) == 1 || len(names) == 2 && !strings.Contains(both, "/") && strings.Contains(zone.String(), "/") {
		return zone
	}
	return nil
}

// zoneIn reads a zone's name, or its offset as a number of units.
func zoneIn(text string, unit time.Duration) *time.Location {
	number, err := strconv.ParseFloat(text, 64)
	if seconds := number * unit.Seconds(); err == nil && math.Abs(seconds) <= 14*3600 {
		return clock.Fixed(int(seconds))
	}
	zone, _ := clock.ZoneIn(text)
	if zone == nil && text != "" {
		zone, _ = clock.Zone("UTC" + text)
	}
	return zone
}
