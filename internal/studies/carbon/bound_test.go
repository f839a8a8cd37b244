package carbon

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestFlatConditionsSaveNothing(t *testing.T) {
	solver := needSolver(t)
	eachWorld(t, *worlds/2, func(t *testing.T, w world, _ *rand.Rand) {
		w.DemandCharge = 0
		for q, level := range (conditions{0, 500, 300, 0.2, 0.1}) {
			w.feeds[q].Values = slices.Repeat([]float64{level}, w.feeds[q].Len())
		}
		bound, err := lowerBound(t.Context(), solver, w.instance(t), boundBudget)
		must(t, err)
		for _, p := range policies {
			in, made := w.run(t, solver, p.Name)
			found, err := judge(in, &made)
			must(t, err)
			near(t, p.Name+"'s objective", in.weights.of(found.whole()), bound)
		}
	})
}

func TestASiteThatImportsNothingHasABoundOfZero(t *testing.T) {
	solver := needSolver(t)
	eachWorld(t, 3, func(t *testing.T, w world, _ *rand.Rand) {
		w.DemandCharge, w.Objective = 0, "carbon"
		w.feeds[solar].Values = slices.Repeat([]float64{50_000}, w.feeds[solar].Len())
		bound, err := lowerBound(t.Context(), solver, w.instance(t), boundBudget)
		if must(t, err); bound != 0 {
			t.Errorf("the bound is %v", bound)
		}
	})
}
