package grid

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

const (
	// dualGap is how near the relaxation's value the search must prove itself before it stops early.
	dualGap = 0.006
	// Each epoch is longer than the last, and takes smaller steps.
	dualEpochs     = 14
	firstEpoch     = 8
	epochGrowth    = 1.5
	firstStep      = 0.4
	stepShrinkage  = 0.6
	lightestWeight = 1e-100 // keeps a weight from 0, and so its product with never from NaN
)

// searchDual bounds the makespan of a matrix of run times p, in which every job
// fits somewhere, by Lagrangian relaxation (Fisher, Management Science 27(1), 1981):
// for any weights y ≥ 0 on the resources that sum to 1,
//
//	makespan ≥ Σ_j min_r y_r p_jr.
//
// It climbs by exponentiated subgradient steps, y_r ← y_r exp(step × (load_r / value − 1)),
// and returns the best value and its weights.
//
// The mean of an epoch's assignments is a split schedule, so its makespan
// is at least the relaxation's value: the search stops once that is within dualGap
// of the best value, or of a bound that is known already.
func searchDual(ctx context.Context, runS [][]float64, known float64) (best float64, weights []float64) {
	y := firstWeights(runS)
	weights = slices.Clone(y)
	load, total := make([]float64, len(y)), make([]float64, len(y))
	step, length := firstStep, float64(firstEpoch)
	for range dualEpochs {
		clear(total)
		for range int(length) {
			value := cheapestLoads(runS, y, load)
			if value > best {
				best = value
				copy(weights, y)
			}
			if value == 0 || ctx.Err() != nil {
				return best, weights
			}
			floats.Add(total, load)
			for r := range y {
				y[r] = max(y[r]*math.Exp(min(1, step*(load[r]/value-1))), lightestWeight)
			}
			floats.Scale(1/sum(y), y)
		}
		if slices.Max(total)/math.Floor(length) <= max(best, known)*(1+dualGap) {
			break
		}
		step, length = step*stepShrinkage, length*epochGrowth
	}
	return best, weights
}

// firstWeights gives each resource its typical speed.
func firstWeights(runS [][]float64) []float64 {
	y := make([]float64, len(runS[0]))
	for _, row := range runS {
		shortest := slices.Min(row)
		for r, run := range row {
			y[r] += lightestWeight
			if run > 0 {
				y[r] += shortest / run
			}
		}
	}
	floats.Scale(1/sum(y), y)
	return y
}

// cheapestLoads puts each job where its weighted time is least, and returns the sum of those times.
func cheapestLoads(runS [][]float64, y, load []float64) (value float64) {
	clear(load)
	for _, row := range runS {
		row = row[:len(y)]
		cheapest, least := 0, never
		for r, weight := range y {
			if cost := weight * row[r]; cost < least {
				cheapest, least = r, cost
			}
		}
		load[cheapest] += row[cheapest]
		value += least
	}
	return value
}
