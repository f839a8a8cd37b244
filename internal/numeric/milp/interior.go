package milp

import (
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

const (
	// The search ends when the residuals and the duality gap are this share of their terms. If
	// rounding stops it sooner, its best point stands, provided that is within looseTolerance.
	tightTolerance, looseTolerance = 1e-9, 1e-5
	maxIterations                  = 100
	// stepShare is how far a step goes towards the nearest limit.
	stepShare = 0.9995
	// maxColumnEntries is the most rows that one variable joins. Its rows all meet in the
	// factor, so one that is in more is split into copies that must be equal.
	maxColumnEntries = 8
	// widening moves each limit of a variable outwards, by this share of 1 plus its size. Where the rows force a variable
	// to a limit there is otherwise no interior, and its multiplier grows until rounding drowns the costs.
	widening = 1e-9
)

// ErrNoOptimum says that Optimum found none: the program is infeasible, unbounded or badly scaled.
var ErrNoOptimum = errors.New("the linear program has no optimum that could be found")

// Optimum solves a linear program with no outside solver, and returns the values by Var and the
// objective. Every variable must be continuous, with a finite lower limit. Where several points
// are optimal, it gives one in their midst, and not a vertex.
//
// It is Mehrotra's predictor-corrector interior-point method (Wright, "Primal-Dual
// Interior-Point Methods", 1997, chapters 10 and 11).
func (m *Model) Optimum(ctx context.Context) (values []float64, objective float64, err error) {
	if err := m.check(); err != nil {
		return nil, 0, err
	}
	if slices.ContainsFunc(m.columns, func(c column) bool { return c.integer || !finite(c.low) }) {
		return nil, 0, errors.New("a variable is whole, or has no lower limit")
	}
	form, positions := m.standardForm()
	x, err := newInteriorPoint(form).minimise(ctx)
	if err != nil {
		return nil, 0, err
	}
	values = make([]float64, len(m.columns))
	for j, c := range m.columns {
		values[j] = c.low
		if c.high > c.low {
			low, _ := c.widened()
			values[j] = max(c.low, min(c.high, low+x[positions[j]]))
		}
	}
	return values, m.objectiveAt(values), nil
}

// widened returns the limits within which a variable is sought.
func (c *column) widened() (low, high float64) {
	if c.high == c.low {
		return c.low, c.high
	}
	return c.low - widening*(1+math.Abs(c.low)), c.high + widening*(1+math.Abs(c.high))
}

// standardForm is: minimise cost·x, subject to A x = rhs and 0 ≤ x ≤ upper.
type standardForm struct {
	columns          [][]entry
	cost, upper, rhs []float64
}

func (f *standardForm) add(entries []entry, cost, upper float64) {
	f.columns, f.cost, f.upper = append(f.columns, entries), append(f.cost, cost), append(f.upper, upper)
}

// standardForm also returns the position in it of each variable that is not fixed.
func (m *Model) standardForm() (f standardForm, positions []int) {
	for i, row := range m.rows {
		side, sign := row.high, 1.0
		if !finite(side) {
			side, sign = row.low, -1
		}
		f.rhs = append(f.rhs, side)
		if row.high > row.low {
			f.add([]entry{{i, sign}}, 0, row.high-row.low)
		}
	}
	for _, c := range m.columns {
		low, high := c.widened()
		addMultiple(f.rhs, -low, c.entries)
		positions = append(positions, len(f.columns))
		if c.high == c.low {
			continue
		}
		entries, cost := c.entries, m.sense()*c.objective
		for len(entries) > maxColumnEntries {
			link := len(f.rhs)
			f.rhs = append(f.rhs, 0)
			f.add(append(slices.Clone(entries[:maxColumnEntries-1]), entry{link, 1}), cost, high-low)
			entries, cost = append([]entry{{link, -1}}, entries[maxColumnEntries-1:]...), 0
		}
		f.add(entries, cost, high-low)
	}
	return f, positions
}

// coordinate is a variable, its distance from its upper limit, and the multipliers of its two
// limits. With no upper limit, room is 1 and w is 0 throughout.
type coordinate struct{ x, room, z, w float64 }

// interiorPoint is the state of the search.
type interiorPoint struct {
	standardForm
	normal *normalEquations

	point, direction             []coordinate
	y, dy                        []float64 // the rows' multipliers
	primalResidual, dualResidual []float64
	diagonal, reduced            []float64
	limits                       float64 // how many the variables have
	rhsSize, costSize            float64
}

func newInteriorPoint(f standardForm) *interiorPoint {
	rows, columns := len(f.rhs), len(f.columns)
	p := &interiorPoint{
		standardForm: f, normal: newNormalEquations(f.columns, rows),
		point: make([]coordinate, columns), direction: make([]coordinate, columns),
		y: make([]float64, rows), dy: make([]float64, rows), primalResidual: make([]float64, rows),
		dualResidual: make([]float64, columns), diagonal: make([]float64, columns), reduced: make([]float64, columns),
		rhsSize: 1 + floats.Norm(f.rhs, math.Inf(1)), costSize: 1 + floats.Norm(f.cost, math.Inf(1)),
	}
	for j, upper := range f.upper {
		x := min(upper/2, p.rhsSize)
		p.point[j] = coordinate{x: x, room: 1, z: p.costSize}
		p.limits++
		if finite(upper) {
			p.point[j].room, p.point[j].w = upper-x, p.costSize*x/(upper-x)
			p.limits++
		}
	}
	return p
}

func (p *interiorPoint) minimise(ctx context.Context) ([]float64, error) {
	best, least := make([]float64, len(p.point)), math.Inf(1)
	for range maxIterations {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		gap, distance := p.measure()
		if distance < least {
			least = distance
			for j, c := range p.point {
				best[j] = c.x
			}
		}
		if distance <= tightTolerance || !finite(distance) {
			break
		}
		p.step(gap)
	}
	if least > looseTolerance {
		return nil, ErrNoOptimum
	}
	return best, nil
}

// measure sets the residuals. It returns the duality gap, and the relative distance from an optimum.
func (p *interiorPoint) measure() (gap, distance float64) {
	copy(p.primalResidual, p.rhs)
	gross := 1.0
	for j, c := range p.point {
		addMultiple(p.primalResidual, -c.x, p.columns[j])
		p.dualResidual[j] = p.cost[j] - dot(p.columns[j], p.y) - c.z + c.w
		gap += c.x*c.z + c.room*c.w
		gross += math.Abs(p.cost[j] * c.x)
	}
	return gap, max(gap/gross, floats.Norm(p.primalResidual, math.Inf(1))/p.rhsSize, floats.Norm(p.dualResidual, math.Inf(1))/p.costSize)
}

// step predicts how far the gap could fall, and then moves towards the central path at a gap that suits that.
func (p *interiorPoint) step(gap float64) {
	for j, c := range p.point {
		p.diagonal[j] = 1 / (c.z/c.x + c.w/c.room)
	}
	p.normal.factorise(p.diagonal)
	clear(p.direction)
	primal, dual := p.aim(0)
	predicted := 0.0
	for j, c := range p.point {
		c = c.moved(p.direction[j], primal, dual)
		predicted += c.x*c.z + c.room*c.w
	}
	share := predicted / gap
	primal, dual = p.aim(share * share * share * gap / p.limits)
	for j, c := range p.point {
		p.point[j] = c.moved(p.direction[j], stepShare*primal, stepShare*dual)
	}
	floats.AddScaled(p.y, stepShare*dual, p.dy)
}

func (c coordinate) moved(d coordinate, primal, dual float64) coordinate {
	return coordinate{c.x + primal*d.x, c.room + primal*d.room, c.z + dual*d.z, c.w + dual*d.w}
}

// aim sets the Newton direction to where each limit's distance times its multiplier is a target,
// corrected by the second-order term of the last direction. It returns the longest steps along it.
func (p *interiorPoint) aim(target float64) (primal, dual float64) {
	copy(p.dy, p.primalResidual)
	for j, c := range p.point {
		d := &p.direction[j]
		d.z = (target-d.x*d.z)/c.x - c.z
		if finite(p.upper[j]) {
			d.w = (target-d.room*d.w)/c.room - c.w
		}
		p.reduced[j] = p.dualResidual[j] - d.z + d.w
		addMultiple(p.dy, p.diagonal[j]*p.reduced[j], p.columns[j])
	}
	p.normal.solve(p.dy)
	primal, dual = 1, 1
	for j, c := range p.point {
		d := &p.direction[j]
		d.x = p.diagonal[j] * (dot(p.columns[j], p.dy) - p.reduced[j])
		d.z -= c.z / c.x * d.x
		if finite(p.upper[j]) {
			d.room = -d.x
			d.w += c.w / c.room * d.x
		}
		primal = shorten(shorten(primal, c.x, d.x), c.room, d.room)
		dual = shorten(shorten(dual, c.z, d.z), c.w, d.w)
	}
	return primal, dual
}

// shorten cuts a step so that a value stays positive.
func shorten(step, value, change float64) float64 {
	if value+step*change < 0 {
		return -value / change
	}
	return step
}
