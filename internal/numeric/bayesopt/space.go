package bayesopt

import (
	"math"
	"math/rand/v2"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/floats"
)

// Variable takes values from Low to High, which is above Low.
type Variable struct {
	Low, High float64
	// Step, unless it is 0, allows only Low and whole steps from it. High must be one of those.
	Step float64
	// Log searches evenly in the logarithm. Low must be above 0.
	Log bool
	// Unordered says that the values 0 to High, in steps of 1, only name choices.
	Unordered bool
}

// Space has a Variable for each coordinate of a point.
type Space []Variable

const (
	// digits is how many decimal digits of its range a value without a step has: enough to
	// find an optimum, and few enough to be copied into a paper.
	digits = 5
	// exactDigits drops the rounding error of adding steps.
	exactDigits = 15
)

// share returns how far along its range a value lies, from 0 to 1.
func (v Variable) share(x float64) float64 {
	if v.Log {
		return math.Log(x/v.Low) / math.Log(v.High/v.Low)
	}
	return (x - v.Low) / (v.High - v.Low)
}

// at returns the allowed value nearest to a share of the range.
func (v Variable) at(share float64) float64 {
	switch {
	case share <= 0:
		return v.Low
	case share >= 1:
		return v.High
	}
	x, span := v.Low+share*(v.High-v.Low), v.High-v.Low
	if v.Log {
		x = v.Low * math.Pow(v.High/v.Low, share)
		span = min(span, x)
	}
	if v.Step > 0 {
		return v.level(math.Round((x - v.Low) / v.Step))
	}
	unit := math.Pow(10, math.Floor(math.Log10(span))+1-digits)
	return v.tidy(math.Round(x/unit) * unit)
}

func (v Variable) level(steps float64) float64 {
	x := v.Low + steps*v.Step
	if math.Abs(x) < v.Step*1e-9 { // steps from below zero miss it by a rounding error
		x = 0
	}
	return v.tidy(x)
}

func (v Variable) tidy(x float64) float64 {
	x, _ = strconv.ParseFloat(strconv.FormatFloat(x, 'g', exactDigits, 64), 64) // it has just been formatted
	if x == 0 {
		x = 0 // and not −0, which would count as another value
	}
	return min(max(x, v.Low), v.High)
}

// levels returns the number of values.
func (v Variable) levels() float64 {
	if v.Step == 0 {
		return math.Inf(1)
	}
	return math.Round((v.High-v.Low)/v.Step) + 1
}

// draw turns a uniform number into a value, and gives the ends of a stepped range their full chance.
func (v Variable) draw(uniform float64) float64 {
	if v.Step > 0 && !v.Log {
		return v.level(math.Floor(uniform * v.levels()))
	}
	return v.at(uniform)
}

// width is the number of the model's inputs that stand for the variable.
func (v Variable) width() int {
	if v.Unordered && v.High > 1 {
		return int(v.High) + 1
	}
	return 1
}

// encode returns the site of a point in the unit cube. Choices are one-hot, a distance of 1 apart.
func (s Space) encode(x []float64) (site []float64) {
	for k, v := range s {
		if v.width() == 1 {
			site = append(site, v.share(x[k]))
			continue
		}
		hot := make([]float64, v.width())
		hot[int(x[k])] = 1 / math.Sqrt2
		site = append(site, hot...)
	}
	return site
}

// all returns every point, or nil if there are more than most.
func (s Space) all(most int) [][]float64 {
	points := [][]float64{nil}
	for _, v := range s {
		if float64(len(points))*v.levels() > float64(most) {
			return nil
		}
		var longer [][]float64
		for _, point := range points {
			for steps := range int(v.levels()) {
				longer = append(longer, append(slices.Clip(point), v.level(float64(steps))))
			}
		}
		points = longer
	}
	return points
}

func (s Space) draw(random *rand.Rand) []float64 {
	x := make([]float64, len(s))
	for k, v := range s {
		x[k] = v.draw(random.Float64())
	}
	return x
}

// near returns a random point at about a distance from x, as a share of each range.
func (s Space) near(x []float64, distance float64, random *rand.Rand) []float64 {
	x = slices.Clone(x)
	for k, v := range s {
		if !v.Unordered {
			x[k] = v.at(v.share(x[k]) + distance*random.NormFloat64())
		} else if random.IntN(len(s)+1) == 0 {
			x[k] = v.draw(random.Float64())
		}
	}
	return x
}

// latinHypercube returns, of several Latin hypercubes, the one whose nearest two points are farthest apart.
func (s Space) latinHypercube(size int, random *rand.Rand) (best [][]float64) {
	const tries = 20
	widest := -1.0
	for range tries {
		points := make([][]float64, size)
		for _, v := range s {
			for i, stratum := range random.Perm(size) {
				points[i] = append(points[i], v.draw((float64(stratum)+random.Float64())/float64(size)))
			}
		}
		var sites [][]float64
		gap := math.Inf(1)
		for _, point := range points {
			site := s.encode(point)
			gap, sites = min(gap, distanceTo(sites, site)), append(sites, site)
		}
		if gap > widest {
			best, widest = points, gap
		}
	}
	return best
}

// distanceTo returns the distance from a site to the nearest of some others.
func distanceTo(others [][]float64, site []float64) float64 {
	nearest := math.Inf(1)
	for _, other := range others {
		nearest = min(nearest, floats.Distance(site, other, 2))
	}
	return nearest
}
