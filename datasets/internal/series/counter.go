package series

import (
	"math"
	"slices"

	"github.com/wattflow/wattflow/datasets/internal/cell"
	"github.com/wattflow/wattflow/datasets/internal/clock"
	"github.com/wattflow/wattflow/datasets/internal/timeline"
)

// looksLikeCounter reports whether readings, apart from zeros, rise far more often or far more than they fall.
func looksLikeCounter(v *readings) bool {
	counts := slices.DeleteFunc(slices.Clone(v.values), func(value float64) bool { return !(value > 0) })
	rises, falls, risen := 0, 0, 0.0
	for i := 1; i < len(counts); i++ {
		if counts[i] > counts[i-1] {
			rises, risen = rises+1, risen+counts[i]-counts[i-1]
		} else if counts[i] < counts[i-1] {
			falls++
		}
	}
	if rises < 4 {
		return false
	}
	// A morning's sun only rises too, but from nothing.
	first, last := counts[0], counts[len(counts)-1]
	return (rises >= 3*falls || last-first > 0.8*risen) && (int64(v.line.Len)*v.line.Step > 14*clock.Hour || first > last/2)
}

// trusted returns the readings of a counter that are no excursion. An
// excursion, such as the zeros of a sleeping inverter, ends with the counter
// going on where it was: at its next change, or plainly so a few readings later.
// Readings seconds apart show only its resolution.
func trusted(v *readings) (kept []int) {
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
			if level > 0 && (resumes(later[0], 1) || slices.ContainsFunc(later, func(then float64) bool { return resumes(then, 20) })) ||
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
	const night, margin = 6 * clock.Hour, 5 // a rise is plausible up to margin times the fastest
	kept, counts, old := trusted(v), v.values, v.line
	steps := func(k int) float64 {
		return max(1, float64(old.Stamps[kept[k]]-old.Stamps[kept[k-1]])/float64(old.Step))
	}
	fastest, daily := 0.0, 0.0
	for k := 1; k < len(kept); k++ {
		if from := counts[kept[k-1]]; from > 0 {
			fastest = max(fastest, (counts[kept[k]]-from)/steps(k))
			daily += max(counts[kept[k]]-from, 0) * float64(clock.Day) / float64(int64(old.Len)*old.Step)
		}
	}
	line := &timeline.Line{Start: old.Start, Step: old.Step, Len: old.Len}
	v.line, v.values = line, nil
	add := func(k int, from, to int64, amount float64) {
		line.Records, line.Starts, line.Lengths = append(line.Records, old.Records[kept[k]]), append(line.Starts, from), append(line.Lengths, to-from)
		v.values = append(v.values, amount)
	}
	level, restarts := counts[kept[0]], 0
	for k := 1; k < len(kept); k++ {
		count, plausible := counts[kept[k]], margin*fastest*steps(k)
		from, to := old.Stamps[kept[k-1]], old.Stamps[kept[k]]
		amount := count - level
		switch {
		case level == 0 && fastest > 0 && amount > plausible: // it woke up, and shows its total
			amount = 0
		case amount >= 0:
		case count > level/2 && -amount <= fastest: // it slipped back
			amount, count = 0, level
		case level > 2*daily && to-from < night && (k == 1 || level > counts[kept[k-2]]) && count+roomAbove(level) <= 2*fastest*steps(k):
			amount, restarts = count+roomAbove(level), restarts+1 // it rolled over while it ran, and is no total of one day
		case count <= level/2 && count <= plausible:
			amount, restarts = count, restarts+1
		default: // another meter, from a total of its own
			amount = math.NaN()
		}
		if solar && to-from >= max(night, 2*old.Step) && amount <= fastest { // the little that a night shows came at dawn
			add(k, from, to-old.Step, 0)
			from = to - old.Step
		}
		add(k, from, to, amount)
		level = count
	}
	r.Note("%s is read as a counter, which starts again %s, with %s left out as empty or stray; energy is spread evenly between readings",
		cell.Quote(c.name), cell.Count(restarts, "time"), cell.Count(len(counts)-len(kept), "reading"))
}

// roomAbove returns how far a counter is from the next end of a register: of decimal digits, or of 16 or 32 bits.
func roomAbove(count float64) float64 {
	room := math.Inf(1)
	for _, end := range []float64{1, 1 << 16, 1 << 31, 1 << 32} {
		room = min(room, end*math.Pow(10, math.Floor(math.Log10(count/end))+1)-count) // at any gain
	}
	return room
}
