package sqp

import (
	"errors"
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

type formula = func(x []float64) float64

func smooth(formulas ...formula) []Func {
	var funcs []Func
	for _, f := range formulas {
		funcs = append(funcs, func(x, grad []float64) float64 {
			fd.Gradient(grad, f, x, &fd.Settings{Formula: fd.Central})
			return f(x)
		})
	}
	return funcs
}

func sq(x float64) float64 { return x * x }

func rosenbrock(x []float64) float64 { return 100*sq(x[1]-sq(x[0])) + sq(1-x[0]) }

// The problems, starts and optima are from Hock and Schittkowski, "Test Examples
// for Nonlinear Programming Codes" (1981), under their numbers there.
func TestKnownOptima(t *testing.T) {
	inf := math.Inf(1)
	for _, c := range []struct {
		name                string
		objective           formula
		zero, nonNegative   []formula
		lower, upper, start []float64
		want                float64
	}{
		{name: "1", objective: rosenbrock, lower: []float64{-inf, -1.5}, start: []float64{-2, 1}},
		{
			name: "5", lower: []float64{-1.5, -3}, upper: []float64{4, 3}, start: []float64{0, 0}, want: -math.Sqrt(3)/2 - math.Pi/3,
			objective: func(x []float64) float64 { return math.Sin(x[0]+x[1]) + sq(x[0]-x[1]) - 1.5*x[0] + 2.5*x[1] + 1 },
		},
		{
			name: "6", start: []float64{-1.2, 1},
			objective: func(x []float64) float64 { return sq(1 - x[0]) },
			zero:      []formula{func(x []float64) float64 { return 10 * (x[1] - sq(x[0])) }},
		},
		{
			name: "7", start: []float64{2, 2}, want: -math.Sqrt(3),
			objective: func(x []float64) float64 { return math.Log(1+sq(x[0])) - x[1] },
			zero:      []formula{func(x []float64) float64 { return sq(1+sq(x[0])) + sq(x[1]) - 4 }},
		},
		{
			name: "14", start: []float64{2, 2}, want: 9 - 2.875*math.Sqrt(7),
			objective:   func(x []float64) float64 { return sq(x[0]-2) + sq(x[1]-1) },
			zero:        []formula{func(x []float64) float64 { return x[0] - 2*x[1] + 1 }},
			nonNegative: []formula{func(x []float64) float64 { return 1 - sq(x[0])/4 - sq(x[1]) }},
		},
		{
			name: "15", objective: rosenbrock, upper: []float64{0.5, inf}, start: []float64{-2, 1}, want: 306.5,
			nonNegative: []formula{
				func(x []float64) float64 { return x[0]*x[1] - 1 },
				func(x []float64) float64 { return x[0] + sq(x[1]) },
			},
		},
		{
			name: "39", start: []float64{2, 2, 2, 2}, want: -1,
			objective: func(x []float64) float64 { return -x[0] },
			zero: []formula{
				func(x []float64) float64 { return x[1] - x[0]*sq(x[0]) - sq(x[2]) },
				func(x []float64) float64 { return sq(x[0]) - x[1] - sq(x[3]) },
			},
		},
		{
			name: "71", lower: []float64{1, 1, 1, 1}, upper: []float64{5, 5, 5, 5}, start: []float64{1, 5, 5, 1}, want: 17.0140173,
			objective:   func(x []float64) float64 { return x[0]*x[3]*(x[0]+x[1]+x[2]) + x[2] },
			zero:        []formula{func(x []float64) float64 { return floats.Dot(x, x) - 40 }},
			nonNegative: []formula{func(x []float64) float64 { return floats.Prod(x) - 25 }},
		},
		{
			name: "100", start: []float64{1, 2, 0, 4, 0, 1, 1}, want: 680.6300573,
			objective: func(x []float64) float64 {
				return sq(x[0]-10) + 5*sq(x[1]-12) + sq(sq(x[2])) + 3*sq(x[3]-11) + 10*math.Pow(x[4], 6) +
					7*sq(x[5]) + sq(sq(x[6])) - 4*x[5]*x[6] - 10*x[5] - 8*x[6]
			},
			nonNegative: []formula{
				func(x []float64) float64 { return 127 - 2*sq(x[0]) - 3*sq(sq(x[1])) - x[2] - 4*sq(x[3]) - 5*x[4] },
				func(x []float64) float64 { return 282 - 7*x[0] - 3*x[1] - 10*sq(x[2]) - x[3] + x[4] },
				func(x []float64) float64 { return 196 - 23*x[0] - sq(x[1]) - 6*sq(x[5]) + 8*x[6] },
				func(x []float64) float64 {
					return -4*sq(x[0]) - sq(x[1]) + 3*x[0]*x[1] - 2*sq(x[2]) - 5*x[5] + 11*x[6]
				},
			},
		},
	} {
		p := Problem{Objective: smooth(c.objective)[0], Lower: c.lower, Upper: c.upper, Zero: smooth(c.zero...), NonNegative: smooth(c.nonNegative...)}
		got, err := Minimize(p, c.start)
		if err != nil || !got.Converged || got.Iterations > 100 || math.Abs(got.Value-c.want) > 1e-6*(1+math.Abs(c.want)) {
			t.Errorf("problem %s: got %+v, %v; want %v", c.name, got, err, c.want)
		}
	}
}

func TestInconsistentLinearisation(t *testing.T) {
	// At x = 0.1 the tangent of x² ≥ 1 asks for x ≥ 5, beyond the bound.
	got, err := Minimize(Problem{
		Objective: smooth(func(x []float64) float64 { return x[0] })[0], Lower: []float64{0}, Upper: []float64{2},
		NonNegative: smooth(func(x []float64) float64 { return sq(x[0]) - 1 }),
	}, []float64{0.1})
	if err != nil || math.Abs(got.X[0]-1) > 1e-6 {
		t.Errorf("got %+v, %v; want x = 1", got, err)
	}
}

func TestFailures(t *testing.T) {
	objective := smooth(func(x []float64) float64 { return math.Sqrt(x[0]) })[0]
	never := smooth(func(x []float64) float64 { return -1 - sq(x[0]-3) })
	if _, err := Minimize(Problem{Objective: objective, NonNegative: never}, []float64{2}); !errors.Is(err, ErrInfeasible) {
		t.Errorf("an empty feasible set gave %v", err)
	}
	if _, err := MultiStart(Problem{Objective: objective}, [][]float64{{-1}}); !errors.Is(err, ErrNotFinite) {
		t.Errorf("a start outside the domain gave %v", err)
	}
}

func TestMultiStartFindsTheDeeperWell(t *testing.T) {
	wells := smooth(func(x []float64) float64 { return sq(sq(x[0])-1) + 0.1*x[0] })[0]
	got, err := MultiStart(Problem{Objective: wells}, [][]float64{{1}, {-1}, {0.9}})
	if err != nil || got.X[0] > -1 {
		t.Errorf("got %+v, %v; want the well below -1", got, err)
	}
}

// The Karush-Kuhn-Tucker conditions prove a convex program's solution optimal.
func TestRandomQuadraticProgramsMeetKKT(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	normals := func(n int) []float64 {
		v := make([]float64, n)
		for i := range v {
			v[i] = r.NormFloat64()
		}
		return v
	}
	for trial := range 500 {
		n := 1 + r.IntN(6)
		b := newHessian(n)
		b.SymRankK(b.SymDense, 1, mat.NewDense(n, n, normals(n*n)))
		g, inside := normals(n), normals(n)
		rows := make([]linear, r.IntN(12))
		for i := range rows {
			normal := normals(n)
			rows[i] = linear{normal, floats.Dot(normal, inside), i < n/2}
			if !rows[i].equal {
				rows[i].level -= float64(r.IntN(3))
			}
		}
		d, multipliers, ok := solveQP(b.SymDense, g, rows)
		if !ok {
			t.Fatalf("program %d is feasible, and was not solved", trial)
		}
		residual := b.times(d)
		floats.Add(residual, g)
		for i, row := range rows {
			floats.AddScaled(residual, -multipliers[i], row.normal)
			slack := floats.Dot(row.normal, d) - row.level
			if slack < -1e-7 || math.Abs(slack*multipliers[i]) > 1e-6 || !row.equal && multipliers[i] < -1e-9 {
				t.Fatalf("program %d, constraint %d: slack %g, multiplier %g", trial, i, slack, multipliers[i])
			}
		}
		if norm := floats.Norm(residual, 2); norm > 1e-6 {
			t.Fatalf("program %d: the Lagrangian's gradient is %g", trial, norm)
		}
	}
}
