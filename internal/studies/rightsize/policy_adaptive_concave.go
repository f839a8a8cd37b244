package rightsize

import (
	"math"
	"slices"
)

// curve holds the amount of a resource that was used at rising sizes, from the origin.
type curve struct{ sizes, used []float64 }

// concaveEstimate assumes only that the amount used is increasing and concave in the size. Between
// two probes it then lies above their chord, and below the extensions of the neighbouring chords,
// as in a sandwich algorithm. The best size maximises the lower bound, and the next probe the upper.
func concaveEstimate(v view, r int) estimate {
	c := newCurve(v.probes, r)
	best, lower := v.goal.best(r, func(x float64) float64 { return c.lowerBound(x) / x })
	next, upper := v.goal.best(r, func(x float64) float64 { return c.upperBound(x) / x })
	expect := func(x float64) (use, sd float64) { return c.lowerBound(x) / x, math.NaN() }
	return estimate{expect, best, upper - lower, next}
}

func newCurve(probes []probe, r int) curve {
	c := curve{sizes: []float64{0}}
	for _, p := range probes {
		c.sizes = append(c.sizes, p.Size[r])
	}
	slices.Sort(c.sizes)
	c.sizes = slices.Compact(c.sizes)
	c.used = make([]float64, len(c.sizes))
	counts := make([]float64, len(c.sizes))
	for _, p := range probes {
		i := slices.Index(c.sizes, p.Size[r])
		counts[i]++
		c.used[i] += (p.Size[r]*p.Use[r] - c.used[i]) / counts[i]
	}
	return c
}

// chord extends the line through points i−1 and i to x. Before the first point
// all is used, and after the last nothing more is known to be.
func (c curve) chord(i int, x float64) float64 {
	switch i {
	case 0:
		return x
	case len(c.sizes):
		return c.used[i-1]
	}
	return c.used[i] + (x-c.sizes[i])*(c.used[i]-c.used[i-1])/(c.sizes[i]-c.sizes[i-1])
}

func (c curve) lowerBound(x float64) float64 {
	i, _ := slices.BinarySearch(c.sizes, x)
	return c.chord(i, x)
}

func (c curve) upperBound(x float64) float64 {
	i, probed := slices.BinarySearch(c.sizes, x)
	if probed {
		return c.used[i]
	}
	most := min(x, c.chord(i-1, x))
	if i < len(c.sizes) {
		most = min(most, c.used[i], c.chord(i+1, x))
	}
	return max(most, c.chord(i, x))
}
