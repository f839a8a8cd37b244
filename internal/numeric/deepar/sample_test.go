package deepar

import (
	"errors"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
)

func column(paths [][]float32, step int) []float64 {
	var values []float64
	for _, path := range paths {
		values = append(values, float64(path[step]))
	}
	return values
}

func moments(paths [][]float32, step int) (mean, sd float64) {
	return stat.MeanStdDev(column(paths, step), nil)
}

// constantModel gives the same raw outputs whatever it reads.
func constantModel(t *testing.T, likelihood Likelihood, raw []float32) *Model {
	m, err := newModel(Config{Lags: []int{1}, Layers: 1, Hidden: 1, Cell: GRU, Likelihood: likelihood, LearningRate: 1})
	if err != nil {
		t.Fatal(err)
	}
	copy(m.headBias.in(m.weights).Data, raw[:m.family.outputs])
	return m
}

func TestDrawsFollowTheLikelihood(t *testing.T) {
	skipIfShort(t)
	raw := []float32{0.7, 1.4, 0.5}
	spread, _ := positive(raw[1])
	nu, _ := positive(raw[2])
	for _, scale := range []float64{0.5, 30} {
		for likelihood, cdf := range map[Likelihood]func(float64) float64{
			Gaussian: distuv.Normal{Mu: 0.7 * scale, Sigma: spread * scale}.CDF,
			StudentT: distuv.StudentsT{Mu: 0.7 * scale, Sigma: spread * scale, Nu: nu + 2}.CDF,
			NegativeBinomial: func(x float64) (sum float64) {
				for y := 0.0; y <= x; y++ {
					loss, _ := countLoss(raw, y, scale)
					sum += math.Exp(-loss)
				}
				return sum
			},
		} {
			request := Request{Context: Window{Scale: float32(scale)}, Horizon: 100, Paths: 400}
			draws := slices.Concat(mustSample(t, constantModel(t, likelihood, raw), request, 1)...)
			slices.Sort(draws)
			for _, level := range []float64{0.01, 0.1, 0.3, 0.5, 0.7, 0.9, 0.99} {
				x := draws[int(level*float64(len(draws)))]
				below, _ := slices.BinarySearch(draws, math.Nextafter32(x, math.MaxFloat32))
				got, want := float64(below)/float64(len(draws)), cdf(float64(x))
				if math.Abs(got-want) > 4*math.Sqrt(want*(1-want)/float64(len(draws))) {
					t.Errorf("%s, scale %g: %g of the draws are at most %g, want %g", likelihood, scale, got, x, want)
				}
			}
		}
	}
}

// Each draw must come from the distribution that the network gives when the path so far,
// as clamped, is part of the context.
func TestPathsAreFedTheirOwnDraws(t *testing.T) {
	skipIfShort(t)
	eachKind(t, func(t *testing.T, config Config) {
		const horizon = 24
		m, batch := mustTrainer(t, config).Model(), awkwardBatch(config, 4, 2, horizon)
		request := Request{Context: batch[1], Horizon: horizon, Features: batch[0].Features, Paths: 7, Seed: 5}
		request.Context.Weight = nil
		request.Lower, request.Upper = make([]float32, horizon), slices.Repeat([]float32{3}, horizon)
		request.Forced = slices.Repeat([]float32{nan, nan, 9}, horizon/3)
		for i, path := range mustSample(t, m, request, 1) {
			random := newRandom(request.Seed, streamPaths, uint64(i))
			for step, got := range path {
				w := request.Context
				w.Target = slices.Concat(w.Target, path[:step], []float32{nan})
				w.Features = slices.Concat(w.Features, request.Features[:(step+1)*config.Features])
				var p pass
				p.begin(m, 1, len(w.Target), len(w.Target))
				p.load(0, &w)
				for s := range w.Target {
					p.forward(s, s, 1)
					p.fillIn(0, s, s, w.Scale)
				}
				want := min(max(float32(m.family.draw(p.rawAt(len(w.Target)-1, 0), float64(w.Scale), random)), 0), 3)
				if step%3 == 2 {
					want = 9
				}
				if got != want {
					t.Fatalf("path %d, step %d: %g, want %g", i, step, got, want)
				}
			}
		}
	})
}

func TestLagsReadTheRightValues(t *testing.T) {
	config := smallConfig(LSTM, Gaussian)
	config.Lags, config.Features = []int{1, 3}, 1
	m := mustTrainer(t, config).Model()
	w := Window{Past: []float32{nan, 4}, Target: []float32{6, 8, 10, 12}, Features: []float32{-1, -2, -3, -4}, Scale: 2}
	var p pass
	p.begin(m, 1, 4, 4)
	p.load(0, &w)
	p.gather(0, 0, 4)
	if want := []float32{2, 0, -1, 3, 0, -2, 4, 2, -3, 5, 3, -4}; !slices.Equal(p.input[:12], want) {
		t.Errorf("inputs %v, want %v", p.input[:12], want)
	}
}

func TestSeedAloneDecidesAPath(t *testing.T) {
	m := constantModel(t, Gaussian, []float32{0, 0})
	few := mustSample(t, m, Request{Horizon: 4, Paths: 3, Seed: 1}, 1)
	many := mustSample(t, m, Request{Horizon: 4, Paths: 11, Seed: 1}, 2)
	other := mustSample(t, m, Request{Horizon: 4, Paths: 3, Seed: 2}, 1)
	if !reflect.DeepEqual(few, many[:3]) || slices.Equal(few[0], other[0]) || slices.Equal(many[0], many[groupRows]) {
		t.Errorf("seed 1 gave %v and %v, seed 2 gave %v", few, many, other)
	}
}

func TestSampleRefusesBadRequests(t *testing.T) {
	m, infinite := constantModel(t, Gaussian, []float32{1e30, 0}), float32(math.Inf(1))
	for want, request := range map[string]Request{
		"cannot draw 0 paths":      {Horizon: 1},
		"cannot draw 2 paths":      {Horizon: math.MaxInt, Paths: 2},
		"1 feature values":         {Horizon: 1, Paths: 1, Features: []float32{1}},
		"2 limits":                 {Horizon: 1, Paths: 1, Lower: []float32{0, 0}},
		"forced value is infinite": {Horizon: 1, Paths: 1, Forced: []float32{infinite}},
		"context: the target":      {Horizon: 1, Paths: 1, Context: Window{Target: []float32{infinite}}},
		"context: the scale":       {Horizon: 1, Paths: 1, Context: Window{Scale: nan}},
	} {
		if _, err := m.Sample(request, 1); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	if _, err := m.Sample(Request{Horizon: 1, Paths: 1, Context: Window{Scale: 1e30}}, 1); !errors.Is(err, ErrNotFinite) {
		t.Errorf("an overflowing draw gave %v", err)
	}
}
