package stats_test

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/wattflow/wattflow/internal/numeric/stats"
)

func sampleOf(values ...float64) (s stats.Sample) {
	for _, x := range values {
		s.Add(x)
	}
	return s
}

func TestWhatIsUndefinedIsNaN(t *testing.T) {
	one := sampleOf(3, math.NaN())
	low, high := one.Interval()
	for name, x := range map[string]float64{
		"the mean of nothing": sampleOf().Mean(), "one value's sd": one.SD(), "its interval's low end": low, "its high end": high,
		"its p-value": one.PValue(), "the p-value with no spread": sampleOf(2, 2, 2).PValue(),
	} {
		if !math.IsNaN(x) {
			t.Errorf("%s is %v", name, x)
		}
	}
	if one.N != 1 || one.Mean() != 3 {
		t.Errorf("a NaN was counted: %+v", one)
	}
}

func TestSpreadSurvivesALargeOffset(t *testing.T) {
	if sd := sampleOf(1e12+1, 1e12+2, 1e12+3).SD(); sd != 1 {
		t.Errorf("the sd is %v", sd)
	}
}

func TestHolmSkipsNaNAndNeverReorders(t *testing.T) {
	p := []float64{0.75, math.NaN(), 0.125, 0.0625, 0.140625, 0.625}
	before := slices.Clone(p)
	// In rising order the factors are 5 to 1; none may fall below the one before, or pass 1.
	if got, want := stats.Holm(p), []float64{1, math.NaN(), 0.5, 0.3125, 0.5, 1}; !floats.Same(got, want) || !floats.Same(p, before) {
		t.Errorf("got %v from %v, want %v", got, p, want)
	}
}
