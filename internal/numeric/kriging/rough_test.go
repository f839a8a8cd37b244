package kriging

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/floats"

	"github.com/wattflow/wattflow/internal/numeric/rng"
)

func noisyKink(t *testing.T) *Model {
	t.Helper()
	random := rng.New(1, "test")
	var sites [][]float64
	var y []float64
	for range 60 {
		site := []float64{random.Float64(), random.Float64()}
		sites, y = append(sites, site), append(y, math.Abs(site[0]-0.5)+0.03*random.NormFloat64())
	}
	model, err := FitRough(sites, y)
	if err != nil {
		t.Fatal(err)
	}
	return model
}

func TestARoughFitFindsTheNoiseAndTheInputThatMatters(t *testing.T) {
	m := noisyKink(t)
	if noise := m.response.sd * math.Sqrt(m.variance*m.nuggets[0]); noise < 0.02 || noise > 0.04 || m.theta[0] < 10*m.theta[1] {
		t.Errorf("the noise is %v, and θ is %v", noise, m.theta)
	}
	logs, typical, grad := []float64{1, -1, -3}, []float64{0, 0, -9}, make([]float64, 3)
	want := fd.Gradient(nil, func(x []float64) float64 { return m.negativeLogPosterior(x, typical, grad) }, logs, &fd.Settings{Formula: fd.Central})
	if m.negativeLogPosterior(logs, typical, grad); !floats.EqualApprox(grad, want, 1e-5) {
		t.Errorf("the gradient is %v, not %v", grad, want)
	}
}

func TestABeliefRemovesDoubtAndMovesNoPrediction(t *testing.T) {
	before, site, other := noisyKink(t), []float64{0.99, 0.01}, []float64{0.9, 0.2}
	after, err := before.Believing(site)
	if err != nil {
		t.Fatal(err)
	}
	if after.Variance(site) > before.Variance(site)/1000 || math.Abs(after.Predict(other, nil)-before.Predict(other, nil)) > 1e-9 {
		t.Errorf("the variance went from %v to %v, and a prediction from %v to %v",
			before.Variance(site), after.Variance(site), before.Predict(other, nil), after.Predict(other, nil))
	}
}
