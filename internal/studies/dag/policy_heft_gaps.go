package dag

import "cmp"

// gap is a stretch in which a processor is free. It may have no length, since a
// task may have none.
type gap struct {
	from, to  float64
	processor int32
}

// compare orders gaps by their start, and puts low processors last.
func (g gap) compare(other gap) int {
	if g.from != other.from {
		return cmp.Compare(g.from, other.from)
	}
	return cmp.Or(cmp.Compare(other.processor, g.processor), cmp.Compare(g.to, other.to))
}

// gapTree is a treap of gaps that finds the earliest place for a task in
// logarithmic time. Nil is the empty tree.
type gapTree struct {
	gap
	left, right     *gapTree
	priority        uint64
	latest, longest float64 // end and length, among the gaps of this subtree
}

func (t *gapTree) refresh() *gapTree {
	t.latest, t.longest = t.to, t.to-t.from
	for _, child := range [...]*gapTree{t.left, t.right} {
		if child != nil {
			t.latest, t.longest = max(t.latest, child.latest), max(t.longest, child.longest)
		}
	}
	return t
}

// with adds a gap. Priorities should look random, and affect only the speed.
func (t *gapTree) with(g gap, priority uint64) *gapTree {
	switch {
	case t == nil || priority > t.priority:
		root := &gapTree{gap: g, priority: priority}
		root.left, root.right = t.divide(g)
		return root.refresh()
	case g.compare(t.gap) < 0:
		t.left = t.left.with(g, priority)
	default:
		t.right = t.right.with(g, priority)
	}
	return t.refresh()
}

func (t *gapTree) divide(at gap) (before, after *gapTree) {
	switch {
	case t == nil:
		return nil, nil
	case at.compare(t.gap) < 0:
		before, t.left = t.left.divide(at)
		return before, t.refresh()
	}
	t.right, after = t.right.divide(at)
	return t.refresh(), after
}

// without removes a gap that is in the tree.
func (t *gapTree) without(g gap) *gapTree {
	switch order := g.compare(t.gap); {
	case order < 0:
		t.left = t.left.without(g)
	case order > 0:
		t.right = t.right.without(g)
	default:
		return t.left.before(t.right)
	}
	return t.refresh()
}

// before joins two trees, the first of which holds the earlier gaps.
func (t *gapTree) before(later *gapTree) *gapTree {
	switch {
	case t == nil || later == nil:
		return cmp.Or(t, later)
	case t.priority > later.priority:
		t.right = t.right.before(later)
		return t.refresh()
	}
	later.left = t.before(later.left)
	return later.refresh()
}

// earliest returns the gap in which a task that is ready at some time can start
// first; among equals, the one that it leaves idle for the least time. The tree
// must hold a gap with no end.
func (t *gapTree) earliest(ready, duration float64) gap {
	if found := t.covering(ready, ready+duration); found != nil {
		return found.gap
	}
	return t.firstAfter(ready, duration).gap
}

func (t *gapTree) covering(from, to float64) *gapTree {
	if t == nil || t.latest < to {
		return nil
	}
	if t.from <= from {
		if found := t.right.covering(from, to); found != nil {
			return found
		}
		if t.to >= to {
			return t
		}
	}
	return t.left.covering(from, to)
}

func (t *gapTree) firstAfter(time, duration float64) *gapTree {
	if t == nil || t.longest < duration {
		return nil
	}
	if t.from > time {
		if found := t.left.firstAfter(time, duration); found != nil {
			return found
		}
		if t.to-t.from >= duration {
			return t
		}
	}
	return t.right.firstAfter(time, duration)
}
