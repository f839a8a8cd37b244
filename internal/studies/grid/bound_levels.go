package grid

import (
	"context"
	"slices"
)

const (
	// maxLevels caps the distinct memories, and the distinct trusts, that the bound
	// tells apart. Beyond it the bound is still sound, and may be looser.
	maxLevels = 1024
	// maxRounds caps Dinkelbach's iterations. Each gives a valid bound.
	maxRounds = 30
)

// splitBound solves the linear relaxation for resources that differ by a factor of
// speed. By max-flow min-cut, its value is the longest that any set of resources
// needs for the jobs that fit only them. Such a set can be taken to hold, with each
// resource, those with no less memory and no less trust: a staircase on the grid
// of levels. Each round finds the staircase that is most overloaded at the present
// bound, and raises the bound to what that one needs (Dinkelbach, "On nonlinear
// fractional programming", 1967).
func splitBound(ctx context.Context, in *instance, jobs []*job) float64 {
	bound := supplyOf(in, func(*resource) bool { return true }).finishS(in, jobs, func(*job) bool { return true })
	if !slices.ContainsFunc(jobs, func(j *job) bool { return j.memoryGB > 0 || j.minTrust > 0 }) {
		return bound
	}
	g := newLevelGrid(in, jobs)
	for round := 0; round < maxRounds && ctx.Err() == nil; round++ {
		steps := g.mostOverloaded(in, bound)
		inside := func(c cell) bool { return c.trust >= steps[c.memory] }
		needs := supplyOf(in, func(r *resource) bool { return inside(g.resources[r.row]) }).
			finishS(in, jobs, func(j *job) bool { return inside(g.jobs[j.row]) })
		if needs <= bound {
			break
		}
		bound = needs
	}
	return bound
}

// cell is a level of memory and one of trust. A job fits only resources whose
// cell is nowhere below its own.
type cell struct{ memory, trust int32 }

type levelGrid struct {
	memories, trusts int
	jobs, resources  []cell    // by row
	work             []float64 // by memory, then by trust
}

func newLevelGrid(in *instance, jobs []*job) levelGrid {
	memories := levels(in, func(r *resource) float64 { return r.memoryGB })
	trusts := levels(in, func(r *resource) float64 { return r.trust })
	cellOf := func(memoryGB, trust float64) cell {
		m, _ := slices.BinarySearch(memories, memoryGB)
		t, _ := slices.BinarySearch(trusts, trust)
		return cell{int32(m), int32(t)}
	}
	g := levelGrid{len(memories), len(trusts), make([]cell, len(in.jobs)), make([]cell, len(in.resources)),
		make([]float64, len(memories)*len(trusts))}
	for row, r := range in.resources {
		g.resources[row] = cellOf(r.memoryGB, r.trust)
	}
	for _, j := range jobs {
		g.jobs[j.row] = cellOf(j.memoryGB, j.minTrust)
		g.work[g.index(g.jobs[j.row])] += j.work
	}
	return g
}

func (g levelGrid) index(c cell) int { return int(c.memory)*g.trusts + int(c.trust) }

// levels returns the distinct values of the resources, thinned out if need be, with the greatest kept.
func levels(in *instance, of func(*resource) float64) []float64 {
	values := make([]float64, len(in.resources))
	for row := range values {
		values[row] = of(&in.resources[row])
	}
	slices.Sort(values)
	values = slices.Compact(values)
	if n := len(values); n > maxLevels {
		for i := range maxLevels {
			values[i] = values[(i+1)*n/maxLevels-1]
		}
		values = values[:maxLevels]
	}
	return values
}

// mostOverloaded returns the staircase whose work most exceeds its supply by some
// time, as the lowest level of trust that it holds at each level of memory.
func (g levelGrid) mostOverloaded(in *instance, byS float64) []int32 {
	excess := slices.Clone(g.work)
	for row, s := range in.stays {
		excess[g.index(g.resources[row])] -= in.resources[row].speed * max(0, min(byS, s.leaveS)-s.joinS)
	}
	// best[t] is the greatest excess of the memories so far with no step below t,
	// and choice records the step that gives it.
	width := g.trusts + 1
	best, choice := make([]float64, width), make([]int32, g.memories*width)
	for m := range g.memories {
		above, step := 0.0, int32(g.trusts)
		choice[m*width+g.trusts] = step
		for t := g.trusts - 1; t >= 0; t-- {
			above += excess[m*g.trusts+t]
			best[t] += above
			if best[t] > best[t+1] {
				step = int32(t)
			}
			best[t], choice[m*width+t] = max(best[t], best[t+1]), step
		}
	}
	steps, floor := make([]int32, g.memories), int32(0)
	for m := g.memories - 1; m >= 0; m-- {
		floor = choice[m*width+int(floor)]
		steps[m] = floor
	}
	return steps
}
