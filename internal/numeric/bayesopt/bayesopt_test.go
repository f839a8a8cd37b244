package bayesopt_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/wattflow/wattflow/internal/numeric/bayesopt"
	"github.com/wattflow/wattflow/internal/numeric/bayesopt/testfunctions"
)

// minimise takes a function that returns its value, and then each constraint's excess.
func minimise(p bayesopt.Problem, budget int, f func(x []float64) []float64) (observed []bayesopt.Observation) {
	for len(observed) < budget {
		batch := p.Propose(observed)
		if len(batch) == 0 {
			break
		}
		for _, x := range batch {
			figures := f(x)
			observed = append(observed, bayesopt.Observation{X: x, Value: figures[0], Excess: figures[1:]})
		}
	}
	return observed
}

func unconstrained(f func([]float64) float64) func([]float64) []float64 {
	return func(x []float64) []float64 { return []float64{f(x)} }
}

func best(observed []bayesopt.Observation) bayesopt.Observation {
	return observed[bayesopt.Best(observed)]
}

// Forty random points leave a median regret of about 0.9, 0.4 and 1.7.
func TestItNearsPublishedMinima(t *testing.T) {
	for _, c := range []struct {
		testfunctions.Function
		regret float64
	}{{testfunctions.Branin, 0.02}, {testfunctions.Hartmann3, 0.02}, {testfunctions.Hartmann6, 0.5}} {
		if got := c.At(c.Minimiser); math.Abs(got-c.Minimum) > 1e-5 {
			t.Errorf("%s is %v at its published minimiser, not %v", c.Name, got, c.Minimum)
		}
		var regrets []float64
		for seed := range int64(3) {
			observed := minimise(bayesopt.Problem{Space: c.Space, Batch: 4, Seed: 100 + seed}, 40, unconstrained(c.At))
			regrets = append(regrets, best(observed).Value-c.Minimum)
		}
		if slices.Sort(regrets); regrets[1] > c.regret {
			t.Errorf("%s: the regrets are %v", c.Name, regrets)
		}
	}
}

// The problem of Gramacy and others (Technometrics 58, 2016) has its minimum, 0.5998, on a wavy boundary.
func TestItFindsAConstrainedMinimum(t *testing.T) {
	observed := minimise(bayesopt.Problem{Space: bayesopt.Space{{High: 1}, {High: 1}}, Batch: 4}, 40, func(x []float64) []float64 {
		return []float64{x[0] + x[1], 1.5 - x[0] - 2*x[1] - math.Sin(2*math.Pi*(x[0]*x[0]-2*x[1]))/2, x[0]*x[0] + x[1]*x[1] - 1.5}
	})
	if found := best(observed); !found.Feasible() || found.Value > 0.61 {
		t.Errorf("the best is %+v", found)
	}
}

func TestItFindsASmallFeasibleRegion(t *testing.T) {
	observed := minimise(bayesopt.Problem{Space: bayesopt.Space{{High: 1}, {High: 1}}, Batch: 4}, 28, func(x []float64) []float64 {
		return []float64{x[0], math.Hypot(x[0]-0.8, x[1]-0.3) - 0.04}
	})
	if found := best(observed); !found.Feasible() {
		t.Errorf("the best is %+v", found)
	}
}

func TestItLearnsWherePointsFail(t *testing.T) {
	observed := minimise(bayesopt.Problem{Space: bayesopt.Space{{High: 1}, {High: 1}}, Batch: 4}, 40, unconstrained(func(x []float64) float64 {
		if x[0] > 0.4 {
			return math.NaN()
		}
		return square(x[0]-0.3) + square(x[1]-0.6)
	}))
	failed := len(slices.DeleteFunc(slices.Clone(observed), bayesopt.Observation.Feasible))
	if found := best(observed); found.Value > 1e-3 || failed > 16 { // at random, 24 would fail
		t.Errorf("the best is %+v, and %d points failed", found, failed)
	}
}

func TestASmallSpaceIsUsedUpWithNoRepeat(t *testing.T) {
	space := bayesopt.Space{{Low: -0.3, High: 0.1, Step: 0.1}, {High: 2, Step: 1, Unordered: true}, {Low: 1, High: 2, Step: 1, Log: true}}
	for name, f := range map[string]func([]float64) float64{
		"sloping": func(x []float64) float64 { return x[0] + x[1]*x[2] },
		"flat":    func([]float64) float64 { return 7 },
		"failing": func([]float64) float64 { return math.NaN() },
	} {
		observed := minimise(bayesopt.Problem{Space: space, Start: []float64{0, 1, 2}, Batch: 4}, 100, unconstrained(f))
		distinct := map[string]bool{}
		for _, o := range observed {
			if distinct[fmt.Sprint(o.X)] = true; !slices.Contains([]float64{-0.3, -0.2, -0.1, 0, 0.1}, o.X[0]) {
				t.Errorf("%s: %v is off the steps", name, o.X)
			}
		}
		if len(observed) != 30 || len(distinct) != 30 || !slices.Equal(observed[0].X, []float64{0, 1, 2}) {
			t.Errorf("%s: %d points, %d distinct, from %v", name, len(observed), len(distinct), observed[0].X)
		}
	}
}

func TestAMixedSpaceIsSearchedAlikeEachTime(t *testing.T) {
	space := bayesopt.Space{{Low: 1e-4, High: 100, Log: true}, {Low: 1, High: 50, Step: 1}, {High: 3, Step: 1, Unordered: true}}
	f := unconstrained(func(x []float64) float64 {
		return square(math.Log10(x[0])+2) + square((x[1]-17)/10) + []float64{3, 5, 0, 2}[int(x[2])]
	})
	long, short := minimise(bayesopt.Problem{Space: space, Batch: 4}, 40, f), minimise(bayesopt.Problem{Space: space, Batch: 4}, 16, f)
	if fmt.Sprint(long[:16]) != fmt.Sprint(short) {
		t.Errorf("the searches began\n%v and\n%v", long[:16], short)
	}
	if found := best(long); found.Value > 0.05 || found.X[1] != math.Round(found.X[1]) {
		t.Errorf("the best is %+v", found)
	}
}

// BenchmarkLongestSearch has the largest budget and the most keys that a spec may have, and a limit.
func BenchmarkLongestSearch(b *testing.B) {
	f := testfunctions.Hartmann6
	for b.Loop() {
		minimise(bayesopt.Problem{Space: slices.Concat(f.Space, f.Space), Batch: 4}, 500, func(x []float64) []float64 {
			return []float64{f.At(x[:6]) + f.At(x[6:]), x[0] + x[7] - 1}
		})
	}
}

func square(x float64) float64 { return x * x }
