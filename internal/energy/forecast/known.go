package forecast

import (
	"math"
	"time"
)

// known gives the features that need no value of the series: the time, and the covariates.
type known struct {
	Target
	weekly bool
	// mean and spread are each covariate's over the training period.
	mean, spread []float64
}

func newKnown(t Target, weekly bool) known {
	k := known{Target: t, weekly: weekly}
	for _, c := range t.Covariates {
		mean, spread := meanAndSpread(observed(head(c.Values, t.Index(t.Split))))
		k.mean, k.spread = append(k.mean, mean), append(k.spread, spread)
	}
	return k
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
