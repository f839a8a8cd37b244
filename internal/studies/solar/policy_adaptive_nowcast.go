package solar

import (
	"math"
	"slices"
)

// Times, in seconds. Longer ones give the past more weight against the forecast.
const (
	smoothingTime    = 1800      // time constant of the moving averages of power
	correlationTime  = 8 * 3600  // time constant of the clear-sky index's autocorrelation
	surplusDecayTime = 2 * 3600  // time constant of power beyond maxClearSkyIndex
	nowcastHorizon   = 10 * 3600 // beyond this, the forecast is not corrected
)

const (
	// clearLevel is the quantile of the forecast that stands for clear-sky power.
	clearLevel = 0.9
	// maxClearSkyIndex caps the index, which is a ratio of small numbers at dawn and dusk.
	maxClearSkyIndex = 2
	// halfWeightShare is the share of the day's peak power at which ρ starts at 1/2.
	halfWeightShare = 0.1
	// darkShare is the share of that peak below which the index is not used.
	darkShare = 0.01
)

// nowcast corrects a forecast by the power measured since it was made. It blends persistence of the
// clear-sky index ("smart persistence") with the forecast, as an AR(1) process would.
//
// The index c is the exponential moving average of the measured power, over that of the clear-sky
// power, C. As in the conditional distribution of a bivariate normal with correlation ρ, a quantile q
// of a step with median m, a time h ahead, becomes
//
//	ρ c clear + (1 − ρ) m + √(1 − ρ²) (q − m),
//	ρ = C / (C + halfWeightShare × peak) × exp(−h / correlationTime).
type nowcast struct {
	latest        bulletin
	cycle         int
	median, clear []float64
	quantiles     [quantileCount][]float64
	clearPeak     float64

	step                      int
	presentW                  float64
	meanMeasuredW, meanClearW float64

	horizon                           int     // in steps
	meanDecay, rhoDecay, surplusDecay float64 // over one step
}

func newNowcast(stepSeconds float64) nowcast {
	decay := func(constant float64) float64 { return math.Exp(-stepSeconds / constant) }
	return nowcast{
		horizon:   int(math.Ceil(nowcastHorizon / stepSeconds)),
		meanDecay: decay(smoothingTime), rhoDecay: decay(correlationTime), surplusDecay: decay(surplusDecayTime),
	}
}

func (n *nowcast) forecast(b bulletin) {
	n.latest, n.cycle = b, b.cycle()
	n.median, n.clear = b.watts(0.5), b.watts(clearLevel)
	n.clearPeak = slices.Max(n.clear)
	for q, level := range quantileLevels {
		n.quantiles[q] = b.watts(level)
	}
}

// index returns a step's place in the forecast, whose last day repeats.
func (n *nowcast) index(step int) int {
	i, length := step-n.latest.issued, len(n.median)
	if i >= length {
		return length - n.cycle + (i-length)%n.cycle
	}
	return i
}

func (n *nowcast) observe(step int, solarW float64) {
	n.step, n.presentW = step, solarW
	n.meanMeasuredW += (1 - n.meanDecay) * (solarW - n.meanMeasuredW)
	n.meanClearW += (1 - n.meanDecay) * (max(0, n.clear[n.index(step)]) - n.meanClearW)
}

// peakW estimates the day's peak power.
func (n *nowcast) peakW() float64 { return max(n.clearPeak, n.presentW) }

// appendQuantile appends the measured power of the present step, and then a corrected quantile of at
// most limit − 1 later steps. It appends none of those if the measurements give no correction.
func (n *nowcast) appendQuantile(watts []float64, q, limit int) []float64 {
	watts = append(watts, n.presentW)
	var rho, clearSkyIndex float64
	if n.meanClearW > max(0, darkShare*n.clearPeak) {
		rho = n.meanClearW / (n.meanClearW + halfWeightShare*max(0, n.clearPeak))
		clearSkyIndex = min(maxClearSkyIndex, n.meanMeasuredW/n.meanClearW)
	}
	// Power that no capped multiple of the forecast explains, as when snow slides off the panels, is added.
	surplus := max(0, min(n.presentW, n.meanMeasuredW)-maxClearSkyIndex*n.meanClearW)
	if rho == 0 && surplus == 0 {
		return watts
	}
	for ahead := 1; ahead < min(n.horizon, limit); ahead++ {
		rho *= n.rhoDecay
		surplus *= n.surplusDecay
		i := n.index(n.step + ahead)
		centre := rho*clearSkyIndex*n.clear[i] + (1-rho)*n.median[i] + surplus
		watts = append(watts, centre+math.Sqrt(1-rho*rho)*(n.quantiles[q][i]-n.median[i]))
	}
	return watts
}
