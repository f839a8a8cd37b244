package nowcast

import (
	"math"
	"time"

	"github.com/wattflow/wattflow/internal/energy/site"
)

const (
	// priceMemory is how far back the mean and the variance of the price reach. It is longer
	// than a spell of weather, and shorter than a swing in the price of fuel.
	priceMemory = 10 * site.Day
	// priceSaturation is the standard score beyond which a price says little more of the wind.
	priceSaturation = 1.5
)

// priceAnomalies says how unusual each known price is for its time of day. A price is
// standardised, squashed to tame spikes, and set against the mean of such values:
//
//	s = tanh((price − mean) / (priceSaturation × deviation)),  anomaly = s − mean of s at that time of day
type priceAnomalies struct {
	KnownSteps     int // after the present one, up to a day
	Memory, Seen   float64
	Mean, Variance float64
	RecentDay      seasonalMean
	Cumulative     history // the sum of the anomalies before each step
}

func newPriceAnomalies(s *site.Site, lead time.Duration) priceAnomalies {
	day := s.StepsTo(site.Day)
	return priceAnomalies{
		KnownSteps: min(s.KnownPriceSteps(lead), day), Memory: float64(s.StepsTo(priceMemory)),
		RecentDay: newSeasonalMean(day, recentDayDecay, 0), Cumulative: history{Values: []float64{0}},
	}
}

func (p *priceAnomalies) count() int { return p.Cumulative.last() }

// add takes the next step's price. The moments follow Welford's update, with a capped count.
func (p *priceAnomalies) add(price float64) {
	step, anomaly := p.count(), 0.0
	if !math.IsNaN(price) {
		p.Seen = min(p.Seen+1, p.Memory)
		change := price - p.Mean
		p.Mean += change / p.Seen
		p.Variance += (change*(price-p.Mean) - p.Variance) / p.Seen
		squashed := math.Tanh((price - p.Mean) / (priceSaturation*math.Sqrt(p.Variance) + negligible))
		anomaly = orZero(squashed - p.RecentDay.at(step))
		p.RecentDay.learn(step, squashed)
	}
	p.Cumulative.add(p.Cumulative.at(step) + anomaly)
}

// meanAround returns the mean anomaly of some steps centred on one, of those that are known now.
func (p *priceAnomalies) meanAround(now, step, width int) float64 {
	to := min(p.count(), now+p.KnownSteps+1, step+1+width/2)
	from := max(0, min(step-(width-1)/2, to-1))
	return (p.Cumulative.at(to) - p.Cumulative.at(from)) / float64(to-from)
}
