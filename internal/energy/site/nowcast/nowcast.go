// Package nowcast corrects a forecast by what was observed after it was made.
//
// Each corrector has one regression per lead time (the direct strategy of multi-step
// forecasting), learns online, and interpolates between the leads. It is plain data of a
// bounded size, so that a policy can store it. Call Correct once in every step.
//
// The constants were chosen on the benchmark cases of docs/studies/carbon.md.
package nowcast

import (
	"math"
	"slices"
	"time"

	"github.com/wattflow/wattflow/internal/energy/site"
)

const (
	// memoryHours is the time in which a sample's weight falls to 1/e. Two months follow
	// the seasons, and still hold enough samples for the carbon model's 16 coefficients.
	memoryHours = 60 * 24
	// The ridge penalty is λ = ridgeFloor + ridgePriorHours / (hours of data). The second term holds
	// the coefficients near zero for the first days; the first keeps collinear features stable for good.
	ridgeFloor      = 0.003
	ridgePriorHours = 24
	// sweeps is the number of Gauss-Seidel iterations per sample. One sample moves the solution
	// so little that more would only cost time.
	sweeps = 2
	// negligible is a sum of squares too small to divide by.
	negligible = 1e-12
)

// ridge is a ridge regression with exponential forgetting (Hoerl and Kennard, 1970). With the
// forgetting factor f, a sample (x, y) of weight w updates the normal equations
//
//	XX ← f·XX + w·x·xᵀ,  XY ← f·XY + w·x·y
//
// and the coefficients β follow the solution of (XX + λ·diag XX)·β = XY, by Gauss-Seidel
// iteration from the last one. Scaling the penalty by the diagonal makes it free of units.
type ridge struct {
	XX           [][]float64
	XY           []float64
	Coefficients []float64
	SampleHours  float64 // from one sample to the next
	Hours        float64 // of all the samples so far
}

func (r *ridge) forgetting() float64 { return 1 - r.SampleHours/memoryHours }

func (r *ridge) learn(x []float64, y, weight float64) {
	if r.XX == nil {
		r.XY, r.Coefficients = make([]float64, len(x)), make([]float64, len(x))
		for range x {
			r.XX = append(r.XX, make([]float64, len(x)))
		}
	}
	f := r.forgetting()
	r.Hours += r.SampleHours
	for i, row := range r.XX {
		r.XY[i] = f*r.XY[i] + weight*x[i]*y
		for j := range row {
			row[j] = f*row[j] + weight*x[i]*x[j]
		}
	}
	lambda := ridgeFloor + ridgePriorHours/r.Hours
	for range sweeps {
		for i, row := range r.XX {
			if diagonal := row[i]; diagonal > negligible {
				residual := r.XY[i] - r.predict(row) - lambda*diagonal*r.Coefficients[i]
				r.Coefficients[i] += residual / (diagonal * (1 + lambda))
			}
		}
	}
}

// predict returns β·x, which is 0 before the first sample.
func (r *ridge) predict(x []float64) (sum float64) {
	for i, beta := range r.Coefficients {
		sum += beta * x[i]
	}
	return sum
}

// weightedMean is an exponentially weighted mean with shrinkage towards zero:
//
//	mean = Σ wᵢ·xᵢ / (Σ wᵢ + shrinkage)
//
// where each new value multiplies the earlier weights by a decay.
type weightedMean struct{ Sum, Weight float64 }

func (m *weightedMean) add(value, weight, decay float64) {
	m.Sum = decay*m.Sum + weight*value
	m.Weight = decay*m.Weight + weight
}

// mean is NaN with no value and no shrinkage.
func (m weightedMean) mean(shrinkage float64) float64 { return m.Sum / (m.Weight + shrinkage) }

// credibility is the share of the mean that rests on data, from 0 to 1.
func (m weightedMean) credibility(shrinkage float64) float64 {
	return m.Weight / (m.Weight + shrinkage)
}

// seasonalMean is a weightedMean for each position in a cycle, such as the times of a day.
type seasonalMean struct {
	Decay     float64 // per cycle
	Shrinkage float64
	Positions []weightedMean
}

func newSeasonalMean(length int, decay, shrinkage float64) seasonalMean {
	return seasonalMean{decay, shrinkage, make([]weightedMean, length)}
}

// learn skips a missing value.
func (s *seasonalMean) learn(step int, value float64) {
	if !math.IsNaN(value) {
		s.Positions[step%len(s.Positions)].add(value, 1, s.Decay)
	}
}

func (s *seasonalMean) at(step int) float64 {
	return s.Positions[step%len(s.Positions)].mean(s.Shrinkage)
}

// history is the latest values of a series, by step.
type history struct {
	First  int
	Values []float64
}

func (h *history) add(value float64) { h.Values = append(h.Values, value) }
func (h *history) last() int         { return h.First + len(h.Values) - 1 }

// at gives the first value for a step before it.
func (h *history) at(step int) float64 { return h.Values[max(0, step-h.First)] }

func (h *history) dropBefore(step int) {
	if step > h.First {
		h.Values = h.Values[step-h.First:]
		h.First = step
	}
}

// leadSteps converts leads in hours to steps, without repeats.
func leadSteps(s *site.Site, hours []float64) (steps []int) {
	for _, h := range hours {
		steps = append(steps, s.StepsTo(time.Duration(h*float64(time.Hour))))
	}
	return slices.Compact(steps)
}

func orZero(x float64) float64 {
	if math.IsNaN(x) {
		return 0
	}
	return x
}
