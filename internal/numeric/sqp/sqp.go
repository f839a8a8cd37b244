// Package sqp minimises a smooth function of a few variables under bounds and
// smooth constraints, by sequential quadratic programming.
//
// Each iteration solves a quadratic program for a step d,
//
//	minimise ∇f'd + ½ d'Bd  subject to the bounds and the linearised constraints,
//
// searches along d on the ℓ₁ merit function, and updates B by damped BFGS on
// the Lagrangian (Powell, "A fast algorithm for nonlinearly constrained
// optimization calculations", 1978). Matrices are dense.
package sqp

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// Func returns a function's value at x, and writes its gradient to grad. A
// value that is NaN or infinite marks a point to stay away from.
type Func func(x, grad []float64) float64

// Problem is a nonlinear program. No function is called outside the bounds.
type Problem struct {
	Objective Func
	// Lower and Upper are nil or have a bound, which may be infinite, for each variable.
	Lower, Upper []float64
	Zero         []Func // constraints c(x) = 0
	NonNegative  []Func // constraints c(x) ≥ 0
	// MaxIterations, by default 200, ends a search of which a rough answer will do.
	MaxIterations int
}

// Result is the point at which a search ended.
type Result struct {
	X          []float64
	Value      float64
	Iterations int
	// Converged is false if the search ran out of iterations or of precision.
	Converged bool
}

// The ways in which a search fails.
var (
	ErrInfeasible = errors.New("sqp: found no point that meets the constraints")
	ErrNotFinite  = errors.New("sqp: a function is not finite at the starting point")
)

const (
	defaultMaxIterations = 200
	maxBacktracks        = 30
	// optimalityTol bounds the Lagrangian's gradient and the complementarity, relative to 1 + |f|.
	optimalityTol = 1e-7
	// feasibilityTol bounds the violation of each constraint.
	feasibilityTol = 1e-7
	// armijo is the share of the predicted decrease that a step must achieve.
	armijo = 1e-4
	// Each backtrack shortens the step by a factor in this range, wherever the parabola has its minimum.
	minShrink, maxShrink = 0.1, 0.5
)

// Minimize searches for a local minimum from start, which need not be feasible.
func Minimize(p Problem, start []float64) (Result, error) {
	s, err := newSearch(p, len(start))
	if err != nil {
		return Result{}, err
	}
	at := s.evaluate(slices.Clone(start))
	if !at.finite {
		return Result{}, ErrNotFinite
	}
	var result Result
	for ; result.Iterations < cmp.Or(p.MaxIterations, defaultMaxIterations); result.Iterations++ {
		next, converged := s.iterate(at)
		if next == nil {
			result.Converged = converged
			break
		}
		at = next
	}
	result.X, result.Value = at.x, at.value
	if !s.feasible(at) {
		return result, ErrInfeasible
	}
	return result, nil
}

// MultiStart searches from each start, and returns the lowest minimum; the
// earliest wins a tie. It fails only if every search does.
func MultiStart(p Problem, starts [][]float64) (Result, error) {
	var best Result
	failure := errors.New("sqp: there is no starting point")
	for _, start := range starts {
		switch result, err := Minimize(p, start); {
		case err != nil:
			failure = err
		case best.X == nil || result.Value < best.Value:
			best = result
		}
	}
	if best.X == nil {
		return Result{}, failure
	}
	return best, nil
}

// point is a trial point, with every function evaluated.
type point struct {
	x, grad  []float64
	value    float64
	values   []float64 // of the constraints, equalities first
	jacobian [][]float64
	finite   bool
}

type search struct {
	Problem
	constraints []Func
	hessian     *hessian
	penalties   []float64
}

func newSearch(p Problem, n int) (*search, error) {
	if p.Lower == nil {
		p.Lower = slices.Repeat([]float64{math.Inf(-1)}, n)
	}
	if p.Upper == nil {
		p.Upper = slices.Repeat([]float64{math.Inf(1)}, n)
	}
	if n == 0 || len(p.Lower) != n || len(p.Upper) != n {
		return nil, fmt.Errorf("sqp: %d variables have %d lower and %d upper bounds", n, len(p.Lower), len(p.Upper))
	}
	for i := range n {
		if p.Lower[i] > p.Upper[i] {
			return nil, ErrInfeasible
		}
	}
	constraints := slices.Concat(p.Zero, p.NonNegative)
	return &search{p, constraints, newHessian(n), make([]float64, len(constraints))}, nil
}

// evaluate moves x inside the bounds, and keeps it.
func (s *search) evaluate(x []float64) *point {
	for i := range x {
		x[i] = min(max(x[i], s.Lower[i]), s.Upper[i])
	}
	at := &point{x: x, grad: make([]float64, len(x))}
	at.value = s.Objective(x, at.grad)
	sum := at.value + floats.Sum(at.grad)
	for _, constraint := range s.constraints {
		row := make([]float64, len(x))
		value := constraint(x, row)
		at.values, at.jacobian = append(at.values, value), append(at.jacobian, row)
		sum += value + floats.Sum(row)
	}
	at.finite = !math.IsNaN(sum) && !math.IsInf(sum, 0)
	return at
}

// iterate returns the next point, or nil and whether at is a minimum.
func (s *search) iterate(at *point) (next *point, converged bool) {
	for {
		if step, ok := s.direction(at); ok {
			if s.optimal(at, step) {
				return nil, true
			}
			next = s.lineSearch(at, step)
			if next != nil {
				displacement := floats.SubTo(make([]float64, len(at.x)), next.x, at.x)
				gradientChange := next.lagrangian(step.multipliers)
				floats.Sub(gradientChange, at.lagrangian(step.multipliers))
				s.hessian.update(displacement, gradientChange)
				return next, false
			}
		}
		if !s.hessian.reset() {
			return nil, false
		}
	}
}

// lagrangian returns the gradient of f − Σ λ c.
func (at *point) lagrangian(multipliers []float64) []float64 {
	grad := slices.Clone(at.grad)
	for i, row := range at.jacobian {
		floats.AddScaled(grad, -multipliers[i], row)
	}
	return grad
}

// optimal tests the Karush-Kuhn-Tucker conditions. The subproblem's own
// conditions make Bd the gradient of the Lagrangian, bounds included.
func (s *search) optimal(at *point, step step) bool {
	gap := math.Abs(floats.Dot(at.grad, step.d))
	for i, value := range at.values {
		gap += math.Abs(step.multipliers[i] * value)
	}
	gradient := floats.Norm(s.hessian.times(step.d), math.Inf(1))
	return s.feasible(at) && max(gap, gradient) <= optimalityTol*(1+math.Abs(at.value))
}

func (s *search) violation(at *point, i int) float64 {
	if i < len(s.Zero) {
		return math.Abs(at.values[i])
	}
	return max(0, -at.values[i])
}

func (s *search) feasible(at *point) bool {
	for i := range at.values {
		if s.violation(at, i) > feasibilityTol {
			return false
		}
	}
	return true
}

func (s *search) penalty(at *point) float64 {
	sum := 0.0
	for i, weight := range s.penalties {
		sum += weight * s.violation(at, i)
	}
	return sum
}

// lineSearch backtracks on the ℓ₁ merit function f + Σ μ × violation, and returns nil if no step
// lowers it. The penalties follow Powell's rule, μ ← max(|λ|, (μ + |λ|) / 2).
func (s *search) lineSearch(at *point, step step) *point {
	for i, multiplier := range step.multipliers {
		s.penalties[i] = max(math.Abs(multiplier), (s.penalties[i]+math.Abs(multiplier))/2)
	}
	merit := at.value + s.penalty(at)
	slope := floats.Dot(at.grad, step.d) - step.repaired*s.penalty(at)
	if slope >= 0 {
		return nil
	}
	length := 1.0
	for range maxBacktracks {
		next := s.evaluate(floats.AddScaledTo(make([]float64, len(at.x)), at.x, length, step.d))
		rise := next.value + s.penalty(next) - merit
		switch {
		case !next.finite:
			length /= 2
		case rise <= armijo*length*slope:
			return next
		default:
			// The minimum of the parabola through both ends.
			length *= min(max(slope*length/(2*(slope*length-rise)), minShrink), maxShrink)
		}
	}
	return nil
}
