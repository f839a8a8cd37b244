package dag

import (
	"cmp"
	"slices"

	"github.com/wattflow/wattflow/internal/numeric/stats"
)

// meo and mes are the policies of Xue and Shao (2017). Both merge traditional's
// processors across DAGs, and then take the better of two uses of the slack left.
func meo(p *problem, k knobs) *network { return mergeBatches(p, k).meo() }
func mes(p *problem, k knobs) *network { return mergeBatches(p, k).mes() }

// merging is the merged schedule of each batch, at full speed.
type merging struct {
	split
	merged []*network
}

func mergeBatches(p *problem, k knobs) merging {
	m := merging{split: p.batches()}
	for _, part := range m.parts {
		m.merged = append(m.merged, traditional(part, k).merged(k.MergeNodes))
	}
	return m
}

func (m merging) meo() *network {
	return m.useSlack(false, func(n *network) *network { return n.withCopies().reduced() })
}

func (m merging) mes() *network { return m.useSlack(true, (*network).withCopies) }

// useSlack takes the better of slowing down and another use of the slack. Batches
// count on the whole deadline, so with much slack no merging at all may be better.
func (m merging) useSlack(between bool, other func(*network) *network) *network {
	joined := m.join(func(batch int) *network {
		return cheapest(m.merged[batch].slowed(between), other(m.merged[batch]))
	})
	return cheapest(joined, traditional(m.whole, knobs{}))
}

// merged returns the cheapest merging of the processors that it finds. A merged
// processor takes its runs in the order of the list, so the greedy merging tries
// several lists, and branch and bound goes on from the best.
func (n *network) merged(nodes int) *network {
	var list, best *network
	// The lists lie midway between the earliest and the latest starts, and near each.
	for _, share := range []float64{0.5, 0.85, 0.15} {
		ordered := n.reordered(share, n.deadline)
		for _, linkedFirst := range []bool{false, true} {
			if greedy := ordered.mergedGreedily(linkedFirst); best == nil || cheapest(best, greedy) != best {
				list, best = ordered, greedy
			}
		}
	}
	return cheapest(n, branchAndBound(list, best, nodes))
}

// mergedGreedily offers each processor, the busiest first, to those before it.
// Then it offers what is left to all, until nothing changes. With linkedFirst, it
// begins with the merges that save transfers, before others use up the room.
func (n *network) mergedGreedily(linkedFirst bool) *network {
	const maxPasses, linkedPasses = 5, 2
	m := merger{incrementalNetwork: newIncrementalNetwork(n, n.deadline), affinity: newAffinity(n.processors), offered: make([]bool, n.processors)}
	for pass, changed := 0, true; pass < maxPasses && changed; pass++ {
		changed, m.unlinked = false, maxUnlinked
		if linkedFirst && pass < linkedPasses {
			changed, m.unlinked = true, 0
		}
		for _, processor := range stats.Order(n.processors, func(i int32) float64 { return -m.loads[i] }) {
			if len(m.queues[processor]) > 0 && !m.exhausted() && m.offer(processor) {
				changed = true
			}
			m.offered[processor] = true
		}
	}
	return n.wire(m.runs)
}

type merger struct {
	*incrementalNetwork
	affinity *affinity
	offered  []bool
	unlinked int // how many processors with no transfer to save an offer goes to
	scratch  []int32
	options  []mergeOption
}

type mergeOption struct {
	processor  int32
	cost, load float64
}

// offer merges a processor into the one where it saves the most, and among those
// the fullest. It reports whether any could take it.
func (m *merger) offer(from int32) bool {
	const maxAttempts = 8
	queue := slices.Clone(m.queues[from])
	opens := m.head.time[queue[0]]
	m.affinity.count(m.network, queue...)
	m.scratch, m.options = m.targets(m.affinity, from, m.loads[from], m.unlinked, m.scratch), m.options[:0]
	for _, to := range m.scratch {
		if m.offered[to] && m.mayMerge(from, to) {
			growth := m.growth(to, opens, opens+m.spans[from])
			m.options = append(m.options, mergeOption{to, m.Power.IdleW*growth - m.Power.LinkW*m.affinity.seconds[to], m.loads[to]})
		}
	}
	slices.SortStableFunc(m.options, func(a, b mergeOption) int { return cmp.Or(cmp.Compare(a.cost, b.cost), cmp.Compare(b.load, a.load)) })
	return slices.ContainsFunc(m.options[:min(len(m.options), maxAttempts)], func(b mergeOption) bool {
		return m.attempt(from, func() bool {
			for _, v := range slices.Backward(queue) {
				m.move(v, b.processor)
			}
			return true
		})
	})
}

// mayMerge is a quick test of two queues against the present times of all other runs.
func (m *merger) mayMerge(from, to int32) bool {
	first, second, time := m.queues[from], m.queues[to], 0.0
	for len(first)+len(second) > 0 {
		if len(first) == 0 || len(second) > 0 && second[0] < first[0] {
			first, second = second, first
		}
		v := first[0]
		first = first[1:]
		head, tail := m.head.time[v], m.tail.time[v]
		m.effort--
		if m.affinity.linked[to] {
			head, tail = m.reachFromOutside(&m.head, v, from, to), m.reachFromOutside(&m.tail, v, from, to)
		}
		time = max(time, head) + m.durations[v]
		if !meets(time+tail, m.limit) {
			return false
		}
	}
	return true
}

// reachFromOutside is reach over the arcs from neither of two processors.
func (m *merger) reachFromOutside(c *longestPaths, v, one, other int32) float64 {
	time := 0.0
	for _, e := range c.before.of(v) {
		if processor := m.runs[e.node].Processor; processor != one && processor != other {
			time = max(time, m.past(c, e.node)+e.transfer)
		}
	}
	m.effort -= len(c.before.of(v))
	return time
}
