package grid

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/wattflow/wattflow/internal/numeric/stats"
)

// These constants were tuned on Braun's twelve matrices.
const (
	// Temperatures fall geometrically, and are shares of a job's mean weighted run time.
	firstTemperature, lastTemperature = 0.12, 0.0005
	// A machine's penalty rises while it ends after the target, and falls while it does not.
	leastPenalty, mostPenalty = 0.05, 1000.0
	penaltyRise, penaltyFall  = 1.01, 0.998
	// targetGain is how far the target lies from the best makespan towards the relaxation's.
	// A larger share presses harder, and is met less often.
	targetGain = 0.3
	// minSpare is the least spare weighted time of a machine under the target, in temperatures.
	minSpare = 2
	// coolingSteps is the least steps, per job, of each of several coolings.
	coolingSteps = 30_000
	// With a matrix, a job may move to its few cheapest machines, and to those where
	// it loses no more than a share of a job's mean weighted run time.
	fewestPairings, mostPairings = 2, 16
	plausibleLoss                = 0.3
	// With few jobs to a machine, the relaxation says less about where a job belongs, so it
	// may move to at least sparsePairings / (jobs per machine) machines.
	sparsePairings = 64
	// leastRounds is how often a short search cools, and adapts its penalties.
	leastRounds = 256
	// maxRise is the rise, in temperatures, beyond which a change is not worth a random number.
	maxRise = 12
	// stopGap is the gap to the relaxation, as a share of the mapping's length, at which the search stops.
	stopGap = 1e-4
	// progressShare is the least gain that counts, which keeps rounding from passing for one.
	progressShare = 1e-12
)

// anneal lowers the makespan by simulated annealing (Kirkpatrick, Gelatt and Vecchi, 1983)
// on the adaptive penalty function
//
//	Σ_r y_r (end_r + penalty_r × max(0, end_r − target)),
//
// since the makespan itself is flat under almost every change. Here y is the dual
// solution of the linear relaxation, so the first term is least when each job is where
// the relaxation puts it. The second presses all machines under a target below the best
// makespan so far. It leaves the assignment with the least makespan in machineOf.
func (d *assignment) anneal(random *rand.Rand, steps int) {
	a := annealer{assignment: d, random: random, best: incumbent{assignment: d}}
	a.y, a.leastWork, a.plausible = d.relax()
	if a.leastWork == 0 {
		return
	}
	a.level = d.waterLevel(a.y, a.leastWork)
	a.best.keep()
	// The largest jobs settle early, for better or worse, so several restarts beat one slower cooling.
	coolings := max(1, steps/(coolingSteps*len(d.jobs)))
	for range coolings {
		a.cool(steps / coolings)
	}
	d.machineOf = a.best.machineOf
}

type annealer struct {
	*assignment
	random    *rand.Rand
	y         []float64
	plausible []pairing
	leastWork float64 // the weighted work of the relaxation
	level     float64 // and its makespan
	best      incumbent

	target    float64
	penalties []float64
}

func (a *annealer) cool(steps int) {
	machines, weight := len(a.y), sum(a.y)
	a.penalties = slices.Repeat([]float64{leastPenalty}, machines)
	round := min(stepsPerCheck, max(steps/leastRounds, 4*machines))
	for step := 0; step < steps && a.ctx.Err() == nil && a.best.thresholdS-a.level > stopGap*a.leastWork/weight; step += round {
		share := firstTemperature * math.Pow(lastTemperature/firstTemperature, float64(step)/float64(steps))
		temperature := share * a.leastWork / float64(len(a.jobs))
		// With no spare time under the target, the penalties would block most moves even at a high temperature.
		leastTarget := a.level + (a.work(a.y)-a.leastWork+minSpare*temperature*float64(machines))/weight
		a.target = max(leastTarget, a.best.thresholdS-targetGain*(a.best.thresholdS-a.level))
		for machine, penalty := range a.penalties {
			if a.endS[machine] > a.target {
				a.penalties[machine] = min(penalty*penaltyRise, mostPenalty)
			} else {
				a.penalties[machine] = max(penalty*penaltyFall, leastPenalty)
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
		// The Metropolis rule: accept with probability exp(−cost / temperature).
		if cost <= 0 || cost < maxRise*temperature && cost < temperature*a.random.ExpFloat64() {
			a.best.apply(c)
		}
	}
}

func (a *annealer) rise(machine int32, byS float64) float64 {
	over := a.endS[machine] - a.target
	return a.y[machine] * (byS + a.penalties[machine]*(positive(over+byS)-positive(over)))
}

func (d *assignment) work(y []float64) (weighted float64) {
	for machine, end := range d.endS {
		weighted += y[machine] * (end - d.machines[machine].readyS)
	}
	return weighted
}

// incumbent keeps the best assignment seen so far, at a constant cost per change.
type incumbent struct {
	assignment *assignment
	machineOf  []int32
	thresholdS float64 // just under the best makespan
	late       int     // machines with a job that ends after thresholdS
}

func (r *incumbent) isLate(machine int32) int {
	return count(r.assignment.endS[machine] > r.thresholdS && len(r.assignment.members[machine]) > 0)
}

func (r *incumbent) keep() {
	r.machineOf = append(r.machineOf[:0], r.assignment.machineOf...)
	r.thresholdS, r.late = r.assignment.makespan()*(1-progressShare), 0
	for machine := range r.assignment.machines {
		r.late += r.isLate(int32(machine))
	}
}

func (r *incumbent) apply(c change) {
	r.late -= r.isLate(c.from) + r.isLate(c.to)
	r.assignment.apply(c)
	r.late += r.isLate(c.from) + r.isLate(c.to)
	if r.late == 0 {
		r.keep()
	}
}

// waterLevel returns when some work would end if it could be split among the machines at will, by
// water-filling: the T at which Σ y_r max(0, T − ready_r) = work.
func (d *assignment) waterLevel(y []float64, work float64) float64 {
	level, weight := never, 0.0
	for _, machine := range stats.Order(len(y), func(machine int32) float64 { return d.machines[machine].readyS }) {
		if ready := d.machines[machine].readyS; ready < level {
			work, weight = work+y[machine]*ready, weight+y[machine]
			level = work / weight
		}
	}
	return level
}

// positive is max(0, x) without the care for NaN that makes max slow.
func positive(x float64) float64 { return (x + math.Abs(x)) / 2 }

// relax returns the dual price of a second on each machine, and the jobs' least weighted work.
// Where resources differ by a factor of speed, that price is the speed. With a
// matrix it also returns the pairings that the relaxation makes plausible.
func (d *assignment) relax() (y []float64, work float64, plausible []pairing) {
	if d.jobs[0].runS == nil {
		for machine := range d.machines {
			y = append(y, d.machines[machine].speed)
		}
		for _, j := range d.jobs {
			work += j.work
		}
		return y, work, nil
	}
	// All of a matrix's resources are present throughout, so machines are rows.
	runS := make([][]float64, len(d.jobs))
	for i, j := range d.jobs {
		runS[i] = j.runS
	}
	work, y = searchDual(d.ctx, runS, 0)
	least := max(fewestPairings, sparsePairings*len(y)/len(runS))
	for i, row := range runS {
		cost := func(machine int32) float64 { return y[machine] * row[machine] }
		cheapest := stats.Order(len(y), cost)
		for rank, machine := range cheapest {
			if rank >= least && (rank >= mostPairings || cost(machine)-cost(cheapest[0]) > plausibleLoss*work/float64(len(runS))) {
				break
			}
			plausible = append(plausible, pairing{int32(i), machine})
		}
	}
	return y, work, plausible
}
