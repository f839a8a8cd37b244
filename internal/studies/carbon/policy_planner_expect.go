package carbon

import (
	"math"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/wattflow/wattflow/internal/energy/forecast"
)

// caseScores are the means of five equal parts of the normal distribution.
var caseScores = [sunCases]float64{-1.4, -0.53, 0, 0.53, 1.4}

const (
	// A plan is corrected as the day shows itself, so its suns lie closer than the forecast's.
	// They lean to the dark side, since sun that is let go does not come back.
	narrowing, leaning = 0.75, -0.2
	// loadDoubt is the deviation of the load from the plan, as a share of what the nodes
	// can add. It takes doubtHours to grow.
	loadDoubt, doubtHours = 0.05, 6.0
)

// expect puts the corrected forecasts on the board. Call it once in a step.
func (p *planner) expect(m *moment) {
	const loadFade = 2.0 // the hours in which the base load's error falls to 1/e
	b := &p.board
	ahead := m.expect(len(b.cells))
	if p.carbon != nil {
		p.carbon.correct(ahead, m.present[intensity])
	}
	miss, keep := m.present[baseLoad]-ahead[0][baseLoad], math.Exp(-p.hours()/loadFade)
	for i := range ahead {
		ahead[i][baseLoad], miss = max(0, ahead[i][baseLoad]+miss), miss*keep
	}
	ahead[0] = m.present
	sun := m.sun(len(ahead))
	if p.suns = p.suns[:0]; sun.ladders != nil {
		p.suns = p.sunsAhead(sun, ahead)
	}
	b.expect(ahead, p.suns)
}

// sunsAhead returns the cases of each step's sun, and corrects its middle one among the conditions.
func (p *planner) sunsAhead(sun sunForecast, ahead []conditions) []suns {
	all, level := append(p.suns, make([]suns, len(ahead))...), likely(distuv.UnitNormal.Quantile(p.Quantile))
	if p.foreseen { // a day's plan is not corrected, so even its first step is unsure
		for i := range all {
			all[i] = casesOf(&sun.ladders[i], level, 1, 0)
		}
		return all
	}
	doubt := loadDoubt * p.nodeKW * float64(p.nodes)
	p.sun.correct(sun, ahead[0][solar], func(i int, l *forecast.Ladder, mean, deviation float64) {
		if l[len(l)-1] > 0 {
			ahead[i][solar] = l.Value(likely(mean + deviation*level))
			all[i] = casesOf(l, mean+deviation*(level+leaning), deviation*narrowing, doubt*min(1, math.Sqrt(float64(i)*p.hours()/doubtHours)))
		}
	})
	return all
}

// casesOf returns the sun's cases about a score, widened by the deviation of the load, in kW.
func casesOf(l *forecast.Ladder, score, deviation, load float64) (cases suns) {
	middle := l.Value(likely(score))
	for k, z := range caseScores {
		off := l.Value(likely(score+deviation*z)) - middle
		cases[k] = max(0, middle+math.Copysign(math.Sqrt(off*off+z*z*load*load), z))
	}
	return cases
}
