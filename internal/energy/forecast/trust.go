package forecast

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/wattflow/wattflow/internal/numeric/deepar"
	"github.com/wattflow/wattflow/internal/numeric/rng"
)

// A network that is trained one step at a time, on a few weeks, is too sure of itself many steps
// ahead. So its forecast is pooled with the profile's, by a trust that falls from 1 at the
// last news to a lasting level.
const trustHours = 3

// blindTrust is the most that lasts where a network that learnt from weather is given none.
const blindTrust = 0.4

func trustAt(hours, lasting float64) float64 {
	return lasting + (1-lasting)*math.Exp(-hours/trustHours)
}

// priorTrust is the lasting trust before any held-out day is seen. Little of the weather
// outlives a night, and that little takes weeks to learn; other series, and covariates, say more
// of the next day.
func priorTrust(targets []Target) float64 {
	var sum, days float64
	for _, t := range targets {
		days += float64(len(t.Training())) / float64(t.season())
	}
	for _, t := range targets {
		switch {
		case len(t.Covariates) > 0 || t.Weather != nil:
			sum += 0.8
		case hasNights(t.Training(), t.season()):
			sum += 0.4 * days / (days + 20)
		default:
			sum += 0.7
		}
	}
	return sum / float64(len(targets))
}

// fitTrust forecasts each held-out day from its eve, and returns the slope of the true scores on
// the forecast ones in the day's later half: the posterior mean, from a normal prior.
func fitTrust(network *deepar.Model, heldOut []deepar.Window, prior float64, seed int64, threads int) (float64, error) {
	const (
		paths         = 50
		priorSpread   = 0.2
		leastVariance = 0.01
	)
	var days, mm, mz, zz float64
	for i, w := range heldOut {
		context, width := slices.Index(w.Weight, 1), len(w.Features)/len(w.Target)
		truth := w.Target[context:]
		draws, err := network.Sample(deepar.Request{
			Context: deepar.Window{Target: w.Target[:context], Features: w.Features[:context*width]},
			Horizon: len(truth), Features: w.Features[context*width:], Paths: paths, Seed: rng.Seed(seed, "trust") + uint64(i),
		}, threads)
		if err != nil {
			return 0, err
		}
		// A day's steps move together, and count as one observation.
		weight := 1 / float64(len(truth)-len(truth)/2)
		for t := len(truth) / 2; t < len(truth); t++ {
			if !isObserved(truth[t]) {
				continue
			}
			m, z := 0.0, float64(truth[t])
			for _, path := range draws {
				m += float64(path[t]) / paths
			}
			days, mm, mz, zz = days+weight, mm+weight*m*m, mz+weight*m*z, zz+weight*z*z
		}
	}
	if mm == 0 {
		return prior, nil
	}
	pull := max(leastVariance, (zz-mz*mz/mm)/days) / (priorSpread * priorSpread)
	return min(max((mz+pull*prior)/(mm+pull), 0), 1), nil
}

// knotLevels are those of the knots, with the ends drawn in to 0.5% and 99.5%, and knotScores their normal scores.
var knotLevels, knotScores = func() (levels, scores [knots]float64) {
	for i := range scores {
		levels[i] = min(max(float64(i)/(knots-1), 0.005), 0.995)
		scores[i] = distuv.UnitNormal.Quantile(levels[i])
	}
	return levels, scores
}()

// pooled returns the knots of a·z + √(1-a²)·e, where z is the network's score, e is the
// profile's own, which is standard normal, and a is the trust in the network. It is exact for a
// normal z. With no draws it gives those of e. It sorts the draws.
func pooled(draws []float64, a float64) [knots]float64 {
	scores := knotScores
	if len(draws) == 0 {
		return scores
	}
	slices.Sort(draws)
	median := quantile(draws, 0.5)
	for i, e := range scores {
		distance := math.Hypot(a*(quantile(draws, float64(i)/(knots-1))-median), math.Sqrt(1-a*a)*e)
		scores[i] = a*median + math.Copysign(distance, e)
	}
	return scores
}

// hedge averages the knots of solar power with those of the last week at the same time of day,
// by a share of at most a half that vanishes as the trust nears 1. It costs a little on average,
// and pays in a long spell of one weather, when the profile's older days mislead.
func hedge(values *[knots]float64, week Distribution, trust float64) {
	share := (1 - trust) * (1 - trust) / 2
	for i := range values {
		// The kth of n values stands at the level k/(n+1), so that the spread is not too narrow.
		level := (float64(i)/(knots-1)*(empiricalDays+1) - 1) / (empiricalDays - 1)
		values[i] += share * (week.Quantile(level) - values[i])
	}
}
