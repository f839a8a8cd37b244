package kriging

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/wattflow/wattflow/internal/numeric/sqp"
)

// factors is the generalised least-squares fit at one θ, with R = U'U and U⁻ᵀF = QG.
type factors struct {
	theta    []float64
	decays   *mat.SymDense // of R
	cholesky mat.Cholesky
	u, g     blas64.Triangular
	whitened *mat.Dense // U⁻ᵀF
	beta     []float64
	gamma    []float64 // R⁻¹(y − Fβ)
	variance float64   // σ², of the scaled response
}

func (d *design) factorise(theta []float64) (*factors, error) {
	m := len(d.sites)
	f := &factors{theta: theta, decays: mat.NewSymDense(m, nil), whitened: d.trend.matrix(d.sites)}
	r := mat.NewSymDense(m, nil)
	for i, site := range d.sites {
		r.SetSym(i, i, 1+d.nuggets[i])
		for j := range i {
			correlation, decay := d.kernel(squaredDistance(theta, site, d.sites[j]))
			r.SetSym(i, j, correlation)
			f.decays.SetSym(i, j, decay)
		}
	}
	if !f.cholesky.Factorize(r) {
		return nil, ErrSingular
	}
	var u mat.TriDense
	f.cholesky.UTo(&u)
	f.u = u.RawTriangular()
	blas64.Trsm(blas.Left, blas.Trans, 1, f.u, f.whitened.RawMatrix())
	residual := solve(blas.Trans, f.u, d.y)

	var qr mat.QR
	qr.Factorize(f.whitened)
	_, terms := f.whitened.Dims()
	f.beta = make([]float64, terms)
	if qr.SolveVecTo(vector(f.beta), false, vector(residual)) != nil {
		return nil, ErrSingular
	}
	var g mat.Dense
	qr.RTo(&g)
	f.g = mat.NewTriDense(terms, mat.Upper, g.RawMatrix().Data[:terms*terms]).RawTriangular()

	blas64.Gemv(blas.NoTrans, -1, f.whitened.RawMatrix(), vector(f.beta).RawVector(), 1, vector(residual).RawVector())
	f.variance = floats.Dot(residual, residual) / float64(m)
	f.gamma = solve(blas.NoTrans, f.u, residual)
	return f, nil
}

// logPsi returns the logarithm of ψ = σ² det(R)^(1/m). Up to a constant, it is −2/m times the
// concentrated log-likelihood.
func (f *factors) logPsi() float64 {
	return math.Log(f.variance) + f.cholesky.LogDet()/float64(len(f.gamma))
}

// logPsiAt returns log ψ at θ = exp(logTheta), with its gradient
//
//	∂ log ψ = (1/m) Σᵢⱼ (R⁻¹ − γγ'/σ²)ᵢⱼ ∂Rᵢⱼ.
//
// If grad has one more place than θ, that gets the derivative by the logarithm of a factor on the nuggets.
func (d *design) logPsiAt(logTheta, grad []float64) float64 {
	f, err := d.factorise(exp(logTheta))
	var inverse mat.SymDense
	if err != nil || f.cholesky.InverseTo(&inverse) != nil {
		return math.Inf(1)
	}
	clear(grad)
	for i, a := range d.sites {
		if last := len(logTheta); last < len(grad) {
			grad[last] += d.nuggets[i] * (inverse.At(i, i) - f.gamma[i]*f.gamma[i]/f.variance) / float64(len(d.sites))
		}
		for j, b := range d.sites[:i] {
			weight := 2 * f.decays.At(i, j) * (inverse.At(i, j) - f.gamma[i]*f.gamma[j]/f.variance) / float64(len(d.sites))
			for k, theta := range f.theta {
				grad[k] -= weight * theta * (a[k] - b[k]) * (a[k] - b[k])
			}
		}
	}
	return f.logPsi()
}

const (
	// The default range of each θ is that of the DACE manual's example.
	defaultMinTheta, defaultMaxTheta = 0.1, 20
	// The starting points, as shares of the range of log θ. A large θ makes its input matter more.
	middleStart, minorStart, majorStart = 0.5, 0.2, 0.7
)

// maximumLikelihoodTheta minimises ψ. It has several minima, so the search starts from
// the middle of the box, and from each input in turn mattering most.
func (d *design) maximumLikelihoodTheta(options Options) ([]float64, error) {
	low, high := math.Log(cmp.Or(options.MinTheta, defaultMinTheta)), math.Log(cmp.Or(options.MaxTheta, defaultMaxTheta))
	all := func(share float64) []float64 { return slices.Repeat([]float64{low + share*(high-low)}, len(d.inputs)) }
	// Where the trend alone fits, ψ is rounding error at every θ.
	const exactFit = 1e-24
	if f, err := d.factorise(exp(all(1))); err == nil && f.variance < exactFit {
		return f.theta, nil
	}
	starts := [][]float64{all(middleStart), all(1)}
	for k := range d.inputs {
		start := all(minorStart)
		start[k] = all(majorStart)[k]
		starts = append(starts, start)
	}
	best, err := sqp.MultiStart(sqp.Problem{Objective: d.logPsiAt, Lower: all(0), Upper: all(1)}, starts)
	if err != nil {
		return nil, ErrSingular
	}
	return exp(best.X), nil
}

func exp(logs []float64) []float64 {
	values := make([]float64, len(logs))
	for k, log := range logs {
		values[k] = math.Exp(log)
	}
	return values
}

func solve(how blas.Transpose, triangle blas64.Triangular, v []float64) []float64 {
	v = slices.Clone(v)
	blas64.Trsv(how, triangle, vector(v).RawVector())
	return v
}

func vector(v []float64) *mat.VecDense { return mat.NewVecDense(len(v), v) }
