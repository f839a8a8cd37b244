package nowcast

import (
	"math"
	"time"

	"github.com/wattflow/wattflow/internal/energy/site"
)

const (
	// The decays are per cycle, and a mean remembers about 1/(1 − decay) cycles. A shorter
	// memory follows a change sooner, and is noisier.
	recentDayDecay   = 0.8  // five days: the present weather
	seasonalDayDecay = 0.93 // two weeks: the season
	weekdayDecay     = 0.9  // ten weeks
	dayTypeDecay     = 0.98 // fifty days of each type
	// calendarShrinkage halves a weekday's effect that rests on one observation.
	calendarShrinkage = 1

	// sampleSpacing limits the regressions' work on fine steps, whose samples are nearly alike.
	sampleSpacing = 15 * time.Minute
	// priorHours is the evidence that the prior of equal weights is worth in a combination.
	// With less, one odd day would swing the weights.
	priorHours = 48
	// The forecast's present error is carried forward, and falls to 1/e in errorDays. Past the
	// last lead, the regression's anomaly does so in anomalyDays.
	errorDays   = 1.0
	anomalyDays = 2.0
	// widePriceHours is the width of the smoother of the two means of the price.
	widePriceHours = 5
)

// carbonLeadHours lie closer where the correction changes fastest.
var carbonLeadHours = []float64{0.25, 0.5, 1, 2, 4, 6, 9, 12, 16, 20, 24}

// Carbon corrects a forecast of carbon intensity by what its model does not see: the hours
// since it was made, the day of the week, and the day-ahead prices, which fall with the same
// wind and sun.
//
// For each lead, an autoregression with exogenous inputs (ARX) predicts the anomaly: the
// intensity less its mean for that time of day. That prediction r is combined with the
// forecast f (Bates and Granger, 1969) as f + w·(r − f), with w fitted to the truth y by
// least squares, under a prior of ½:
//
//	w = (Σ (y − f)(r − f) + p/2) / (Σ (r − f)² + p), kept within [0, 1]
//
// p is the forecast's mean squared error times the samples in priorHours.
// Steps count from the first on record.
type Carbon struct {
	Hour, Day, Spacing int // in steps
	WeekOffset         int // from a Sunday's start to step 0
	Leads              []carbonLead
	Prices             priceAnomalies

	RecentDay, SeasonalDay seasonalMean // of the intensity
	Weekday, DayType       seasonalMean // of its anomaly
	// Anomalies are against RecentDay, and SeasonalAnomalies against SeasonalDay.
	Anomalies, SeasonalAnomalies history
	Latest                       float64       // the last intensity that is known
	PresentMeans                 seasonalMeans // before they learnt from the present

	ForecastMSE float64 // of the forecast for the present step
	Forecasts   float64 // how many steps had one
}

// seasonalMeans are those of RecentDay, SeasonalDay, Weekday and DayType at one step.
type seasonalMeans [4]float64

type carbonFeatures [16]float64

type carbonLead struct {
	Steps   int
	Model   ridge
	Pending []prediction
	// Covariance is Σ (y − f)(r − f), and Variance is Σ (r − f)². They forget as Model does.
	Covariance, Variance float64
}

// prediction waits for the truth of its step.
type prediction struct {
	Step        int
	Features    carbonFeatures
	Persistence float64 // the intensity if the anomaly stays as it is
	Regression  float64 // Persistence, plus the change that the model predicts
	Forecast    float64 // NaN if there was none
}

// NewCarbon returns a corrector that has learnt from some past steps, in which NaN is unknown.
// The step after them is the first of a weekday.
func NewCarbon(s *site.Site, past []site.Conditions, weekday time.Weekday, priceLead time.Duration) *Carbon {
	day := s.StepsTo(site.Day)
	week := 7 * day
	c := &Carbon{
		Hour: s.StepsTo(time.Hour), Day: day, Spacing: s.StepsTo(sampleSpacing),
		WeekOffset:  (int(weekday)*day-len(past))%week + week,
		Prices:      newPriceAnomalies(s, priceLead),
		RecentDay:   newSeasonalMean(day, recentDayDecay, 0),
		SeasonalDay: newSeasonalMean(day, seasonalDayDecay, 0),
		Weekday:     newSeasonalMean(week, weekdayDecay, calendarShrinkage),
		DayType:     newSeasonalMean(dayTypes*day, dayTypeDecay, calendarShrinkage),
		Latest:      math.NaN(),
	}
	for _, steps := range leadSteps(s, carbonLeadHours) {
		c.Leads = append(c.Leads, carbonLead{Steps: steps, Model: ridge{SampleHours: float64(c.Spacing) * s.StepHours()}})
	}
	c.learnFrom(past)
	return c
}

// learnFrom takes some steps of which there was no forecast.
func (c *Carbon) learnFrom(past []site.Conditions) {
	for _, step := range past {
		c.Prices.add(step[site.ImportPrice])
	}
	for _, step := range past {
		c.observe(step[site.Intensity])
		for i := range c.Leads {
			c.recordPrediction(&c.Leads[i], math.NaN())
		}
	}
}

func (c *Carbon) now() int { return c.Anomalies.last() }

const (
	sunday = iota
	saturday
	workday
	dayTypes
)

// dayTypePosition returns a step's position in DayType.
func (c *Carbon) dayTypePosition(step int) int {
	at := step + c.WeekOffset
	dayType := [7]int{sunday, workday, workday, workday, workday, workday, saturday}[at/c.Day%7]
	return dayType*c.Day + at%c.Day
}

func (c *Carbon) meansAt(step int) seasonalMeans {
	return seasonalMeans{c.RecentDay.at(step), c.SeasonalDay.at(step), c.Weekday.at(step), c.DayType.at(c.dayTypePosition(step))}
}

// observe takes the next step's intensity, and learns from the predictions of it.
func (c *Carbon) observe(intensity float64) {
	now := c.now() + 1
	if !math.IsNaN(intensity) {
		c.Latest = intensity
	}
	c.PresentMeans = c.meansAt(now)
	recent, seasonal := c.PresentMeans[0], c.PresentMeans[1]
	c.Anomalies.add(orZero(c.Latest - recent))
	c.SeasonalAnomalies.add(orZero(c.Latest - seasonal))
	c.RecentDay.learn(now, intensity)
	c.SeasonalDay.learn(now, intensity)
	c.Weekday.learn(now, intensity-recent)
	c.DayType.learn(c.dayTypePosition(now), intensity-recent)
	for i := range c.Leads {
		c.Leads[i].learn(now, intensity)
	}
	oldestFeature := now - 7*c.Day
	c.Anomalies.dropBefore(oldestFeature)
	c.SeasonalAnomalies.dropBefore(oldestFeature)
	c.Prices.Cumulative.dropBefore(oldestFeature)
}

func (l *carbonLead) learn(step int, truth float64) {
	if len(l.Pending) == 0 || l.Pending[0].Step != step {
		return
	}
	p := &l.Pending[0]
	l.Pending = l.Pending[1:]
	if change := truth - p.Persistence; !math.IsNaN(change) {
		l.Model.learn(p.Features[:], change, 1)
	}
	if gap := p.Regression - p.Forecast; !math.IsNaN(gap + truth) {
		f := l.Model.forgetting()
		l.Covariance = f*l.Covariance + (truth-p.Forecast)*gap
		l.Variance = f*l.Variance + gap*gap
	}
}

// features returns the regressors for a step up to a day ahead, and the intensity
// of that step if the present anomaly persists.
func (c *Carbon) features(then int) (x carbonFeatures, persistence float64) {
	now, means := c.now(), c.meansAt(then)
	anomaly, seasonalAnomaly := c.Anomalies.at, c.SeasonalAnomalies.at
	price := func(step, hours int) float64 { return c.Prices.meanAround(now, step, hours*c.Hour) }
	priceNow := price(now, 1)
	return carbonFeatures{
		// The anomaly, and its recent trends.
		anomaly(now),
		anomaly(now) - anomaly(now-1),
		anomaly(now) - anomaly(now-c.Hour),
		anomaly(now) - anomaly(now-3*c.Hour),
		anomaly(now) - anomaly(now-c.Day),
		// How it changed over the same hours yesterday, and a week ago.
		anomaly(then-c.Day) - anomaly(now-c.Day),
		anomaly(then-7*c.Day) - anomaly(now-7*c.Day),
		seasonalAnomaly(now),
		seasonalAnomaly(now) - seasonalAnomaly(now-c.Hour),
		// How each seasonal mean changes from now to then.
		orZero(means[0] - c.PresentMeans[0]),
		orZero(means[1] - c.PresentMeans[1]),
		orZero(means[2] - c.PresentMeans[2]),
		orZero(means[3] - c.PresentMeans[3]),
		// The price's anomaly, and how it changes.
		priceNow,
		price(then, 1) - priceNow,
		price(then, widePriceHours) - price(now, widePriceHours),
	}, c.Latest + means[0] - c.PresentMeans[0]
}

// recordPrediction keeps a lead's present prediction to learn from, once in sampleSpacing.
func (c *Carbon) recordPrediction(l *carbonLead, forecast float64) {
	if c.now()%c.Spacing != 0 {
		return
	}
	then := c.now() + l.Steps
	x, persistence := c.features(then)
	l.Pending = append(l.Pending, prediction{then, x, persistence, persistence + l.Model.predict(x[:]), forecast})
}

// combinationWeight returns w. It is 0 for a forecast that has never been wrong.
func (c *Carbon) combinationWeight(l *carbonLead) float64 {
	prior := priorHours * c.ForecastMSE / l.Model.SampleHours
	if prior < negligible {
		return 0
	}
	return min(1, max(0, (l.Covariance+prior/2)/(l.Variance+prior)))
}

// Correct takes the present intensity, and what was expected from the present step on.
// It corrects the intensity of the later steps in place.
func (c *Carbon) Correct(ahead []site.Conditions, present float64) { c.correct(ahead, present, 0) }

func (c *Carbon) correct(ahead []site.Conditions, present, lowest float64) {
	c.observe(present)
	now := c.now()
	for i := c.Prices.count() - now; i <= min(c.Prices.KnownSteps, len(ahead)-1); i++ {
		c.Prices.add(ahead[i][site.ImportPrice])
	}
	forecastError := 0.0
	if miss := present - ahead[0][site.Intensity]; !math.IsNaN(miss) {
		forecastError = miss
		c.Forecasts++
		c.ForecastMSE += (miss*miss - c.ForecastMSE) / c.Forecasts
	}
	shorter, next, anomaly := &carbonLead{}, 0, 0.0
	for i := 1; i < len(ahead); i++ {
		longer, mean := &c.Leads[next], c.RecentDay.at(now+i)
		if i <= c.Day {
			x, persistence := c.features(now + i)
			share := float64(i-shorter.Steps) / float64(longer.Steps-shorter.Steps)
			anomaly = persistence + (1-share)*shorter.Model.predict(x[:]) + share*longer.Model.predict(x[:]) - mean
		} else {
			anomaly *= 1 - 1/(anomalyDays*float64(c.Day))
		}
		forecastError *= 1 - 1/(errorDays*float64(c.Day))
		forecast := ahead[i][site.Intensity] + forecastError
		ahead[i][site.Intensity] = max(lowest, forecast+c.combinationWeight(longer)*orZero(mean+anomaly-forecast))
		if i == longer.Steps {
			c.recordPrediction(longer, forecast)
			shorter, next = longer, min(next+1, len(c.Leads)-1)
		}
	}
}
