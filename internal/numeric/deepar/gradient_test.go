package deepar

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"
)

// filledIn returns the batch with each missing target replaced by what training feeds the
// network there, at no weight. The gradient holds those constant, so differences must too.
func filledIn(t *testing.T, trainer *Trainer, batch []Window) []Window {
	if len(batch) > groupRows {
		t.Fatal("only the last group's values can be read")
	}
	mustGradient(t, trainer, batch)
	p, filled := &trainer.evaluator.crew.own, slices.Clone(batch)
	for row := range filled {
		w := &filled[row]
		w.Target, w.Weight = slices.Clone(w.Target), slices.Clone(w.Weight)
		for step, y := range w.Target {
			if isMissing(y) {
				w.Target[step], w.Weight[step] = p.values[row][p.reach+step]*w.Scale, 0
			}
		}
	}
	return filled
}

func TestGradientMatchesFiniteDifferences(t *testing.T) {
	skipIfShort(t)
	eachKind(t, func(t *testing.T, config Config) {
		config.Layers, config.Hidden = 3, 3
		trainer := mustTrainer(t, config)
		batch := awkwardBatch(config, 1, 3, spanSteps+7)
		loss, gradient := mustGradient(t, trainer, batch)
		batch = filledIn(t, trainer, batch)
		if same, _ := mustGradient(t, trainer, batch); same != loss {
			t.Fatalf("the loss is %g with missing values, and %g with their fill-ins", loss, same)
		}
		weights := trainer.model.weights
		lossAt := func(i int, weight float32) float64 {
			defer func(old float32) { weights[i] = old }(weights[i])
			weights[i] = weight
			loss, _ := mustGradient(t, trainer, batch)
			return loss
		}
		var off, size float64
		trainer.model.eachWeight(func(i int) {
			const h = 1.0 / 128
			want := (lossAt(i, weights[i]+h) - lossAt(i, weights[i]-h)) / (2 * h)
			if math.Abs(gradient[i]-want) > 3e-5+1e-3*math.Abs(want) {
				t.Errorf("weight %d: gradient %g, finite difference %g", i, gradient[i], want)
			}
			off, size = math.Hypot(off, gradient[i]-want), math.Hypot(size, want)
		})
		if size == 0 || off > 1e-3*size {
			t.Errorf("a gradient of norm %g is off by %g", size, off)
		}
	})
}

// Shards, groups and padding must not change what a window contributes.
func TestBatchIsTheWeightedMeanOfItsWindows(t *testing.T) {
	config := smallConfig(LSTM, Gaussian)
	config.Dropout = 0
	trainer, batch := mustTrainer(t, config), awkwardBatch(config, 2, maxShards*groupRows+8, 9)
	loss, gradient := mustGradient(t, trainer, batch)
	if got := mustLoss(t, trainer.model, batch); math.Abs(got-loss) > 1e-12 {
		t.Errorf("Loss gives %g, training gives %g", got, loss)
	}
	var total, wantLoss float64
	want := make([]float64, len(gradient))
	for _, w := range batch {
		var weight float64
		for step := range w.Target {
			weight += float64(w.weight(step))
		}
		loss, gradient := mustGradient(t, trainer, []Window{w})
		total, wantLoss = total+weight, wantLoss+weight*loss
		for i, g := range gradient {
			want[i] += weight * g
		}
	}
	if math.Abs(loss-wantLoss/total) > 1e-9 {
		t.Errorf("loss %g, want %g", loss, wantLoss/total)
	}
	for i, g := range gradient {
		if math.Abs(g-want[i]/total) > 1e-5 {
			t.Fatalf("weight %d: gradient %g, want %g", i, g, want[i]/total)
		}
	}
}

func TestDropoutActsOnlyInTrainingAndChangesEachStep(t *testing.T) {
	config := smallConfig(LSTM, Gaussian)
	trainer, batch := mustTrainer(t, config), randomBatch(config, 3, 4, 40)
	trainer.model.config.LearningRate = 0
	first, second := mustStep(t, trainer, batch, 1), mustStep(t, trainer, batch, 1)
	plain := mustLoss(t, trainer.Model(), batch)
	config.Dropout = 0
	want := mustStep(t, mustTrainer(t, config), batch, 1)
	if first == second || first == plain || math.Abs(plain-want) > 1e-12 {
		t.Errorf("with dropout %g then %g; Loss %g; without dropout %g", first, second, plain, want)
	}
}

func TestLikelihoodsMatchGonum(t *testing.T) {
	raw, scale := []float32{0.7, -0.4, 1.1}, 4.0
	mean, _ := positive(raw[0])
	spread, _ := positive(raw[1])
	nu, _ := positive(raw[2])
	for _, y := range []float64{0, 1, 7, 40} {
		for likelihood, want := range map[Likelihood]float64{
			Gaussian: distuv.Normal{Mu: float64(raw[0]), Sigma: spread}.LogProb(y / scale),
			StudentT: distuv.StudentsT{Mu: float64(raw[0]), Sigma: spread, Nu: nu + 2}.LogProb(y / scale),
		} {
			if got, _ := families[likelihood].loss(raw, y, scale); math.Abs(got+want) > 1e-9*math.Abs(want) {
				t.Errorf("%s at %g: loss %g, want %g", likelihood, y, got, -want)
			}
		}
	}
	var total, first, second float64
	for y := 0.0; y < 300; y++ {
		loss, _ := countLoss(raw, y, scale)
		p := math.Exp(-loss)
		total, first, second = total+p, first+p*y, second+p*y*y
	}
	mu, alpha := mean*scale, spread/math.Sqrt(scale)
	if variance := second - first*first; math.Abs(total-1)+math.Abs(first-mu)+math.Abs(variance-mu-alpha*mu*mu) > 1e-7 {
		t.Errorf("the negative binomial has mass %g, mean %g and variance %g; want 1, %g and %g", total, first, variance, mu, mu+alpha*mu*mu)
	}
}
