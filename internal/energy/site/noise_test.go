package site

import (
	"math"
	"slices"
	"testing"
	"time"

	"gonum.org/v1/gonum/stat"

	"github.com/wattflow/wattflow/internal/numeric/rng"
)

func TestNoiseIsAShareOfTheMean(t *testing.T) {
	steps := slices.Repeat([]Conditions{{Intensity: 200}, {Intensity: 600}}, 5000)
	in := &Instance{Site: Site{Step: time.Hour}, Record: Record{Steps: steps}, Truth: steps}
	var misses []float64
	for k, step := range in.NoisyOracle(Intensity, 0.05, rng.New(1, t.Name()))[0].Steps {
		misses = append(misses, step.Quantile(0.5)-steps[k][Intensity])
	}
	if mean, deviation := stat.MeanStdDev(misses, nil); math.Abs(mean) > 1 || math.Abs(deviation-20) > 1 {
		t.Errorf("the errors have a mean of %v and a deviation of %v, want 0 and 20", mean, deviation)
	}
}
