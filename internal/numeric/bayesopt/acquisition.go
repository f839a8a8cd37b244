package bayesopt

import (
	"math"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/wattflow/wattflow/internal/numeric/kriging"
)

const (
	// tail is the z below which the normal distribution is taken from its asymptotic series. That
	// is good to a part in a million there, and the exact formulas soon underflow.
	tail = -25
	// leastVariance keeps z finite at a site of the model.
	leastVariance = 1e-30
)

// logAcquisition returns the logarithm of the expected improvement times the probability of
// feasibility. Unlike that product, it has a slope everywhere (Ament and others, "Unexpected
// improvements to expected improvement for Bayesian optimization", 2023). Unless grad is nil,
// it writes the gradient there.
func (s *surrogate) logAcquisition(site, grad []float64) (sum float64) {
	clear(grad)
	// add takes log(sdᵖ f(z)), where z = (threshold − mean) / sd.
	add := func(model *kriging.Model, threshold, power float64, logF func(z float64) (value, slope float64)) {
		var dMean, dVariance []float64
		if grad != nil {
			dMean, dVariance = make([]float64, len(grad)), make([]float64, len(grad))
		}
		sd := math.Sqrt(max(model.VarianceAndGradient(site, dVariance), leastVariance))
		z := (threshold - model.Predict(site, dMean)) / sd
		value, slope := logF(z)
		sum += value + power*math.Log(sd)
		for k := range grad {
			dSD := dVariance[k] / (2 * sd)
			grad[k] += (power*dSD - slope*(dMean[k]+z*dSD)) / sd
		}
	}
	if s.objective != nil {
		add(s.objective, s.incumbent, 1, logImprovement)
	}
	for _, model := range s.constraints {
		add(model, 0, 0, logProbability)
	}
	return sum
}

// logImprovement returns log(φ(z) + zΦ(z)), and its derivative.
func logImprovement(z float64) (value, slope float64) {
	if z < tail {
		series := 1 - 3/(z*z) + 15/(z*z*z*z)
		return distuv.UnitNormal.LogProb(z) + math.Log(series/(z*z)), -z - 2/z + 6/(z*z*z)
	}
	below := distuv.UnitNormal.CDF(z)
	improvement := distuv.UnitNormal.Prob(z) + z*below
	return math.Log(improvement), below / improvement
}

// logProbability returns log Φ(z), and its derivative.
func logProbability(z float64) (value, slope float64) {
	if z < tail {
		series := 1 - 1/(z*z) + 3/(z*z*z*z)
		return distuv.UnitNormal.LogProb(z) + math.Log(-series/z), -z / series
	}
	below := distuv.UnitNormal.CDF(z)
	return math.Log(below), distuv.UnitNormal.Prob(z) / below
}
