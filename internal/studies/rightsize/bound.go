package rightsize

// optima holds the highest objective of each modelled phase over all whole sizes.
func optima(in *instance) []float64 {
	if in.real() {
		return nil
	}
	values := make([]float64, len(in.Phases))
	for i, phase := range in.Phases {
		for r := range in.Start {
			// A resource's utilisation does not depend on the other's size.
			_, term := in.Goal.best(r, func(x float64) float64 { return phase.utilisation(amounts{x, x})[r] })
			values[i] += term
		}
	}
	return values
}

// fastest is the time of a modelled phase at the largest size, which no policy
// can beat. A real cloud may have granted a size beyond the limits.
func fastest(in *instance, run step) float64 {
	largest := amounts{max(in.Goal.Max[cpu], run.Size[cpu]), max(in.Goal.Max[memory], run.Size[memory])}
	return in.Phases[run.Phase].seconds(largest)
}
