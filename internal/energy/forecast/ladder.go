package forecast

import (
	"cmp"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"
)

const (
	rungs    = 19
	topScore = 2.25
	// maxScore bounds the scores that a ladder is extended to.
	maxScore = 3
)

// Ladder holds a distribution's quantiles at evenly spaced normal scores, from -topScore to topScore.
type Ladder [rungs]float64

// LadderOf returns the ladder of a quantile function.
func LadderOf(quantile func(level float64) float64) (l Ladder) {
	for rung, level := range rungLevels {
		l[rung] = quantile(level)
	}
	return l
}

// NormalLadder returns the ladder of a normal distribution.
func NormalLadder(mean, deviation float64) (l Ladder) {
	for rung := range l {
		l[rung] = mean + deviation*scoreOfRung(float64(rung))
	}
	return l
}

var rungLevels = func() (levels Ladder) {
	for i := range levels {
		levels[i] = distuv.UnitNormal.CDF(scoreOfRung(float64(i)))
	}
	return levels
}()

func scoreOfRung(rung float64) float64 { return topScore * (2*rung/(rungs-1) - 1) }

// tailRungs is how many rungs at each end give the slope beyond it.
const tailRungs = 4

// Value returns the quantile at a normal score.
func (l *Ladder) Value(score float64) float64 {
	rung := (min(max(score, -maxScore), maxScore)/topScore + 1) * (rungs - 1) / 2
	switch {
	case rung < 0:
		return l[0] + rung*(l[tailRungs]-l[0])/tailRungs
	case rung > rungs-1:
		return l[rungs-1] + (rung-rungs+1)*(l[rungs-1]-l[rungs-1-tailRungs])/tailRungs
	}
	return quantile(l[:], rung/(rungs-1))
}

// Score is the inverse of Value. Where the ladder is flat, it gives the middle of the flat part.
func (l *Ladder) Score(x float64) float64 {
	above, tied := slices.BinarySearch(l[:], x)
	var rung float64
	switch {
	case tied:
		last := above
		for last+1 < rungs && l[last+1] == x {
			last++
		}
		rung = float64(above+last) / 2
	case above == 0:
		rung = (x - l[0]) * tailRungs / (l[tailRungs] - l[0])
	case above == rungs:
		rung = rungs - 1 + (x-l[rungs-1])*tailRungs/(l[rungs-1]-l[rungs-1-tailRungs])
	default:
		rung = float64(above) - (l[above]-x)/(l[above]-l[above-1])
	}
	return min(max(scoreOfRung(rung), -maxScore), maxScore)
}

type weighted struct{ value, weight float64 }

// weightedLadder returns the ladder of some weighted values, which it sorts. Each stands at the
// middle of its weight.
func weightedLadder(pool []weighted) (l Ladder) {
	slices.SortFunc(pool, func(a, b weighted) int { return cmp.Compare(a.value, b.value) })
	var total float64
	for _, p := range pool {
		total += p.weight
	}
	i, position := 0, pool[0].weight/2
	for rung, level := range rungLevels {
		l[rung] = pool[len(pool)-1].value
		for ; i+1 < len(pool); i++ {
			gap := (pool[i].weight + pool[i+1].weight) / 2
			if position+gap >= level*total {
				l[rung] = quantile([]float64{pool[i].value, pool[i+1].value}, (level*total-position)/gap)
				break
			}
			position += gap
		}
	}
	return l
}
