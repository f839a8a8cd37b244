package deepar

import (
	"encoding/json"
	"math"
	"os"
	"testing"
)

// torchCase is what testdata/torch_reference.py prints for one network.
type torchCase struct {
	Config Config
	Batch  []Window
	// Missing holds pairs of step and window.
	Missing                            [][2]int
	Weights, Gradient, Losses, Updated []float64
}

func TestTrainingMatchesPyTorch(t *testing.T) {
	data, err := os.ReadFile("testdata/torch_reference.json")
	if err != nil {
		t.Fatal(err)
	}
	var cases []torchCase
	if err := json.Unmarshal(data, &cases); err != nil || len(cases) != 6 {
		t.Fatalf("%d cases: %v", len(cases), err)
	}
	for _, c := range cases {
		t.Run(string(c.Config.Cell)+"/"+string(c.Config.Likelihood), c.check)
	}
}

func (c torchCase) check(t *testing.T) {
	for _, at := range c.Missing {
		c.Batch[at[1]].Target[at[0]] = nan
	}
	trainer := mustTrainer(t, c.Config)
	var places []int
	trainer.model.eachWeight(func(i int) { places = append(places, i) })
	if len(places) != len(c.Weights) {
		t.Fatalf("%d weights, PyTorch has %d", len(places), len(c.Weights))
	}
	for n, i := range places {
		trainer.model.weights[i] = float32(c.Weights[n])
	}
	compare := func(what string, n int, got, want float64) {
		if math.Abs(got-want) > 2e-6 {
			t.Errorf("%s %d is %g, PyTorch has %g", what, n, got, want)
		}
	}
	_, gradient := mustGradient(t, trainer, c.Batch)
	for step, want := range c.Losses {
		compare("loss", step, mustStep(t, trainer, c.Batch, 1), want)
	}
	for n, i := range places {
		compare("gradient", n, gradient[i], c.Gradient[n])
		compare("updated weight", n, float64(trainer.model.weights[i]), c.Updated[n])
	}
}
