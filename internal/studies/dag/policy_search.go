package dag

import (
	"cmp"
	"math"
	"math/rand/v2"

	"github.com/wattflow/wattflow/internal/numeric/rng"
)

// search starts from the schedules of all other policies, so it is never worse
// than one of them that meets the deadline. In each batch it adds list schedules
// on several counts of processors, moves single runs by annealing, and judges
// each placement by its best speeds.
func search(p *problem, k knobs) *network {
	merging, duplicated := mergeBatches(p, k), eadus(p, k)
	rivals := []*network{merging.meo(), merging.mes(), duplicated.reducedPerDAG(), duplicated, tebus(p, k), heft(p, k), ees(p, k)}
	if p.deadline == 0 {
		return cheapest(rivals...)
	}
	starts := make([][][]run, len(merging.parts))
	for _, rival := range rivals[:3] {
		for batch, runs := range merging.share(rival) {
			starts[batch] = append(starts[batch], runs)
		}
	}
	random := rng.New(k.Seed, "dag search")
	own := merging.join(func(batch int) *network {
		s := searcher{problem: merging.parts[batch], random: random}
		s.consider(traditional(s.problem, k))
		for _, runs := range starts[batch] {
			s.consider(s.wire(runs))
		}
		s.countProcessors()
		s.refine(k.Rounds)
		return s.best
	})
	return cheapest(append(rivals, own)...)
}

// searcher holds the best schedule of one batch.
type searcher struct {
	*problem
	random   *rand.Rand
	best     *network
	tooLarge bool
}

// consider times a placement as well as it can, and keeps it if it is the best so far.
func (s *searcher) consider(n *network) {
	if s.stopped() && s.best != nil || !n.atFullSpeed().onTime() {
		return
	}
	n = s.timed(n)
	if s.Span {
		if parted := n.splitAtGaps(); parted.processors > n.processors {
			n = cheapest(n, s.timed(parted))
		}
	}
	s.best = cheapest(cmp.Or(s.best, n), n)
}

// timed gives up on the simplex method once a batch has proved too much for it.
func (s *searcher) timed(n *network) *network {
	if !s.tooLarge {
		if optimal := n.optimallyTimed(); optimal != nil {
			return optimal
		}
		s.tooLarge = true
	}
	return n.atFullSpeed().slowed(true)
}

// The scan of processor counts grows by 1 / countGrowth at a time, and ends once
// maxRises counts in a row have not lowered the energy.
const countGrowth, maxRises = 8, 2

// countProcessors looks for the best number of processors: more of them idle
// more, but let the runs be slower.
func (s *searcher) countProcessors() {
	work := 0.0
	for _, w := range s.work {
		work += w
	}
	corners := s.Power.speedTable(0).hull()
	var best *network
	for _, pace := range []float64{1, corners[len(corners)-1].pace} {
		costs := s.slowedTimes(pace)
		count := max(1, int(work/s.deadline))
		for rises, least := 0, math.Inf(1); rises < maxRises && count <= len(s.work) && !s.stopped(); count += 1 + count/countGrowth {
			n := s.wire(earliestFinish(s.graph, []pool{{count, costs}}))
			if n.onTime() {
				n = n.slowed(true)
				rises++
				if n.energy() < least {
					rises, least = 0, n.energy()
				}
				best = cheapest(n, cmp.Or(best, n))
			}
			if n.processors < count {
				break
			}
		}
	}
	if best != nil {
		s.consider(best)
	}
}

// slowedTimes returns run times slowed towards a pace, as far as the deadline
// allows with processors to spare.
func (s *searcher) slowedTimes(pace float64) []float64 {
	n, l := traditional(s.problem, knobs{}), s.Power.speedTable(0)
	for _, corner := range thin(l.hull(), maxSteps)[1:] {
		n.slowTo(l, func(int32) float64 { return min(pace, corner.pace) }, nil, n.until(s.deadline), true)
	}
	times := make([]float64, len(s.work))
	for v := range n.size() {
		times[n.runs[v].Task] = n.duration(v)
	}
	return times
}

// refine anneals the best schedule again and again. Most rounds aim near the
// cheapest speed; those that aim faster try the batch on fewer processors.
func (s *searcher) refine(rounds int) {
	const (
		maxRepeats = 8              // a small batch gets up to this many times the rounds
		largeBatch = 3 * batchTasks // a larger one gets fewer, in proportion
		// Each round draws its starting temperature from this range, so that no one value must suit all DAGs.
		leastTemperature, temperatureRange = 0.3, 0.6
	)
	rounds *= min(max(batchTasks/len(s.work), 1), maxRepeats)
	rounds = min(rounds, int(math.Ceil(float64(rounds)*largeBatch/float64(len(s.work)))))
	corners := s.Power.speedTable(0).hull()
	cheapestPace := corners[len(corners)-1].pace
	// Rounds take turns to consolidate strongly, to consolidate weakly, and to balance the loads.
	consolidations := []float64{1, 0.3, -1}
	if s.Span {
		consolidations = consolidations[:2] // even loads do not shorten spans
	}
	for round := 0; round < rounds && !s.stopped(); round++ {
		speedup := 0.0
		if round > 0 {
			speedup = s.random.Float64()
		}
		a := annealSettings{pace: cheapestPace - (cheapestPace-1)*speedup*speedup, consolidation: consolidations[round%len(consolidations)], startTemperature: leastTemperature + temperatureRange*s.random.Float64()}
		s.consider(s.best.annealed(a, s.random).withCopies())
	}
}
