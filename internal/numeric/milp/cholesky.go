package milp

import (
	"math"
	"slices"

	"github.com/wattflow/wattflow/internal/numeric/minheap"
)

// dependentPivot is the share of its first value below which a pivot is only rounding. Its row
// then repeats others, and is left out of the solution.
const dependentPivot = 1e-14

// normalEquations solves A D Aᵀ y = r by sparse Cholesky factorisation, for one matrix A and
// any positive diagonal D.
type normalEquations struct {
	columns [][]entry // of A
	rows    [][]Term  // of A
	order   []int     // in which the rows are eliminated

	// The factor, by the row of A that is the pivot.
	pivots []float64
	below  [][]entry // in the order of elimination
	left   [][]cell  // where the row stands in the columns of earlier pivots
	work   []float64
}

type cell struct{ column, at int }

func newNormalEquations(columns [][]entry, rows int) *normalEquations {
	n := &normalEquations{
		columns: columns, rows: make([][]Term, rows),
		pivots: make([]float64, rows), below: make([][]entry, rows), left: make([][]cell, rows), work: make([]float64, rows),
	}
	for j, entries := range columns {
		for _, e := range entries {
			n.rows[e.row] = append(n.rows[e.row], Var(j).Times(e.coefficient))
		}
	}
	neighbours, rank := n.orderByMinimumDegree(), make([]int, rows)
	for at, i := range n.order {
		rank[i] = at
	}
	for _, i := range n.order {
		slices.SortFunc(neighbours[i], func(a, b int) int { return rank[a] - rank[b] })
		n.below[i] = make([]entry, len(neighbours[i]))
		for at, row := range neighbours[i] {
			n.below[i][at].row = row
			n.left[row] = append(n.left[row], cell{i, at})
		}
	}
	return n
}

// orderByMinimumDegree keeps the factor sparse (Tinney and Walker, 1967). It returns each row's
// neighbours at its elimination, which are the pattern of its column of the factor.
func (n *normalEquations) orderByMinimumDegree() [][]int {
	neighbours, done := make([][]int, len(n.rows)), make([]bool, len(n.rows))
	marks, mark := make([]int, len(n.rows)), 0
	join := func(i, row int) {
		if row != i && marks[row] != mark {
			marks[row] = mark
			neighbours[i] = append(neighbours[i], row)
		}
	}
	var byDegree minheap.Heap
	enqueue := func(i int) {
		byDegree.Push(minheap.Entry{Key: float64(len(neighbours[i])), Tie: int32(i), Item: int32(i)})
	}
	for i, terms := range n.rows {
		mark++
		for _, term := range terms {
			for _, e := range n.columns[term.Var] {
				join(i, e.row)
			}
		}
		enqueue(i)
	}
	for len(n.order) < len(n.rows) {
		next := byDegree.Pop()
		pivot := int(next.Item)
		if done[pivot] || int(next.Key) != len(neighbours[pivot]) {
			continue
		}
		done[pivot] = true
		n.order = append(n.order, pivot)
		for _, i := range neighbours[pivot] {
			mark++
			marks[pivot] = mark
			before := neighbours[i]
			neighbours[i] = before[:0]
			for _, row := range before {
				join(i, row)
			}
			for _, row := range neighbours[pivot] {
				join(i, row)
			}
			enqueue(i)
		}
	}
	return neighbours
}

// factorise is left-looking: each column is that of A D Aᵀ, less the part of earlier pivots.
func (n *normalEquations) factorise(diagonal []float64) {
	work := n.work
	for _, i := range n.order {
		work[i] = 0
		for _, e := range n.below[i] {
			work[e.row] = 0
		}
		for _, term := range n.rows[i] {
			weight := term.Coefficient * diagonal[term.Var]
			for _, e := range n.columns[term.Var] {
				work[e.row] += weight * e.coefficient
			}
		}
		first := work[i]
		for _, c := range n.left[i] {
			rest := n.below[c.column][c.at:]
			weight := rest[0].coefficient
			for _, e := range rest {
				work[e.row] -= weight * e.coefficient
			}
		}
		n.pivots[i] = math.Inf(1)
		if work[i] > dependentPivot*first {
			n.pivots[i] = math.Sqrt(work[i])
		}
		for at, e := range n.below[i] {
			n.below[i][at].coefficient = work[e.row] / n.pivots[i]
		}
	}
}

// solve replaces r by y.
func (n *normalEquations) solve(r []float64) {
	for _, i := range n.order {
		r[i] /= n.pivots[i]
		addMultiple(r, -r[i], n.below[i])
	}
	for _, i := range slices.Backward(n.order) {
		r[i] = (r[i] - dot(n.below[i], r)) / n.pivots[i]
	}
}

func dot(sparse []entry, dense []float64) (sum float64) {
	for _, e := range sparse {
		sum += e.coefficient * dense[e.row]
	}
	return sum
}

func addMultiple(dense []float64, factor float64, sparse []entry) {
	for _, e := range sparse {
		dense[e.row] += factor * e.coefficient
	}
}
