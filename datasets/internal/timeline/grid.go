package timeline

import (
	"maps"
	"math"
	"slices"
	"time"

	"github.com/wattflow/wattflow/datasets/internal/clock"
	"github.com/wattflow/wattflow/internal/param"
)

// MaxSteps is the limit on a series' length.
const MaxSteps = 100_000_000

var usualSeconds = []int64{1, 2, 3, 4, 5, 6, 10, 15, 20, 30, 60, 120, 180, 240, 300, 360, 600, 720, 900, 1200, 1800, 3600, 7200, 10800, 14400, 21600, 43200, 86400}

// inWords writes microseconds as people do.
func inWords(micros int64) string {
	return param.FormatDuration(time.Duration(micros) * time.Microsecond)
}

// distances counts each distance between neighbours that differ.
func distances(times []int64) map[int64]int {
	counts, run := map[int64]int{}, 0
	for i := 1; i < len(times); i++ {
		distance := times[i] - times[i-1]
		if run++; i+1 == len(times) || times[i+1]-times[i] != distance {
			counts[distance], run = counts[distance]+run, 0
		}
	}
	delete(counts, 0)
	return counts
}

// usualStep returns the commonest distance between times, or 0 if there is
// none. Distances within a tenth of a round one count as that.
func usualStep(times []int64) int64 {
	exact, rounded, backward := distances(times), map[int64]int{}, 0
	for distance, count := range exact {
		if distance < 0 {
			backward += count
			delete(exact, distance)
		}
	}
	if 1000*backward > len(times) { // more than clock changes explain
		exact = distances(slices.Sorted(slices.Values(times)))
	}
	if len(exact) == 1 && len(times) > 3 {
		return slices.Collect(maps.Keys(exact))[0]
	}
	for distance, count := range exact {
		for _, seconds := range usualSeconds {
			if usual := seconds * clock.Second; 10*max(distance-usual, usual-distance) < usual {
				distance = usual
				break
			}
		}
		rounded[distance] += count
	}
	best := int64(0)
	for distance, count := range rounded {
		if count > rounded[best] || count == rounded[best] && distance < best {
			best = distance
		}
	}
	return best
}

// lay chooses the step and each record's length. Starts holds the stamps'
// instants on entry, and the records' starts on return.
func (l *Line) lay(in Input, usual int64) error {
	l.Step = finestStep(l.Starts, usual)
	stray := l.snap(in)
	if l.Uneven = stray >= 0; l.Uneven {
		if in.Step == 0 {
			return in.Column.Errorf(int(l.Records[stray]), "is off the %s steps of the other stamps; set step to average uneven readings, as in step: 15m", inWords(l.Step))
		}
		in.Note("the stamps are uneven; each reading holds until the next, and is averaged into steps of %s", inWords(in.Step))
		l.Step = in.Step
	}
	l.measure(usual)
	last := len(l.Starts) - 1
	if l.Start = l.Starts[0]; l.Uneven {
		_, offset := time.UnixMicro(l.Start).In(in.Zone).Zone()
		l.Start = clock.Floor(l.Start+int64(offset)*clock.Second, l.Step) - int64(offset)*clock.Second
	} else if longest := slices.Max(l.Lengths); longest > l.Step {
		in.Note("the steps vary from %s to %s; the series has the shortest, and a longer step's value holds throughout it", inWords(l.Step), inWords(longest))
	}
	steps := (l.Starts[last] + l.Lengths[last] - l.Start + l.Step - 1) / l.Step
	l.Len = int(min(steps, MaxSteps+1))
	return l.checkSpan(in)
}

// finestStep returns the usual step, or a part of it that some of the file uses.
func finestStep(sorted []int64, usual int64) int64 {
	step := usual
	for distance, count := range distances(sorted) {
		if distance < step && count >= 2 && usual%distance == 0 && usual/distance <= 12 {
			step = distance
		}
	}
	return step
}

// snap moves stamps that a logger wrote a little early or late onto the grid.
// It returns the first that is further off, or -1.
func (l *Line) snap(in Input) int {
	origin, tolerance := l.Starts[0], l.Step/10
	if !slices.ContainsFunc(l.Starts, func(t int64) bool { return (t-origin)%l.Step != 0 }) {
		return -1
	}
	for _, unit := range []int64{min(l.Step, clock.Hour), clock.Minute} {
		if near := clock.Round(origin, unit); max(near-origin, origin-near) <= tolerance {
			origin = near
			break
		}
	}
	furthest, previous := int64(0), int64(clock.Missing)
	for i, t := range l.Starts {
		near := origin + clock.Round(t-origin, l.Step)
		if furthest = max(furthest, near-t, t-near); furthest > tolerance || near == previous && t != l.Starts[i-1] {
			return i
		}
		previous = near
	}
	for i, t := range l.Starts {
		l.Starts[i] = origin + clock.Round(t-origin, l.Step)
	}
	in.Note("stamps were moved by up to %s, onto steps of %s", inWords(furthest), inWords(l.Step))
	return -1
}

// measure sets each record's length: to its neighbour if that is no further
// than usual, or if a run of rows has that longer step; otherwise a gap follows.
func (l *Line) measure(usual int64) {
	const shortestRun = 6
	times := slices.Compact(slices.Clone(l.Starts))
	if l.Ended {
		slices.Reverse(times)
	}
	distance := func(i int) int64 { return max(times[i+1]-times[i], times[i]-times[i+1]) }
	lengths, latest := make([]int64, len(times), len(l.Starts)), usual
	for i := 0; i < len(times)-1; {
		d, end := distance(i), i+1
		for end < len(times)-1 && distance(end) == d {
			end++
		}
		if d <= usual || end-i >= shortestRun && d <= max(4*usual, clock.Hour) || l.Uneven && d <= max(3*usual, l.Step) {
			latest = d
		}
		for ; i < end; i++ {
			lengths[i] = min(latest, d)
		}
	}
	if lengths[len(times)-1] = latest; l.Ended {
		slices.Reverse(lengths)
	}
	l.Lengths = lengths[:len(l.Starts)] // and now for each record, from the back so that nothing is overwritten
	for i, at := len(l.Starts)-1, len(times)-1; i > at; i-- {
		if l.Lengths[i] = lengths[at]; l.Starts[i] != l.Starts[i-1] {
			at--
		}
	}
	for i := 0; i < len(l.Starts) && l.Ended; i++ {
		l.Starts[i] -= l.Lengths[i]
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

// Spread returns each step's value, given each record's in the order of
// Records. Steps that no record covers get the value absent.
func (l *Line) Spread(values []float64, absent float64) []float64 {
	if l.Uneven {
		return l.average(values, absent)
	}
	out := slices.Repeat([]float64{absent}, l.Len)
	for i, value := range values {
		first := (l.Starts[i] - l.Start) / l.Step
		for step := first; step < first+l.Lengths[i]/l.Step; step++ {
			out[step] = value
		}
	}
	return out
}

// average gives each step the mean of the readings over it, if they cover half of it.
func (l *Line) average(values []float64, absent float64) []float64 {
	sums, covered := make([]float64, l.Len), make([]int64, l.Len)
	for i, value := range values {
		if math.IsNaN(value) || i > 0 && l.Starts[i] == l.Starts[i-1] {
			continue
		}
		from := l.Starts[i] - l.Start
		for to := from + l.Lengths[i]; from < to; {
			step := from / l.Step
			overlap := min(to, (step+1)*l.Step) - from
			sums[step] += value * float64(overlap)
			covered[step], from = covered[step]+overlap, from+overlap
		}
	}
	for step := range sums {
		switch {
		case absent == 0:
			sums[step] /= float64(l.Step)
		case 2*covered[step] < l.Step:
			sums[step] = math.NaN()
		default:
			sums[step] /= float64(covered[step])
		}
	}
	return sums
}
