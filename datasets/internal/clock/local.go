package clock

import (
	"math"
	"time"

	"github.com/wattflow/wattflow/datasets/internal/cell"
)

// Standard returns the zone's winter time in a year, as a fixed zone.
func Standard(zone *time.Location, year int) *time.Location {
	_, january := time.Date(year, time.January, 1, 0, 0, 0, 0, zone).Zone()
	_, july := time.Date(year, time.July, 1, 0, 0, 0, 0, zone).Zone()
	return Fixed(min(january, july))
}

// localClock turns times on a zone's wall clock into instants.
type localClock struct {
	zone *time.Location
	// Between the wall times from and to, the clock has this offset and does not change.
	from, to, offset int64
}

// instants returns when the clock shows a time: twice in a repeated hour, and
// otherwise once, so that early equals late. A skipped time does not exist.
func (l *localClock) instants(wall int64) (early, late int64, exists bool) {
	if wall >= l.from && wall < l.to {
		return wall - l.offset, wall - l.offset, true
	}
	before, after := l.offsetAt(wall-Day), l.offsetAt(wall+Day)
	start, end := time.UnixMicro(wall - Day).In(l.zone).ZoneBounds()
	l.from, l.to, l.offset = start.UnixMicro()+Day, end.UnixMicro()-Day, before
	if end.IsZero() {
		l.to = math.MaxInt64
	}
	early, late = wall-before, wall-after
	switch earlyFits, lateFits := l.offsetAt(early) == before, l.offsetAt(late) == after; {
	case earlyFits && lateFits:
		return early, late, true
	case lateFits:
		return late, late, true
	default:
		return early, early, earlyFits
	}
}

func (l *localClock) offsetAt(instant int64) int64 {
	_, seconds := time.UnixMicro(instant).In(l.zone).Zone()
	return int64(seconds) * Second
}

// Placed is stamps as instants.
type Placed struct {
	Instants []int64 // Missing for a missing stamp, and for one that the clock skipped
	Skipped  []int   // the stamps that the clock skipped
	Repeated int     // how many lie in a repeated hour
}

// ordered reports whether no stamp is an hour or more before the one above it.
func (s Stamps) ordered() bool {
	for i := 1; i < len(s.Wall); i++ {
		if s.Wall[i] != Missing && s.Wall[i] <= s.Wall[i-1]-Hour && s.Wall[i-1] != Missing {
			return false
		}
	}
	return true
}

// Place turns stamps into instants, each by the offset that the clock had some
// time earlier. A stamp's own offset comes before the zone. Of a repeated hour,
// the second pass begins with a step back among ordered stamps, and also with
// a repeat if they should be distinct, as those of a series are.
func (s Stamps) Place(zone *time.Location, earlier int64, distinct bool) Placed {
	out, local := Placed{Instants: make([]int64, len(s.Wall))}, localClock{zone: zone}
	previous, secondPass, ordered := int64(Missing), false, distinct || s.ordered()
	for i, wall := range s.Wall {
		if out.Instants[i] = Missing; wall == Missing {
			continue
		}
		if s.Offset != nil && s.Offset[i] != noOffset {
			out.Instants[i] = wall - int64(s.Offset[i])*Second
			continue
		}
		early, late, exists := local.instants(wall - earlier)
		secondPass = early != late && ordered && (secondPass || wall < previous && previous-wall < late-early)
		switch {
		case !exists:
			out.Skipped = append(out.Skipped, i)
		case secondPass || distinct && wall == previous:
			out.Instants[i] = late + earlier
		default:
			out.Instants[i] = early + earlier
		}
		if previous = wall; early != late {
			out.Repeated++
		}
	}
	return out
}

// FirstBare returns the first stamp with no offset, or -1.
func (s Stamps) FirstBare() int {
	for i, wall := range s.Wall {
		if wall != Missing && (s.Offset == nil || s.Offset[i] == noOffset) {
			return i
		}
	}
	return -1
}

// ZoneOf chooses the zone of the stamps that have no offset: what the header
// or the preamble states, or else the user's, or else UTC. It reports whether
// anyone named it.
func (r Reader) ZoneOf(s Stamps, c cell.Column, preamble *time.Location) (zone *time.Location, named bool, err error) {
	bare := s.FirstBare()
	if bare < 0 {
		return time.UTC, true, nil
	}
	zone, firm := ZoneIn(c.Header)
	if zone == nil && preamble != nil {
		zone, firm = preamble, true
	}
	switch {
	case zone != nil && r.Zone != "" && firm:
		r.Note("the file says that its stamps are in %s; timezone only sets where days begin", zone)
		return zone, true, nil
	case r.Zone != "":
		zone, err = Zone(r.Zone)
		return zone, true, err
	case zone != nil:
		if zone != time.UTC {
			r.Note("the stamps are read in %s, as the file says", zone)
		}
		return zone, true, nil
	case s.Offset != nil:
		return nil, false, c.Errorf(bare, "has no offset, while other stamps have one; set timezone to say what it means")
	}
	r.Note("the stamps state no zone, and are read as UTC; timezone changes that")
	return time.UTC, false, nil
}
