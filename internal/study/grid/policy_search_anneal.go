package grid

import (
	"math"
	"math/rand/v2"
	"slices"
)

const (
	// Temperatures are shares of a job's mean weighted run time.
	firstTemperature, lastTemperature = 0.03, 0.001
	firstPenalty, lastPenalty         = 0.1, 1.0
	// favouriteLanes is how many of a job's cheapest lanes it may move to, with a matrix.
	favouriteLanes = 5
	// hopeless is the rise, in temperatures, beyond which a change is not worth a random number.
	hopeless = 12
	// progressShare is the least gain that counts, which keeps rounding from passing for one.
	progressShare = 1e-9
)

// anneal lowers the makespan by simulated annealing on
//
//	Σ_r y_r (end_r + penalty × max(0, end_r − target)).
//
// The makespan itself is flat under almost every change. Here y is the dual solution
// of the linear relaxation, so the first term is least when each job is where the
// relaxation puts it, and the second presses all lanes under a target that stays
// just below the best makespan so far. It leaves the best assignment in laneOf.
func (d *draft) anneal(random *rand.Rand, steps int) {
	y, favourites, each := d.weights()
	firstReady, scale := never, 0.0
	for lane := range d.lanes {
		firstReady = min(firstReady, d.lanes[lane].readyS)
	}
	for i, lane := range d.laneOf {
		scale += y[lane] * d.run(int32(i), lane) / float64(len(d.jobs))
	}
	kept := slices.Clone(d.laneOf)
	var target float64
	var late int // lanes with a job that ends after the target
	isLate := func(lane int32) int { return count(d.endS[lane] > target && len(d.members[lane]) > 0) }
	aim := func() {
		best := d.makespan()
		target, late = min(math.Nextafter(best, -1), best-(best-firstReady)*progressShare), 0
		for lane := range d.lanes {
			late += isLate(int32(lane))
		}
	}
	aim()
	var temperature, penalty float64
	rise := func(lane int32, by float64) float64 {
		over := d.endS[lane] - target
		return y[lane] * (by + penalty*(positive(over+by)-positive(over)))
	}
	for step, every := 0, min(stepsPerLook, steps/16+1); step < steps && d.ctx.Err() == nil; step += every {
		progress := float64(step) / float64(steps)
		temperature = scale * firstTemperature * math.Pow(lastTemperature/firstTemperature, progress)
		penalty = firstPenalty * math.Pow(lastPenalty/firstPenalty, progress)
		for range every {
			c := d.propose(random.Uint64(), favourites, each)
			if c.from == c.to {
				continue
			}
			atFrom, atTo := -d.run(c.job, c.from), d.run(c.job, c.to)
			if c.other >= 0 {
				atFrom, atTo = atFrom+d.run(c.other, c.from), atTo-d.run(c.other, c.to)
			}
			// An ineligible pair makes the cost infinite.
			if cost := rise(c.from, atFrom) + rise(c.to, atTo); cost > 0 &&
				(cost > hopeless*temperature || cost > temperature*random.ExpFloat64()) {
				continue
			}
			late -= isLate(c.from) + isLate(c.to)
			d.apply(c)
			if late += isLate(c.from) + isLate(c.to); late == 0 {
				copy(kept, d.laneOf)
				aim()
			}
		}
	}
	d.laneOf = kept
}

// positive is max(0, x) without the care for NaN that makes max slow.
func positive(x float64) float64 { return (x + math.Abs(x)) / 2 }

// weights returns the worth of a second on each lane. Where resources differ by a factor
// of speed, it is the speed. With a matrix it also returns each job's cheapest lanes.
func (d *draft) weights() (y []float64, favourites []int32, each int) {
	if d.jobs[0].runS == nil {
		y = make([]float64, len(d.lanes))
		for lane := range y {
			y[lane] = d.lanes[lane].speed
		}
		return y, nil, 0
	}
	// All of a matrix's resources are present throughout, so lanes are rows.
	runS := make([][]float64, len(d.jobs))
	for i, j := range d.jobs {
		runS[i] = j.runS
	}
	_, y = searchDual(d.ctx, runS, 0)
	// With few jobs to a lane, the relaxation says less about where a job belongs.
	each = min(len(y), max(favouriteLanes, 100*len(y)/len(d.jobs)))
	for _, row := range runS {
		favourites = append(favourites, rowsBy(len(y), func(lane int32) float64 { return y[lane] * row[lane] })[:each]...)
	}
	return y, favourites, each
}
