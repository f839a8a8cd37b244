package dag

import (
	"math"
	"math/rand/v2"
)

// An annealing has some stages, each with a new order of the list and a lower
// temperature, and each stage some pairs of sweeps.
const (
	annealStages      = 14
	annealPairs       = 3
	spareProcessors   = 2  // empty processors that runs may open
	sampledProcessors = 12 // processors that a run looks at, beside those that it exchanges data with
	// idleShare is the share of a mean run's idle energy that a typical move changes.
	idleShare = 0.1
	// fitTolerance, as a share of the deadline, lets an exact fit pass despite rounding.
	fitTolerance = 1e-13
)

// annealSettings holds the settings of one annealing.
type annealSettings struct {
	pace float64 // runs take up slack down to this pace
	// consolidation above 0 draws runs from light processors to busy ones, so that some
	// empty; below 0 it evens the loads out.
	consolidation    float64
	startTemperature float64 // at the start, as a share of a typical move's energy
}

// annealed is simulated annealing with linear cooling (Kirkpatrick, Gelatt and Vecchi, 1983). It moves
// single runs between processors, and changes their speeds to fit. The deadline holds throughout.
func (n *network) annealed(a annealSettings, random *rand.Rand) *network {
	n = n.clone()
	work, transfers := 0.0, 0.0
	for v := range n.runs {
		n.runs[v].Speed = max(n.runs[v].Speed, 1/a.pace)
		work += n.work[n.runs[v].Task]
	}
	for _, e := range n.feeds.arcs {
		transfers += e.transfer
	}
	n.startEarly(nil)
	typical := n.Power.LinkW*transfers/float64(1+len(n.feeds.arcs)) + idleShare*n.Power.IdleW*work/float64(n.size())
	for stage := 0; stage < annealStages && !n.stopped(); stage++ {
		s := newSweeper(n.reordered(random.Float64(), n.deadline), a, random)
		s.temperature = typical * a.startTemperature * (1 - float64(stage)/(annealStages-1))
		for range annealPairs {
			s.sweep(true)
			s.sweep(false)
		}
		n = n.wire(s.runs)
	}
	return n
}

// sweeper passes through the list, by turns backwards and forwards in time. The
// runs behind it are as early as they can be and those ahead as late, so all the
// slack lies at the front, where a run can be tried on any processor at once.
type sweeper struct {
	*network
	annealSettings
	random      *rand.Rand
	speedTable  speedTable
	preferred   operatingPoint // the speed of a run that has room
	temperature float64
	affinity    *affinity

	// Behind the front, a run's end. Ahead of it, its end in the last sweep, whose
	// time ran the other way: so the deadline less its latest start.
	ends []float64
	// What ends holds for the run that follows each on its processor.
	following []float64
	// By processor: the time taken behind the front and ahead of it, and the load.
	behind, ahead, loads []float64
}

func newSweeper(n *network, a annealSettings, random *rand.Rand) *sweeper {
	count := n.processors
	if a.consolidation >= 0 {
		count += spareProcessors
	}
	s := &sweeper{
		network: n, annealSettings: a, random: random, speedTable: n.Power.speedTable(n.Power.IdleW), affinity: newAffinity(count),
		ends: make([]float64, n.size()), following: make([]float64, n.size()),
		behind: make([]float64, count), ahead: make([]float64, count), loads: make([]float64, count),
	}
	s.preferred = s.speedTable.within(a.pace, true)
	for v := range n.size() {
		s.ends[v] = n.end(v)
		s.loads[n.runs[v].Processor] += n.duration(v)
	}
	return s
}

func (s *sweeper) sweep(backward bool) {
	before, after, first, step := &s.feeds, &s.fed, int32(0), int32(1)
	if backward {
		before, after, first, step = after, before, s.size()-1, -1
	}
	clear(s.behind)
	clear(s.ahead)
	for i := s.size() - 1; i >= 0; i-- {
		v := first + i*step
		processor := s.runs[v].Processor
		s.following[v], s.ahead[processor] = s.ahead[processor], s.ends[v]
	}
	for i := range s.size() {
		v := first + i*step
		s.place(v, s.horizonOver(before.of(v)), s.horizonOver(after.of(v)))
	}
}

// horizon is the time that a run's arcs on one side take up. It is the same on
// all processors but the one that holds the other end of the longest.
type horizon struct {
	anywhere, there float64
	processor       int32
}

func (h *horizon) on(processor int32) float64 {
	if processor == h.processor {
		return h.there
	}
	return h.anywhere
}

func (s *sweeper) horizonOver(arcs []arc) horizon {
	h := horizon{processor: none}
	for _, e := range arcs {
		if time := s.ends[e.node] + e.transfer; time > h.anywhere {
			h.anywhere, h.processor = time, s.runs[e.node].Processor
		}
	}
	for _, e := range arcs {
		if time := s.ends[e.node] + s.lag(e, h.processor); time > h.there {
			h.there = time
		}
	}
	return h
}

// place gives a run the processor with the least energy − temperature × E, where each E is
// a standard exponential draw.
func (s *sweeper) place(v int32, before, after horizon) {
	r := &s.runs[v]
	home, work := r.Processor, s.work[r.Task]
	s.ahead[home] = s.following[v]
	s.loads[home] = max(0, s.loads[home]-work/r.Speed)
	s.affinity.count(s.network, v)
	least := math.Inf(1)
	try := func(to int32) {
		start := max(s.behind[to], before.on(to))
		window := s.deadline - max(s.ahead[to], after.on(to)) - start
		if window+fitTolerance*s.deadline < work && to != home {
			return
		}
		speed := s.preferred
		if work > 0 && window < work*speed.pace {
			speed = s.speedTable.within(window/work, true)
		}
		duration := work * speed.pace
		cost := work*speed.cost - s.Power.LinkW*s.affinity.seconds[to] + s.idleProxy(s.loads[to], duration) - s.temperature*s.random.ExpFloat64()
		if cost < least {
			least = cost
			r.Processor, r.Speed = to, speed.speed
			s.ends[v] = start + duration
		}
	}
	try(home)
	for _, to := range s.affinity.processors[:min(len(s.affinity.processors), maxLinked)] {
		if to != home {
			try(to)
		}
	}
	count := len(s.loads)
	for i, to := 0, int32(s.random.IntN(count)); i < min(count, sampledProcessors); i++ {
		to++
		if int(to) == count {
			to = 0
		}
		if s.behind[to]+work+s.ahead[to] <= s.deadline && to != home && !s.affinity.linked[to] {
			try(to)
		}
	}
	s.behind[r.Processor] = s.ends[v]
	s.loads[r.Processor] += work / r.Speed
}

// idleProxy is a smooth proxy for the idle energy of adding time to a processor's load.
// The true cost is a step at zero, which would give no direction; a square root
// of the same height leads runs away from light processors.
func (s *sweeper) idleProxy(load, added float64) float64 {
	if s.consolidation < 0 {
		return -s.consolidation * s.Power.IdleW * added * (load + added/2) / s.deadline
	}
	return s.consolidation * s.Power.IdleW * (math.Sqrt((load+added)*s.deadline) - math.Sqrt(load*s.deadline))
}
