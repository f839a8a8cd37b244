package series

import (
	"math"
	"slices"

	"github.com/wattflow/wattflow/datasets/internal/cell"
	"github.com/wattflow/wattflow/datasets/internal/clock"
	"github.com/wattflow/wattflow/datasets/internal/timeline"
)

// counterWords name a running total, though some name a sum over inverters or phases too.
var counterWords = cell.Set("total cumulative cumulated accumulated counter lifetime today reading index zählerstand zaehlerstand meterstand")

// looksLikeCounter reports whether readings, apart from zeros, rise far more often or far more than they fall.
// A few rises prove nothing, unless they are small beside the level or the header says so too.
func looksLikeCounter(v *readings, header string) bool {
	const longestMorning = 8 * clock.Hour
	counts := slices.DeleteFunc(slices.Clone(v.values), func(value float64) bool { return !(value > 0) })
	if len(counts) == 0 {
		return false
	}
	rises, falls, gentleFalls, risen, first, last := 0, 0, 0, 0.0, counts[0], counts[len(counts)-1]
	for i, count := range counts[1:] {
		if count > counts[i] {
			rises, risen = rises+1, risen+count-counts[i]
		} else if count < counts[i] {
			if falls++; count > counts[i]/2 && count < 0.99*counts[i] { // neither a restart nor a slip
				gentleFalls++
			}
		}
	}
	climbs, named := last-first > 0.8*risen, cell.HasAny(cell.Words(header), counterWords)
	if rises < 4 {
		return climbs && first > 0.9*last || named && (climbs || rises+falls == 0)
	}
	// A morning's sun only rises too, but from nothing.
	morning := first <= last/2 && int64(v.line.Len)*v.line.Step <= 14*clock.Hour && int64(len(counts))*v.line.Step <= longestMorning
	return (rises >= 3*falls && rises >= 10*gentleFalls || climbs) && (named || !morning)
}

// restartsOften reports whether a counter, such as that of a day or a charging session, seldom goes on where it was after a fall.
func restartsOften(counts []float64) bool {
	counts = slices.Compact(slices.DeleteFunc(slices.Clone(counts), math.IsNaN))
	falls, restarts := 0, 0
	for i := 1; i+1 < len(counts); i++ {
		if level, then := counts[i-1], counts[i+1]; counts[i] <= level/2 {
			isLevel := func(later float64) bool { return math.Abs(later-level) < 0.01*level }
			strays := counts[i] > 0 && slices.ContainsFunc(counts[i+1:min(i+4, len(counts))], isLevel)
			if falls++; !strays && (then < 0.99*level || then > 1.2*level) {
				restarts++
			}
		}
	}
	return restarts > 0 && 4*restarts >= falls
}

// trusted returns the readings of a counter that are no excursion. An
// excursion, such as the zeros of a sleeping inverter, ends with the counter
// going on where it was: at its next change, or plainly so a few readings later.
// In a counter that restarts, it is brief. Readings seconds apart show only its resolution.
func trusted(v *readings, restarting bool) (kept []int) {
	const brief = 3 * clock.Hour
	for i, next := 0, 0; i < len(v.values); i++ {
		count := v.values[i]
		for next < len(v.values) && (next <= i || math.IsNaN(v.values[next]) || v.values[next] == count) {
			next++
		}
		if len(kept) > 0 {
			last := kept[len(kept)-1]
			level, later := v.values[last], v.values[min(next, len(v.values)-1):min(next+4, len(v.values))]
			resumes := func(then, nearer float64) bool {
				return then >= 0.99*level && nearer*math.Abs(then-level) < math.Abs(then-count)
			}
			if restarting && count > level { // a later day passes the same level again
				later = later[:1]
			}
			lasting := restarting && v.line.Stamps[min(next, len(v.values)-1)]-v.line.Stamps[i] >= brief
			if level > 0 && !lasting && (resumes(later[0], 1) || slices.ContainsFunc(later, func(then float64) bool { return resumes(then, 20) })) ||
				v.line.Stamps[i]-v.line.Stamps[last] < min(clock.Minute, v.line.Step/2) {
				continue
			}
		}
		if !math.IsNaN(count) {
			kept = append(kept, i)
		}
	}
	return kept
}

// difference turns a counter into the energy between each two readings, however far apart they are.
func (r *reader) difference(c candidate, v *readings, solar bool) {
	const night = 6 * clock.Hour
	const margin, leap = 5, 100 // a rise is plausible up to margin times the fastest, and none from leap times
	restarting := restartsOften(v.values)
	kept, counts, old := trusted(v, restarting), v.values, v.line
	for !solar && len(kept) > 1 && counts[kept[len(kept)-1]] == 0 && counts[kept[0]] > 0 { // only an inverter sleeps
		kept = kept[:len(kept)-1]
	}
	steps := func(k int) float64 {
		return max(1, float64(old.Stamps[kept[k]]-old.Stamps[kept[k-1]])/float64(old.Step))
	}
	fastest, second, fastestAt, daily := 0.0, 0.0, 0, 0.0
	for k := 1; k < len(kept); k++ {
		if from := counts[kept[k-1]]; from > 0 || restarting && !solar {
			rise := max(counts[kept[k]]-from, 0)
			if second = max(second, min(fastest, rise/steps(k))); rise/steps(k) > fastest {
				fastest, fastestAt = rise/steps(k), k
			}
			daily += rise * float64(clock.Day) / float64(int64(old.Len)*old.Step)
		}
	}
	// One rise that dwarfs all others, and is a good part of the total, comes from a stray reading or another meter.
	if second > 0 && fastest > leap*second && counts[kept[fastestAt]] > 1.1*counts[kept[fastestAt-1]] {
		fastest = second
	}
	line := &timeline.Line{Start: old.Start, Step: old.Step, Len: old.Len}
	v.line, v.values = line, nil
	add := func(k int, from, to int64, amount float64) {
		line.Records, line.Starts, line.Lengths = append(line.Records, old.Records[kept[k]]), append(line.Starts, from), append(line.Lengths, to-from)
		v.values = append(v.values, amount)
	}
	level, restarts, leaps := counts[kept[0]], 0, 0
	for k := 1; k < len(kept); k++ {
		count, plausible := counts[kept[k]], margin*fastest*steps(k)
		from, to := old.Stamps[kept[k-1]], old.Stamps[kept[k]]
		amount := count - level
		switch {
		case level == 0 && solar && fastest > 0 && amount > leap*fastest*steps(k): // it woke up, and shows its total
			amount = 0
		case amount > plausible && (level == 0 || fastest > 0):
			amount, leaps = math.NaN(), leaps+1
		case amount >= 0:
		case count > level/2 && -amount <= fastest: // it slipped back
			amount, count = 0, level
		case level > 2*daily && to-from < night && (k == 1 || level > counts[kept[k-2]]) && count+roomAbove(level) <= 2*fastest*steps(k):
			amount, restarts = count+roomAbove(level), restarts+1 // it rolled over while it ran, and is no total of one day
		case count == 0 && !solar && k > 1 && level > counts[kept[k-2]]: // it was running, and the restart hides how far it got
			amount, restarts = math.NaN(), restarts+1
		case count <= level/2 && count <= plausible:
			amount, restarts = count, restarts+1
		default: // another meter, from a total of its own
			amount, leaps = math.NaN(), leaps+1
		}
		if solar && to-from >= max(night, 2*old.Step) && amount <= fastest { // the little that a night shows came at dawn
			add(k, from, to-old.Step, 0)
			from = to - old.Step
		}
		add(k, from, to, amount)
		level = count
	}
	r.Note("%s is read as a counter, which starts again %s, with %s read as missing and %s left out as empty or stray; energy is spread evenly between readings",
		cell.Quote(c.name), cell.Count(restarts, "time"), cell.Count(leaps, "leap"), cell.Count(len(counts)-len(kept), "reading"))
}

// roomAbove returns how far a counter is from the next end of a register: of decimal digits, or of 16 or 32 bits.
func roomAbove(count float64) float64 {
	room := math.Inf(1)
	for _, end := range []float64{1, 1 << 16, 1 << 31, 1 << 32} {
		room = min(room, end*math.Pow(10, math.Floor(math.Log10(count/end))+1)-count) // at any gain
	}
	return room
}
