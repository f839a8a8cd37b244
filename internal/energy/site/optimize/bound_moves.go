package optimize

import (
	"math"
	"slices"
	"time"

	"github.com/wattflow/wattflow/internal/energy/site"
)

// The search for a water level ends when all but this share of the work is placed, or after some tries.
const levelTolerance, levelTries = 1e-10, 60

// mixture is a task's fractional schedule: its power by step if it can be paused, and else its shares of some starts.
type mixture struct {
	*site.Task
	powers []stepPower
	starts []startShare
}

type stepPower struct {
	Step int
	KW   float64
}

type startShare struct {
	Start time.Duration
	Share float64
}

// shiftStarts moves as much of each dearer start to the cheapest as pays: pairwise Frank-Wolfe
// steps (Lacoste-Julien and Jaggi, 2015).
func (s *priceSearch) shiftStarts(m *mixture) {
	cheapest := s.cheapestStart(m.Task, s.workPrices)
	to := slices.IndexFunc(m.starts, func(a startShare) bool { return a.Start == cheapest })
	if to < 0 {
		to, m.starts = len(m.starts), append(m.starts, startShare{Start: cheapest})
	}
	for i := range m.starts {
		if i == to {
			continue
		}
		from := &m.starts[i]
		s.addSpan(s.move, site.SpanFrom(cheapest, m.Work), s.power(m.Task))
		s.addSpan(s.move, site.SpanFrom(from.Start, m.Work), -s.power(m.Task))
		first, end := s.StepAt(min(cheapest, from.Start)), s.StepsTo(max(cheapest, from.Start)+m.Work)
		gain, size := 0.0, 0.0
		for k := first; k < end; k++ {
			gain -= s.move[k] * s.workPrices[k]
			size += s.move[k] * s.move[k]
		}
		if gain > 0 {
			share := min(from.Share, gain/(workCurvature*s.penalty*size))
			from.Share -= share
			m.starts[to].Share += share
			for k := first; k < end; k++ {
				s.addWork(k, share*s.move[k])
			}
		}
		clear(s.move[first:end])
	}
	m.starts = slices.DeleteFunc(m.starts, func(a startShare) bool { return a.Share == 0 })
}

// fillSteps gives a task that can be paused its best powers, with each step's price rising by the
// penalty. That is water-filling: every step takes work up to one level, or until it is full.
func (s *priceSearch) fillSteps(m *mixture) {
	window, power := site.Span{Start: m.Release, End: m.Due}, s.power(m.Task)
	first, end := s.StepAt(window.Start), s.StepsTo(window.End)
	floors, limits := s.floors[first:end], s.limits[first:end]
	for i := range floors {
		floors[i], limits[i] = s.workPrices[first+i]/(workCurvature*s.penalty), power
	}
	limits[0], limits[end-first-1] = power*s.InSteps(s.Overlap(window, first)), power*s.InSteps(s.Overlap(window, end-1))
	level := math.Inf(-1)
	for _, p := range m.powers {
		level = max(level, floors[p.Step-first])
		floors[p.Step-first] -= p.KW
		s.move[p.Step] = p.KW
	}
	level = waterLevel(floors, limits, power*s.InSteps(m.Work), level)
	m.powers = m.powers[:0]
	for i, floor := range floors {
		kw := 0.0
		if level > floor {
			kw = min(level-floor, limits[i])
			m.powers = append(m.powers, stepPower{first + i, kw})
		}
		s.addWork(first+i, kw-s.move[first+i])
	}
	clear(s.move[first:end])
}

// waterLevel returns the level at which some vessels hold a volume. It is Newton's method from a guess, within a bracket.
func waterLevel(floors, depths []float64, volume, level float64) float64 {
	low, high := slices.Min(floors), slices.Max(floors)+slices.Max(depths)
	for range levelTries {
		excess, filling := -volume, 0.0
		for i, floor := range floors {
			if depth := level - floor; depth >= depths[i] {
				excess += depths[i]
			} else if depth > 0 {
				excess += depth
				filling++
			}
		}
		if math.Abs(excess) <= levelTolerance*volume {
			break
		}
		if excess > 0 {
			high = level
		} else {
			low = level
		}
		level -= excess / filling
		if !(low < level && level < high) {
			level = (low + high) / 2
		}
	}
	return level
}

// moveBattery is a pass of coordinate descent, after which the values of stored energy move. A step's
// shares of full charge and of full discharge add up to at most 1, so one may also be traded for the other.
func (s *priceSearch) moveBattery() {
	oneWay, power, last := s.Battery.OneWay, s.batteryPower, len(s.meters)-1
	for k := range s.meters {
		charge, discharge, ratio := &s.charge[k], &s.discharge[k], s.meters[k].maxDischarge/power
		// descend moves the two powers in a direction, by a distance between two limits.
		descend := func(in, out, low, high float64) {
			if low < high {
				drawn, stored := in-out, in*oneWay-out/oneWay
				slope := s.priceAt(k)*drawn - s.storedValueAt(k)*stored
				distance := clamp(-slope/(s.penalty*(drawn*drawn+stored*stored)), low, high)
				*charge, *discharge = *charge+in*distance, *discharge+out*distance
			}
		}
		if ratio > 0 {
			descend(1, 0, -*charge, power-*charge-*discharge/ratio)
			descend(0, 1, -*discharge, (power-*charge)*ratio-*discharge)
			descend(1, -ratio, -*charge, *discharge/ratio)
		} else {
			descend(1, 0, -*charge, power-*charge)
		}
		if k < last {
			s.level[k] = clamp(s.level[k]-(s.storedValueAt(k)-s.storedValueAt(k+1))/(2*s.penalty), 0, s.capacity)
		} else {
			s.level[k] = clamp(s.level[k]-s.storedValueAt(k)/s.penalty, s.initial, s.capacity)
		}
	}
	for k := range s.meters {
		s.storedValues[k] += damping * s.penalty * s.leak(k)
	}
}

// clamp is several times as fast as min and max, which must look for NaN.
func clamp(x, low, high float64) float64 {
	if x < low {
		return low
	}
	if x > high {
		return high
	}
	return x
}
