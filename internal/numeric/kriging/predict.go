package kriging

import (
	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
)

// Predict returns f(x)'β + r(x)'γ, where r holds the correlations of x with the
// sites. Unless grad is nil, it writes the gradient there.
func (m *Model) Predict(x, grad []float64) float64 {
	x = m.scaled(x)
	r := m.correlations(x)
	if grad != nil {
		m.trend.gradient(grad, x, m.beta)
		for k := range grad {
			for i, site := range m.sites {
				grad[k] -= 2 * m.theta[k] * (x[k] - site[k]) * r[i] * m.gamma[i]
			}
			grad[k] *= m.response.sd / m.inputs[k].sd
		}
	}
	return m.response.mean + m.response.sd*(floats.Dot(m.trend.terms(x), m.beta)+floats.Dot(r, m.gamma))
}

// Variance returns the mean squared error of Predict against the response without noise:
//
//	σ² (1 + u'(F'R⁻¹F)⁻¹u − r'R⁻¹r),  u = F'R⁻¹r − f(x).
func (m *Model) Variance(x []float64) float64 {
	x = m.scaled(x)
	r := solve(blas.Trans, m.u, m.correlations(x))
	u := m.trend.terms(x)
	blas64.Gemv(blas.Trans, 1, m.whitened.RawMatrix(), vector(r).RawVector(), -1, vector(u).RawVector())
	u = solve(blas.Trans, m.g, u)
	return max(0, m.variance*m.response.sd*m.response.sd*(1+floats.Dot(u, u)-floats.Dot(r, r)))
}

func (m *Model) correlations(scaled []float64) []float64 {
	r := make([]float64, len(m.sites))
	for i, site := range m.sites {
		r[i] = correlation(m.theta, scaled, site)
	}
	return r
}
