package forecast

import (
	"math"
	"time"
)

// known gives the features that need no value of the series: the time, the covariates and the weather.
type known struct {
	Target
	weekly bool
	// mean and spread are each covariate's over the training period.
	mean, spread []float64
	// archive is nil with no weather. weatherSpread is each of its variables' over the training period.
	archive       *archive
	weatherSpread []float64
}

func newKnown(t Target, weekly bool) known {
	k := known{Target: t, weekly: weekly}
	for _, c := range t.Covariates {
		mean, spread := meanAndSpread(observed(head(c.Values, t.Index(t.Split))))
		k.mean, k.spread = append(k.mean, mean), append(k.spread, spread)
	}
	if t.Weather != nil {
		k.archive = newArchive(t, t.Weather.Runs, len(t.Weather.Variables))
		for _, values := range k.archive.history {
			seen := observed(head(values, t.Index(t.Split)))
			_, spread := meanAndSpread(seen)
			k.weatherSpread = append(k.weatherSpread, spread*indicator(!isConstant(seen)))
		}
	}
	return k
}

// outlook is the weather as one origin sees it, before and after. It is empty with no weather.
type outlook struct {
	known
	origin int
	// ahead has each variable's steps from the origin on, and usual its recent mean by time of day.
	ahead, usual [][]float64
}

func (k known) outlook(origin, steps int) *outlook {
	o := &outlook{known: k, origin: origin}
	if k.archive != nil {
		o.ahead = k.archive.ahead(origin, steps)
		for _, values := range k.archive.history {
			usual, _ := byTimeOfDay(values, origin, k.season(), envelopeDays)
			o.usual = append(o.usual, usual)
		}
	}
	return o
}

// appendWeather appends how far each variable is from its usual value at step i. A missing one reads as usual.
func (o *outlook) appendWeather(features []float32, i int) []float32 {
	for v, spread := range o.weatherSpread {
		x := at(o.archive.history[v], i)
		if i >= o.origin {
			x = o.ahead[v][i-o.origin]
		}
		// Departures are about half as wide as the values themselves.
		usual := Standard{o.usual[v][modulo(i-o.origin, o.season())], spread / 2}
		features = append(features, usual.score(x)*float32(indicator(spread > 0)))
	}
	return features
}

// blind reports whether there is weather, and none of it for step k from the origin.
func (o *outlook) blind(k int) bool {
	for v, spread := range o.weatherSpread {
		if spread > 0 && !math.IsNaN(o.ahead[v][k]) {
			return false
		}
	}
	return o.archive != nil
}

// maxCovariate, in standard deviations, keeps a wild value from swamping the network.
const maxCovariate = 6

// appendTo appends the features of step i. A missing covariate reads as its mean.
func (k known) appendTo(features []float32, i int) []float32 {
	seconds := k.Time(i).Unix()
	features = appendPhase(features, seconds, day)
	if k.weekly {
		features = appendPhase(features, seconds, 7*day)
		features = appendPhase(features, seconds, 7*day/2)
	}
	for c, covariate := range k.Covariates {
		x := (at(covariate.Values, i) - k.mean[c]) / k.spread[c]
		if math.IsNaN(x) || k.spread[c] == 0 {
			x = 0
		}
		features = append(features, float32(min(max(x, -maxCovariate), maxCovariate)))
	}
	return features
}

func appendPhase(features []float32, seconds int64, period time.Duration) []float32 {
	sin, cos := math.Sincos(2 * math.Pi * float64(seconds%int64(period.Seconds())) / period.Seconds())
	return append(features, float32(sin), float32(cos))
}

// meanAndSpread returns the mean and the standard deviation, or zeros for no values.
func meanAndSpread(values []float64) (mean, spread float64) {
	for _, y := range values {
		mean += y / float64(len(values))
	}
	for _, y := range values {
		spread += (y - mean) * (y - mean) / float64(len(values))
	}
	return mean, math.Sqrt(spread)
}
