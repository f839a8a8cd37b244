package bayesopt

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/floats"

	"github.com/wattflow/wattflow/internal/numeric/rng"
)

func TestTheAcquisitionsGradientIsThatOfFiniteDifferences(t *testing.T) {
	space, random := Space{{High: 1}, {High: 1}, {High: 1}}, rng.New(1, "test")
	var observed []Observation
	for range 2 * mostSites {
		x := space.draw(random)
		observed = append(observed, Observation{x, math.Sin(9*x[0]) + x[1] + random.Float64(), []float64{x[2] - x[0] + random.Float64()}})
	}
	model := fitSurrogate(space, observed)
	for range 20 {
		x, grad := space.draw(random), make([]float64, len(space))
		model.logAcquisition(x, grad)
		want := fd.Gradient(nil, func(x []float64) float64 { return model.logAcquisition(x, nil) }, x, &fd.Settings{Formula: fd.Central})
		if !floats.EqualApprox(grad, want, 1e-4) {
			t.Errorf("at %v the gradient is %v, not %v", x, grad, want)
		}
	}
}

func TestTheTailsJoinTheExactFormulas(t *testing.T) {
	for _, f := range []func(float64) (float64, float64){logImprovement, logProbability} {
		exact, exactSlope := f(tail)
		series, seriesSlope := f(tail - 1e-12)
		if math.Abs(exact-series) > 1e-6 || math.Abs(exactSlope-seriesSlope) > 1e-4 {
			t.Errorf("exactly %v with slope %v, but by the series %v with %v", exact, exactSlope, series, seriesSlope)
		}
	}
}
