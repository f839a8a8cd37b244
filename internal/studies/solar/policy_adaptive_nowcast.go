package solar

import (
	"math"
	"slices"
)

// Time constants, in seconds.
const (
	skyMemory       = 1800      // of the mean power seen
	skyPersists     = 8 * 3600  // of the sky's correlation with its own future
	surplusPersists = 2 * 3600  // of power that the forecast cannot explain
	nowcastReach    = 10 * 3600 // beyond this, the forecast stands as it is
)

const (
	// clearLevel is the quantile that stands for a clear sky.
	clearLevel = 0.9
	// maxClearness limits the power seen, as a multiple of a clear sky's.
	maxClearness = 2
	// halfTrust is the share of the day's peak at which the sun is high enough to tell half the truth.
	halfTrust = 0.1
)

// nowcast conditions a forecast on the power seen since it was made.
//
// Clearness c is the power lately seen over the clear-sky power of the same steps.
// As for a Gaussian pair with correlation ρ, a later step's quantile q with median m becomes
//
//	ρ c clear + (1 − ρ) m + √(1 − ρ²) (q − m),
//
// where ρ falls with the lead time, and is small while the sun is low.
type nowcast struct {
	news          bulletin
	cycle         int
	median, clear []float64
	views         [views][]float64
	clearPeak     float64

	step                  int
	presentW              float64
	meanSeenW, meanClearW float64

	reach                          int     // in steps
	meanFade, skyFade, surplusFade float64 // over one step
}

func newNowcast(stepSeconds float64) nowcast {
	fade := func(constant float64) float64 { return math.Exp(-stepSeconds / constant) }
	return nowcast{
		reach:    int(math.Ceil(nowcastReach / stepSeconds)),
		meanFade: fade(skyMemory), skyFade: fade(skyPersists), surplusFade: fade(surplusPersists),
	}
}

func (n *nowcast) forecast(b bulletin) {
	n.news, n.cycle, n.median, n.clear = b, b.cycle(), b.watts(0.5), b.watts(clearLevel)
	n.clearPeak = slices.Max(n.clear)
	for v, level := range viewLevels {
		n.views[v] = b.watts(level)
	}
}

// index returns a step's place in the forecast, whose last day repeats.
func (n *nowcast) index(step int) int {
	i, length := step-n.news.issued, len(n.median)
	if i >= length {
		return length - n.cycle + (i-length)%n.cycle
	}
	return i
}

func (n *nowcast) observe(step int, solarW float64) {
	n.step, n.presentW = step, solarW
	n.meanSeenW += (1 - n.meanFade) * (solarW - n.meanSeenW)
	n.meanClearW += (1 - n.meanFade) * (max(0, n.clear[n.index(step)]) - n.meanClearW)
}

// peakW returns the most power that the day is thought to offer.
func (n *nowcast) peakW() float64 { return max(n.clearPeak, n.presentW) }

// appendView appends a view's power for the present step, and for at most limit − 1
// later ones that the power seen says anything about.
func (n *nowcast) appendView(watts []float64, view, limit int) []float64 {
	watts = append(watts, n.presentW)
	var rho, clearness float64
	if n.meanClearW > max(0, halfTrust*halfTrust*n.clearPeak) {
		rho = n.meanClearW / (n.meanClearW + halfTrust*max(0, n.clearPeak))
		clearness = min(maxClearness, n.meanSeenW/n.meanClearW)
	}
	// When snow slides off the panels, no multiple of the forecast is right.
	surplus := max(0, min(n.presentW, n.meanSeenW)-maxClearness*n.meanClearW)
	if rho == 0 && surplus == 0 {
		return watts
	}
	for ahead := 1; ahead < min(n.reach, limit); ahead++ {
		rho, surplus = rho*n.skyFade, surplus*n.surplusFade
		i := n.index(n.step + ahead)
		centre := rho*clearness*n.clear[i] + (1-rho)*n.median[i] + surplus
		watts = append(watts, centre+math.Sqrt(1-rho*rho)*(n.views[view][i]-n.median[i]))
	}
	return watts
}
