// Package clock reads time stamps and zones, with no regard to the machine's own.
package clock

import (
	"fmt"
	"regexp"
	"sync"
	"time"
	_ "time/tzdata" // a worker may have no zone files
)

// TypicalYear is the year given to a typical year, and to stamps that have none.
const TypicalYear = 2025

var (
	offsetPattern = regexp.MustCompile(`^(?i:UTC|GMT)? ?([+-])(\d\d?)(?::?([0-5]\d))?$`)
	zones         sync.Map
)

// Zone returns the zone of an IANA name, or of an offset such as UTC-05:00 or
// +1. The empty name is UTC.
func Zone(name string) (*time.Location, error) {
	if known, ok := zones.Load(name); ok {
		return known.(*time.Location), nil
	}
	if name == "utc" || name == "Z" {
		return time.UTC, nil
	}
	zone, err := time.LoadLocation(name)
	if m := offsetPattern.FindStringSubmatch(name); m != nil && atoi(m[2]) <= 14 {
		zone, err = Fixed(atoi(m[1]+"1")*(atoi(m[2])*3600+atoi(m[3])*60)), nil
	}
	if err != nil || name == "Local" || name == "localtime" {
		return nil, fmt.Errorf("unknown time zone %q; write a name such as Europe/Berlin, or an offset such as UTC-05:00", name)
	}
	zones.Store(name, zone)
	return zone, nil
}

// Fixed returns the zone that is always some seconds east of UTC.
func Fixed(seconds int) *time.Location {
	if seconds == 0 {
		return time.UTC
	}
	return time.FixedZone("UTC"+time.Unix(0, 0).In(time.FixedZone("", seconds)).Format("-07:00"), seconds)
}
