package rightsize

import (
	"cmp"
	"slices"
)

func bestProbe(v view) (decision, error) {
	if len(v.probes) == 0 {
		return v.randomProbes(), nil
	}
	best := slices.MaxFunc(v.probes, func(a, b probe) int {
		return cmp.Compare(v.goal.value(a.Size, a.Use), v.goal.value(b.Size, b.Use))
	})
	return decision{size: best.Asked}, nil
}
