package carbon

import (
	"math"
	"slices"
	"time"
)

// carbonGuide corrects the carbon forecast by what the forecaster does not see: the
// hours since it was made, and the prices ahead, which fall with the same wind and sun.
//
// For each lead, a regression learns how the intensity's departure from its usual day
// goes on. A second one learns how far to trust that against the forecast.
type carbonGuide struct {
	hour, day int // in steps
	first     int // the step at which the tracks begin
	carbon    track
	price     track
	priceLead int
	leads     []lead
	miss      float64 // the forecast's mean squared error at the present step
	looks     float64
}

// track is a series, and its mean at each time of day over the week before.
type track struct{ values, usual []float64 }

func (t *track) add(value float64, day int) {
	if last := len(t.values) - 1; math.IsNaN(value) && last >= 0 {
		value = t.values[last]
	}
	t.values = append(t.values, value)
	for i := len(t.usual); i < len(t.values)+day; i++ {
		sum, days := 0.0, 0.0
		for j := i - day; j >= max(0, i-7*day); j -= day {
			if !math.IsNaN(t.values[j]) {
				sum, days = sum+t.values[j], days+1
			}
		}
		t.usual = append(t.usual, sum/days)
	}
}

// departure is 0 where it is not known.
func (t *track) departure(i int) float64 {
	if i < 0 || i >= len(t.values) || math.IsNaN(t.values[i]-t.usual[i]) {
		return 0
	}
	return t.values[i] - t.usual[i]
}

const featureCount = 9

type features [featureCount]float64

// lead is what has been learnt about some steps ahead.
type lead struct {
	steps          int
	gram           [featureCount]features
	moment, weight features
	samples        float64

	pending         []guess
	agreed, differs float64 // sums of (truth − forecast)(own − forecast), and of (own − forecast)²
}

type guess struct {
	of            int
	forecast, own float64
}

// kept is the weight that an hour leaves to the samples before it: they fade over two months.
const kept = 1 - 1.0/(60*24)

// learn adds a sample to a ridge regression, which it solves by Gauss-Seidel from its last answer.
func (l *lead) learn(x features, y float64) {
	l.samples++
	for i := range x {
		l.moment[i] = kept*l.moment[i] + x[i]*y
		for j := range x {
			l.gram[i][j] = kept*l.gram[i][j] + x[i]*x[j]
		}
	}
	ridge := 0.01 + 24/l.samples
	for i := range x {
		if own := l.gram[i][i]; own > 1e-12 {
			l.weight[i] += (l.moment[i] - dot(&l.gram[i], &l.weight) - ridge*own*l.weight[i]) / (own * (1 + ridge))
		}
	}
}

func dot(a, b *features) (sum float64) {
	for i := range a {
		sum += a[i] * b[i]
	}
	return sum
}

func newCarbonGuide(s setting) *carbonGuide {
	g := &carbonGuide{hour: s.stepsTo(time.Hour), day: s.stepsTo(day), first: -len(s.past), priceLead: max(0, s.stepsTo(s.PriceLead)-1)}
	for _, hours := range []time.Duration{1, 2, 4, 6, 9, 12, 16, 20, 24} {
		g.leads = append(g.leads, lead{steps: s.stepsTo(hours * time.Hour)})
	}
	g.leads = slices.CompactFunc(g.leads, func(a, b lead) bool { return a.steps == b.steps })
	for _, c := range s.past {
		g.price.add(c[importPrice], g.day)
		g.observe(c[intensity])
	}
	return g
}

// features describe how the departure changes from one step to a later one, up to a day on.
func (g *carbonGuide) features(now, then int) features {
	c, priced := g.carbon.departure, min(then, now+g.priceLead)
	price := func(i int) float64 { // over an hour, since some markets swing within each
		sum := 0.0
		for j := i; j > i-g.hour; j -= max(1, g.hour/4) {
			sum += g.price.departure(j)
		}
		return sum
	}
	shape := g.carbon.usual[then] - g.carbon.usual[now]
	if math.IsNaN(shape) {
		shape = 0
	}
	return features{
		c(now), c(now) - c(now-g.hour), c(now) - c(now-3*g.hour), c(now) - c(now-g.day), shape,
		c(then-g.day) - c(now-g.day), c(then-7*g.day) - c(now-7*g.day), price(priced) - price(now), price(now),
	}
}

func (g *carbonGuide) observe(value float64) {
	g.carbon.add(value, g.day)
	now := len(g.carbon.values) - 1
	for i := range g.leads {
		l := &g.leads[i]
		if from := now - l.steps; now%g.hour == 0 && from >= 0 && !math.IsNaN(g.carbon.usual[from]) {
			l.learn(g.features(from, now), g.carbon.departure(now)-g.carbon.departure(from))
		}
		if len(l.pending) > 0 && l.pending[0].of == now {
			p := l.pending[0]
			l.agreed, l.differs = kept*l.agreed+(value-p.forecast)*(p.own-p.forecast), kept*l.differs+(p.own-p.forecast)*(p.own-p.forecast)
			l.pending = l.pending[1:]
		}
	}
}

// trust returns the regression's share against the forecast's. It begins at a half,
// unless the forecast has never been wrong.
func (g *carbonGuide) trust(l *lead) float64 {
	prior := 48 * g.miss
	if prior < 1e-12 {
		return 0
	}
	return min(1, max(0, (l.agreed+prior/2)/(l.differs+prior)))
}

// correct takes every step in turn, with what is expected from it on.
func (g *carbonGuide) correct(step int, ahead []conditions, present float64) {
	const errorFade, lateFade = 1.0, 2.0 // in days
	now := step - g.first
	for i := len(g.price.values) - now; i <= min(g.priceLead, g.day, len(ahead)-1); i++ {
		g.price.add(ahead[i][importPrice], g.day)
	}
	g.observe(present)
	miss := present - ahead[0][intensity]
	g.looks++
	g.miss += (miss*miss - g.miss) / g.looks
	before, next, departure := &lead{}, 0, 0.0
	for i := 1; i < len(ahead); i++ {
		l := &g.leads[next]
		if i <= g.day {
			x, share := g.features(now, now+i), float64(i-before.steps)/float64(l.steps-before.steps)
			departure = g.carbon.departure(now) + (1-share)*dot(&x, &before.weight) + share*dot(&x, &l.weight)
		} else {
			departure *= 1 - 1/(lateFade*float64(g.day))
		}
		miss *= 1 - 1/(errorFade*float64(g.day))
		forecast, own := ahead[i][intensity]+miss, g.carbon.usual[now+1+(i-1)%g.day]+departure
		if math.IsNaN(own) {
			own = forecast
		}
		ahead[i][intensity] = max(0, forecast+g.trust(l)*(own-forecast))
		if i == l.steps && now%g.hour == 0 {
			l.pending = append(l.pending, guess{now + i, forecast, own})
		}
		if i == l.steps && next+1 < len(g.leads) {
			before, next = l, next+1
		}
	}
}
