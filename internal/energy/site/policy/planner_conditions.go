package policy

import (
	"math"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/wattflow/wattflow/internal/energy/forecast"
	"github.com/wattflow/wattflow/internal/energy/site"
	"github.com/wattflow/wattflow/internal/energy/site/nowcast"
	"github.com/wattflow/wattflow/internal/energy/site/optimize"
)

// scenarioScores are the means of five equally likely parts of the standard normal
// distribution: its bracket means.
var scenarioScores = [optimize.ScenarioCount]float64{-1.4, -0.53, 0, 0.53, 1.4}

// These were chosen on the benchmark cases of docs/studies/carbon.md.
const (
	// scenarioSpread narrows the scenarios, since the schedule is revised before most of the
	// error comes true. At 1, the planner hedges more than pays.
	scenarioSpread = 0.75
	// scenarioBias, in standard deviations, darkens them, since a surplus that is passed over
	// in the hope of a later one does not come back.
	scenarioBias = -0.2
	// loadDeviation is the standard deviation of the load about the schedule, as a share of what
	// the nodes can add. It grows as a random walk for loadDeviationHours, and widens the scenarios.
	loadDeviation, loadDeviationHours = 0.05, 6.0
	// baseLoadErrorHours is the time in which the base load's present error falls to 1/e.
	baseLoadErrorHours = 2.0
)

// updateConditions puts the corrected forecasts on the horizon. Call it once in a step.
func (p *Planner) updateConditions(o site.Observation) {
	steps := len(p.horizon.Slots)
	for i := range p.state.Prices {
		steps = max(steps, p.state.Prices[i].Steps())
	}
	ahead := o.Outlook.Expect(steps)
	for i := range p.state.Prices {
		p.state.Prices[i].Correct(ahead)
	}
	ahead = ahead[:len(p.horizon.Slots)]
	if p.state.Carbon != nil {
		p.state.Carbon.Correct(ahead, o.Present[site.Intensity])
	}
	loadError := o.Present[site.BaseLoad] - ahead[0][site.BaseLoad]
	decay := math.Exp(-p.StepHours() / baseLoadErrorHours)
	for i := range ahead {
		ahead[i][site.BaseLoad] = max(0, ahead[i][site.BaseLoad]+loadError)
		loadError *= decay
	}
	ahead[0] = o.Present
	scenarios := p.solarScenarios(o.Outlook.SolarSpread(len(ahead)), ahead)
	p.horizon.SetConditions(ahead, scenarios)
}

// solarScenarios returns the scenarios of each step, and corrects the solar power that is expected.
func (p *Planner) solarScenarios(spread site.SolarSpread, ahead []site.Conditions) []optimize.Scenarios {
	if spread.Steps == nil {
		return nil
	}
	scenarios := make([]optimize.Scenarios, len(ahead))
	level := nowcast.ClampScore(distuv.UnitNormal.Quantile(p.Quantile))
	if p.OpenLoop { // nothing will be observed, so every step has the forecast's whole spread
		for i := range scenarios {
			scenarios[i] = scenariosOf(&spread.Steps[i], level, 1, 0)
		}
		return scenarios
	}
	fullDeviation := loadDeviation * float64(p.NodePower) * float64(p.Nodes)
	p.state.Solar.Correct(spread, ahead[0][site.Solar], func(i int, l *forecast.Ladder, mean, deviation float64) {
		if l[len(l)-1] <= 0 { // night
			return
		}
		ahead[i][site.Solar] = l.Value(nowcast.ClampScore(mean + deviation*level))
		loadKW := fullDeviation * min(1, math.Sqrt(float64(i)*p.StepHours()/loadDeviationHours))
		scenarios[i] = scenariosOf(l, mean+deviation*(level+scenarioBias), deviation*scenarioSpread, loadKW)
	})
	return scenarios
}

// scenariosOf returns the solar powers at scenarioScores, for a score with some mean and
// deviation. The load's deviation, in kW, is independent, and so adds in quadrature.
func scenariosOf(l *forecast.Ladder, mean, deviation, loadKW float64) (scenarios optimize.Scenarios) {
	median := l.Value(nowcast.ClampScore(mean))
	for k, z := range scenarioScores {
		offset := l.Value(nowcast.ClampScore(mean+deviation*z)) - median
		scenarios[k] = max(0, median+math.Copysign(math.Sqrt(offset*offset+z*z*loadKW*loadKW), z))
	}
	return scenarios
}
