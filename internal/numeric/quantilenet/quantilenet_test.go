package quantilenet

import (
	"math"
	"reflect"
	"testing"

	"github.com/wattflow/wattflow/internal/numeric/deepar/kernel"
	"github.com/wattflow/wattflow/internal/numeric/rng"
)

// fit learns y = |a| + b + (1 + a/2) e, with a and b uniform on [-1, 1] and e on [-0.5, 0.5].
// The optional inputs are a flag and b.
func fit(t *testing.T, kernels *kernel.Set, steps int) Network {
	random, e, rows := rng.New(1, "examples"), Examples{Width: kernel.Lanes}, make([]int, 20000)
	for i := range rows {
		a, b := 2*random.Float32()-1, 2*random.Float32()-1
		e.Inputs, e.Weights = append(e.Inputs, a, 1, b, 0, 0, 0, 0, 0), append(e.Weights, 1)
		e.Targets, rows[i] = append(e.Targets, max(a, -a)+b+(1+a/2)*(random.Float32()-0.5)), i
	}
	c := Config{Levels: []float64{0.1, 0.5, 0.9}, Hidden: 24, Steps: steps, Rate: 0.01, Decay: 0.01, Optional: 1, Hide: 0.3}
	n, err := Train(t.Context(), kernels, c, &e, rows, random)
	if err != nil {
		t.Fatal(err)
	}
	return n
}

func TestItLearnsKnownQuantiles(t *testing.T) {
	sets := kernel.Available()
	kernels := sets[len(sets)-1]
	n := fit(t, kernels, 2000)
	for _, a := range []float32{-0.7, 0.3, 0.8} {
		got := n.Predict(kernels, []float32{a, 1, 0.4, 0, 0, 0, 0, 0, a, 0, 0, 0, 0, 0, 0, 0})
		for i, e := range []float32{-0.4, 0, 0.4} {
			if want := max(a, -a) + 0.4 + (1+a/2)*e; math.Abs(float64(got[i]-want)) > 0.06 {
				t.Errorf("at %v, quantile %d is %v, want %v", a, i, got[i], want)
			}
		}
		if blind := got[n.Outputs():]; math.Abs(float64(blind[1]-max(a, -a))) > 0.1 || blind[2]-blind[0] < 1.5 {
			t.Errorf("at %v with b hidden, the quantiles are %v", a, blind[:3])
		}
	}
}

func TestEveryKernelSetGivesTheSameBits(t *testing.T) {
	sets := kernel.Available()
	want := fit(t, sets[0], 5)
	for _, set := range sets[1:] {
		if !reflect.DeepEqual(fit(t, set, 5), want) {
			t.Errorf("%s gives other weights than %s", set.Name, sets[0].Name)
		}
	}
}
