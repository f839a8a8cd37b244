package deepar

import (
	"errors"
	"fmt"
)

var (
	// ErrNotFinite reports a loss, gradient, weight or draw that is NaN or infinite.
	ErrNotFinite = errors.New("deepar: the network diverged")
	// ErrNoTargets reports a batch in which every step is missing or has no weight.
	ErrNoTargets = errors.New("deepar: the batch has no observed target")
)

// Window is a stretch of one series. The network starts from a zero state at Target[0]. Its
// input at step t is the value at t-lag for each of Config.Lags, then the features of t.
// The slices are only read, so they may be views of one long series.
type Window struct {
	// Past holds the values just before Target[0], oldest first, for the lags to reach.
	// The network does not run there: a lag that finds NaN, or no value at all, reads 0.
	Past []float32
	// Target has a value per step. NaN is missing: it adds no loss, and every lag that
	// reaches it reads the mean that the network predicted for it, taken as a constant.
	Target []float32
	// Weight has each step's weight in the loss, at least 0. Nil weighs every step 1.
	Weight []float32
	// Features has Config.Features finite values for step 0, then those for step 1, and so on.
	Features []float32
	// Scale is the window's typical size, ν in the paper; 0 means 1. The network reads
	// values divided by it, and draws come back in the units of Target. The Gaussian and
	// Student's t losses are those of Target/Scale. The negative binomial's is that of
	// Target itself, with the mean multiplied by Scale and the shape divided by its root.
	Scale float32
}

func (w *Window) scale() float32 {
	if w.Scale == 0 {
		return 1
	}
	return w.Scale
}

// weight is that of step t in the loss: 0 for a missing value, and past the end.
func (w *Window) weight(t int) float32 {
	switch {
	case t >= len(w.Target) || isMissing(w.Target[t]):
		return 0
	case w.Weight == nil:
		return 1
	}
	return w.Weight[t]
}

// checkShape tests what can be tested without reading the values.
func (w *Window) checkShape(c *Config) error {
	switch steps := len(w.Target); {
	case w.Weight != nil && len(w.Weight) != steps:
		return fmt.Errorf("%d weights for %d steps", len(w.Weight), steps)
	case len(w.Features) != steps*c.Features:
		return fmt.Errorf("%d feature values for %d steps of %d features", len(w.Features), steps, c.Features)
	case !isSize(float64(w.Scale)):
		return fmt.Errorf("the scale is %g", w.Scale)
	}
	return nil
}

func (w *Window) checkValues(c *Config) error {
	for t, y := range w.Target {
		if !isMissing(y) && (!isFinite(y) || y < 0 && c.Likelihood == NegativeBinomial) {
			return fmt.Errorf("the target at step %d is %g, which the %s likelihood cannot take", t, y, c.Likelihood)
		}
	}
	for _, y := range w.Past[max(0, len(w.Past)-c.reach()):] {
		if !isFinite(y) && !isMissing(y) {
			return fmt.Errorf("a past value is %g", y)
		}
	}
	for t, weight := range w.Weight {
		if !isFinite(weight) || weight < 0 {
			return fmt.Errorf("the weight at step %d is %g", t, weight)
		}
	}
	return checkFeatures(w.Features, c.Features)
}

func checkFeatures(values []float32, perStep int) error {
	for i, x := range values {
		if !isFinite(x) {
			return fmt.Errorf("feature %d at step %d is %g", i%perStep, i/perStep, x)
		}
	}
	return nil
}
