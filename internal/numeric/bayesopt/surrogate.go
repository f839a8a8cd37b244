package bayesopt

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/wattflow/wattflow/internal/numeric/kriging"
)

const (
	// mostSites bounds the time of a batch, since a fit takes the cube of its sites.
	mostSites = 120
	// mostLeaders is how many of the best points are searched around.
	mostLeaders = 3
)

// surrogate holds the models of the objective and of the constraints.
type surrogate struct {
	// objective is nil until a point is feasible and two values differ. The search is then for feasibility alone.
	objective *kriging.Model
	// incumbent is the best point's value by that model, which discounts its luck.
	incumbent float64
	// constraints model figures that are to be 0 or less.
	constraints []*kriging.Model
	leaders     [][]float64
}

// fitSurrogate returns nil if the observations do not say where to look.
func fitSurrogate(space Space, observed []Observation) *surrogate {
	observed = representative(space, observed)
	order := ranked(observed)
	if len(order) == 0 {
		return nil
	}
	s := &surrogate{}
	var sites, failed [][]float64
	var values []float64
	excesses := make([][]float64, len(observed[order[0]].Excess))
	for _, i := range order {
		sites, values = append(sites, space.encode(observed[i].X)), append(values, observed[i].Value)
		for c, excess := range observed[i].Excess {
			excesses[c] = append(excesses[c], excess)
		}
		if len(s.leaders) < mostLeaders {
			s.leaders = append(s.leaders, observed[i].X)
		}
	}
	for _, o := range observed {
		if o.failed() {
			failed = append(failed, space.encode(o.X))
		}
	}
	if observed[order[0]].Feasible() {
		s.objective = fit(sites, normalised(values), failed)
	}
	if s.objective != nil {
		s.incumbent = s.objective.Predict(sites[0], nil)
	}
	for _, excess := range excesses {
		s.constraints = append(s.constraints, fit(sites, excess, failed))
	}
	if s.objective == nil && (observed[order[0]].Feasible() || !slices.ContainsFunc(s.constraints, isModel)) {
		return nil
	}
	// Failure is one more constraint, which is −1 where a point gave a value and 1 where it did not.
	failure := slices.Concat(slices.Repeat([]float64{-1}, len(sites)), slices.Repeat([]float64{1}, len(failed)))
	s.constraints = append(s.constraints, fit(slices.Concat(sites, failed), failure, nil))
	s.constraints = slices.DeleteFunc(s.constraints, func(m *kriging.Model) bool { return !isModel(m) })
	return s
}

func isModel(m *kriging.Model) bool { return m != nil }

// fit returns nil if the values give no model, as when all are equal. Sites that failed
// keep no doubt, which would otherwise draw the search back to them.
func fit(sites [][]float64, values []float64, failed [][]float64) *kriging.Model {
	model, err := kriging.FitRough(sites, values)
	if err != nil {
		return nil
	}
	return believing(model, failed...)
}

// believing leaves a model as it is if the sites are so close to its own that they add nothing.
func believing(model *kriging.Model, sites ...[]float64) *kriging.Model {
	if surer, err := model.Believing(sites...); err == nil {
		return surer
	}
	return model
}

// believe takes a point of the batch to have given what the models expect, so that the next goes elsewhere.
func (s *surrogate) believe(site []float64) {
	feasible := true
	for c, model := range s.constraints {
		feasible = feasible && model.Predict(site, nil) <= 0
		s.constraints[c] = believing(model, site)
	}
	if s.objective == nil {
		return
	}
	if s.objective = believing(s.objective, site); feasible {
		s.incumbent = min(s.incumbent, s.objective.Predict(site, nil))
	}
}

// representative returns at most mostSites observations: the best ones, and as many again
// that cover the rest of the space, by farthest-first traversal.
func representative(space Space, observed []Observation) []Observation {
	if len(observed) <= mostSites {
		return observed
	}
	sites := make([][]float64, len(observed))
	for i, o := range observed {
		sites[i] = space.encode(o.X)
	}
	order, gaps := ranked(observed), slices.Repeat([]float64{math.Inf(1)}, len(observed))
	var kept []Observation
	for n := range mostSites {
		next := floats.MaxIdx(gaps)
		if n < min(len(order), mostSites/2) {
			next = order[n]
		}
		kept = append(kept, observed[next])
		for i, site := range sites {
			gaps[i] = min(gaps[i], floats.Distance(site, sites[next], 2))
		}
	}
	return kept
}

// normalised keeps the order of some values, and makes them as nearly normal as a power
// transformation can (Yeo and Johnson, Biometrika 87, 2000), so that a few very bad
// points do not hide the differences between the good ones.
func normalised(values []float64) []float64 {
	const lowestPower, highestPower, powerStep = -2.0, 4.0, 0.25
	if floats.Min(values) == floats.Max(values) {
		return values
	}
	mean, sd := stat.MeanStdDev(values, nil)
	best, highest := values, math.Inf(-1)
	for power := lowestPower; power <= highestPower; power += powerStep {
		transformed, logLikelihood := make([]float64, len(values)), 0.0
		for i, value := range values {
			z := (value - mean) / sd
			sign, size := math.Copysign(1, z), math.Log1p(math.Abs(z))
			if transformed[i] = sign * size; 1+sign*(power-1) != 0 {
				exponent := 1 + sign*(power-1)
				transformed[i] = sign * math.Expm1(exponent*size) / exponent
			}
			logLikelihood += (power - 1) * sign * size
		}
		logLikelihood -= float64(len(values)) / 2 * math.Log(stat.Variance(transformed, nil))
		if logLikelihood > highest {
			best, highest = transformed, logLikelihood
		}
	}
	return best
}
