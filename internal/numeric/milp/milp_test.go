package milp_test

import (
	"errors"
	"math"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"github.com/wattflow/wattflow/internal/numeric/milp"
	"github.com/wattflow/wattflow/internal/numeric/rng"
	"github.com/wattflow/wattflow/internal/testenv"
)

var inf = math.Inf(1)

func eachSolver(t *testing.T, test func(*testing.T, *milp.Solver)) {
	for _, name := range []string{"highs", "cbc"} {
		t.Run(name, func(t *testing.T) {
			testenv.Program(t, name)
			solver, err := milp.Open(name)
			if err != nil {
				t.Fatal(err)
			}
			test(t, solver)
		})
	}
}

func solve(t *testing.T, solver *milp.Solver, m *milp.Model, options milp.Options) milp.Solution {
	t.Helper()
	solution, err := solver.Solve(t.Context(), m, options)
	if err != nil {
		t.Fatal(err)
	}
	return solution
}

func TestEveryKindOfLimit(t *testing.T) {
	eachSolver(t, func(t *testing.T, solver *milp.Solver) {
		for _, integers := range []bool{false, true} {
			var m milp.Model
			add, rounded := m.Real, 1000.5
			if integers {
				add, rounded = m.Integer, 1000
			}
			free, below, above := m.Real(-inf, inf, 1), m.Real(-inf, -2, -1), add(0, inf, -1)
			ranged, equal := m.Real(-5, 5, -1), m.Real(-inf, 9, 0)
			m.Real(7, 7, 1)
			add(-3, -1, 1)
			m.AtLeast(-1234.56789012345, free.Times(1))
			m.AtMost(2001, above.Times(1), above.Times(1), below.Times(0))
			m.Between(-1, 1, ranged.Times(3))
			m.Equal(-4, equal.Times(1), below.Times(1))
			m.Between(-inf, inf, free.Times(1))
			m.AtMost(1)
			got := solve(t, solver, &m, milp.Options{})
			for j, want := range []float64{-1234.56789012345, -2, rounded, 1.0 / 3, -2, 7, -3} {
				if math.Abs(got.Values[j]-want) > 1e-9 {
					t.Errorf("variable %d is %v, want %v", j, got.Values[j], want)
				}
			}
			if got.Gap() != 0 {
				t.Errorf("the gap at the optimum is %v", got.Gap())
			}
		}
	})
}

// knapsack has several weights per item, and values close to their sum, which makes it hard.
type knapsack struct {
	values  []float64
	weights [3][]float64
	room    float64
}

func newKnapsack(random *rand.Rand, items int) knapsack {
	k := knapsack{values: make([]float64, items), room: 30 * float64(items)}
	for i := range items {
		k.values[i] = random.Float64() / 50
		for w := range k.weights {
			k.weights[w] = append(k.weights[w], float64(20+random.IntN(80)))
			k.values[i] += k.weights[w][i] / 1000
		}
	}
	return k
}

func (k knapsack) model() *milp.Model {
	m := &milp.Model{Maximize: true}
	for _, value := range k.values {
		m.Integer(0, 1, value)
	}
	for _, weights := range k.weights {
		var terms []milp.Term
		for i, weight := range weights {
			terms = append(terms, milp.Var(i).Times(weight))
		}
		m.AtMost(k.room, terms...)
	}
	return m
}

func (k knapsack) bruteForce(item int, used [3]float64) float64 {
	if item == len(k.values) {
		return 0
	}
	best := k.bruteForce(item+1, used)
	for w := range used {
		if used[w] += k.weights[w][item]; used[w] > k.room {
			return best
		}
	}
	return max(best, k.values[item]+k.bruteForce(item+1, used))
}

func TestEqualsBruteForce(t *testing.T) {
	eachSolver(t, func(t *testing.T, solver *milp.Solver) {
		for seed := range int64(6) {
			k := newKnapsack(rng.New(seed, "knapsack"), 10)
			got, want := solve(t, solver, k.model(), milp.Options{}), k.bruteForce(0, [3]float64{})
			if math.Abs(got.Objective-want) > 1e-7 || got.Gap() > 1e-7 {
				t.Errorf("seed %d: %v with gap %v, want %v", seed, got.Objective, got.Gap(), want)
			}
		}
	})
}

func TestAnEarlyStopIsRepeatableAndBracketsTheOptimum(t *testing.T) {
	k := newKnapsack(rng.New(1, "knapsack"), 22)
	best := k.bruteForce(0, [3]float64{})
	start := make([]float64, len(k.values))
	start[0] = 1
	eachSolver(t, func(t *testing.T, solver *milp.Solver) {
		for _, options := range []milp.Options{{Nodes: 2, Start: start, Lean: true}, {Gap: 0.1}} {
			got := solve(t, solver, k.model(), options)
			if got.Objective < k.values[0] || got.Objective > best+1e-9 || got.Bound < best || got.Bound > 1.1*best {
				t.Errorf("%+v: objective %v and bound %v around the optimum %v", options, got.Objective, got.Bound, best)
			}
			if got.Gap() == 0 || options.Gap > 0 && got.Gap() > options.Gap {
				t.Errorf("%+v: the gap is %v", options, got.Gap())
			}
			if again := solve(t, solver, k.model(), options); !reflect.DeepEqual(got, again) {
				t.Errorf("%+v: %v, then %v", options, got, again)
			}
		}
	})
}

func TestModelsWithNoSolution(t *testing.T) {
	eachSolver(t, func(t *testing.T, solver *milp.Solver) {
		for name, c := range map[string]struct {
			build func(*milp.Model)
			want  error
		}{
			"linear":    {func(m *milp.Model) { m.AtLeast(3, m.Real(0, 1, 1).Times(1), m.Real(0, 1, 1).Times(1)) }, milp.ErrInfeasible},
			"whole":     {func(m *milp.Model) { m.Equal(3, m.Integer(0, 9, 1).Times(2), m.Integer(0, 9, 1).Times(4)) }, milp.ErrInfeasible},
			"limits":    {func(m *milp.Model) { m.Integer(0.2, 0.8, 1) }, milp.ErrInfeasible},
			"empty":     {func(m *milp.Model) { m.AtLeast(1) }, milp.ErrInfeasible},
			"unbounded": {func(m *milp.Model) { m.AtLeast(1, m.Real(0, inf, -1).Times(1), m.Real(0, 1, 1).Times(1)) }, milp.ErrUnbounded},
		} {
			var m milp.Model
			c.build(&m)
			if _, err := solver.Solve(t.Context(), &m, milp.Options{}); !errors.Is(err, c.want) {
				t.Errorf("%s: got %v, want %v", name, err, c.want)
			}
		}
	})
}

func TestMistakesAreRefused(t *testing.T) {
	eachSolver(t, func(t *testing.T, solver *milp.Solver) {
		var m milp.Model
		m.AtMost(1, m.Integer(0, 5, 1).Times(1))
		if _, err := solver.Solve(t.Context(), &m, milp.Options{Start: []float64{2}}); err == nil || !strings.Contains(err.Error(), "constraint 0") {
			t.Errorf("an infeasible start gave %v", err)
		}
		m.Real(0, 1, math.NaN())
		if _, err := solver.Solve(t.Context(), &m, milp.Options{}); err == nil || !strings.Contains(err.Error(), "variable 1") {
			t.Errorf("a NaN gave %v", err)
		}
	})
}
