package series

import (
	"math"
	"slices"

	"github.com/wattflow/wattflow/datasets/internal/cell"
	"github.com/wattflow/wattflow/datasets/internal/clock"
)

// amounts makes sure that each reading of energy is that of its own record.
func (r *reader) amounts(c candidate, v readings) error {
	if r.Readings == "" && looksLikeCounter(v) {
		return r.table.Sheet.Errorf("%s only rises or starts again, like a meter's running total; set readings: counter, or readings: per-step if each value is one step's energy",
			cell.Quote(c.name))
	}
	if r.Readings == "counter" {
		r.difference(c, v)
	}
	return nil
}

func looksLikeCounter(v readings) bool {
	rises, resets, previous := 0, 0, math.NaN()
	for _, value := range v.values {
		switch {
		case value > previous:
			rises++
		case value < previous && value > previous/10:
			return false
		case value < previous:
			resets++
		}
		if !math.IsNaN(value) {
			previous = value
		}
	}
	// A morning's sun only rises too, but from nothing.
	known := slices.IndexFunc(v.values, func(value float64) bool { return !math.IsNaN(value) })
	return rises >= 4*(resets+1) && (int64(v.line.Len)*v.line.Step > 14*clock.Hour || v.values[known] > previous/2)
}

// difference turns a counter, read at each stamp, into the amount of each record.
func (r *reader) difference(c candidate, v readings) {
	line, counts, resets := v.line, slices.Clone(v.values), 0
	for first := 0; first < len(counts); {
		end := first + 1
		for end < len(counts) && line.Starts[end] == line.Starts[first] {
			end++
		}
		from, to := first, end
		if line.Ended {
			from, to = first-1, first
		}
		amount := math.NaN()
		if from >= 0 && to < len(counts) && line.Starts[from]+line.Lengths[from] == line.Starts[to] {
			if amount = counts[to] - counts[from]; amount < 0 {
				amount, resets = counts[to], resets+1
			}
			if counts[to] < counts[from] && counts[to] > counts[from]/10 || counts[from] == 0 && from > 0 && counts[from-1] > 0 && counts[to] >= counts[from-1] {
				amount = math.NaN() // a slip of the logger, not a new start
			}
		}
		for ; first < end; first++ {
			v.values[first] = amount
		}
	}
	r.Note("%s is read as a counter, which starts again %s", cell.Quote(c.name), cell.Count(resets, "time"))
}
