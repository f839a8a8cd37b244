package optimize

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/wattflow/wattflow/internal/energy/site"
)

const (
	// stiffness is how many typical prices a step's price moves by when it is out of balance by a
	// typical load. More finds large prices sooner, and settles the work more slowly.
	stiffness = 0.3
	// batteryPasses is how often the battery moves for each move of the tasks. A pass is cheap,
	// and carries the value of stored energy only a step further.
	batteryPasses = 8
	// workCurvature is the most penalties by which a kW of work can raise its price: the meter's and the rent's.
	workCurvature = 2
	// damping is the share of their step that the multipliers take. They swing unless the schedule keeps up.
	damping = 0.5
)

// priceSearch seeks the prices and rents that give a relaxation its highest bound, by the method of
// multipliers (Bertsekas, "Constrained Optimization and Lagrange Multiplier Methods", 1982). It keeps
// a fractional schedule, and each step's price rises with its load. The tasks and the battery move in turn
// to where it is cheaper, and the prices then follow.
type priceSearch struct {
	*relaxation
	typicalPrice float64
	penalty      float64 // the rise of a price with each kW of imbalance
	mixtures     []mixture
	size         int // the steps that a round visits
	savedSize    int // the bytes of the last checkpoint

	// By step.
	prices, rents, storedValues    []float64 // the multipliers
	work, charge, discharge, level []float64
	workPrices                     []float64
	move, floors, limits           []float64 // buffers
}

// newPriceSearch begins with the tasks at their baselines, and each price at its meter's slope there.
func newPriceSearch(r *relaxation) *priceSearch {
	s := &priceSearch{relaxation: r}
	for _, byStep := range []*[]float64{&s.prices, &s.rents, &s.storedValues, &s.work, &s.charge, &s.discharge, &s.level, &s.workPrices, &s.move, &s.floors, &s.limits} {
		*byStep = make([]float64, len(r.meters))
	}
	meanPower := 0.0
	for _, t := range r.flexible {
		s.size += r.StepsTo(t.Due) - r.StepAt(t.Release)
		s.addBaseline(t)
		meanPower += r.power(t) / float64(len(r.flexible))
	}
	s.size += batteryPasses * len(r.meters)
	steps := float64(len(r.meters))
	for k := range r.meters {
		m := &r.meters[k]
		s.prices[k], s.level[k] = m.slopes[0], r.initial
		if s.demand(k) > m.demands[1] {
			s.prices[k] = m.slopes[1]
		}
		s.storedValues[k] = s.prices[k]
		s.typicalPrice += max(math.Abs(m.slopes[0]), math.Abs(m.slopes[1])) / steps
	}
	s.penalty = stiffness * s.typicalPrice / (floats.Sum(s.work)/steps + meanPower + r.batteryPower)
	return s
}

func (s *priceSearch) addBaseline(t *site.Task) {
	m, run := mixture{Task: t}, t.Baseline[0]
	s.addSpan(s.work, run, s.power(t))
	if t.Interruptible {
		for k := s.StepAt(run.Start); s.StepStart(k) < run.End; k++ {
			m.powers = append(m.powers, stepPower{k, s.power(t) * s.InSteps(s.Overlap(run, k))})
		}
	} else {
		m.starts = []startShare{{run.Start, 1}}
	}
	s.mixtures = append(s.mixtures, m)
}

func (s *priceSearch) addWork(k int, kw float64) {
	if kw != 0 {
		s.work[k] += kw
		s.workPrices[k] = s.priceAt(k) + s.rentAt(k)
	}
}

func (s *priceSearch) demand(k int) float64 {
	return s.meters[k].fixedLoad + s.work[k] + s.charge[k] - s.discharge[k]
}

// priceAt is the slope of a meter's hull at the present demand, with its corners rounded by the penalty.
func (s *priceSearch) priceAt(k int) float64 {
	m, demand := &s.meters[k], s.demand(k)
	price := s.prices[k] + s.penalty*demand
	slope := clamp(price-s.penalty*m.demands[1], m.slopes[0], m.slopes[1])
	return clamp(slope, price-s.penalty*m.demands[2], price-s.penalty*m.demands[0])
}

func (s *priceSearch) rentAt(k int) float64 {
	return max(0, s.rents[k]+s.penalty*(s.work[k]-s.meters[k].room))
}

// leak is the energy that the battery gains in a step, beyond what its power explains.
func (s *priceSearch) leak(k int) float64 {
	before := s.initial
	if k > 0 {
		before = s.level[k-1]
	}
	return s.level[k] - before - s.charge[k]*s.Battery.OneWay + s.discharge[k]/s.Battery.OneWay
}

func (s *priceSearch) storedValueAt(k int) float64 { return s.storedValues[k] + s.penalty*s.leak(k) }

// round moves the tasks and the battery, and then the multipliers.
func (s *priceSearch) round() {
	for k := range s.meters {
		s.workPrices[k] = s.priceAt(k) + s.rentAt(k)
	}
	for i := range s.mixtures {
		if m := &s.mixtures[i]; m.Interruptible {
			s.fillSteps(m)
		} else {
			s.shiftStarts(m)
		}
	}
	for pass := 0; pass < batteryPasses && s.batteryPower > 0; pass++ {
		s.moveBattery()
	}
	for k := range s.meters {
		s.prices[k] += damping * (s.priceAt(k) - s.prices[k])
		s.rents[k] += damping * (s.rentAt(k) - s.rents[k])
	}
}

// estimate returns the cost of the fractional schedule, which nears the highest bound from above. What
// breaks a limit pays the limit's multiplier, and a typical price, since that may not have risen yet.
func (s *priceSearch) estimate() (sum float64) {
	fine := func(excess, multiplier float64) float64 {
		return max(0, excess) * (math.Abs(multiplier) + s.typicalPrice)
	}
	for k := range s.meters {
		m, demand := &s.meters[k], s.demand(k)
		sum += m.cost(demand) + fine(s.work[k]-m.room, s.rents[k]) + fine(m.demands[0]-demand, s.prices[k]) + fine(math.Abs(s.leak(k)), s.storedValues[k])
	}
	return sum * s.StepHours()
}
