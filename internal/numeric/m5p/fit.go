package m5p

import (
	"cmp"
	"context"
	"math"
	"slices"
)

const (
	minRows         = 4    // a node with fewer is not split
	minSpread       = 0.05 // nor is one whose targets' deviation is below this share of the root's
	sideDivisor     = 5    // each side of a split has at least one in this many of the rows
	negligibleError = 1e-5 // a model whose error is below this share of the root's deviation needs no subtree
	smoothing       = 15.0 // how many rows a parent's model counts for against its child's
	// underdetermined replaces the pruning factor where a model has no more rows than parameters.
	underdetermined = 10.0
	// sameValue is the relative difference below which two inputs are equal but for rounding.
	sameValue = 1e-12
)

// Fit grows a tree on rows x and targets y, prunes it, and smooths it.
//
// Each split most reduces the standard deviation of the targets. Each node has
// a linear model of the inputs that are tested at or below it, and becomes a
// leaf unless its subtree has the lower estimated error. A prediction p from a
// child with n rows is blended with its parent's q as (n p + 15 q) / (n + 15).
func Fit(ctx context.Context, x [][]float64, y []float64) (Tree, error) {
	d, err := newData(x, y)
	if err != nil {
		return Tree{}, err
	}
	g := newGrower(ctx, d)
	root := g.grow(0, len(d.rows))
	if err := ctx.Err(); err != nil {
		return Tree{}, err
	}
	return Tree{root.flatten(nil, Linear{Weights: make([]float64, d.inputs)}, 1), d.means}, nil
}

type grower struct {
	*data
	ctx context.Context
	// orders holds the rows sorted by each column; a node is the same stretch of each.
	orders    [][]cell
	goesLeft  []bool
	scratch   []cell
	deviation float64 // of all the targets
}

type cell struct {
	row           int
	value, target float64
}

func newGrower(ctx context.Context, d *data) *grower {
	g := &grower{data: d, ctx: ctx, goesLeft: make([]bool, len(d.rows))}
	for j := range max(1, d.inputs) {
		order := make([]cell, len(d.rows))
		for i, row := range d.rows {
			order[i] = cell{i, row[j], row[d.inputs]}
		}
		slices.SortFunc(order, func(a, b cell) int { return cmp.Or(cmp.Compare(a.value, b.value), a.row-b.row) })
		g.orders = append(g.orders, order)
	}
	_, squares := spread(g.orders[0])
	g.deviation = math.Sqrt(squares / float64(len(d.rows)))
	return g
}

// spread returns the targets' mean, and their sum of squares about it.
func spread(cells []cell) (mean, squares float64) {
	for _, c := range cells {
		mean += c.target - cells[0].target
	}
	mean = cells[0].target + mean/float64(len(cells))
	for _, c := range cells {
		squares += (c.target - mean) * (c.target - mean)
	}
	return mean, squares
}

// branch is a pruned subtree.
type branch struct {
	split
	left, right *branch // nil in a leaf
	moments     moments
	tested      []bool // the inputs tested here or below, before pruning
	model       Linear

	squaredError, parameters float64 // of the whole subtree
}

type split struct {
	input     int
	threshold float64
	leftRows  int // 0 if there is no split
}

func (g *grower) grow(from, to int) *branch {
	b := &branch{split: g.bestSplit(from, to), moments: newMoments(g.inputs + 1), tested: make([]bool, g.inputs)}
	if b.leftRows == 0 {
		for _, c := range g.orders[0][from:to] {
			b.moments.add(1, g.rows[c.row])
		}
	} else {
		g.partition(from, to, b.split)
		b.left, b.right = g.grow(from, from+b.leftRows), g.grow(from+b.leftRows, to)
		b.moments.merge(b.left.moments)
		b.moments.merge(b.right.moments)
		for j := range b.tested {
			b.tested[j] = j == b.input || b.left.tested[j] || b.right.tested[j]
		}
	}
	g.fitAndPrune(b)
	return b
}

func (g *grower) bestSplit(from, to int) split {
	count := to - from
	mean, squares := spread(g.orders[0][from:to])
	if count < minRows || math.Sqrt(squares/float64(count)) <= minSpread*g.deviation || g.ctx.Err() != nil {
		return split{}
	}
	// weighted returns n times the deviation of n targets, from their sums.
	weighted := func(n int, sum, squares float64) float64 { return math.Sqrt(max(0, float64(n)*squares-sum*sum)) }
	best, least, minSide := split{}, weighted(count, 0, squares), max(1, count/sideDivisor)
	for j := range g.inputs {
		cells, leftSum, leftSquares := g.orders[j][from:to], 0.0, 0.0
		for left := 1; left <= count-minSide; left++ {
			last, next := cells[left-1], cells[left]
			leftSum += last.target - mean
			leftSquares += (last.target - mean) * (last.target - mean)
			if left < minSide || !distinct(last.value, next.value) {
				continue
			}
			if after := weighted(left, leftSum, leftSquares) + weighted(count-left, -leftSum, squares-leftSquares); after < least {
				best, least = split{j, (last.value + next.value) / 2, left}, after
			}
		}
	}
	return best
}

// distinct reports whether low < high by more than rounding error.
func distinct(low, high float64) bool { return high-low > sameValue*math.Abs(high) }

// partition moves a split's left rows to the front of each order, which stays sorted.
func (g *grower) partition(from, to int, s split) {
	for i, c := range g.orders[s.input][from:to] {
		g.goesLeft[c.row] = i < s.leftRows
	}
	for _, order := range g.orders {
		left, right := order[from:from], g.scratch[:0]
		for _, c := range order[from:to] {
			if g.goesLeft[c.row] {
				left = append(left, c)
			} else {
				right = append(right, c)
			}
		}
		copy(order[from+len(left):to], right)
		g.scratch = right
	}
}

func (g *grower) fitAndPrune(b *branch) {
	r := regress(b.moments, b.tested)
	r.simplify()
	b.model, b.squaredError, b.parameters = r.model(), r.squaredError(), r.parameters()
	if b.left == nil {
		return
	}
	asLeaf := expectedError(b.squaredError, r.count, b.parameters)
	squaredError, parameters := b.left.squaredError+b.right.squaredError, b.left.parameters+b.right.parameters+1
	if asLeaf <= expectedError(squaredError, r.count, parameters) || asLeaf < negligibleError*g.deviation {
		b.left, b.right = nil, nil
	} else {
		b.squaredError, b.parameters = squaredError, parameters
	}
}

// expectedError estimates the error on new data: the RMSE × (n + 2v) / (n − v), for v parameters.
func expectedError(squaredError, rows, parameters float64) float64 {
	factor := underdetermined
	if rows > parameters {
		factor = (rows + 2*parameters) / (rows - parameters)
	}
	return factor * math.Sqrt(squaredError/rows)
}

// flatten appends the subtree's nodes. Smoothing is linear, so it folds into
// the leaves: a prediction p from this node leaves the root as above + share × p.
func (b *branch) flatten(nodes []Node, above Linear, share float64) []Node {
	rows := int(b.moments.count)
	if b.left == nil {
		return append(nodes, Node{Rows: rows, Model: above.plus(share, b.model)})
	}
	at := len(nodes)
	nodes = append(nodes, Node{Rows: rows, Input: b.input, Threshold: b.threshold})
	for _, child := range []*branch{b.left, b.right} {
		nodes[at].Right = len(nodes)
		own := child.moments.count / (child.moments.count + smoothing)
		nodes = child.flatten(nodes, above.plus(share*(1-own), b.model), share*own)
	}
	return nodes
}

func (l Linear) plus(share float64, other Linear) Linear {
	sum := Linear{l.Intercept + share*other.Intercept, slices.Clone(l.Weights)}
	for j, weight := range other.Weights {
		sum.Weights[j] += share * weight
	}
	return sum
}
