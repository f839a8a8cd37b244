// Package bayesopt minimises a costly function by expected improvement on a Kriging model
// (Jones, Schonlau and Welch, "Efficient global optimization of expensive black-box
// functions", 1998), a batch of points at a time.
//
// A constraint has a model of its own, and weights the improvement by the probability that it
// holds (Schonlau, Welch and Jones, "Global versus local search in constrained optimization of
// computer models", 1998). So does the chance that a point gives no value at all.
//
// A batch is a function of the problem and the observations alone. It does not depend on how many
// more will follow, so a longer search begins with the points of a shorter one.
package bayesopt

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/wattflow/wattflow/internal/numeric/rng"
)

// Version rises whenever the same problem and observations would give another batch.
const Version = 1

// Problem says where to search.
type Problem struct {
	Space Space
	// Start, unless it is nil, is the first point.
	Start []float64
	// Batch is the number of points that are proposed at once.
	Batch int
	Seed  int64
}

// Observation is what a point gave.
type Observation struct {
	X []float64
	// Value is to be minimised. It is NaN if the point gave none.
	Value float64
	// Excess says, for each constraint, by how much the point breaks it. One that holds has 0 or less.
	Excess []float64
}

func (o Observation) failed() bool { return math.IsNaN(o.Value) }

func (o Observation) violation() (sum float64) {
	for _, excess := range o.Excess {
		sum += max(excess, 0)
	}
	return sum
}

// Feasible reports whether the point gave a value and meets every constraint.
func (o Observation) Feasible() bool { return !o.failed() && o.violation() == 0 }

// ranked returns the positions of the observations that have a value, the best first. The
// violation of the constraints counts before the value, and the earlier point wins a tie.
func ranked(observed []Observation) (order []int) {
	for i, o := range observed {
		if !o.failed() {
			order = append(order, i)
		}
	}
	slices.SortStableFunc(order, func(i, j int) int {
		a, b := observed[i], observed[j]
		return slices.Compare([]float64{a.violation(), a.Value}, []float64{b.violation(), b.Value})
	})
	return order
}

// Best returns the position of the best feasible observation or, if there is none, of the one
// nearest to feasible. It is -1 if no point gave a value.
func Best(observed []Observation) int {
	if order := ranked(observed); len(order) > 0 {
		return order[0]
	}
	return -1
}

// Propose returns the next batch. No point is proposed twice, so the batch is short,
// or empty, once a discrete space is used up.
func (p Problem) Propose(observed []Observation) (batch [][]float64) {
	s := &search{Problem: p, random: rng.New(p.Seed, fmt.Sprint("batch after ", len(observed))), taken: map[string]bool{}}
	for _, o := range observed {
		s.take(o.X)
	}
	design := p.initialDesign()
	var model *surrogate
	if len(observed) >= len(design) {
		model = fitSurrogate(p.Space, observed)
	}
	for range p.Batch {
		var x []float64
		switch next := len(observed) + len(batch); {
		case next < len(design) && s.isNew(design[next]):
			x = design[next]
		case model != nil:
			x = s.mostPromising(model)
		default:
			x = s.mostRemote()
		}
		if x == nil {
			break
		}
		batch = append(batch, x)
		if s.take(x); model != nil {
			model.believe(p.Space.encode(x))
		}
	}
	return batch
}

// initialDesign is the start and a Latin hypercube, in whole batches. It is small, since points
// that a model has chosen teach it more.
func (p Problem) initialDesign() (design [][]float64) {
	size := min(2*len(p.Space)+2, len(p.Space)+6)
	size = (size + p.Batch - 1) / p.Batch * p.Batch
	if p.Start != nil {
		design, size = append(design, p.Start), size-1
	}
	return append(design, p.Space.latinHypercube(size, rng.New(p.Seed, "initial design"))...)
}

// search chooses the points of one batch.
type search struct {
	Problem
	random *rand.Rand
	// taken has the points that were observed or are in the batch, and sites their encodings.
	taken map[string]bool
	sites [][]float64
}

func (s *search) isNew(x []float64) bool { return !s.taken[identity(x)] }

func (s *search) take(x []float64) {
	s.taken[identity(x)] = true
	s.sites = append(s.sites, s.Space.encode(x))
}

func identity(x []float64) string { return fmt.Sprint(x) }
