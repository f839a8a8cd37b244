package kriging

import "gonum.org/v1/gonum/mat"

// Trend is the degree of the polynomial f(x)'β.
type Trend int

// The trends, in rising degree.
const (
	Constant Trend = iota
	Linear
	Quadratic
)

// terms returns f(x): 1, then each xᵢ, then each xᵢxⱼ with i ≤ j.
func (t Trend) terms(x []float64) []float64 {
	terms := []float64{1}
	if t >= Linear {
		terms = append(terms, x...)
	}
	if t >= Quadratic {
		for i := range x {
			for _, other := range x[i:] {
				terms = append(terms, x[i]*other)
			}
		}
	}
	return terms
}

// gradient writes the gradient of f(x)'β to grad.
func (t Trend) gradient(grad, x, beta []float64) {
	clear(grad)
	if t >= Linear {
		copy(grad, beta[1:])
	}
	if t >= Quadratic {
		term := 1 + len(x)
		for i := range x {
			for j := i; j < len(x); j++ {
				grad[i] += beta[term] * x[j]
				grad[j] += beta[term] * x[i]
				term++
			}
		}
	}
}

// matrix returns F, which has a row of terms for each site.
func (t Trend) matrix(sites [][]float64) *mat.Dense {
	f := mat.NewDense(len(sites), len(t.terms(sites[0])), nil)
	for i, site := range sites {
		f.SetRow(i, t.terms(site))
	}
	return f
}

// determinedBy reports whether F has full column rank.
func (t Trend) determinedBy(sites [][]float64) bool {
	// Scaled sites give a condition number near 1, unless they lie on a line or a conic.
	const worstCondition = 1e8
	f := t.matrix(sites)
	rows, columns := f.Dims()
	return rows >= columns && mat.Cond(f, 2) < worstCondition
}
