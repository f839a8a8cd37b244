package carbon

import (
	"math"

	"github.com/wattflow/wattflow/internal/energy/forecast"
)

// sunGuide corrects the solar forecast by the hours since it was made, and says how sure the
// result is. It works on normal scores: each value's place in its own forecast's ladder.
// For each lead, a regression learns how the scores of the day so far go on.
type sunGuide struct {
	hours  float64
	step   int
	leads  []sunLead
	misses habit // squared, by time of day; they give a spread to a forecast that has none

	brightest, widest float64
	issued            int       // the step of the forecast in force
	lately, today     fading    // scores, weighed by how much the forecast left open
	signs             []sunSign // at each step since the forecast

	widened forecast.Ladder // a buffer
}

type sunLead struct {
	steps int
	regression
	all, unexplained float64 // sums of squared scores
}

// sunSign is what was known at a step. It is sure as far as daylight had been seen.
type sunSign struct {
	features [3]float64
	sure     float64
}

// fading is a weighted sum that forgets.
type fading struct{ sum, weight float64 }

func (f *fading) add(keep, weight, value float64) {
	f.sum, f.weight = keep*f.sum+weight*value, keep*f.weight+weight
}

// mean shrinks towards 0 by a weight of doubt, and returns the share that the evidence has.
func (f *fading) mean(doubt float64) (mean, sure float64) {
	return f.sum / (f.weight + doubt), f.weight / (f.weight + doubt)
}

// dusk is the share of the widest forecast below which a step says little of the day.
const dusk = 0.05

func newSunGuide(s setting) *sunGuide {
	g := &sunGuide{hours: s.hours(), misses: newHabit(s.stepsTo(day), 0.9, 1e-9)}
	for _, steps := range s.leadSteps(0.25, 0.5, 1, 2, 3, 5, 8, 14, 20) {
		g.leads = append(g.leads, sunLead{steps: steps, regression: regression{spacing: g.hours}})
	}
	return g
}

// spread returns the ladder of a step ahead. One with no spread gets that of its past errors.
func (g *sunGuide) spread(l *forecast.Ladder, ahead int) *forecast.Ladder {
	if widthOf(l) > 0 {
		return l
	}
	miss := math.Sqrt(g.misses.of(g.step + ahead))
	if miss == 0 {
		return l
	}
	median := l.Value(0)
	g.widened = forecast.NormalLadder(median, miss)
	for rung, sun := range g.widened {
		g.widened[rung] = max(0, min(sun, max(g.brightest, median)))
	}
	return &g.widened
}

func widthOf(l *forecast.Ladder) float64 { return l.Value(1.5) - l.Value(-1.5) }

// likely keeps a score out of the tails, of which a forecast's few samples say little.
func likely(score float64) float64 { return max(-2, min(score, 2)) }

// observe takes the present step's sun, and returns its score.
func (g *sunGuide) observe(foreseen *forecast.Ladder, issued int, present float64) (score float64) {
	if issued != g.issued { // a new forecast has seen the past
		g.issued, g.today, g.signs = issued, fading{}, g.signs[:0]
	}
	l, miss, weight := g.spread(foreseen, 0), present-foreseen.Value(0), 0.0
	g.misses.learn(g.step, miss*miss)
	width := widthOf(l)
	g.brightest, g.widest = max(g.brightest, present), max(width, g.widest*(1-g.hours/(14*24)))
	if width > 0 {
		score, weight = likely(l.Score(present)), width/g.widest
	}
	for i := range g.leads {
		lead := &g.leads[i]
		if from := len(g.signs) - lead.steps; weight > dusk && from >= 0 && g.signs[from].sure > dusk {
			x := g.signs[from].features[:]
			left := score - lead.predict(x)
			lead.all, lead.unexplained = lead.all+weight*score*score, lead.unexplained+weight*left*left
			lead.learn(x, score, weight)
		}
	}
	keep := math.Exp(-g.hours)
	g.lately.add(keep, (1-keep)*weight, score)
	g.today.add(math.Exp(-g.hours/12), g.hours*weight, score)
	lately, sureLately := g.lately.mean(0.03)
	today, sureToday := g.today.mean(0.3)
	g.signs = append(g.signs, sunSign{[3]float64{score * weight / (weight + dusk), lately, today}, max(sureLately, sureToday)})
	return score
}

// correct takes every step in turn, and visits those after it with their ladders, and the
// mean and the deviation of their scores.
func (g *sunGuide) correct(sun sunForecast, present float64, visit func(i int, l *forecast.Ladder, mean, deviation float64)) {
	mean := g.observe(&sun.ladders[0], sun.issued, present)
	sign, explained, next := g.signs[len(g.signs)-1], 1.0, 0
	var meanSlope, explainedSlope float64
	for i, reached := 1, 0; i < len(sun.ladders); i++ {
		switch {
		case i <= reached:
		case next < len(g.leads):
			l := &g.leads[next]
			steps := float64(l.steps - reached)
			meanSlope = (l.predict(sign.features[:]) - mean) / steps
			explainedSlope = (sign.sure*max(0, 1-(l.unexplained+1)/(l.all+1)) - explained) / steps
			reached, next = l.steps, next+1
		default:
			meanSlope, explainedSlope = -mean*min(1, g.hours/24), -explained
		}
		mean, explained = mean+meanSlope, explained+explainedSlope
		visit(i, g.spread(&sun.ladders[i], i), mean, math.Sqrt(max(0, 1-explained)))
	}
	g.step++
}
