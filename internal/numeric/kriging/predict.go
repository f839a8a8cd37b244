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
	r, decays := m.correlations(x)
	if grad != nil {
		m.trend.gradient(grad, x, m.beta)
		for k := range grad {
			for i, site := range m.sites {
				grad[k] -= 2 * m.theta[k] * (x[k] - site[k]) * decays[i] * m.gamma[i]
			}
			grad[k] *= m.response.sd / m.inputs[k].sd
		}
	}
	return m.response.mean + m.response.sd*(floats.Dot(m.trend.terms(x), m.beta)+floats.Dot(r, m.gamma))
}

// Variance returns the mean squared error of Predict against the response without noise:
//
//	σ² (1 + u'(F'R⁻¹F)⁻¹u − r'R⁻¹r),  u = F'R⁻¹r − f(x).
func (m *Model) Variance(x []float64) float64 { return m.VarianceAndGradient(x, nil) }

// VarianceAndGradient is Variance that also writes its gradient to grad, unless that is nil.
func (m *Model) VarianceAndGradient(x, grad []float64) float64 {
	x = m.scaled(x)
	r, decays := m.correlations(x)
	r = solve(blas.Trans, m.u, r)
	u := m.trend.terms(x)
	blas64.Gemv(blas.Trans, 1, m.whitened.RawMatrix(), vector(r).RawVector(), -1, vector(u).RawVector())
	u = solve(blas.Trans, m.g, u)
	prior := m.variance * m.response.sd * m.response.sd
	variance := max(0, prior*(1+floats.Dot(u, u)-floats.Dot(r, r)))
	if grad == nil {
		return variance
	}
	// With v = (F'R⁻¹F)⁻¹u and w = R⁻¹(Fv − r), the gradient is 2σ² (w'∂r − v'∂f).
	v := solve(blas.NoTrans, m.g, u)
	blas64.Gemv(blas.NoTrans, 1, m.whitened.RawMatrix(), vector(v).RawVector(), -1, vector(r).RawVector())
	w := solve(blas.NoTrans, m.u, r)
	m.trend.gradient(grad, x, v)
	for k := range grad {
		for i, site := range m.sites {
			grad[k] += 2 * m.theta[k] * (x[k] - site[k]) * decays[i] * w[i]
		}
		grad[k] *= -2 * prior / m.inputs[k].sd
	}
	return variance
}

func (m *Model) correlations(scaled []float64) (r, decays []float64) {
	r, decays = make([]float64, len(m.sites)), make([]float64, len(m.sites))
	for i, site := range m.sites {
		r[i], decays[i] = m.kernel(squaredDistance(m.theta, scaled, site))
	}
	return r, decays
}
