package timeline

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/wattflow/wattflow/datasets/internal/clock"
	"github.com/wattflow/wattflow/internal/base/param"
)

// MaxSteps is the limit on a series' length.
const MaxSteps = 100_000_000

var usualSeconds = []int64{1, 2, 3, 4, 5, 6, 10, 15, 20, 30, 60, 120, 180, 240, 300, 360, 600, 720, 900, 1200, 1800, 3600, 7200, 10800, 14400, 21600, 43200, 86400}

// inWords writes microseconds as people do.
func inWords(micros int64) string {
	return param.FormatDuration(time.Duration(micros) * time.Microsecond)
}

// stepsOf returns the commonest distance between times, or 0 if there is none,
// and the shortest part of it that some of them use. Distances within a tenth
// of a round one count as that.
func stepsOf(times []int64) (usual, finest int64) {
	if !slices.IsSorted(times) {
		times = slices.Clone(times)
		slices.Sort(times)
	}
	exact, rounded := map[int64]int{}, map[int64]int{}
	for i, run := 1, 1; i < len(times); i, run = i+1, run+1 {
		if distance := times[i] - times[i-1]; i+1 == len(times) || times[i+1]-times[i] != distance {
			exact[distance], run = exact[distance]+run, 0
		}
	}
	delete(exact, 0)
	for distance, count := range exact {
		at := slices.IndexFunc(usualSeconds, func(s int64) bool { return 10*max(distance-s*clock.Second, s*clock.Second-distance) < s*clock.Second })
		if at >= 0 && (len(exact) > 1 || len(times) <= 3) {
			distance = usualSeconds[at] * clock.Second
		}
		if rounded[distance] += count; rounded[distance] > rounded[usual] || rounded[distance] == rounded[usual] && distance < usual {
			usual = distance
		}
	}
	finest = usual
	for distance, count := range exact {
		if distance < finest && count >= 2 && usual%distance == 0 && usual/distance <= 12 {
			finest = distance
		}
	}
	return usual, finest
}

// lay chooses the step and each record's length. Starts holds the stamps'
// instants on entry, and the records' starts on return.
func (l *Line) lay(in Input) error {
	usual, finest := stepsOf(l.Starts)
	usual, l.Step = cmp.Or(usual, l.Step), cmp.Or(finest, l.Step)
	stray, last := -1, len(l.Starts)-1
	if l.Lengths = l.statedLengths(in, usual); l.Lengths == nil {
		stray = l.snap(in)
		l.measure(usual, stray >= 0, in.Step)
	} else if l.Step = l.commonStep(); l.Step < min(clock.Minute, usual) {
		stray, l.Step = min(1, last), usual
	}
	if l.Stamps = l.Starts; l.Side != Start {
		l.Starts = make([]int64, len(l.Stamps))
	}
	for i, stamp := range l.Stamps {
		switch l.Side {
		case End:
			l.Starts[i] = stamp - l.Lengths[i]
		case Middle:
			l.Stamps[i], l.Starts[i] = stamp+in.Delay, stamp+in.Delay-l.Step/2
		}
	}
	if l.Start = l.Starts[0]; stray >= 0 {
		if in.Step == 0 {
			return in.Column.Errorf(int(l.Records[stray]), "is off the %s steps of the other stamps; set step to average uneven readings, as in step: 15m", inWords(l.Step))
		}
		in.Note("the stamps are uneven, and the readings are averaged into steps of %s", inWords(in.Step))
		_, offset := time.UnixMicro(l.Start).In(in.Zone).Zone()
		l.Step, l.Start = in.Step, clock.Floor(l.Start+int64(offset)*clock.Second, in.Step)-int64(offset)*clock.Second
	} else if longest := slices.Max(l.Lengths); longest > l.Step {
		in.Note("the steps vary from %s to %s; the series has the shortest, and a longer step's value holds throughout it", inWords(l.Step), inWords(longest))
	}
	if l.Lengths[last] == 0 {
		l.Lengths[last] = l.Step - (l.Starts[last]-l.Start)%l.Step
	}
	l.Len = int(min((l.Starts[last]+l.Lengths[last]-l.Start+l.Step-1)/l.Step, MaxSteps+1))
	return l.checkSpan(in)
}

// statedLengths returns how long each record holds by its own end, or until
// the next one; the last may be 0 for unknown. It returns nil if they are just the
// usual step, or if most rows would overlap, so that the ends are about something else.
func (l *Line) statedLengths(in Input, usual int64) []int64 {
	if in.Lengths == nil && !in.Held || l.Side != Start {
		return nil
	}
	lengths, overlaps, unusual := make([]int64, len(l.Starts)), 0, false
	for i, record := range l.Records {
		if in.Lengths != nil {
			lengths[i] = in.Lengths[record]
		}
		if i+1 < len(lengths) {
			switch room := l.Starts[i+1] - l.Starts[i]; {
			case lengths[i] > room && in.Lengths[l.Records[i+1]] > 0 && lengths[i] > room+in.Lengths[l.Records[i+1]]: // the next row is an exception within this one
				lengths[i] = room
			case lengths[i] > room:
				lengths[i], overlaps = room, overlaps+1
			case in.Held:
				lengths[i] = room
			case lengths[i] == 0:
				lengths[i] = min(room, usual)
			}
		} else if i > 0 && in.Lengths != nil && lengths[i] == 0 && lengths[i-1] >= 28*clock.Day { // a tariff that is still in force
			lengths[i] = 366 * clock.Day
			in.Note("the last row has no end, and is taken to hold for a year")
		}
		unusual = unusual || lengths[i] > 0 && max(lengths[i]-usual, usual-lengths[i]) > min(usual/10, clock.Minute)
	}
	if !unusual || 2*overlaps >= len(lengths) {
		return nil
	}
	return lengths
}

// commonStep returns the longest part of an hour on which all records start and end.
func (l *Line) commonStep() int64 {
	step := clock.Hour
	for i, start := range l.Starts {
		for _, rest := range [2]int64{max(start, -start), l.Lengths[i]} {
			for rest != 0 {
				step, rest = rest, step%rest
			}
		}
	}
	return step
}

// snap moves stamps that a logger wrote a little early or late onto the grid.
// It returns the first that is further off, or -1.
func (l *Line) snap(in Input) int {
	origin, tolerance := l.Starts[0], l.Step/10
	onGrid := true
	for i := 1; i < len(l.Starts) && onGrid; i++ {
		distance := l.Starts[i] - l.Starts[i-1]
		onGrid = distance == l.Step || distance%l.Step == 0 // a division takes longer than reading a stamp
	}
	if onGrid {
		return -1
	}
	for _, unit := range []int64{min(l.Step, clock.Hour), clock.Minute} {
		if near := clock.Round(origin, unit); max(near-origin, origin-near) <= tolerance {
			origin = near
			break
		}
	}
	furthest, snapped := int64(0), make([]int64, len(l.Starts))
	for i, t := range l.Starts {
		snapped[i] = origin + clock.Round(t-origin, l.Step)
		if furthest = max(furthest, snapped[i]-t, t-snapped[i]); furthest > tolerance || i > 0 && snapped[i] == snapped[i-1] {
			return i
		}
	}
	l.Starts = snapped
	in.Note("stamps were moved by up to %s, onto steps of %s", inWords(furthest), inWords(l.Step))
	return -1
}

// measure sets each record's length: to its neighbour if that is no further
// than usual, or if a run of rows has that longer step; otherwise a gap follows.
func (l *Line) measure(usual int64, uneven bool, usersStep int64) {
	const shortestRun = 6
	times, latest := l.Starts, usual
	if l.Side == End {
		times = slices.Clone(times)
		slices.Reverse(times)
	}
	distance := func(i int) int64 { return max(times[i+1]-times[i], times[i]-times[i+1]) }
	l.Lengths = make([]int64, len(times))
	for i := 0; i < len(times)-1; {
		d, end := distance(i), i+1
		for end < len(times)-1 && distance(end) == d {
			end++
		}
		if d <= usual || end-i >= shortestRun && d <= max(4*usual, clock.Hour) || uneven && d <= max(3*usual, usersStep) {
			latest = d
		}
		for ; i < end; i++ {
			l.Lengths[i] = min(latest, d)
		}
	}
	if l.Lengths[len(times)-1] = latest; l.Side == End {
		slices.Reverse(l.Lengths)
	}
}

// checkSpan refuses a series that is nearly all gap, as a mistyped year makes it.
func (l *Line) checkSpan(in Input) error {
	widest, covered := 0, l.Lengths[0]
	gap := func(i int) int64 { return l.Starts[i] - l.Starts[max(i-1, 0)] }
	for i := 1; i < len(l.Starts); i++ {
		if covered += l.Lengths[i]; gap(i) > gap(widest) {
			widest = i
		}
	}
	record, empty := int(l.Records[widest]), int64(l.Len)-covered/l.Step
	switch {
	case empty > 1_000_000+100*int64(len(l.Starts)) || gap(widest) > 300*clock.Day && gap(widest) > 10*covered:
		return in.Column.Errorf(record, "comes %s after the stamp before it, which leaves a series of %s steps nearly empty; check the dates",
			inWords(gap(widest)), inWords(l.Step))
	case l.Len > MaxSteps:
		return in.Column.Errorf(record, "is in a series of more than the limit of %d steps", MaxSteps)
	}
	return nil
}

// Spread returns each step's mean, given each record's value in the order of
// Records, or NaN if less than half of the step is known. Time that no record
// covers is unknown, or zero if absentIsZero.
func (l *Line) Spread(values []float64, absentIsZero bool) []float64 {
	if len(values) == l.Len && slices.Min(l.Lengths) == l.Step { // a record for each step
		return values
	}
	sums, known := make([]float64, l.Len), make([]int64, l.Len)
	if absentIsZero {
		known = slices.Repeat([]int64{l.Step}, l.Len)
	}
	for i, value := range values {
		from := l.Starts[i] - l.Start
		for step, to := from/l.Step, from+l.Lengths[i]; from < to; step++ {
			overlap := min(to, (step+1)*l.Step) - from
			if from += overlap; absentIsZero {
				known[step] -= overlap
			}
			if !math.IsNaN(value) {
				sums[step] += value * (float64(overlap) / float64(l.Step))
				known[step] += overlap
			}
		}
	}
	for step := range sums {
		if sums[step] *= float64(l.Step) / float64(known[step]); 2*known[step] < l.Step {
			sums[step] = math.NaN()
		}
	}
	return sums
}
