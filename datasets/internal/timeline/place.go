// Package timeline lays a column of stamps on a regular grid of instants.
package timeline

import (
	"cmp"
	"slices"
	"time"

	"github.com/wattflow/wattflow/datasets/internal/cell"
	"github.com/wattflow/wattflow/datasets/internal/clock"
)

// Side is the part of its step that a stamp marks, as the option stamp names it.
type Side string

// The sides. A reading at an instant stands for the step that has it in the Middle.
const (
	Unstated Side = ""
	Start    Side = "start"
	Middle   Side = "middle"
	End      Side = "end"
)

// Input is the stamps of one series, in the file's order.
type Input struct {
	Stamps clock.Stamps
	Column cell.Column // for messages
	Zone   *time.Location
	Named  bool // someone named the zone
	Side   Side
	Step   int64 // the user's, or 0
	Delay  int64 // from a stamp to its reading
	// Lengths is how long each record holds, where the file says so; 0 is unknown.
	Lengths []int64
	// Held means that a record holds until the next, as in a log of changes.
	Held    bool
	Typical bool // the stamps had no year
	Note    func(format string, args ...any)
}

// Line is where each record lies.
type Line struct {
	Start, Step int64
	Len         int
	Side        Side
	// Records lists one record for each time, in order. Each covers Lengths[i] from Starts[i].
	Records                 []int32
	Stamps, Starts, Lengths []int64
	Repeats                 []Repeat
	// Skipped lists the records at times that the zone's clock skips.
	Skipped []int32
}

// Repeat is a record whose time is that of Records[Of].
type Repeat struct{ Record, Of int32 }

// Build places the stamps, leaving out those that are missing.
func Build(in Input) (*Line, error) {
	records := inTimeOrder(in.Stamps.Wall)
	in.Stamps = in.Stamps.Pick(records)
	step, _ := stepsOf(in.Stamps.Wall)
	if step == 0 {
		if step = cmp.Or(in.Step, slices.Max(slices.Concat(in.Lengths, []int64{0}))); step == 0 || len(records) == 0 {
			return nil, in.Column.Errorf(max(in.Column.First(), 0), "is the only time of its series, and two are needed to tell the step; or set step")
		}
	}
	if step > 366*clock.Day {
		return nil, in.Column.Errorf(int(records[len(records)-1]), "is in a series whose steps are longer than a year; check the dates")
	}
	in.inferSide(step)
	in.joinYears(step)
	if err := in.checkForClockChanges(records, step); err != nil {
		return nil, err
	}
	placed := in.place(step)
	line := &Line{Step: step, Side: cmp.Or(in.Side, Start)}
	for _, i := range placed.Skipped {
		line.Skipped = append(line.Skipped, records[i])
	}
	if line.take(records, placed.Instants, in.Note); len(line.Records) == 0 {
		return nil, in.Column.Errorf(int(records[0]), "does not exist in %s", in.Zone)
	}
	return line, line.lay(in)
}

// inTimeOrder returns the records that have a stamp, turned round if the newest comes first.
func inTimeOrder(walls []int64) []int32 {
	records, rising := make([]int32, 0, len(walls)), 0
	for i, wall := range walls {
		if wall == clock.Missing {
			continue
		}
		if len(records) > 0 {
			rising += cmp.Compare(wall, walls[records[len(records)-1]])
		}
		records = append(records, int32(i))
	}
	if rising < 0 {
		slices.Reverse(records)
	}
	return records
}

// take lists the records by their instants.
func (l *Line) take(records []int32, instants []int64, note func(string, ...any)) {
	order := inTimeOrder(instants)
	byTime := func(a, b int32) int { return cmp.Or(cmp.Compare(instants[a], instants[b]), cmp.Compare(a, b)) }
	if !slices.IsSorted(instants) && !slices.IsSortedFunc(order, byTime) {
		slices.SortFunc(order, byTime)
		note("the rows were not in order of time, and were sorted")
	}
	l.Records, l.Starts = order[:0], make([]int64, 0, len(order))
	for _, i := range order {
		if last := len(l.Starts) - 1; last >= 0 && l.Starts[last] == instants[i] {
			l.Repeats = append(l.Repeats, Repeat{records[i], int32(last)})
		} else {
			l.Records, l.Starts = append(l.Records, records[i]), append(l.Starts, instants[i])
		}
	}
}

// inferSide sets an unstated side to End where the stamps themselves show that they close their steps.
func (in *Input) inferSide(step int64) {
	s := in.Stamps
	switch first, last := s.Wall[0], s.Wall[len(s.Wall)-1]; {
	case in.Side != Unstated:
	case s.Midnights[1] > 0 && s.Midnights[0] == 0 && first%clock.Day != 0,
		s.Offset == nil && step < clock.Hour && clock.Floor(first, clock.Day) == first-step && last%clock.Day == 0:
		in.Note("the days run from one step past midnight to midnight, so stamps are read as the ends of their steps; stamp: start changes that")
		in.Side = End
	}
}

// place turns the stamps into instants. Around a clock change, some loggers
// write a step's end on the clock of its start, so that spring has a 02:00.
func (in *Input) place(step int64) clock.Placed {
	asWritten := in.Stamps.Place(in.Zone, 0, true)
	if faults := faultsOf(asWritten); (in.Side == Unstated || in.Side == End) && faults > 0 && in.Zone != time.UTC {
		byStart := in.Stamps.Place(in.Zone, step, true)
		own := faultsOf(byStart)
		if own == 0 && in.Side == Unstated {
			in.Note("the clock changes fit only if stamps are the ends of their steps, so they are read that way")
			in.Side = End
		}
		if own < faults && in.Side == End {
			return byStart
		}
	}
	if in.Side == Unstated && in.Stamps.FirstBare() >= 0 {
		in.Note("stamps are read as the starts of their steps; stamp: end changes that")
	}
	return asWritten
}

// faultsOf counts stamps that do not exist, or that do not go forward in time.
func faultsOf(placed clock.Placed) int {
	faults, instants := len(placed.Skipped), placed.Instants
	for i := 1; i < len(instants); i++ {
		if instants[i] <= instants[i-1] && instants[i] != clock.Missing {
			faults++
		}
	}
	return faults
}

// checkForClockChanges refuses to read as UTC what plainly is a clock with
// summer time. The repeated hour is at night, where solar values agree, so
// nothing else would show the mistake.
func (in *Input) checkForClockChanges(records []int32, step int64) error {
	if in.Named || in.Typical || step > clock.Hour {
		return nil
	}
	var repeat error
	for i, walls := 1, in.Stamps.Wall; i < len(walls); i++ {
		switch jump := walls[i] - walls[i-1]; {
		case (jump == step-clock.Hour || jump == 0) && clocksChangeAt(walls[i]):
			repeat = in.Column.Errorf(int(records[i]), "repeats an hour, as a clock does when summer time ends; set timezone to the site's zone, such as Europe/Berlin")
		case jump <= 0:
			return nil
		case jump == step+clock.Hour && clocksChangeAt(walls[i]):
			in.Note("an hour is missing before %s, as on a clock that goes to summer time; if the stamps are local, set timezone", in.Column.At(int(records[i])))
		}
	}
	return repeat
}

func clocksChangeAt(wall int64) bool {
	t := time.UnixMicro(wall).UTC()
	return t.Weekday() == time.Sunday && t.Hour() >= 1 && t.Hour() <= 4 &&
		slices.Contains([]time.Month{time.March, time.April, time.September, time.October, time.November}, t.Month())
}

// joinYears puts a typical year, whose months come from different years, into one.
func (in *Input) joinYears(step int64) {
	shift := int64(0)
	if in.Side == End {
		shift = step
	}
	if in.Typical {
		in.Note("the stamps have no year, and are dated %d; year changes that", clock.TypicalYear)
	} else if in.Typical = isStitched(in.Stamps.Wall, shift); in.Typical {
		in.Note("the months come from different years, and are joined as a typical year dated %d; year changes that", clock.TypicalYear)
		for i, wall := range in.Stamps.Wall {
			t := time.UnixMicro(wall - shift).UTC()
			midnight, exists := clock.Date(clock.TypicalYear, int(t.Month()), t.Day())
			if in.Stamps.Wall[i] = midnight + wall - clock.Floor(wall-shift, clock.Day); !exists {
				in.Stamps.Wall[i] = clock.Missing
				in.Note("29 February is left out of the typical year")
			}
		}
	}
	if standard := clock.Standard(in.Zone, clock.TypicalYear); in.Typical && standard.String() != in.Zone.String() {
		in.Zone = standard
		in.Note("a typical year has no summer time, so its stamps are read in %s", standard)
	}
}

// isStitched reports whether each month comes from one year, and the years do not follow on.
func isStitched(walls []int64, shift int64) bool {
	leaps := false
	for i := 1; i < len(walls) && !leaps; i++ {
		leaps = max(walls[i]-walls[i-1], walls[i-1]-walls[i]) > 300*clock.Day
	}
	if !leaps {
		return false
	}
	years, serials := map[time.Month]int{}, []int{}
	for _, wall := range walls {
		year, month, _ := time.UnixMicro(wall - shift).UTC().Date()
		if known, seen := years[month]; !seen {
			years[month], serials = year, append(serials, year*12+int(month))
		} else if known != year {
			return false
		}
	}
	return slices.Max(serials)-slices.Min(serials) >= len(serials) && (len(serials) > 2 || (serials[1]-serials[0]-1)%12 == 0)
}
