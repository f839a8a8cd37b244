package sqp

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// linear is the constraint normal'd ≥ level, or normal'd = level.
type linear struct {
	normal []float64
	level  float64
	equal  bool
}

const (
	// slackTol is the violation that counts as rounding, relative to the terms of a constraint.
	slackTol = 1e-11
	// dependenceTol is the sine of the angle under which a normal lies in the span of the active ones.
	dependenceTol = 1e-9
	// stepsPerConstraint guards against cycling by rounding; in exact arithmetic the method is finite.
	stepsPerConstraint = 10
)

// solveQP minimises g'd + ½ d'Bd under linear constraints, for a positive
// definite B, by the dual active-set method of Goldfarb and Idnani (1983). It
// returns d and the multipliers, or false if the constraints are inconsistent.
//
// With B = U'U and y = Ud, the solution is the feasible y nearest to −U⁻ᵀg.
func solveQP(b *mat.SymDense, g []float64, rows []linear) (d, multipliers []float64, ok bool) {
	var cholesky mat.Cholesky
	if !cholesky.Factorize(b) {
		return nil, nil, false
	}
	var u mat.TriDense
	cholesky.UTo(&u)
	solve := func(how blas.Transpose, v []float64) []float64 {
		v = slices.Clone(v)
		blas64.Trsv(how, u.RawTriangular(), vector(v).RawVector())
		return v
	}
	p := projection{y: solve(blas.Trans, g), multipliers: make([]float64, len(rows))}
	floats.Scale(-1, p.y)
	p.startNorm = floats.Norm(p.y, 2)
	for _, row := range rows {
		p.rows = append(p.rows, linear{solve(blas.Trans, row.normal), row.level, row.equal})
	}
	for range stepsPerConstraint * (len(rows) + 1) {
		worst := p.mostViolated()
		if worst < 0 {
			return solve(blas.NoTrans, p.y), p.multipliers, true
		}
		if !p.activate(worst) {
			break
		}
	}
	return nil, nil, false
}

// projection holds the point nearest to the start that meets the active constraints.
type projection struct {
	y           []float64
	startNorm   float64 // the length of the start, which sets the scale of rounding errors
	rows        []linear
	active      []int
	multipliers []float64
}

func (p *projection) shortfall(i int) float64 {
	return p.rows[i].level - floats.Dot(p.rows[i].normal, p.y)
}

// mostViolated returns the constraint that is farthest from y, or -1.
func (p *projection) mostViolated() int {
	worst, farthest := -1, 0.0
	for i, row := range p.rows {
		shortfall, norm := p.shortfall(i), floats.Norm(row.normal, 2)
		if row.equal {
			shortfall = math.Abs(shortfall)
		}
		violated := shortfall > slackTol*(math.Abs(row.level)+norm*max(p.startNorm, floats.Norm(p.y, 2)))
		if violated && shortfall/norm > farthest && !slices.Contains(p.active, i) {
			worst, farthest = i, shortfall/norm
		}
	}
	return worst
}

// activate moves y onto constraint i, and drops the active inequalities whose
// multipliers reach zero on the way. It reports whether that is possible.
func (p *projection) activate(i int) bool {
	sign := math.Copysign(1, p.shortfall(i))
	normal := floats.ScaleTo(make([]float64, len(p.y)), sign, p.rows[i].normal)
	for {
		along, across := p.split(normal)
		length, blocking := math.Inf(1), -1
		if norm := floats.Norm(across, 2); norm > dependenceTol*floats.Norm(normal, 2) {
			length = sign * p.shortfall(i) / (norm * norm)
		}
		for k, j := range p.active {
			if !p.rows[j].equal && along[k] > 0 && p.multipliers[j]/along[k] < length {
				length, blocking = p.multipliers[j]/along[k], k
			}
		}
		if math.IsInf(length, 1) {
			return false
		}
		floats.AddScaled(p.y, length, across)
		p.multipliers[i] += sign * length
		for k, j := range p.active {
			p.multipliers[j] -= length * along[k]
		}
		if blocking < 0 {
			p.active = append(p.active, i)
			return true
		}
		p.multipliers[p.active[blocking]] = 0
		p.active = slices.Delete(p.active, blocking, blocking+1)
	}
}

// split writes a normal as a combination of the active normals, plus a part at right angles to them.
func (p *projection) split(normal []float64) (along, across []float64) {
	along, across = make([]float64, len(p.active)), slices.Clone(normal)
	if len(p.active) == 0 {
		return along, across
	}
	basis := mat.NewDense(len(normal), len(p.active), nil)
	for k, j := range p.active {
		basis.SetCol(k, p.rows[j].normal)
	}
	// The only error is a warning of ill condition: activate keeps the basis independent.
	_ = vector(along).SolveVec(basis, vector(normal))
	if len(p.active) == len(normal) {
		return along, make([]float64, len(normal))
	}
	for k, j := range p.active {
		floats.AddScaled(across, -along[k], p.rows[j].normal)
	}
	return along, across
}
