package grid

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/wattflow/wattflow/internal/numeric/stats"
)

const (
	// Temperatures are shares of a job's mean weighted run time.
	firstTemperature, lastTemperature = 0.12, 0.0005
	// A lane's penalty rises while it ends after the target, and falls while it does not.
	leastPenalty, mostPenalty = 0.05, 1000.0
	penaltyRise, penaltyFall  = 1.01, 0.998
	// ambition is how far the target lies from the best makespan towards the relaxation's.
	ambition = 0.3
	// room is the least spare weighted time of a lane under the target, in temperatures.
	room = 2
	// coolingSteps is the least steps, per job, of each of several coolings.
	coolingSteps = 30_000
	// With a matrix, a job may move to its few cheapest lanes, and to those where
	// it loses no more than a share of a job's mean weighted run time.
	fewestPlacings, mostPlacings = 2, 16
	plausibleLoss                = 0.3
	// leastRounds is how often a short search cools, and adapts its penalties.
	leastRounds = 256
	// hopeless is the rise, in temperatures, beyond which a change is not worth a random number.
	hopeless = 12
	// closeEnough is the gap to the relaxation, as a share of the plan's length, at which the search stops.
	closeEnough = 1e-4
	// progressShare is the least gain that counts, which keeps rounding from passing for one.
	progressShare = 1e-12
)

// anneal lowers the makespan by simulated annealing on
//
//	Σ_r y_r (end_r + penalty_r × max(0, end_r − target)),
//
// since the makespan itself is flat under almost every change. Here y is the dual
// solution of the linear relaxation, so the first term is least when each job is where
// the relaxation puts it. The second presses all lanes under a target below the best
// makespan so far. It leaves the assignment with the least makespan in laneOf.
func (d *draft) anneal(random *rand.Rand, steps int) {
	a := annealer{draft: d, random: random, best: record{draft: d}}
	if a.y, a.leastWork, a.plausible = d.relax(); a.leastWork == 0 {
		return
	}
	a.level = d.waterLevel(a.y, a.leastWork)
	a.best.keep()
	// The largest jobs settle early, for better or worse, so several coolings beat a slower one.
	coolings := max(1, steps/(coolingSteps*len(d.jobs)))
	for range coolings {
		a.cool(steps / coolings)
	}
	d.laneOf = a.best.laneOf
}

type annealer struct {
	*draft
	random    *rand.Rand
	y         []float64
	plausible []placing
	leastWork float64 // the weighted work of the relaxation
	level     float64 // and its makespan
	best      record

	target    float64
	penalties []float64
}

func (a *annealer) cool(steps int) {
	lanes, weight := len(a.y), sum(a.y)
	a.penalties = slices.Repeat([]float64{leastPenalty}, lanes)
	round := min(stepsPerLook, max(steps/leastRounds, 4*lanes))
	for step := 0; step < steps && a.ctx.Err() == nil && a.best.beatS-a.level > closeEnough*a.leastWork/weight; step += round {
		share := firstTemperature * math.Pow(lastTemperature/firstTemperature, float64(step)/float64(steps))
		temperature := share * a.leastWork / float64(len(a.jobs))
		// Without room above the work as it now lies, the lanes would jam while still hot.
		roomy := a.level + (a.work(a.y)-a.leastWork+room*temperature*float64(lanes))/weight
		a.target = max(roomy, a.best.beatS-ambition*(a.best.beatS-a.level))
		for lane, penalty := range a.penalties {
			if a.endS[lane] > a.target {
				a.penalties[lane] = min(penalty*penaltyRise, mostPenalty)
			} else {
				a.penalties[lane] = max(penalty*penaltyFall, leastPenalty)
			}
		}
		a.walk(round, temperature)
	}
}

func (a *annealer) walk(steps int, temperature float64) {
	for range steps {
		c := a.propose(a.random.Uint64(), a.plausible)
		if c.from == c.to {
			continue
		}
		atFrom, atTo := -a.run(c.job, c.from), a.run(c.job, c.to)
		if c.other >= 0 {
			atFrom, atTo = atFrom+a.run(c.other, c.from), atTo-a.run(c.other, c.to)
		}
		// An ineligible pair makes the cost infinite.
		cost := a.rise(c.from, atFrom) + a.rise(c.to, atTo)
		if cost <= 0 || cost < hopeless*temperature && cost < temperature*a.random.ExpFloat64() {
			a.best.apply(c)
		}
	}
}

func (a *annealer) rise(lane int32, byS float64) float64 {
	over := a.endS[lane] - a.target
	return a.y[lane] * (byS + a.penalties[lane]*(positive(over+byS)-positive(over)))
}

func (d *draft) work(y []float64) (weighted float64) {
	for lane, end := range d.endS {
		weighted += y[lane] * (end - d.lanes[lane].readyS)
	}
	return weighted
}

// record keeps the best assignment that a draft has been through, at a constant cost per change.
type record struct {
	draft  *draft
	laneOf []int32
	beatS  float64 // just under the best makespan
	late   int     // lanes with a job that ends after beatS
}

func (r *record) isLate(lane int32) int {
	return count(r.draft.endS[lane] > r.beatS && len(r.draft.members[lane]) > 0)
}

func (r *record) keep() {
	r.laneOf = append(r.laneOf[:0], r.draft.laneOf...)
	r.beatS, r.late = r.draft.makespan()*(1-progressShare), 0
	for lane := range r.draft.lanes {
		r.late += r.isLate(int32(lane))
	}
}

func (r *record) apply(c change) {
	r.late -= r.isLate(c.from) + r.isLate(c.to)
	r.draft.apply(c)
	if r.late += r.isLate(c.from) + r.isLate(c.to); r.late == 0 {
		r.keep()
	}
}

// waterLevel returns when some work would end, if it could be split among the lanes at will.
func (d *draft) waterLevel(y []float64, work float64) float64 {
	level, weight := never, 0.0
	for _, lane := range stats.Order(len(y), func(lane int32) float64 { return d.lanes[lane].readyS }) {
		if ready := d.lanes[lane].readyS; ready < level {
			work, weight = work+y[lane]*ready, weight+y[lane]
			level = work / weight
		}
	}
	return level
}

// positive is max(0, x) without the care for NaN that makes max slow.
func positive(x float64) float64 { return (x + math.Abs(x)) / 2 }

// relax returns the worth of a second on each lane, and the jobs' least weighted work.
// Where resources differ by a factor of speed, that worth is the speed. With a
// matrix it also returns the placings that the relaxation makes plausible.
func (d *draft) relax() (y []float64, work float64, plausible []placing) {
	if d.jobs[0].runS == nil {
		for lane := range d.lanes {
			y = append(y, d.lanes[lane].speed)
		}
		for _, j := range d.jobs {
			work += j.work
		}
		return y, work, nil
	}
	// All of a matrix's resources are present throughout, so lanes are rows.
	runS := make([][]float64, len(d.jobs))
	for i, j := range d.jobs {
		runS[i] = j.runS
	}
	work, y = searchDual(d.ctx, runS, 0)
	// With few jobs to a lane, the relaxation says less about where a job belongs.
	least := max(fewestPlacings, 64*len(y)/len(runS))
	for i, row := range runS {
		cost := func(lane int32) float64 { return y[lane] * row[lane] }
		cheapest := stats.Order(len(y), cost)
		for rank, lane := range cheapest {
			if rank >= least && (rank >= mostPlacings || cost(lane)-cost(cheapest[0]) > plausibleLoss*work/float64(len(runS))) {
				break
			}
			plausible = append(plausible, placing{int32(i), lane})
		}
	}
	return y, work, plausible
}
