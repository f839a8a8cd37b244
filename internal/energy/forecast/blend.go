package forecast

import (
	"math"
	"slices"
	"time"
)

// The members of the ensemble.
const (
	recurrentMember = iota
	ridgeMember
	networksMember
	members
)

// leadEnds divide the leads into ranges that each have their own weights and band.
var leadEnds = [...]time.Duration{2 * time.Hour, 6 * time.Hour, day, 2 * day}

// Blend is what a series' past says of how to join the members' quantiles: for each range of
// leads, with weather and then without.
type Blend [2 * (len(leadEnds) + 1)]Record

func (b *Blend) record(lead time.Duration, blind bool) *Record {
	i, _ := slices.BinarySearch(leadEnds[:], lead+1)
	return &b[2*i+int(indicator(blind))]
}

// Record sums up past forecasts, with older days discounted.
type Record struct {
	// Losses has the pinball loss of each of the mixes, over Days.
	Losses [mixCount]float64
	Days   float64
	// Stretches counts, in days, how far the 80% band had to be stretched to hold the truth.
	Stretches [stretchBins]float64
}

const (
	// Weights move in eighths.
	mixParts = 8
	mixCount = (mixParts + 1) * (mixParts + 2) / 2
	// Stretches are counted in twentieths, up to 4.
	stretchWidth = 0.05
	stretchBins  = 80
	// The weights and the band forget over so many days.
	weightDays, bandDays = 120, 45
	// evidencePerDay is how many independent observations a day's forecasts count as.
	evidencePerDay = 2
	// priorBandDays is the weight of the belief that the members' bands are right.
	priorBandDays = 5
)

// mixes are the weights of the members that are tried.
var mixes = func() (all [][members]float64) {
	for a := range mixParts + 1 {
		for b := range mixParts + 1 - a {
			all = append(all, [members]float64{float64(a) / mixParts, float64(b) / mixParts, float64(mixParts-a-b) / mixParts})
		}
	}
	return all
}()

// weights returns the mean of the mixes, each weighted by its likelihood under an asymmetric
// Laplace distribution: a form of exponentially weighted aggregation. The prior favours DeepAR by lean.
func (r *Record) weights(lean float64) (w [members]float64) {
	least, total := slices.Min(r.Losses[:]), 0.0
	for i, mix := range mixes {
		likelihood := math.Exp(lean * mix[recurrentMember])
		if r.Losses[i] > least {
			likelihood *= math.Pow(least/r.Losses[i], evidencePerDay*r.Days)
		}
		for m := range w {
			w[m] += likelihood * mix[m]
		}
		total += likelihood
	}
	for m := range w {
		w[m] /= total
	}
	return w
}

// stretch returns the factor on the quantiles' distances from the median by which the 80% band
// would have held 80% of the past: weighted conformal prediction (Barber and others, Annals of Statistics, 2023).
func (r *Record) stretch() float64 {
	var days, below float64
	for _, count := range r.Stretches {
		days += count
	}
	for i, count := range r.Stretches {
		if count > 0 && below+count >= 0.8*days {
			seen := (float64(i) + (0.8*days-below)/count) * stretchWidth
			return (days*seen + priorBandDays) / (days + priorBandDays)
		}
		below += count
	}
	return 1
}

// opinion is the members' forecasts of one step, with their blend before it was stretched.
type opinion struct {
	step      int
	record    *Record
	quantiles [members][knots]float64
	joined    [knots]float64
}

func (o *opinion) join(w [members]float64) {
	for i := range o.joined {
		for m := range w {
			o.joined[i] += w[m] * o.quantiles[m][i]
		}
	}
}

// learn adds the truth of a step, which counts as some share of a day. Solar power of zero says
// nothing of the band, whose lower end stops there.
func (o *opinion) learn(y, days float64, solar bool) {
	r, keep := o.record, math.Exp(-days/weightDays)
	r.Days = keep*r.Days + days
	q := &o.quantiles
	for j, mix := range mixes {
		var loss float64
		for i := 2; i < knots; i += 4 {
			miss := y - mix[0]*q[0][i] - mix[1]*q[1][i] - mix[2]*q[2][i]
			loss += (knotLevels[i]-0.5)*miss + math.Abs(miss)/2
		}
		r.Losses[j] = keep*r.Losses[j] + days*loss
	}
	median, edge := o.joined[knots/2], o.joined[2]
	if y > median {
		edge = o.joined[knots-3]
	}
	if edge == median || solar && y <= 0 {
		return
	}
	keep = math.Exp(-days / bandDays)
	for i := range r.Stretches {
		r.Stretches[i] *= keep
	}
	r.Stretches[int(min((y-median)/(edge-median)/stretchWidth, stretchBins-1))] += days
}
