package bayesopt

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/wattflow/wattflow/internal/numeric/sqp"
)

// These trade the time of a proposal against the chance of missing the highest peak of the
// expected improvement, which has one between most pairs of points.
const (
	// mostEnumerated is the size of a discrete space in which every point is a candidate.
	mostEnumerated = 2000
	// Other spaces have candidates from all over, and from around the best points.
	globalCandidates, localCandidates = 300, 150
	// The local ones lie between these shares of the range away.
	nearest, farthest = 0.003, 0.3
	// The best few candidates are refined by SQP.
	refined, refineIterations = 4, 20
)

// candidates returns points that are not taken; there are none only if the space is used up.
func (s *search) candidates(leaders [][]float64) [][]float64 {
	points := s.Space.all(mostEnumerated)
	if points == nil {
		for range globalCandidates {
			points = append(points, s.Space.draw(s.random))
		}
		for i := 0; i < localCandidates && len(leaders) > 0; i++ {
			distance := nearest * math.Pow(farthest/nearest, s.random.Float64())
			points = append(points, s.Space.near(leaders[i%len(leaders)], distance, s.random))
		}
	}
	return slices.DeleteFunc(points, func(x []float64) bool { return !s.isNew(x) })
}

// mostRemote explores, for as long as the observations give no model.
func (s *search) mostRemote() (best []float64) {
	widest := -1.0
	for _, x := range s.candidates(nil) {
		if gap := distanceTo(s.sites, s.Space.encode(x)); gap > widest {
			best, widest = x, gap
		}
	}
	return best
}

// mostPromising returns the new point with the highest expected improvement that it can find.
func (s *search) mostPromising(model *surrogate) []float64 {
	type scored struct {
		x     []float64
		score float64
	}
	score := func(x []float64) scored { return scored{x, model.logAcquisition(s.Space.encode(x), nil)} }
	var all []scored
	for _, x := range s.candidates(model.leaders) {
		all = append(all, score(x))
	}
	if len(all) == 0 {
		return nil
	}
	slices.SortStableFunc(all, func(a, b scored) int { return cmp.Compare(b.score, a.score) })
	best := all[0]
	for _, start := range all[:min(refined, len(all))] {
		if found := score(s.refine(model, start.x)); found.score > best.score && s.isNew(found.x) {
			best = found
		}
	}
	return best.x
}

// refine climbs from a point with its choices held, and rounds the result to allowed values.
func (s *search) refine(model *surrogate, x []float64) []float64 {
	site := s.Space.encode(x)
	var free, inputs []int // the ordered variables, and their places in a site
	var start []float64
	input := 0
	for k, v := range s.Space {
		if !v.Unordered {
			free, inputs, start = append(free, k), append(inputs, input), append(start, site[input])
		}
		input += v.width()
	}
	slope := make([]float64, len(site))
	result, err := sqp.Minimize(sqp.Problem{
		Objective: func(shares, grad []float64) float64 {
			for i, input := range inputs {
				site[input] = shares[i]
			}
			value := model.logAcquisition(site, slope)
			floats.Scale(-1, slope)
			for i, input := range inputs {
				grad[i] = slope[input]
			}
			return -value
		},
		Lower: make([]float64, len(free)), Upper: slices.Repeat([]float64{1}, len(free)), MaxIterations: refineIterations,
	}, start)
	if err != nil { // as when every variable is a choice
		return x
	}
	x = slices.Clone(x)
	for i, k := range free {
		x[k] = s.Space[k].at(result.X[i])
	}
	return x
}
