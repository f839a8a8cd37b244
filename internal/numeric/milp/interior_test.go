package milp

import (
	"errors"
	"math"
	"testing"

	"github.com/wattflow/wattflow/internal/numeric/rng"
	"github.com/wattflow/wattflow/internal/testenv"
)

func TestOptimumOfAProgramWorkedByHand(t *testing.T) {
	m := Model{Maximize: true}
	x, y, fixed := m.Real(1, 4, 3), m.Real(0, math.Inf(1), 2), m.Real(2, 2, 1)
	m.AtMost(7, x.Times(1), y.Times(2), fixed.Times(1))
	m.AtLeast(1, x.Times(1), y.Times(1))
	values, objective, err := m.Optimum(t.Context())
	if err != nil || math.Abs(objective-15) > 1e-6 || math.Abs(values[y]-0.5) > 1e-6 {
		t.Errorf("got %v at %v (%v), want 15 at [4 0.5 2]", objective, values, err)
	}
	m.AtLeast(6, x.Times(1), y.Times(1))
	if _, _, err := m.Optimum(t.Context()); !errors.Is(err, ErrNoOptimum) {
		t.Errorf("for an infeasible program, the error is %v", err)
	}
}

// The programs have rows that repeat, fixed variables, and variables that are in many rows.
func TestOptimumMeetsAnOutsideSolver(t *testing.T) {
	testenv.Program(t, "highs", "cbc")
	solver, err := Open("")
	if err != nil {
		t.Fatal(err)
	}
	for seed := range int64(10) {
		random := rng.New(seed, t.Name())
		var m Model
		var feasible []float64
		for range 40 {
			low, width := random.NormFloat64(), float64(random.IntN(5))
			m.Real(low, low+width, random.NormFloat64())
			feasible = append(feasible, low+width*random.Float64())
		}
		for range 25 {
			terms, sum := []Term{Var(0).Times(1)}, feasible[0]
			for range 4 {
				term := Var(random.IntN(m.Vars())).Times(random.NormFloat64())
				terms, sum = append(terms, term), sum+term.Coefficient*feasible[term.Var]
			}
			slack := []float64{0, 1, math.Inf(1)}[random.IntN(3)]
			for range 1 + random.IntN(2) {
				m.Between(sum-slack, sum, terms...)
			}
		}
		want, err := solver.Solve(t.Context(), &m, Options{})
		values, got, ownErr := m.Optimum(t.Context())
		if err := errors.Join(err, ownErr); err != nil {
			t.Fatal(err)
		}
		if err := m.admits(values); err != nil || math.Abs(got-want.Objective) > 1e-5 {
			t.Errorf("seed %d: got %v, want %v (%v)", seed, got, want.Objective, err)
		}
	}
}
