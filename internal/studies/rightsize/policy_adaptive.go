package rightsize

// belief is what adaptive makes of the probes for one resource. The objective
// is a sum over resources, so one probe serves both.
type belief struct {
	expect func(x float64) (use, sd float64)
	best   float64 // the whole size with the highest expected term
	doubt  float64 // how much of the term more probes might gain
	next   float64 // the size to probe next
}

// adaptive reads each resource by the paper's model while the probes agree with
// that, and otherwise assumes only diminishing returns. Losing a share of the
// objective counts as losing that share of the phase's time, which is what it
// weighs against the time of a probe or a resize.
func adaptive(v view) (decision, error) {
	var beliefs [2]belief
	var best, next amounts
	var doubt float64
	for r := range beliefs {
		b, agrees := kneeBelief(v, r)
		if !agrees {
			b = concaveBelief(v, r)
		}
		beliefs[r], best[r], next[r] = b, b.best, b.next
		doubt += b.doubt
	}
	expect := func(r int, size amounts) (use, sd float64) { return beliefs[r].expect(size[r]) }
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
		if pays(doubt+gain, v.probeS+v.resizeS) {
			return decision{probes: []amounts{next}}, nil
		}
		return decision{size: v.current}, nil
	}
	if len(v.probes) < v.budget/2 && doubt > v.Adaptive.Tolerance*highest && pays(doubt, v.probeS) {
		return decision{probes: []amounts{next}}, nil
	}
	if !pays(gain, v.resizeS) {
		best = v.current
	}
	return decision{size: best, expect: expect}, nil
}
