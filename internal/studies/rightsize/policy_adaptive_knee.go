package rightsize

import (
	"math"

	"gonum.org/v1/gonum/floats"
)

const (
	// kneeGrid is the number of candidate needs, evenly spaced in the logarithm.
	kneeGrid = 512
	// modelDoubt is the share of a term that adaptive expects to lose by trusting
	// the paper's model unchecked. One probe cannot contradict that model.
	modelDoubt = 0.05
	// roomy is the probability with which a further probe should exceed the need,
	// since a probe that is full says only that the need is larger.
	roomy = 0.9
)

// posterior is a distribution of one resource's need.
type posterior struct{ needs, weights []float64 }

// kneeBelief assumes the paper's U = min(1, need/x), with a flat prior on the
// need. It also reports whether any need explains the probes.
func kneeBelief(v view, r int) (b belief, agrees bool) {
	p, misfit := inferNeed(v, r)
	// About four standard deviations of χ² with a degree of freedom per probe.
	if misfit > 9+2*float64(len(v.probes)) {
		return belief{}, false
	}
	b.expect = p.utilisation
	var term float64
	b.best, term = v.goal.best(r, func(x float64) float64 {
		use, _ := p.utilisation(x)
		return use
	})
	b.doubt = max(0, p.bestIfKnown(v.goal, r)-term)
	switch {
	case len(v.probes) == 0:
		b.next = v.goal.Max[r]
	case len(v.probes) == 1 && v.probes[0].Asked[r] != b.best:
		b.next, b.doubt = b.best, b.doubt+modelDoubt*term
	default:
		b.next = min(max(math.Ceil(p.quantile(roomy)), v.goal.Min[r]), v.goal.Max[r])
	}
	return b, true
}

// inferNeed returns the posterior, and the χ² of the need that fits best.
func inferNeed(v view, r int) (posterior, float64) {
	p := posterior{floats.LogSpan(make([]float64, kneeGrid), v.goal.Min[r]/16, v.goal.Max[r]*1.25), make([]float64, kneeGrid)}
	// Noise below the grid's spacing would rule out every candidate.
	noise := max(v.Noise, p.needs[1]/p.needs[0]-1)
	least := math.Inf(1)
	for i, need := range p.needs {
		chi2 := 0.0
		p.weights[i] = math.Log(need)
		for _, probe := range v.probes {
			use := min(1, need/probe.Size[r])
			z := (probe.Use[r] - use) / (noise * use)
			if chi2 += z * z; probe.Use[r] < 1 {
				p.weights[i] -= z*z/2 + math.Log(use)
			} else {
				// A full reading stands for any at or above 1.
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
		if share -= weight; share <= 0 {
			return p.needs[i]
		}
	}
	return p.needs[len(p.needs)-1]
}
