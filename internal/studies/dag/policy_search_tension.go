package dag

import (
	"context"
	"math"
)

// tension is a minimum-cost tension problem, a linear program that finds the times that minimise
//
//	sum over constraints of weight × max(0, length - (time[to] - time[from]))
//
// where an infinite weight makes a constraint hard. Its dual is a circulation with the
// weights as capacities, which the network simplex method solves (Ahuja, Magnanti
// and Orlin, Network Flows, 1993, chapter 11). Time 0 is the root, and stays 0.
type tension struct {
	constraints []constraint
	times       []float64
	tree        []vertex
	stack       []int32
	steps       int // left
}

type constraint struct {
	from, to             int32
	length, weight, flow float64
}

// vertex is a time's place in the spanning tree of constraints that hold exactly.
type vertex struct {
	parent, constraint, depth           int32
	child, previousSibling, nextSibling int32
}

func newTension(times, constraints int) *tension {
	return &tension{constraints: make([]constraint, 0, constraints), times: make([]float64, times), tree: filled(times, vertex{none, none, 0, none, none, none})}
}

// require adds a hard constraint. Hard constraints must come in topological order from the
// root: the longest paths among them are the first tree.
func (t *tension) require(from, to int32, length float64) {
	if time := t.times[from] + length; t.tree[to].parent == none || time > t.times[to] {
		t.times[to] = time
		t.hang(to, from, int32(len(t.constraints)))
		t.tree[to].depth = t.tree[from].depth + 1
	}
	t.prefer(from, to, length, math.Inf(1))
}

func (t *tension) prefer(from, to int32, length, weight float64) {
	if weight > 0 {
		t.constraints = append(t.constraints, constraint{from: from, to: to, length: length, weight: weight})
	}
}

// solve reports whether it reached the optimum within a number of steps. If not,
// the times mean nothing.
func (t *tension) solve(ctx context.Context, tolerance float64, steps int) bool {
	// Block pricing: the worst violation in a block of about √n / 4 constraints enters the tree.
	block := 8 + int(math.Sqrt(float64(len(t.constraints))))/4
	t.steps = steps
	for next := 0; t.steps > 0 && ctx.Err() == nil; {
		entering, worst, forward := none, tolerance, false
		for seen := 0; seen < len(t.constraints) && (seen < block || entering == none); seen++ {
			r := &t.constraints[next]
			if short := r.length - t.times[r.to] + t.times[r.from]; short > worst && r.flow < r.weight {
				entering, worst, forward = next, short, true
			} else if -short > worst && r.flow > 0 {
				entering, worst, forward = next, -short, false
			}
			t.steps--
			if next+1 < len(t.constraints) {
				next++
			} else {
				next = 0
			}
		}
		if entering == none {
			return true
		}
		if !t.pivot(int32(entering), forward) {
			return false
		}
	}
	return false
}

// room returns how much more can flow along a constraint towards one of its ends.
func (r *constraint) room(towards int32) float64 {
	if r.to == towards {
		return r.weight - r.flow
	}
	return r.flow
}

func (r *constraint) push(towards int32, amount float64) {
	switch {
	case r.to != towards:
		r.flow -= amount
	case amount == r.weight-r.flow:
		r.flow = r.weight
	default:
		r.flow += amount
	}
}

// pivot sends flow round the cycle that a constraint closes in the tree. The first
// blocking constraint from the cycle's apex leaves, which prevents cycling. It reports
// false if the hard constraints contradict each other.
func (t *tension) pivot(entering int32, forward bool) bool {
	tail, head := t.constraints[entering].from, t.constraints[entering].to
	if !forward {
		tail, head = head, tail
	}
	amount, leaving, onTail := t.constraints[entering].room(head), int32(none), false
	down, up := tail, head
	for ; down != up; t.steps-- {
		if d, u := &t.tree[down], &t.tree[up]; d.depth >= u.depth {
			if room := t.constraints[d.constraint].room(down); room <= amount {
				amount, leaving, onTail = room, down, true
			}
			down = d.parent
		} else {
			if room := t.constraints[u.constraint].room(u.parent); room < amount {
				amount, leaving, onTail = room, up, false
			}
			up = u.parent
		}
	}
	if math.IsInf(amount, 1) {
		return false
	}
	if amount > 0 {
		t.constraints[entering].push(head, amount)
		for v := tail; v != down; v = t.tree[v].parent {
			t.constraints[t.tree[v].constraint].push(v, amount)
		}
		for v := head; v != down; v = t.tree[v].parent {
			t.constraints[t.tree[v].constraint].push(t.tree[v].parent, amount)
		}
	}
	if onTail {
		t.regraft(tail, head, entering, leaving)
	} else if leaving != none {
		t.regraft(head, tail, entering, leaving)
	}
	return true
}

// regraft cuts off the subtree at leaving, hangs it by its vertex top from a new
// parent, and times it anew.
func (t *tension) regraft(top, parent, by, leaving int32) {
	for v := top; parent != leaving; {
		old := t.tree[v]
		t.hang(v, parent, by)
		v, parent, by = old.parent, v, old.constraint
	}
	for t.stack = append(t.stack[:0], top); len(t.stack) > 0; t.steps-- {
		v := t.stack[len(t.stack)-1]
		t.stack = t.stack[:len(t.stack)-1]
		at := &t.tree[v]
		if r := &t.constraints[at.constraint]; r.to == v {
			t.times[v] = t.times[at.parent] + r.length
		} else {
			t.times[v] = t.times[at.parent] - r.length
		}
		at.depth = t.tree[at.parent].depth + 1
		for child := at.child; child != none; child = t.tree[child].previousSibling {
			t.stack = append(t.stack, child)
		}
	}
}

func (t *tension) hang(v, parent, by int32) {
	at := &t.tree[v]
	if at.previousSibling != none {
		t.tree[at.previousSibling].nextSibling = at.nextSibling
	}
	if at.nextSibling != none {
		t.tree[at.nextSibling].previousSibling = at.previousSibling
	} else if at.parent != none {
		t.tree[at.parent].child = at.previousSibling
	}
	at.parent, at.constraint, at.previousSibling, at.nextSibling = parent, by, t.tree[parent].child, none
	if at.previousSibling != none {
		t.tree[at.previousSibling].nextSibling = v
	}
	t.tree[parent].child = v
}
