package rightsize

import (
	"errors"
	"math"

	"gonum.org/v1/gonum/stat"

	"github.com/wattflow/wattflow/internal/numeric/kriging"
	"github.com/wattflow/wattflow/internal/numeric/sqp"
)

var trends = map[string]kriging.Trend{"constant": kriging.Constant, "linear": kriging.Linear, "quadratic": kriging.Quadratic}

// krigingPolicy is the paper's surrogate optimisation: it fits a Kriging model per resource to random probes,
// maximises the predicted objective by multi-start SQP, and rounds to the best whole neighbour.
func krigingPolicy(v view) (decision, error) {
	if len(v.probes) == 0 {
		return v.randomProbes(), nil
	}
	s := surrogate{goal: v.goal}
	for r := range s.models {
		var err error
		if s.models[r], err = fitResource(v, r); err != nil {
			return decision{}, err
		}
	}
	random := v.random("SQP starts")
	starts := make([][]float64, v.Kriging.Starts)
	for i := range starts {
		starts[i] = []float64{random.Float64(), random.Float64()}
	}
	best, err := sqp.MultiStart(sqp.Problem{Objective: s.loss, Lower: []float64{0, 0}, Upper: []float64{1, 1}}, starts)
	if err != nil {
		return decision{}, err
	}
	return decision{size: s.bestNeighbour(s.sizeAt(best.X)), expect: s.expect}, nil
}

// fitResource models one resource's utilisation as a function of the whole size.
func fitResource(v view, r int) (*kriging.Model, error) {
	var sites [][]float64
	var uses []float64
	for _, p := range v.probes {
		sites, uses = append(sites, p.Size[:]), append(uses, p.Use[r])
	}
	options := kriging.Options{Trend: trends[v.Kriging.Trend], Noise: v.Noise * stat.Mean(uses, nil)}
	for {
		model, err := kriging.Fit(sites, uses, options)
		if !errors.Is(err, kriging.ErrTrend) || options.Trend == kriging.Constant {
			return model, err
		}
		options.Trend--
	}
}

// surrogate is the objective, with Kriging's predictions for the utilisations.
type surrogate struct {
	goal   goal
	models [2]*kriging.Model
}

func (s surrogate) expect(r int, size amounts) (use, sd float64) {
	return s.models[r].Predict(size[:], nil), math.Sqrt(s.models[r].Variance(size[:]))
}

func (s surrogate) value(size amounts) (value float64, grad amounts) {
	for r, model := range s.models {
		var rise amounts
		use := model.Predict(size[:], rise[:])
		factor, slope := s.goal.factor(r, size[r])
		value += factor * use
		grad[r] += slope * use
		for k := range grad {
			grad[k] += factor * rise[k]
		}
	}
	return value, grad
}

// sizeAt maps the unit square to the limits, so that SQP sees both resources on one scale.
func (s surrogate) sizeAt(unit []float64) (size amounts) {
	for r := range size {
		size[r] = s.goal.Min[r] + unit[r]*(s.goal.Max[r]-s.goal.Min[r])
	}
	return size
}

func (s surrogate) loss(unit, grad []float64) float64 {
	value, rise := s.value(s.sizeAt(unit))
	for r := range rise {
		grad[r] = -rise[r] * (s.goal.Max[r] - s.goal.Min[r])
	}
	return -value
}

func (s surrogate) bestNeighbour(size amounts) (best amounts) {
	highest := math.Inf(-1)
	for _, vcpus := range [...]float64{math.Floor(size[cpu]), math.Ceil(size[cpu])} {
		for _, memoryGB := range [...]float64{math.Floor(size[memory]), math.Ceil(size[memory])} {
			if value, _ := s.value(amounts{vcpus, memoryGB}); value > highest {
				best, highest = amounts{vcpus, memoryGB}, value
			}
		}
	}
	return best
}
