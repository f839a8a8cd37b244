package rightsize

// estimate is what adaptive infers from the probes for one resource. The objective
// is a sum over resources, so one probe serves both.
type estimate struct {
	expect           func(x float64) (use, sd float64)
	best             float64 // the whole size with the highest expected term
	informationValue float64 // the most that further probes are expected to add to that term
	next             float64 // the size to probe next
}

// adaptive is sequential probing with a value-of-information stopping rule (Howard, "Information
// value theory", 1966). It estimates each resource by Bayesian inference under the paper's model or,
// if the probes reject that model, by assuming only that use is concave in size. It takes a probe
// or a resize only if
//
//	gain in the objective / best objective × the phase's work > the seconds that it takes.
func adaptive(v view) (decision, error) {
	var estimates [2]estimate
	var best, next amounts
	var informationValue float64
	for r := range estimates {
		b, modelFits := bayesEstimate(v, r)
		if !modelFits {
			b = concaveEstimate(v, r)
		}
		estimates[r] = b
		best[r], next[r] = b.best, b.next
		informationValue += b.informationValue
	}
	expect := func(r int, size amounts) (use, sd float64) { return estimates[r].expect(size[r]) }
	value := func(size amounts) float64 {
		var use amounts
		for r := range use {
			use[r], _ = expect(r, size)
		}
		return v.goal.value(size, use)
	}
	highest := value(best)
	gain := highest - value(v.current)
	pays := func(gain, seconds float64) bool { return gain > 0 && gain/highest*v.workS > seconds }

	if len(v.probes) == 0 {
		// Nothing is gained without both a probe and a resize.
		if pays(informationValue+gain, v.probeS+v.resizeS) {
			return decision{probes: []amounts{next}}, nil
		}
		return decision{size: v.current}, nil
	}
	if len(v.probes) < v.budget/2 && informationValue > v.Adaptive.Tolerance*highest && pays(informationValue, v.probeS) {
		return decision{probes: []amounts{next}}, nil
	}
	if !pays(gain, v.resizeS) {
		best = v.current
	}
	return decision{size: best, expect: expect}, nil
}
