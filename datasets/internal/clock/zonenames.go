package clock

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/wattflow/wattflow/datasets/internal/cell"
)

const areas = `(?:Africa|America|Antarctica|Asia|Atlantic|Australia|Europe|Indian|Pacific|US|Canada|Etc)`

var (
	zoneInText = regexp.MustCompile(areas + `(?:/[A-Z][\w+-]*)+|(?i:UTC|GMT) ?[+-]\d\d?(?::?\d\d)?`)

	// Minutes east of UTC, for abbreviations with one usual meaning. CST, IST and BST have several.
	abbreviations = map[string]int32{
		"UTC": 0, "GMT": 0, "WET": 0, "WEST": 60, "CET": 60, "MEZ": 60, "CEST": 120, "MESZ": 120, "EET": 120, "EEST": 180,
		"EST": -300, "EDT": -240, "CDT": -300, "MST": -420, "MDT": -360, "PST": -480, "PDT": -420, "HST": -600, "AKST": -540, "AKDT": -480,
		"SAST": 120, "JST": 540, "KST": 540, "SGT": 480, "HKT": 480, "AWST": 480, "ACST": 570, "ACDT": 630, "AEST": 600, "AEDT": 660,
		"NZST": 720, "NZDT": 780,
	}
	pairs = [][2]string{
		{"cet cest", "Europe/Brussels"}, {"mez mesz", "Europe/Berlin"}, {"eet eest", "Europe/Athens"}, {"wet west", "Europe/Lisbon"},
		{"gmt bst", "Europe/London"}, {"est edt", "America/New_York"}, {"cst cdt", "America/Chicago"}, {"mst mdt", "America/Denver"},
		{"pst pdt", "America/Los_Angeles"},
	}
)

// namedOffset returns the offset of a zone that a cell names. An abbreviation
// is looked for in the user's zone first.
func namedOffset(name string, wall int64, usersZone string) (int32, bool) {
	if strings.Contains(name, "/") {
		zone, err := Zone(name)
		if err != nil {
			return 0, false
		}
		early, _, _ := (&localClock{zone: zone}).instants(wall)
		return int32((wall - early) / Second), true
	}
	if zone, err := Zone(usersZone); err == nil {
		for _, near := range []int64{wall - Day, wall + Day} {
			t := time.UnixMicro(near).In(zone)
			if own, offset := t.Zone(); own == name || name == "DST" && t.IsDST() {
				return int32(offset), true
			}
		}
	}
	minutes, ok := abbreviations[strings.ToUpper(name)]
	return minutes * 60, ok
}

// ZoneIn finds a zone in a header such as "Time (UTC)". The zone is firm
// unless it is a lone abbreviation, which people also use all year for a zone
// with summer time.
func ZoneIn(text string) (zone *time.Location, firm bool) {
	if name := zoneInText.FindString(text); name != "" {
		if zone, err := Zone(name); err == nil {
			return zone, true
		}
	}
	words := cell.Words(text)
	for _, pair := range pairs {
		if winter, summer, _ := strings.Cut(pair[0], " "); slices.Contains(words, winter) && slices.Contains(words, summer) {
			zone, _ = Zone(pair[1])
			return zone, true
		}
	}
	for _, word := range words {
		if word == "cet" || word == "mez" {
			zone, _ = Zone("Europe/Brussels")
			return zone, false
		}
		upper := strings.ToUpper(word)
		if minutes, ok := abbreviations[upper]; ok && (minutes == 0 && word != "wet" || strings.Contains(text, upper)) {
			return Fixed(int(minutes) * 60), word == "utc" || word == "gmt"
		}
	}
	return nil, false
}
