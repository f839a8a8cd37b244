package carbon

import (
	"math"
	"slices"
	"time"
)

// carbonGuide corrects the carbon forecast by what the forecaster does not see: the hours
// since it was made, the day of the week, and the prices ahead, which fall with the same
// wind and sun.
//
// For each lead, a regression learns how the intensity departs from its usual course.
// A second one learns how far to trust that against the forecast.
//
// Steps count from the first on record.
type carbonGuide struct {
	hour, day int // in steps
	spacing   int // between samples
	sunday    int // how far into a week the first step is
	prices    priceSignal
	leads     []carbonLead

	days, season  habit // of the intensity
	weekday, kind habit // of its departure from days
	// These hold each step's departure from days and from season.
	departures, drifts []float64
	value              float64    // the latest that is known
	usual              [4]float64 // what the habits expected of the present

	miss, looks float64 // the forecast's mean squared error at the present step
	buffer      []float64
}

type carbonLead struct {
	steps int
	regression
	pending         []guess
	agreed, differs float64 // sums of (truth − forecast)(own − forecast), and of (own − forecast)²
}

// guess waits for the step that it is of. Before the period there is no forecast, which is NaN.
type guess struct {
	of                  int
	features            []float64
	base, own, forecast float64 // base is own without the regression
}

func newCarbonGuide(s setting) *carbonGuide {
	perDay := s.stepsTo(day)
	g := &carbonGuide{
		hour: s.stepsTo(time.Hour), day: perDay, spacing: s.stepsTo(15 * time.Minute), value: math.NaN(), prices: newPriceSignal(s),
		days: newHabit(perDay, 0.8, 0), season: newHabit(perDay, 0.93, 0), weekday: newHabit(7*perDay, 0.9, 1), kind: newHabit(3*perDay, 0.98, 1),
	}
	g.sunday = (int(s.weekday)*perDay-len(s.past))%(7*perDay) + 7*perDay
	for _, steps := range s.leadSteps(0.25, 0.5, 1, 2, 4, 6, 9, 12, 16, 20, 24) {
		g.leads = append(g.leads, carbonLead{steps: steps, regression: regression{spacing: float64(g.spacing) * s.hours()}})
	}
	for _, c := range s.past {
		g.prices.add(c[importPrice])
	}
	for _, c := range s.past {
		g.observe(c[intensity])
		for i := range g.leads {
			g.remember(&g.leads[i], math.NaN())
		}
	}
	return g
}

func (g *carbonGuide) now() int { return len(g.departures) - 1 }

// kindOf returns a step's slot among the times of a Sunday, a Saturday and a working day.
func (g *carbonGuide) kindOf(step int) int {
	at := step + g.sunday
	return [7]int{0, 2, 2, 2, 2, 2, 1}[at/g.day%7]*g.day + at%g.day
}

func (g *carbonGuide) habitsAt(step int) [4]float64 {
	return [4]float64{g.days.of(step), g.season.of(step), g.weekday.of(step), g.kind.of(g.kindOf(step))}
}

// observe takes the next step's intensity, and learns from the guesses at it.
func (g *carbonGuide) observe(value float64) {
	now := g.now() + 1
	if !math.IsNaN(value) {
		g.value = value
	}
	g.usual = g.habitsAt(now)
	g.departures, g.drifts = append(g.departures, orZero(g.value-g.usual[0])), append(g.drifts, orZero(g.value-g.usual[1]))
	g.days.learn(now, value)
	g.season.learn(now, value)
	g.weekday.learn(now, value-g.usual[0])
	g.kind.learn(g.kindOf(now), value-g.usual[0])
	for i := range g.leads {
		l := &g.leads[i]
		if len(l.pending) == 0 || l.pending[0].of != now {
			continue
		}
		p := l.pending[0]
		if l.pending = l.pending[1:]; !math.IsNaN(value - p.base) {
			l.learn(p.features, value-p.base, 1)
		}
		if gap := p.own - p.forecast; !math.IsNaN(gap) {
			l.agreed, l.differs = l.keep()*l.agreed+(value-p.forecast)*gap, l.keep()*l.differs+gap*gap
		}
	}
}

// features describe the way from the present to a step up to a day on. They last until the next call.
// base is what that step holds if the present departure stays.
func (g *carbonGuide) features(then int) (x []float64, base float64) {
	now, usual := g.now(), g.habitsAt(then)
	at := func(values []float64, step int) float64 { return values[max(0, step)] }
	c := func(step int) float64 { return at(g.departures, step) }
	x = append(g.buffer[:0],
		c(now), c(now)-c(now-1), c(now)-c(now-g.hour), c(now)-c(now-3*g.hour), c(now)-c(now-g.day),
		c(then-g.day)-c(now-g.day), c(then-7*g.day)-c(now-7*g.day), g.drifts[now], g.drifts[now]-at(g.drifts, now-g.hour))
	for i := range usual {
		x = append(x, orZero(usual[i]-g.usual[i]))
	}
	price, wide := g.prices.around(now, now, g.hour), 5*g.hour
	g.buffer = append(x, price, g.prices.around(now, then, g.hour)-price, g.prices.around(now, then, wide)-g.prices.around(now, now, wide))
	return g.buffer, g.value + usual[0] - g.usual[0]
}

// remember keeps some of a lead's guesses, to learn from.
func (g *carbonGuide) remember(l *carbonLead, forecast float64) {
	if then := g.now() + l.steps; g.now()%g.spacing == 0 {
		x, base := g.features(then)
		l.pending = append(l.pending, guess{then, slices.Clone(x), base, base + l.predict(x), forecast})
	}
}

// trust returns the regression's share against the forecast's. It begins at a half,
// unless the forecast has never been wrong.
func (g *carbonGuide) trust(l *carbonLead) float64 {
	prior := 48 * g.miss / l.spacing
	if prior < 1e-12 {
		return 0
	}
	return min(1, max(0, (l.agreed+prior/2)/(l.differs+prior)))
}

// correct takes every step in turn, with what is expected from it on.
func (g *carbonGuide) correct(ahead []conditions, present float64) {
	const errorFade, lateFade = 1.0, 2.0 // in days
	g.observe(present)
	now := g.now()
	for i := g.prices.count() - now; i <= min(g.prices.lead, len(ahead)-1); i++ {
		g.prices.add(ahead[i][importPrice])
	}
	miss := present - ahead[0][intensity]
	g.looks++
	g.miss += (miss*miss - g.miss) / g.looks
	before, next, departure := &carbonLead{}, 0, 0.0
	for i := 1; i < len(ahead); i++ {
		l, usual := &g.leads[next], g.days.of(now+i)
		if i <= g.day {
			x, base := g.features(now + i)
			share := float64(i-before.steps) / float64(l.steps-before.steps)
			departure = base + (1-share)*before.predict(x) + share*l.predict(x) - usual
		} else {
			departure *= 1 - 1/(lateFade*float64(g.day))
		}
		miss *= 1 - 1/(errorFade*float64(g.day))
		forecast := ahead[i][intensity] + miss
		ahead[i][intensity] = max(0, forecast+g.trust(l)*orZero(usual+departure-forecast))
		if i == l.steps {
			g.remember(l, forecast)
			before, next = l, min(next+1, len(g.leads)-1)
		}
	}
}

// priceSignal says how unusual each known price is for its time of day. It squashes them
// first, since a spike says no more of the wind than a merely high price.
type priceSignal struct {
	lead           int // the steps ahead that are known, up to a day
	memory, seen   float64
	mean, variance float64
	days           habit
	sums           []float64 // of the departures before each step
}

func newPriceSignal(s setting) priceSignal {
	return priceSignal{
		lead: min(max(0, s.stepsTo(s.PriceLead)-1), s.stepsTo(day)), memory: float64(s.stepsTo(10 * day)),
		days: newHabit(s.stepsTo(day), 0.8, 0), sums: []float64{0},
	}
}

func (p *priceSignal) count() int { return len(p.sums) - 1 }

func (p *priceSignal) add(price float64) {
	step, departure := p.count(), 0.0
	if !math.IsNaN(price) {
		p.seen = min(p.seen+1, p.memory)
		change := price - p.mean
		p.mean += change / p.seen
		p.variance += (change*(price-p.mean) - p.variance) / p.seen
		squashed := math.Tanh((price - p.mean) / (1.5*math.Sqrt(p.variance) + 1e-12))
		departure = orZero(squashed - p.days.of(step))
		p.days.learn(step, squashed)
	}
	p.sums = append(p.sums, p.sums[step]+departure)
}

// around returns the mean departure over some steps about one, of those that are known now.
func (p *priceSignal) around(now, step, width int) float64 {
	to := min(p.count(), now+p.lead+1, step+1+width/2)
	from := max(0, min(step-(width-1)/2, to-1))
	return (p.sums[to] - p.sums[from]) / float64(to-from)
}
