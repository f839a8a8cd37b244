package forecast

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"
	"pgregory.net/rapid"
)

// normalDraws returns evenly spread quantiles of a normal distribution.
func normalDraws(mean, spread float64) []float64 {
	draws := make([]float64, 10000)
	for i := range draws {
		draws[i] = distuv.Normal{Mu: mean, Sigma: spread}.Quantile((float64(i) + 0.5) / float64(len(draws)))
	}
	return draws
}

func TestTheLadderOfANormalIsALine(t *testing.T) {
	var pool []weighted
	for _, y := range normalDraws(5, 2) {
		pool = append(pool, weighted{y, 1})
	}
	for from, l := range map[string]Ladder{
		"draws":     weightedLadder(pool),
		"quantiles": LadderOf(distuv.Normal{Mu: 5, Sigma: 2}.Quantile),
		"moments":   NormalLadder(5, 2),
	} {
		for _, score := range []float64{-3, -1.1, 0, 0.3, 2.25, 2.9} {
			if want := 5 + 2*score; math.Abs(l.Value(score)-want) > 1e-3 || math.Abs(l.Score(want)-score) > 1e-3 {
				t.Errorf("from %s, the score %v has the value %v, and %v the score %v", from, score, l.Value(score), want, l.Score(want))
			}
		}
	}
}

func TestScoresRiseWithValuesAndUndoThem(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var pool []weighted
		for _, y := range rapid.SliceOfN(rapid.IntRange(0, 5), 1, 30).Draw(t, "values") {
			pool = append(pool, weighted{float64(y), rapid.Float64Range(0.01, 1).Draw(t, "weight")})
		}
		l, last := weightedLadder(pool), math.Inf(-1)
		for y := -1.0; y <= 6; y += 0.25 {
			score := l.Score(y)
			if !(score >= last) || math.Abs(score) < maxScore && math.Abs(l.Value(score)-y) > 1e-9 {
				t.Fatalf("%v has the score %v, after %v, which stands for %v", y, score, last, l.Value(score))
			}
			last = score
		}
	})
}

func TestPoolingIsExactForANormal(t *testing.T) {
	const mean, spread = 1.5, 0.4
	for _, a := range []float64{0, 0.6, 1} {
		got := pooled(normalDraws(mean, spread), a)
		for i := 1; i < knots-1; i++ {
			if want := a*mean + math.Sqrt(a*a*spread*spread+1-a*a)*knotScores[i]; math.Abs(got[i]-want) > 1e-3 {
				t.Errorf("with a trust of %v, knot %d is %v, want %v", a, i, got[i], want)
			}
		}
	}
}
