package policy

import (
	"time"

	"github.com/wattflow/wattflow/internal/energy/batch"
)

const (
	// A past job's weight falls by recencyDecay with each later one of its user, and by these
	// factors if its limit or its size was another.
	recencyDecay, otherLimitWeight, otherSizeWeight = 0.88, 0.1, 0.3
	// priorWeight is that of priorShares, against 1 for a last job that was just like this one.
	priorWeight = 0.05
)

// priorShares are the shares of its limit that a job is taken to run, with equal chances, when
// nothing is known of its user.
var priorShares = [...]float64{0.05, 0.3, 0.6, 1}

// outcome is a run time, in whole slots, and its probability.
type outcome struct {
	slots  int
	chance float64
}

// chanceOf sums some outcomes. Those of a job leave out the chance that it takes no time.
func chanceOf(outcomes []outcome) (sum float64) {
	for _, o := range outcomes {
		sum += o.chance
	}
	return sum
}

// prediction is the distribution of a job's remaining run time.
type prediction struct {
	outcomes   []outcome
	meanSlots  float64
	powerRatio float64 // of its power to the site's rating; 0 if no job like it was measured
}

// predictor gives the distribution of a run time by weighted nearest neighbours: the user's
// last jobs count for more the later they ran, and if they had the same limit and size.
type predictor struct {
	slot     time.Duration
	knots    []int // the run times that an outcome can have, which lie further apart as they grow
	below    []int // the last knot at or below each number of slots
	weights  []float64
	outcomes []outcome
}

// knotGrowth is the most by which a knot passes the one before. Finer knots cost time, and no
// run time is known so well.
const knotGrowth = 1.2

func newPredictor(g grid) *predictor {
	p := &predictor{slot: g.Slot, knots: []int{0}}
	for last := 0; last < g.Slots; {
		next := min(g.Slots, max(last+1, int(float64(last)*knotGrowth)))
		for range next - last {
			p.below = append(p.below, len(p.knots)-1)
		}
		p.knots, last = append(p.knots, next), next
	}
	p.weights = make([]float64, len(p.knots))
	return p
}

// add shares a weight between the two knots around a run time, which keeps its mean.
func (p *predictor) add(run, weight float64) {
	slots := run / float64(p.slot)
	if slots >= float64(len(p.below)) {
		p.weights[len(p.knots)-1] += weight
		return
	}
	k := p.below[int(slots)]
	upper := weight * (slots - float64(p.knots[k])) / float64(p.knots[k+1]-p.knots[k])
	p.weights[k] += weight - upper
	p.weights[k+1] += upper
}

// predict takes a job that has run for some time. The outcomes hold until the next call.
func (p *predictor) predict(job *batch.Job, elapsed time.Duration, past []pastJob) prediction {
	clear(p.weights)
	limit, ran := float64(job.Reserved()), float64(elapsed)
	var total, ratios, measured float64
	recency := 1.0
	for i := len(past) - 1; i >= 0; i-- {
		earlier := &past[i]
		weight, run := recency, float64(earlier.Run)
		recency *= recencyDecay
		if earlier.Limit != job.Limit {
			weight *= otherLimitWeight
			if earlier.Limit > 0 && job.Limit > 0 {
				ratio := limit / float64(earlier.Limit)
				run, weight = run*ratio, weight*min(ratio, 1/ratio)
			}
		}
		if earlier.Size != job.Size {
			weight *= otherSizeWeight
		}
		if earlier.PowerRatio > 0 {
			ratios, measured = ratios+weight*earlier.PowerRatio, measured+weight
		}
		if run = min(run, limit); run > ran {
			p.add(run-ran, weight)
			total += weight
		}
	}
	left := max(0, limit-ran)
	if job.Reserved() == batch.NoLimit {
		left = max(2*ran, float64(firstGuess))
	}
	for _, share := range priorShares {
		p.add(share*left, priorWeight/float64(len(priorShares)))
	}
	total += priorWeight
	result := prediction{outcomes: p.outcomes[:0]}
	if measured > 0 {
		result.powerRatio = ratios / measured
	}
	for k := 1; k < len(p.knots); k++ {
		if chance := p.weights[k] / total; chance > 0 {
			result.outcomes = append(result.outcomes, outcome{p.knots[k], chance})
			result.meanSlots += chance * float64(p.knots[k])
		}
	}
	p.outcomes = result.outcomes
	return result
}
