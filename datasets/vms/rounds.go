package vms

import (
	"cmp"
	"fmt"
	"math"
	"time"

	"github.com/wattflow/wattflow/internal/base/param"
)

// Rounds is a load cut into rounds of one length.
type Rounds struct {
	Start  time.Time
	Length time.Duration
	Names  []string
	// Values[q][round][vm] is a quantity's mean over the part of the round in
	// which the VM runs, or for Memory its peak. It is NaN if the VM is off or
	// the value unknown, and Values[q] is nil if no VM states q.
	Values [quantities][][]float64
}

// Count returns the number of rounds.
func (r *Rounds) Count() int { return len(r.Values[CPU]) }

// Time returns the start of a round.
func (r *Rounds) Time(round int) time.Time { return r.Start.Add(time.Duration(round) * r.Length) }

// maxCells keeps a stray time stamp or a tiny round from filling the memory.
const maxCells = 20_000_000

// Rounds cuts the load into rounds, from its first sample. A last round that
// the load covers less than half of is left out. The length must be at least 1 µs.
func (l Load) Rounds(length time.Duration, note func(string)) (*Rounds, error) {
	width := length.Microseconds()
	first, last, finest := int64(math.MaxInt64), int64(math.MinInt64), int64(math.MaxInt64)
	for _, v := range l.vms {
		step := cmp.Or(v.step, width)
		first, last, finest = min(first, v.samples[0].at), max(last, v.samples[len(v.samples)-1].at+step), min(finest, step)
	}
	r := &Rounds{Start: time.UnixMicro(first).UTC(), Length: length}
	count := (last - first + width/2) / width
	period := fmt.Sprintf("the load runs from %s to %s", r.Start.Format(time.RFC3339), time.UnixMicro(last).UTC().Format(time.RFC3339))
	switch {
	case count == 0:
		return nil, fmt.Errorf("%s, which is less than one round of %s", period, param.FormatDuration(length))
	case count > maxCells/int64(len(l.vms)) || count > math.MaxInt64/int64(length):
		return nil, fmt.Errorf("%s: %d rounds of %s for %d VMs are too many; check its time stamps, or lengthen the round",
			period, count, param.FormatDuration(length), len(l.vms))
	}
	if over := last - first - count*width; over != 0 {
		note(fmt.Sprintf("%s, which is taken as %d whole rounds of %s", period, count, param.FormatDuration(length)))
	}
	if width < finest {
		note("a round is shorter than the load's step, so each sample lasts for several rounds")
	}
	for _, v := range l.vms {
		r.Names = append(r.Names, v.name)
	}
	for q := range quantities {
		if l.has[q] {
			r.Values[q] = l.cut(q, first, width, int(count))
		}
	}
	return r, nil
}

func (l Load) cut(q Quantity, first, width int64, count int) [][]float64 {
	values := make([][]float64, count)
	for round := range values {
		values[round] = make([]float64, len(l.vms))
	}
	covered := make([]int64, count)
	for j, v := range l.vms {
		clear(covered)
		v.step = cmp.Or(v.step, width)
		for i, s := range v.samples {
			from, to := s.at-first, v.end(i, l.maxGap)-first
			for round := from / width; round < int64(count) && round*width < to && !math.IsNaN(s.values[q]); round++ {
				overlap := min(to, (round+1)*width) - max(from, round*width)
				covered[round] += overlap
				if cell := &values[round][j]; q == Memory {
					*cell = max(*cell, s.values[q])
				} else {
					*cell += (s.values[q] - *cell) * (float64(overlap) / float64(covered[round]))
				}
			}
		}
		for round := range covered {
			if covered[round] == 0 {
				values[round][j] = math.NaN()
			}
		}
	}
	return values
}
