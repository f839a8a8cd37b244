package dayahead

import (
	"math"
	"time"

	"github.com/wattflow/wattflow/internal/energy/forecast"
	"github.com/wattflow/wattflow/internal/energy/site"
	"github.com/wattflow/wattflow/internal/energy/site/nowcast"
)

// CarbonHindcastDays is for how many days before a plan the carbon forecast should be made again,
// so that the nowcast can learn its weight. Two weeks hold each weekday twice, and each day costs
// one forecast.
const CarbonHindcastDays = 14

// carbonCorrection returns what the planner's nowcast adds to the carbon forecast in each
// billed step, or nil if there is no earlier forecast to learn from.
//
// The nowcast is replayed over the earlier forecasts up to the last known step, as if the planner
// had been running. The plan needs it only once, since it observes nothing later.
func (p *Problem) carbonCorrection(rolling forecast.Rolling, expected []site.Conditions) []float64 {
	in, lastKnown := p.in, p.lastKnown(site.Intensity)
	// The nowcast counts days from the replay's start, so that is a midnight.
	year, month, date := rolling[0].Origin.In(p.Now.Location()).Date()
	midnight := time.Date(year, month, date+1, 0, 0, 0, 0, p.Now.Location())
	first := in.StepAt(midnight.Sub(p.Start()))
	if len(rolling) == 1 || first > lastKnown {
		return nil
	}
	replay := *in
	replay.Period.Start = in.StepTime(first)
	replay.Record.Origin += first
	outlook := site.NewOutlook(&replay, site.Forecasts{site.Intensity: rolling}, median, p.Options.PriceLead)
	carbon := nowcast.NewCarbon(&in.Site, replay.Record.Past(), midnight.Weekday(), p.Options.PriceLead)
	for k := first; k < lastKnown; k++ {
		carbon.Correct(outlook.Expect(in.StepsTo(site.Day)+1), in.Record.At(k, site.Intensity))
		outlook.AdvanceTo(k + 1 - first)
	}

	ahead := outlook.Expect(len(expected) - lastKnown)
	billed := ahead[-lastKnown:]
	for k := range billed {
		billed[k][site.Intensity] = expected[k][site.Intensity]
	}
	// The plan's own forecast has seen the last known step, so it has no error to carry forward.
	ahead[0][site.Intensity] = math.NaN()
	carbon.Correct(ahead, in.Record.At(lastKnown, site.Intensity))
	correction := make([]float64, len(billed))
	for k := range billed {
		correction[k] = billed[k][site.Intensity] - expected[k][site.Intensity]
	}
	return correction
}

// correctCarbon corrects the expected conditions, and moves some others by as much.
func (p *Problem) correctCarbon(rolling forecast.Rolling, expected []site.Conditions, others ...[]site.Conditions) {
	if len(rolling) == 0 || p.in.Weights.Kg == 0 {
		return
	}
	correction := p.carbonCorrection(rolling, expected)
	if correction == nil {
		p.Note("the forecast of inputs.carbon is not corrected, since there is none of the last days to learn from")
	}
	for _, conditions := range append(others, expected) {
		for k, change := range correction {
			conditions[k][site.Intensity] = max(0, conditions[k][site.Intensity]+change)
		}
	}
}
