package rightsize

import (
	"math"

	"gonum.org/v1/gonum/floats"
)

const (
	// gridSize is the number of candidate needs, evenly spaced in the logarithm. They run from
	// lowestNeed times the smallest size to highestNeed times the largest.
	gridSize                = 512
	lowestNeed, highestNeed = 1.0 / 16, 1.25
	// modelRisk is the share of a term that adaptive expects to lose if the paper's model is wrong.
	// One probe cannot contradict the model, so this is what makes a second one worth its time.
	modelRisk = 0.05
	// probeQuantile is the quantile of the need at which a further probe is sized. It is high because
	// a saturated probe is censored: it shows only that the need is larger.
	probeQuantile = 0.9
	// With n probes, the model is rejected if χ² > chi2Base + chi2PerProbe × n. That is about four
	// standard deviations above the mean of χ² with n degrees of freedom.
	chi2Base, chi2PerProbe = 9, 2
)

// posterior is a distribution of one resource's need.
type posterior struct{ needs, weights []float64 }

// bayesEstimate assumes the paper's U = min(1, need/x), with a flat prior on the
// need. It also reports whether any need explains the probes.
func bayesEstimate(v view, r int) (b estimate, modelFits bool) {
	p, leastChi2 := inferNeed(v, r)
	if leastChi2 > chi2Base+chi2PerProbe*float64(len(v.probes)) {
		return estimate{}, false
	}
	b.expect = p.utilisation
	var term float64
	b.best, term = v.goal.best(r, func(x float64) float64 {
		use, _ := p.utilisation(x)
		return use
	})
	// This is the expected value of perfect information.
	b.informationValue = max(0, p.bestIfKnown(v.goal, r)-term)
	switch {
	case len(v.probes) == 0:
		b.next = v.goal.Max[r]
	case len(v.probes) == 1 && v.probes[0].Asked[r] != b.best:
		b.next = b.best
		b.informationValue += modelRisk * term
	default:
		b.next = min(max(math.Ceil(p.quantile(probeQuantile)), v.goal.Min[r]), v.goal.Max[r])
	}
	return b, true
}

// inferNeed returns the posterior on a grid, and the χ² of the need that fits best. A reading u has
// the likelihood φ(z) / U, with z = (u − U) / (noise × U), or 1 − Φ(z) if it is censored at 1.
func inferNeed(v view, r int) (posterior, float64) {
	needs := floats.LogSpan(make([]float64, gridSize), v.goal.Min[r]*lowestNeed, v.goal.Max[r]*highestNeed)
	p := posterior{needs, make([]float64, gridSize)}
	// Noise below the grid's spacing would rule out every candidate.
	noise := max(v.Noise, p.needs[1]/p.needs[0]-1)
	least := math.Inf(1)
	for i, need := range p.needs {
		chi2 := 0.0
		p.weights[i] = math.Log(need) // a flat prior, since a cell's width is in proportion to its need
		for _, probe := range v.probes {
			use := min(1, need/probe.Size[r])
			z := (probe.Use[r] - use) / (noise * use)
			chi2 += z * z
			if probe.Use[r] < 1 {
				p.weights[i] -= z*z/2 + math.Log(use)
			} else {
				p.weights[i] += math.Log(math.Erfc(z / math.Sqrt2))
			}
		}
		least = min(least, chi2)
	}
	total := floats.LogSumExp(p.weights)
	for i, weight := range p.weights {
		p.weights[i] = math.Exp(weight - total)
	}
	return p, least
}

func (p posterior) utilisation(x float64) (mean, sd float64) {
	square := 0.0
	for i, need := range p.needs {
		use := min(1, need/x)
		mean += p.weights[i] * use
		square += p.weights[i] * use * use
	}
	return mean, math.Sqrt(max(0, square-mean*mean))
}

// bestIfKnown is the term to expect if the need were known. The term rises up
// to the need and falls after it, so the best whole size lies next to the need.
func (p posterior) bestIfKnown(g goal, r int) (term float64) {
	for i, need := range p.needs {
		at := func(x float64) float64 {
			x = min(max(x, g.Min[r]), g.Max[r])
			return g.term(r, x, min(1, need/x))
		}
		term += p.weights[i] * max(at(math.Floor(need)), at(math.Ceil(need)))
	}
	return term
}

func (p posterior) quantile(share float64) float64 {
	for i, weight := range p.weights {
		share -= weight
		if share <= 0 {
			return p.needs[i]
		}
	}
	return p.needs[len(p.needs)-1]
}
