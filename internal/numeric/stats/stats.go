// Package stats has the few statistics that compare policies over seeds.
package stats

import (
	"cmp"
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/stat/distuv"
)

// Sample keeps the mean and spread of a stream of values, by Welford's method
// (Technometrics 4(3), 1962). What it cannot define is NaN.
type Sample struct {
	N       int
	mean    float64
	squares float64 // the sum of squared distances from the mean
}

// Add takes a value; NaN is left out.
func (s *Sample) Add(x float64) {
	if math.IsNaN(x) {
		return
	}
	s.N++
	step := x - s.mean
	s.mean += step / float64(s.N)
	s.squares += step * (x - s.mean)
}

// Mean returns the mean.
func (s Sample) Mean() float64 {
	if s.N == 0 {
		return math.NaN()
	}
	return s.mean
}

// SD returns the standard deviation, with n − 1 degrees of freedom.
func (s Sample) SD() float64 {
	if s.N < 2 {
		return math.NaN()
	}
	return math.Sqrt(s.squares / float64(s.N-1))
}

// Interval returns the 95% interval of the mean, from Student's t.
func (s Sample) Interval() (low, high float64) {
	if s.N < 2 {
		return math.NaN(), math.NaN()
	}
	half := critical(s.N) * s.SD() / math.Sqrt(float64(s.N))
	return s.mean - half, s.mean + half
}

// PValue returns the two-sided p-value of Student's t test that the mean is zero.
// A sample with no spread has none.
func (s Sample) PValue() float64 {
	if s.N < 2 || s.squares == 0 {
		return math.NaN()
	}
	t := s.mean / (s.SD() / math.Sqrt(float64(s.N)))
	return 2 * student(s.N).CDF(-math.Abs(t))
}

func student(n int) distuv.StudentsT { return distuv.StudentsT{Sigma: 1, Nu: float64(n - 1)} }

var criticals sync.Map

// critical returns the 0.975 quantile of Student's t for n values. It is slow to compute, so it is cached.
func critical(n int) float64 {
	value, ok := criticals.Load(n)
	if !ok {
		value = student(n).Quantile(0.975)
		criticals.Store(n, value)
	}
	return value.(float64)
}

// Holm adjusts p-values for being tested together, by Holm's step-down method
// (Scandinavian Journal of Statistics 6, 1979). NaNs stay, and are not counted.
// The k-th smallest of m becomes the greatest min(1, (m − j + 1) pⱼ) over j ≤ k.
func Holm(p []float64) []float64 {
	var order []int
	for i, x := range p {
		if !math.IsNaN(x) {
			order = append(order, i)
		}
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(p[a], p[b]) })
	adjusted, floor := slices.Clone(p), 0.0
	for rank, i := range order {
		floor = max(floor, min(1, float64(len(order)-rank)*p[i]))
		adjusted[i] = floor
	}
	return adjusted
}

// TieTolerance is the relative difference that rounding alone can cause.
const TieTolerance = 1e-12

// Tied reports whether two values are equal, to within rounding.
func Tied(a, b float64) bool { return math.Abs(a-b) <= TieTolerance*max(math.Abs(a), math.Abs(b)) }
