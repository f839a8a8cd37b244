package nowcast

import (
	"math"

	"github.com/wattflow/wattflow/internal/energy/forecast"
	"github.com/wattflow/wattflow/internal/energy/site"
)

const (
	// maxScore keeps scores out of the tails, of which a forecast's few samples say little.
	maxScore = 2
	// widthScore bounds the interval, of 87%, whose length measures a forecast's spread.
	widthScore = 1.5
	// widestMemoryHours lets the widest spread shrink with the season.
	widestMemoryHours = 14 * 24
	// minWeight leaves out dawn and dusk, when a small error in kW is a large one in scores.
	minWeight = 0.05

	// Two means of the score are regressors: one of the passing clouds, and one of the day's
	// weather. Each has the hours in which a weight falls to 1/e, and a shrinkage that keeps
	// the first light of the day from deciding it.
	recentHours, recentShrinkage = 1, 0.03
	todayHours, todayShrinkage   = 12, 0.3
	// scoreFadeHours is the time in which the predicted score falls to 1/e past the last lead.
	scoreFadeHours = 24

	// errorDecay remembers about ten days of a point forecast's errors. errorShrinkage
	// only makes the mean of none 0.
	errorDecay, errorShrinkage = 0.9, 1e-9
)

var solarLeadHours = []float64{0.25, 0.5, 1, 2, 3, 5, 8, 14, 20}

// Solar corrects a probabilistic forecast of solar power by the hours since it was made.
//
// It uses the normal quantile transform: a value y whose forecast has the distribution F
// gets the score z = Φ⁻¹(F(y)), which is standard normal if the forecast is calibrated. For each
// lead, a regression predicts the score from those so far. The corrected score is normal, with
// that prediction as its mean, and the variance 1 − R². A step weighs as much as its forecast
// is wide, so that nights count for nothing.
type Solar struct {
	StepHours float64
	Step      int
	Leads     []solarLead
	// SquaredErrors, by time of day, give a spread to a forecast that has none.
	SquaredErrors seasonalMean

	MaxPower, MaxWidth float64
	Issued             int           // the step of the forecast in force
	Recent, Today      weightedMean  // of the scores
	Samples            []solarSample // of the last steps under that forecast
}

type solarLead struct {
	Steps int
	Model ridge
	// Total and Residual are the weighted sums of squares that give R².
	Total, Residual float64
}

// rSquared adds 1 to both sums, so that it begins at 0.
func (l *solarLead) rSquared() float64 { return max(0, 1-(l.Residual+1)/(l.Total+1)) }

// solarSample is what was known at a step.
type solarSample struct {
	Features    [3]float64
	Credibility float64 // how much daylight they rest on, from 0 to 1
}

// NewSolar returns a corrector that has learnt nothing.
func NewSolar(s *site.Site) Solar {
	n := Solar{StepHours: s.StepHours(), SquaredErrors: newSeasonalMean(s.StepsTo(site.Day), errorDecay, errorShrinkage)}
	for _, steps := range leadSteps(s, solarLeadHours) {
		n.Leads = append(n.Leads, solarLead{Steps: steps, Model: ridge{SampleHours: n.StepHours}})
	}
	return n
}

// ClampScore keeps a normal score within the range that a forecast resolves.
func ClampScore(score float64) float64 { return max(-maxScore, min(score, maxScore)) }

func widthOf(l *forecast.Ladder) float64 { return l.Value(widthScore) - l.Value(-widthScore) }

// withSpread returns the distribution of a step ahead. A point forecast is dressed, in a
// buffer, with a normal error as large as its past ones.
func (n *Solar) withSpread(l *forecast.Ladder, ahead int, buffer *forecast.Ladder) *forecast.Ladder {
	if widthOf(l) > 0 {
		return l
	}
	rmse := math.Sqrt(n.SquaredErrors.at(n.Step + ahead))
	if rmse == 0 {
		return l
	}
	median := l.Value(0)
	most := max(n.MaxPower, median)
	for rung, power := range forecast.NormalLadder(median, rmse) {
		buffer[rung] = max(0, min(power, most))
	}
	return buffer
}

// observe takes the present step's power, and returns its score.
func (n *Solar) observe(spread site.SolarSpread, present float64) (score float64) {
	if spread.Issued != n.Issued { // a new forecast has seen the past
		n.Issued, n.Today, n.Samples = spread.Issued, weightedMean{}, nil
	}
	distribution := n.withSpread(&spread.Steps[0], 0, new(forecast.Ladder))
	miss := present - spread.Steps[0].Value(0)
	n.SquaredErrors.learn(n.Step, miss*miss)
	width, weight := widthOf(distribution), 0.0
	n.MaxPower = max(n.MaxPower, present)
	n.MaxWidth = max(width, n.MaxWidth*(1-n.StepHours/widestMemoryHours))
	if width > 0 {
		score, weight = ClampScore(distribution.Score(present)), width/n.MaxWidth
	}
	if weight > minWeight {
		n.learn(score, weight)
	}
	decay := math.Exp(-n.StepHours / recentHours)
	n.Recent.add(score, (1-decay)*weight, decay)
	n.Today.add(score, n.StepHours*weight, math.Exp(-n.StepHours/todayHours))
	n.Samples = append(n.Samples, solarSample{
		Features:    [3]float64{score * weight / (weight + minWeight), n.Recent.mean(recentShrinkage), n.Today.mean(todayShrinkage)},
		Credibility: max(n.Recent.credibility(recentShrinkage), n.Today.credibility(todayShrinkage)),
	})
	longestLead := n.Leads[len(n.Leads)-1].Steps
	n.Samples = n.Samples[max(0, len(n.Samples)-longestLead):]
	return score
}

// learn fits each lead to the present score, from the sample that lies that far back.
func (n *Solar) learn(score, weight float64) {
	for i := range n.Leads {
		lead := &n.Leads[i]
		from := len(n.Samples) - lead.Steps
		if from < 0 || n.Samples[from].Credibility <= minWeight {
			continue
		}
		x := n.Samples[from].Features[:]
		residual := score - lead.Model.predict(x)
		lead.Total += weight * score * score
		lead.Residual += weight * residual * residual
		lead.Model.learn(x, score, weight)
	}
}

// Correct takes the present power, and the forecast from the present step on. It visits each
// later step with its distribution, and with the mean and the deviation of its score.
func (n *Solar) Correct(spread site.SolarSpread, present float64, visit func(i int, l *forecast.Ladder, mean, deviation float64)) {
	mean, explained := n.observe(spread, present), 1.0
	sample := n.Samples[len(n.Samples)-1]
	var meanSlope, explainedSlope float64
	var buffer forecast.Ladder
	leads, reached := n.Leads, 0
	for i := 1; i < len(spread.Steps); i++ {
		switch {
		case i <= reached: // between two leads, the slopes hold
		case len(leads) > 0:
			lead := &leads[0]
			steps := float64(lead.Steps - reached)
			meanSlope = (lead.Model.predict(sample.Features[:]) - mean) / steps
			explainedSlope = (sample.Credibility*lead.rSquared() - explained) / steps
			leads, reached = leads[1:], lead.Steps
		default:
			meanSlope, explainedSlope = -mean*min(1, n.StepHours/scoreFadeHours), -explained
		}
		mean += meanSlope
		explained += explainedSlope
		visit(i, n.withSpread(&spread.Steps[i], i, &buffer), mean, math.Sqrt(max(0, 1-explained)))
	}
	n.Step++
}
