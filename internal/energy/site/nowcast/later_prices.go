package nowcast

import (
	"math"
	"time"

	"github.com/wattflow/wattflow/internal/energy/site"
)

// LaterPrices corrects the prices beyond those that are known, which an outlook gives as their
// last week's mean day. It is the model of [Carbon], with the last known step for its present.
type LaterPrices struct {
	Quantity   site.Quantity
	KnownSteps int // after the present one
	Model      *Carbon
	Expected   float64 // of the first step that was not known; NaN at the start
}

// NewLaterPrices returns a corrector that has learnt from some past steps, as NewCarbon does.
func NewLaterPrices(s *site.Site, q site.Quantity, past []site.Conditions, weekday time.Weekday, priceLead time.Duration) LaterPrices {
	return LaterPrices{q, s.KnownPriceSteps(priceLead), NewCarbon(s, asIntensities(past, q), weekday, 0), math.NaN()}
}

// asIntensities returns a series in the place of the carbon intensity, with no prices beside it.
func asIntensities(steps []site.Conditions, q site.Quantity) []site.Conditions {
	series := make([]site.Conditions, len(steps))
	for i := range steps {
		series[i][site.Intensity], series[i][site.ImportPrice] = steps[i][q], math.NaN()
	}
	return series
}

// Steps returns the fewest that Correct must be given.
func (p *LaterPrices) Steps() int { return p.KnownSteps + 2 }

// Correct takes what is expected from the present step on, and corrects the unknown prices in place.
func (p *LaterPrices) Correct(ahead []site.Conditions) {
	later := ahead[p.KnownSteps:]
	series, lastKnown := asIntensities(later, p.Quantity), later[0][p.Quantity]
	if math.IsNaN(p.Expected) {
		p.Model.learnFrom(asIntensities(ahead[:p.KnownSteps], p.Quantity))
	}
	series[0][site.Intensity], p.Expected = p.Expected, later[1][p.Quantity]
	p.Model.correct(series, lastKnown, math.Inf(-1))
	for i := 1; i < len(later); i++ {
		later[i][p.Quantity] = series[i][site.Intensity]
	}
}
