package carbon

import (
	"math"
	"slices"
	"time"
)

// regression is a ridge regression that learns a sample at a time, and slowly forgets.
type regression struct {
	gram           [][]float64
	moment, weight []float64
	spacing, hours float64 // the hours from one sample to the next, and of all so far
}

// keep is the weight that a sample leaves to those before it, so that they fade over two months.
func (r *regression) keep() float64 { return 1 - r.spacing/(60*24) }

// learn takes a sample, and two Gauss-Seidel sweeps from the last answer.
func (r *regression) learn(x []float64, y, importance float64) {
	for len(r.gram) < len(x) {
		r.gram, r.moment, r.weight = append(r.gram, make([]float64, len(x))), append(r.moment, 0), append(r.weight, 0)
	}
	kept := r.keep()
	r.hours += r.spacing
	for i, row := range r.gram {
		r.moment[i] = kept*r.moment[i] + importance*x[i]*y
		for j := range row {
			row[j] = kept*row[j] + importance*x[i]*x[j]
		}
	}
	ridge := 0.003 + 24/r.hours
	for range 2 {
		for i, row := range r.gram {
			if own := row[i]; own > 1e-12 {
				r.weight[i] += (r.moment[i] - r.predict(row) - ridge*own*r.weight[i]) / (own * (1 + ridge))
			}
		}
	}
}

// predict is 0 before the first sample.
func (r *regression) predict(x []float64) (sum float64) {
	for i, w := range r.weight {
		sum += w * x[i]
	}
	return sum
}

// leadSteps returns some leads in steps, without repeats.
func (s *site) leadSteps(hours ...float64) (steps []int) {
	for _, h := range hours {
		steps = append(steps, s.stepsTo(time.Duration(h*float64(time.Hour))))
	}
	return slices.Compact(steps)
}

// habit is a fading mean for each slot of a cycle, such as the times of a day.
type habit struct {
	keep  float64 // the weight that a value leaves to the earlier ones of its slot
	doubt float64 // the weight of a zero, which shrinks a mean of few values
	slots []struct{ sum, count float64 }
}

func newHabit(slots int, keep, doubt float64) habit {
	return habit{keep, doubt, make([]struct{ sum, count float64 }, slots)}
}

func (h *habit) learn(step int, value float64) {
	if s := &h.slots[step%len(h.slots)]; !math.IsNaN(value) {
		s.sum, s.count = h.keep*s.sum+value, h.keep*s.count+1
	}
}

// of is NaN for an empty slot of a habit with no doubt.
func (h *habit) of(step int) float64 {
	s := h.slots[step%len(h.slots)]
	return s.sum / (s.count + h.doubt)
}

func orZero(x float64) float64 {
	if math.IsNaN(x) {
		return 0
	}
	return x
}
