package site

import (
	"math"
	"math/rand/v2"

	"github.com/wattflow/wattflow/internal/energy/forecast"
)

// NoisyOracle is Oracle with an independent normal error in each step, whose standard deviation
// is a share of the series' mean over the bill. The sun stays dark at night.
func (in *Instance) NoisyOracle(q Quantity, share float64, random *rand.Rand) forecast.Rolling {
	deviation := 0.0
	for _, c := range in.Truth {
		deviation += share * math.Abs(c[q]) * q.InputUnits() / float64(len(in.Truth))
	}
	oracle := in.Oracle(q)
	for k := range oracle[0].Steps {
		if step := &oracle[0].Steps[k]; q != Solar || step.Mean > 0 {
			step.Mean = max(0, step.Mean+deviation*random.NormFloat64())
			step.Knots[0] = step.Mean
		}
	}
	return oracle
}
