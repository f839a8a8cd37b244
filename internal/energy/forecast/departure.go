package forecast

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/wattflow/wattflow/internal/numeric/deepar"
)

// departure is our encoder. The network reads each value's normal score under the profile of
// the day in hand, so that 0 is a usual value for the time and 1 is higher than five in six.
// Nights are left out: an evening is followed by the next morning. Scores of this kind are
// those of Salinas and others, "High-dimensional multivariate forecasting with low-rank
// Gaussian copula processes" (NeurIPS 2019).
type departure struct {
	known
	context    int
	own        *climate
	covariates []*climate
}

func newDeparture(k known, r Recipe) *departure {
	training := k.Training()
	d := &departure{known: k, context: k.Steps(r.Context), own: newClimate(training, k.season())}
	for _, c := range k.Covariates {
		d.covariates = append(d.covariates, newClimate(head(c.Values, len(training)), k.season()))
	}
	return d
}

// advance moves the profiles on to the day of the step that follows past.
func (d *departure) advance(past []float64) {
	d.own.advance(past)
	for c, climate := range d.covariates {
		climate.advance(head(d.Covariates[c].Values, len(past)))
	}
}

// clockFeatures counts the first features, which tell the dawn and the time of day.
const clockFeatures = 3

// window returns the steps from one up to another, less the nights, under the profiles in hand.
func (d *departure) window(values []float64, weather *outlook, from, to int) (w deepar.Window) {
	profile := d.own.current
	for i := max(0, from); i < to; i++ {
		if profile.night(i) {
			continue
		}
		w.Target = append(w.Target, float32(profile.score(i, at(values, i))))
		w.Features = d.appendTo(append(w.Features, float32(indicator(profile.night(i+d.season()-1)))), i)
		for c, climate := range d.covariates {
			score := climate.current.score(i, at(d.Covariates[c].Values, i))
			if math.IsNaN(score) {
				score = 0
			}
			w.Features = append(w.Features, float32(score))
		}
		w.Features = weather.appendWeather(w.Features, i)
	}
	return w
}

func (d *departure) teach(c *course) {
	training := d.Training()
	c.lags = []int{1, 2}
	c.eachDay(len(training), d.season(), func(from, to int, held bool) {
		d.advance(training[:from])
		weather := d.outlook(from, to-from)
		w, today := d.window(training, weather, from-d.context, from), d.window(training, weather, from, to)
		if !slices.ContainsFunc(today.Target, isObserved) {
			return
		}
		w.Weight = afterContext(len(w.Target), len(w.Target)+len(today.Target))
		w.Target, w.Features = append(w.Target, today.Target...), append(w.Features, today.Features...)
		c.features = len(w.Features) / len(w.Target)
		if held {
			c.heldOut = append(c.heldOut, w)
			return
		}
		both := [...]deepar.Window{w, mirrored(w)}
		c.lessons = append(c.lessons, func(random *rand.Rand) deepar.Window { return both[random.IntN(2)] })
	})
}

// mirrored returns a window with every sign turned but the clock's. Training on both keeps
// the network from learning by heart which hours of a few weeks happened to be bright.
func mirrored(w deepar.Window) deepar.Window {
	w.Target, w.Features = slices.Clone(w.Target), slices.Clone(w.Features)
	width := len(w.Features) / len(w.Target)
	for i := range w.Target {
		w.Target[i] *= -1
		for j := clockFeatures; j < width; j++ {
			w.Features[i*width+j] *= -1
		}
	}
	return w
}

func (d *departure) forecaster(s *sampler) Forecaster {
	var record extremes
	return func(past []float64, steps int) ([]Distribution, error) {
		d.advance(past)
		weather := d.outlook(len(past), steps)
		draws, err := d.drawScores(s, past, weather, steps)
		if err != nil {
			return nil, err
		}
		lowest, highest := record.limits(past, d.own.solar)
		now, profile, news := len(past), d.own.current, d.lastNews(past)
		ahead := make([]Distribution, steps)
		for k := range ahead {
			week := sameTime(past, now+k, d.season(), empiricalDays)
			if profile.night(now + k) {
				ahead[k] = week
				continue
			}
			lasting := s.trust
			if weather.blind(k) {
				lasting = min(lasting, blindTrust)
			}
			trust, ladder := trustAt(float64(now+k-news)*d.Step.Hours(), lasting), profile.ladder(now+k)
			values := pooled(draws[0], trust)
			for i, score := range values {
				values[i] = ladder.Value(score)
			}
			if d.own.solar {
				hedge(&values, week, trust)
			}
			ahead[k], draws = within(values, lowest, highest), draws[1:]
		}
		return ahead, nil
	}
}

// drawScores returns the draws of each step ahead that is not night; they are empty with no network.
func (d *departure) drawScores(s *sampler, past []float64, weather *outlook, steps int) ([][]float64, error) {
	now := len(past)
	future := d.window(nil, weather, now, now+steps)
	if s.network == nil || len(future.Target) == 0 {
		return make([][]float64, len(future.Target)), nil
	}
	return s.draw(deepar.Request{Context: d.window(past, weather, now-d.context, now), Horizon: len(future.Target), Features: future.Features}, d.Time(now))
}

// lastNews returns the end of the last step that had a score, looking back a day at most.
func (d *departure) lastNews(past []float64) int {
	end := len(past)
	for end > max(0, len(past)-d.season()) && (math.IsNaN(past[end-1]) || d.own.current.night(end-1)) {
		end--
	}
	return end
}

// within returns the distribution of some knots, held between two limits.
func within(values [knots]float64, lowest, highest float64) Distribution {
	d := Distribution{Knots: values[:]}
	for i, y := range d.Knots {
		lowest = max(lowest, min(y, highest))
		d.Knots[i] = lowest
		if i > 0 {
			d.Mean += (d.Knots[i-1] + d.Knots[i]) / (2 * (knots - 1))
		}
	}
	if d.Knots[0] == d.Knots[knots-1] {
		return certain(d.Knots[0])
	}
	return d
}

// extremes follows the range of a series as it grows, zero included.
type extremes struct {
	seen      int
	low, high float64
}

// limits returns the range of a forecast. A series that was never negative stays so, and solar
// power neither falls below its lowest nor passes its highest by more than a quarter.
func (e *extremes) limits(past []float64, solar bool) (lowest, highest float64) {
	for _, y := range observed(past[e.seen:]) {
		e.low, e.high = min(e.low, y), max(e.high, y)
	}
	e.seen = len(past)
	switch {
	case solar:
		return e.low, 1.25 * e.high
	case e.low == 0:
		return 0, math.Inf(1)
	}
	return math.Inf(-1), math.Inf(1)
}
