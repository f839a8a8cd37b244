package forecast

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/wattflow/wattflow/internal/deepar"
)

// departure is our encoder. The network reads each value's normal score under the profile of
// its day, so that 0 is a usual value for the time and 1 is better than five days in six.
// Nights are left out: an evening is followed by the next morning.
type departure struct {
	known
	track
	own        *climate
	covariates []*climate
	// seen counts the steps taken in.
	seen     int
	negative bool
}

func newDeparture(t Target, k known) *departure {
	training := t.Training()
	d := &departure{known: k, own: newClimate(training, t.season())}
	for _, c := range t.Covariates {
		d.covariates = append(d.covariates, newClimate(head(c.Values, len(training)), t.season()))
	}
	d.track = track{lags: []int{1, 2}, width: len(d.appendFeatures(nil, 0, 0))}
	return d
}

// extend takes in the new steps of past, and moves the climates to the day that follows it.
func (d *departure) extend(past []float64) {
	for ; ; d.seen++ {
		i := d.seen
		profile := d.own.advance(past[:i])
		for c, climate := range d.covariates {
			if i >= climate.until {
				climate.advance(head(d.Covariates[c].Values, i))
			}
		}
		if i == len(past) {
			return
		}
		d.negative = d.negative || past[i] < 0
		if !profile.night(i) {
			d.features = d.appendFeatures(d.features, i, i)
			d.steps, d.values = append(d.steps, i), append(d.values, float32(profile.score(i, past[i])))
		}
	}
}

// score returns the normal score of a value at step i, or NaN for none.
func (p *profile) score(i int, y float64) float64 {
	if math.IsNaN(y) || p.night(i) {
		return math.NaN()
	}
	l := p.ladder(i)
	return l.score(y)
}

// appendFeatures appends the features of step i, as they are known before step now.
func (d *departure) appendFeatures(features []float32, i, now int) []float32 {
	season, profile := d.season(), d.own.current
	dawn := min(now, i-modulo(i-d.own.split, season))
	features = append(features, float32(indicator(profile.night(i+season-1))))
	features = d.appendTo(features, i)
	features = append(features, xmean*d.meanScore(dawn-season, dawn), xmean*d.meanScore(dawn-3*season, dawn))
	for c, climate := range d.covariates {
		score := climate.current.score(i, at(d.Covariates[c].Values, i))
		if math.IsNaN(score) {
			score = 0
		}
		features = append(features, float32(score))
	}
	return features
}

// meanScore returns the mean of the scores from a step up to another, or 0 for none.
func (d *departure) meanScore(from, to int) float32 {
	var sum, count float32
	for _, z := range d.values[d.find(from):d.find(to)] {
		if isObserved(z) {
			sum += z
			count++
		}
	}
	return sum / max(count, 1)
}

func (d *departure) lesson() *track {
	if !isConstant(d.Training()) {
		d.extend(d.Training())
	}
	d.mirror = d.mirrored()
	return &d.track
}

// clockFeatures counts the first features, which tell the time of day.
const clockFeatures = 3

// mirrored returns the track with every sign turned but the clock's. Training on both keeps
// the network from learning by heart which hours of a few weeks happened to be bright.
func (d *departure) mirrored() *track {
	m := d.track
	m.values, m.features = slices.Clone(m.values), slices.Clone(m.features)
	for i := range m.values {
		m.values[i] *= -1
		for j := clockFeatures; j < m.width; j++ {
			m.features[i*m.width+j] *= -1
		}
	}
	return &m
}

// knotScores are the normal scores of the knots, with the ends drawn in to 0.5% and 99.5%.
var knotScores = func() (scores [knots]float64) {
	for i := range scores {
		scores[i] = distuv.UnitNormal.Quantile(min(max(float64(i)/(knots-1), 0.005), 0.995))
	}
	return scores
}()

var trust = func(hours float64) float64 { return 0.5 + 0.5*math.Exp(-hours/3) }

func (d *departure) forecaster(s *sampler) Forecaster {
	return func(past []float64, steps int) ([]Distribution, error) {
		d.extend(past)
		now, profile := len(past), d.own.current
		request := deepar.Request{Context: d.window(now-d.Steps(s.recipe.Context), now, now)}
		for i := now; i < now+steps; i++ {
			if !profile.night(i) {
				request.Features = d.appendFeatures(request.Features, i, now)
				request.Horizon++
			}
		}
		draws := make([][]float64, request.Horizon)
		if s.network != nil && request.Horizon > 0 {
			var err error
			if draws, err = s.draw(request, d.Time(now)); err != nil {
				return nil, err
			}
		}
		ahead := make([]Distribution, steps)
		for k := range ahead {
			if profile.night(now + k) {
				ahead[k] = sameTime(past, now+k, d.season(), empiricalDays)
				continue
			}
			ahead[k] = d.decode(profile.ladder(now+k), draws[0], trust(float64(k)*d.Step.Hours()))
			draws = draws[1:]
		}
		return ahead, nil
	}
}

// decode returns the distribution of a value from the network's draws of its score. Each
// quantile of the score is moved towards the profile's own, and keeps a share of its distance.
func (d *departure) decode(l ladder, draws []float64, share float64) Distribution {
	slices.Sort(draws)
	out := Distribution{Knots: make([]float64, knots)}
	for i, score := range knotScores {
		if len(draws) > 0 {
			median := quantile(draws, 0.5)
			distance := math.Hypot(share*(quantile(draws, float64(i)/(knots-1))-median), math.Sqrt(1-share*share)*score)
			score = share*median + math.Copysign(distance, score)
		}
		if out.Knots[i] = l.value(score); !d.negative {
			out.Knots[i] = max(0, out.Knots[i])
		}
		if i > 0 {
			out.Knots[i] = max(out.Knots[i], out.Knots[i-1])
			out.Mean += (out.Knots[i-1] + out.Knots[i]) / (2 * (knots - 1))
		}
	}
	if out.Knots[0] == out.Knots[knots-1] {
		return certain(out.Knots[0])
	}
	return out
}

var xmean float32 = 1
