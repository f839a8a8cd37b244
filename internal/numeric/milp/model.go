// Package milp solves linear and mixed-integer linear programs with the highs
// or the cbc program, through files. [Model.Optimum] solves a linear one without either.
//
// A solver runs on one thread and stops on a count of nodes, never on the
// clock, so one model gives one answer for a solver and version. A study puts
// what Find returns in its stage's arguments, and hands it to Open there:
//
//	solver, err := milp.Open(args.Solver)
//	m := milp.Model{Maximize: true}
//	x, y := m.Real(0, 4, 3), m.Integer(0, math.Inf(1), 2)
//	m.AtMost(5, x.Times(1), y.Times(2))
//	solution, err := solver.Solve(ctx, &m, milp.Options{})
package milp

import (
	"fmt"
	"math"
)

// Var is a variable's position in its Model, and in Solution.Values.
type Var int

// Term is a variable times a coefficient.
type Term struct {
	Var         Var
	Coefficient float64
}

// Times returns the term coefficient × v.
func (v Var) Times(coefficient float64) Term { return Term{v, coefficient} }

// Model is a program under construction. The zero Model is empty, and minimises.
// Limits may be infinite. For a constant in the objective, add Real(1, 1, constant).
type Model struct {
	Maximize bool

	columns []column
	rows    []interval
}

type interval struct{ low, high float64 }

type column struct {
	interval
	objective float64
	integer   bool
	entries   []entry // by rising row
}

type entry struct {
	row         int
	coefficient float64
}

// Real adds a continuous variable in [low, high], with its coefficient in the objective.
func (m *Model) Real(low, high, objective float64) Var {
	m.columns = append(m.columns, column{interval: interval{low, high}, objective: objective})
	return Var(len(m.columns) - 1)
}

// Integer adds a whole variable in [low, high], with its coefficient in the objective.
func (m *Model) Integer(low, high, objective float64) Var {
	v := m.Real(math.Ceil(low), math.Floor(high), objective)
	m.columns[v].integer = true
	return v
}

// Vars returns how many variables the model has.
func (m *Model) Vars() int { return len(m.columns) }

// Between requires low ≤ the sum of terms ≤ high. A variable may be in several terms.
func (m *Model) Between(low, high float64, terms ...Term) {
	row := len(m.rows)
	m.rows = append(m.rows, interval{low, high})
	for _, term := range terms {
		c := &m.columns[term.Var]
		if last := len(c.entries) - 1; last >= 0 && c.entries[last].row == row {
			c.entries[last].coefficient += term.Coefficient
		} else if term.Coefficient != 0 {
			c.entries = append(c.entries, entry{row, term.Coefficient})
		}
	}
}

// AtMost requires the sum of terms ≤ high.
func (m *Model) AtMost(high float64, terms ...Term) { m.Between(math.Inf(-1), high, terms...) }

// AtLeast requires the sum of terms ≥ low.
func (m *Model) AtLeast(low float64, terms ...Term) { m.Between(low, math.Inf(1), terms...) }

// Equal requires the sum of terms = value.
func (m *Model) Equal(value float64, terms ...Term) { m.Between(value, value, terms...) }

func (m *Model) hasIntegers() bool {
	for _, c := range m.columns {
		if c.integer {
			return true
		}
	}
	return false
}

// sense turns the objective into one to minimise, and back. Solvers only ever
// minimise, since MPS has no way to say otherwise that every reader knows.
func (m *Model) sense() float64 {
	if m.Maximize {
		return -1
	}
	return 1
}

func (m *Model) objectiveAt(values []float64) float64 {
	sum := 0.0
	for j, c := range m.columns {
		sum += c.objective * values[j]
	}
	return sum
}

// check finds what a model file cannot express.
func (m *Model) check() error {
	for j, c := range m.columns {
		sound := finite(c.objective)
		for _, e := range c.entries {
			sound = sound && finite(e.coefficient)
		}
		if !sound {
			return fmt.Errorf("variable %d has a coefficient that is not finite", j)
		}
		if err := c.check(); err != nil {
			return fmt.Errorf("variable %d: %w", j, err)
		}
	}
	for i, row := range m.rows {
		if err := row.check(); err != nil {
			return fmt.Errorf("constraint %d: %w", i, err)
		}
	}
	return nil
}

func (i interval) check() error {
	switch {
	case math.IsNaN(i.low) || math.IsNaN(i.high):
		return fmt.Errorf("the limits %v and %v are not both numbers", i.low, i.high)
	case i.low > i.high || math.IsInf(i.low, 1) || math.IsInf(i.high, -1):
		return ErrInfeasible
	}
	return nil
}

// tolerance is how far both solvers let a whole variable or a constraint stray.
const tolerance = 1e-6

func (i interval) holds(x float64) bool { return x >= i.low-tolerance && x <= i.high+tolerance }

// admits returns an error that names what values break, or nil.
func (m *Model) admits(values []float64) error {
	if len(values) != len(m.columns) {
		return fmt.Errorf("it has %d values for %d variables", len(values), len(m.columns))
	}
	sums := make([]float64, len(m.rows))
	for j, c := range m.columns {
		x := values[j]
		if !c.holds(x) || c.integer && math.Abs(x-math.Round(x)) > tolerance {
			return fmt.Errorf("variable %d cannot be %v", j, x)
		}
		for _, e := range c.entries {
			sums[e.row] += e.coefficient * x
		}
	}
	for i, row := range m.rows {
		if !row.holds(sums[i]) {
			return fmt.Errorf("constraint %d is %v, outside [%v, %v]", i, sums[i], row.low, row.high)
		}
	}
	return nil
}

func finite(x float64) bool { return !math.IsNaN(x) && !math.IsInf(x, 0) }
