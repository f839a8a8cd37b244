package carbon

import (
	"slices"

	"gonum.org/v1/gonum/stat/distuv"
)

// sunForecast is the spread of the sun in some steps, by the forecast that came at a step.
type sunForecast struct {
	ladders []ladder // nil if the sun is not forecast
	issued  int
}

// ladder holds a step's quantiles at evenly spaced normal scores, from -topScore to topScore.
type ladder [rungs]float64

const (
	rungs    = 9
	topScore = 2.0
)

func scoreOfRung(rung int) float64 { return topScore * (2*float64(rung)/(rungs-1) - 1) }

func scoreOfLevel(level float64) float64 {
	return max(-topScore, min(distuv.UnitNormal.Quantile(level), topScore))
}

func ladderOf(quantile func(level float64) float64) (l ladder) {
	for r := range l {
		l[r] = quantile(distuv.UnitNormal.CDF(scoreOfRung(r)))
	}
	return l
}

func (l *ladder) value(score float64) float64 {
	at := (max(-topScore, min(score, topScore))/topScore + 1) * (rungs - 1) / 2
	below := min(int(at), rungs-2)
	return l[below] + (at-float64(below))*(l[below+1]-l[below])
}

// score is the inverse of value.
func (l *ladder) score(value float64) float64 {
	above, _ := slices.BinarySearch(l[:], value)
	if above == 0 || above == rungs {
		return scoreOfRung(min(above, rungs-1))
	}
	return scoreOfRung(above) - (l[above]-value)/(l[above]-l[above-1])*2*topScore/(rungs-1)
}

func (l *ladder) width() float64 { return l[rungs-2] - l[1] }
