package sqp

import "math"

// step is the solution of an iteration's subproblem.
type step struct {
	d           []float64
	multipliers []float64 // of the constraints, without the bounds
	// repaired is the share of the constraints' violation that d removes, to first order.
	repaired float64
}

// relaxations are the shares of the violation that the subproblem is asked to remove, in turn.
var relaxations = []float64{1, 0.5, 0.1, 0.01, 0}

// direction solves the subproblem. Linearised constraints may contradict each
// other far from a solution, and are then relaxed.
func (s *search) direction(at *point) (step, bool) {
	for _, repaired := range relaxations {
		if d, multipliers, ok := solveQP(s.hessian.SymDense, at.grad, s.linearise(at, repaired)); ok {
			return step{d, multipliers[:len(at.values)], repaired}, true
		}
	}
	return step{}, false
}

func (s *search) linearise(at *point, repaired float64) []linear {
	var rows []linear
	for i, value := range at.values {
		if s.violation(at, i) > 0 {
			value *= repaired
		}
		rows = append(rows, linear{at.jacobian[i], -value, i < len(s.Zero)})
	}
	bound := func(i int, sign, limit float64) {
		if !math.IsInf(limit, 0) {
			normal := make([]float64, len(at.x))
			normal[i] = sign
			rows = append(rows, linear{normal, sign * (limit - at.x[i]), false})
		}
	}
	for i := range at.x {
		bound(i, 1, s.Lower[i])
		bound(i, -1, s.Upper[i])
	}
	return rows
}
