package placement

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/wattflow/wattflow/internal/study"
)

// forecast is all that policies learn of the VMs' needs.
type forecast struct {
	// Rounds has a prediction per running VM, for each round after training.
	Rounds [][]prediction
	// Misses is how the truth lay about the held-out predictions of the training period.
	Misses []miss
}

type prediction struct {
	Need     float64
	Error    float64 // the likely size of Need's error
	Response response
}

// miss is the Chance that the true need is about Need + Size × Error.
type miss struct {
	Chance float64 `json:"chance"`
	Size   float64 `json:"size"`
}

// response is the model RT / RT0 = Base + PerCPU × given + PerRatio × need / given.
type response struct {
	Base     float64 `json:"base"`
	PerCPU   float64 `json:"per_cpu"`
	PerRatio float64 `json:"per_ratio"`
}

var trueResponse = response{PerRatio: 1}

// sla returns the SLA expected of a grant.
func (r response) sla(need, given, alpha float64) float64 {
	switch {
	case need == 0:
		return 1
	case given <= 0:
		return 0
	}
	return slaAt(r.Base+r.PerCPU*given+r.PerRatio*need/given, alpha)
}

// grantAt returns the least grant with a response time, or NaN if none has it.
func (r response) grantAt(responseTime, need float64) float64 {
	room, work := responseTime-r.Base, r.PerRatio*need
	return 2 * work / (room + math.Sqrt(room*room-4*r.PerCPU*work))
}

type forecastArgs struct {
	Timeline  study.Ref[timeline]
	Models    study.Ref[models] // only for the learned predictor
	Predictor string
}

func predict(env *study.Env, args forecastArgs) (forecast, error) {
	t := args.Timeline.Get(env)
	f := forecast{Rounds: make([][]prediction, t.Count()-t.first)}
	if args.Predictor == oracle {
		for m := range t.moments(t.Count()) {
			if m.round >= t.first {
				f.Rounds[m.round-t.first] = append(f.Rounds[m.round-t.first], prediction{t.need(m.round, m.vm), 0, trueResponse})
			}
		}
		return f, nil
	}
	meanNeed := t.meanTrainingNeed()
	next := lastPredictor(t, meanNeed)
	if args.Predictor == learned {
		next = learnedPredictor(t, args.Models.Get(env))
	}
	tracker := newErrorTracker(t, meanNeed, next)
	var sizes []float64
	for m := range t.moments(t.Count()) {
		p := next(m)
		if math.IsNaN(p.Need) {
			continue
		}
		p.Error = tracker.likely(m.vm, p.Need)
		if m.round >= t.first {
			f.Rounds[m.round-t.first] = append(f.Rounds[m.round-t.first], p)
		} else if p.Error > 0 {
			sizes = append(sizes, (t.need(m.round, m.vm)-p.Need)/p.Error)
		}
		tracker.observe(m.vm, p.Need, t.need(m.round, m.vm))
		if err := env.Context().Err(); err != nil {
			return f, err
		}
	}
	f.Misses = summarise(sizes)
	return f, nil
}

// A predictor's Need is held out in the training rounds, and NaN where it has none there.
type predictor func(moment) prediction

func lastPredictor(t timeline, meanNeed float64) predictor {
	return func(m moment) prediction {
		switch {
		case len(m.past) > 0:
			return prediction{Need: m.back(1), Response: trueResponse}
		case m.round < t.first:
			return prediction{Need: math.NaN()}
		}
		return prediction{Need: meanNeed, Response: trueResponse}
	}
}

func learnedPredictor(t timeline, trained models) predictor {
	features := t.features()
	var row []float64
	return func(m moment) prediction {
		if m.round < t.first {
			return prediction{Need: trained.HeldOut[m.round][m.vm]}
		}
		row = appendValues(row[:0], features, m)
		need := max(trained.LeastNeed, trained.CPU.Predict(row))
		return prediction{Need: need, Response: trained.responseFor(t, row, need)}
	}
}

func (t timeline) meanTrainingNeed() float64 {
	mean, count := 0.0, 0.0
	for m := range t.moments(t.first) {
		count++
		mean += (t.need(m.round, m.vm) - mean) / count
	}
	return mean
}

// errorTracker follows each VM's mean absolute error, as a share of the
// prediction plus an offset, which keeps an idle VM's error from vanishing.
type errorTracker struct {
	offset        float64
	pooled        float64 // the share over all VMs in training
	sums, weights []float64
}

const (
	errorMemory = 0.95 // what an error still counts for a round later
	pooledWorth = 8    // how many of a VM's own errors the pooled share counts for
)

func newErrorTracker(t timeline, meanNeed float64, next predictor) *errorTracker {
	e := &errorTracker{offset: max(meanNeed/4, slack), sums: make([]float64, len(t.Names)), weights: make([]float64, len(t.Names))}
	count := 0.0
	for m := range t.moments(t.first) {
		if predicted := next(m).Need; !math.IsNaN(predicted) {
			count++
			e.pooled += (e.share(predicted, t.need(m.round, m.vm)) - e.pooled) / count
		}
	}
	return e
}

func (e *errorTracker) share(predicted, need float64) float64 {
	return math.Abs(need-predicted) / (predicted + e.offset)
}

func (e *errorTracker) likely(vm int, predicted float64) float64 {
	return (predicted + e.offset) * (e.sums[vm] + pooledWorth*e.pooled) / (e.weights[vm] + pooledWorth)
}

func (e *errorTracker) observe(vm int, predicted, need float64) {
	e.sums[vm] = errorMemory*e.sums[vm] + e.share(predicted, need)
	e.weights[vm] = errorMemory*e.weights[vm] + 1
}

// summarise turns the sizes of misses into a few, most of them in the upper
// tail, which is what headroom is for.
func summarise(sizes []float64) []miss {
	if len(sizes) == 0 {
		return nil
	}
	slices.Sort(sizes)
	var misses []miss
	from := 0.0
	for _, to := range []float64{0.1, 0.3, 0.5, 0.65, 0.78, 0.87, 0.93, 0.965, 0.985, 0.995, 1} {
		misses = append(misses, miss{to - from, stat.Quantile((from+to)/2, stat.Empirical, sizes, nil)})
		from = to
	}
	return misses
}
