package milp

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"

	"github.com/wattflow/wattflow/internal/base/child"
)

// The outcomes of a solver that give no solution.
var (
	ErrInfeasible = errors.New("the program has no feasible solution")
	ErrUnbounded  = errors.New("the program is unbounded, or has no feasible solution")
	ErrNodeLimit  = errors.New("the node limit was reached before any feasible solution")
)

// Options steer the search among whole values. The zero Options solve to optimality.
type Options struct {
	// Nodes limits the branch-and-bound tree; 0 is no limit.
	Nodes int
	// Gap stops the search once Solution.Gap is proved to be this small.
	Gap float64
	// Start is a feasible value for every variable, or nil. The solution is no worse.
	Start []float64
	// Lean turns off the solver's dearer heuristics and restarts, which seldom
	// repay their time when Start is already good.
	Lean bool
}

// Solution is the best point that a solver found.
type Solution struct {
	// Values are by Var, inside their limits and whole where they must be.
	// Constraints hold to about 1e-6.
	Values    []float64
	Objective float64
	// Bound is what no feasible point can pass, as the solver proved it.
	Bound float64
}

// Gap returns |Bound − Objective| / |Objective|, which is 0 at a proved optimum.
func (s Solution) Gap() float64 {
	if s.Bound == s.Objective {
		return 0
	}
	return math.Abs((s.Bound - s.Objective) / s.Objective)
}

// outcome is a program's answer, in the minimising sense.
type outcome struct {
	values []float64 // nil if it found none
	// gap is how far below the objective of values the proved bound lies.
	gap float64
}

// The files in a program's folder. They are named relative to it, which keeps
// the folder out of the program's messages.
const (
	modelFile    = "model.mps"
	startFile    = "start.txt"
	solutionFile = "solution.txt"
)

// Solve runs the solver on a model. When ctx ends it kills the process, and
// returns ctx's error; at ctx's time limit, a TimeoutError. No error holds a temporary path.
func (s *Solver) Solve(ctx context.Context, m *Model, options Options) (Solution, error) {
	if err := m.check(); err != nil {
		return Solution{}, err
	}
	if m.Vars() == 0 {
		if m.admits(nil) != nil {
			return Solution{}, ErrInfeasible
		}
		return Solution{}, nil
	}
	if !m.hasIntegers() {
		options = Options{}
	}
	if options.Start != nil {
		if err := m.admits(options.Start); err != nil {
			return Solution{}, fmt.Errorf("the start is not feasible: %w", err)
		}
	}
	found, err := s.exchange(ctx, m, options)
	if err != nil {
		return Solution{}, err
	}
	return m.solution(found, options.Start)
}

// exchange puts a model to the program in a folder of its own.
func (s *Solver) exchange(ctx context.Context, m *Model, options Options) (outcome, error) {
	folder, remove, err := child.TempFolder("solver")
	if err != nil {
		return outcome{}, fmt.Errorf("making a temporary folder for %s: %w", s.name, withoutPath(err))
	}
	defer remove()
	args, files := s.request(m, options)
	files[modelFile] = m.mps()
	for name, data := range files {
		if err := os.WriteFile(filepath.Join(folder, name), data, 0o600); err != nil {
			return outcome{}, fmt.Errorf("writing the model for %s: %w", s.name, withoutPath(err))
		}
	}
	timeout := &TimeoutError{s.String(), timeLimit(ctx), "repeat the command with a longer --solver-timeout on the worker, or make the problem smaller"}
	log, runErr := s.run(ctx, timeout, folder, args...)
	if ctx.Err() != nil {
		return outcome{}, ctx.Err()
	}
	if errors.Is(runErr, timeout) {
		return outcome{}, timeout
	}
	if options.Lean && runErr != nil && highsUnknownOption.MatchString(log) {
		options.Lean = false
		return s.exchange(ctx, m, options)
	}
	// A whole answer outranks the exit code, which may only warn of a limit.
	found, err := s.answer(m, folder, log)
	switch {
	case err == nil || errors.Is(err, ErrInfeasible) || errors.Is(err, ErrUnbounded):
		return found, err
	case runErr != nil:
		err = runErr
	}
	return outcome{}, s.failure(err, folder, log)
}

// solution tidies what a solver found, and falls back on the start if that is better.
func (m *Model) solution(found outcome, start []float64) (Solution, error) {
	if found.values == nil {
		if start == nil {
			return Solution{}, ErrNodeLimit
		}
		found = outcome{slices.Clone(start), math.Inf(1)}
	}
	for j, c := range m.columns {
		if c.integer {
			found.values[j] = math.Round(found.values[j])
		}
		found.values[j] = min(max(found.values[j], c.low), c.high)
	}
	sense := m.sense()
	cost := sense * m.objectiveAt(found.values)
	bound := cost - max(found.gap, 0)
	if start != nil && sense*m.objectiveAt(start) < cost {
		found.values, cost = slices.Clone(start), sense*m.objectiveAt(start)
	}
	return Solution{found.values, sense * cost, sense * min(bound, cost)}, nil
}

var errNoAnswer = errors.New("it left no whole solution file")
