package dag

import (
	"cmp"
	"slices"
)

// affinity sums the transfer times between some runs and each processor.
type affinity struct {
	seconds    []float64
	linked     []bool
	processors []int32 // those that exchange data with the runs
}

func newAffinity(processors int) *affinity {
	return &affinity{seconds: make([]float64, processors), linked: make([]bool, processors)}
}

func (t *affinity) count(n *network, runs ...int32) {
	for _, processor := range t.processors {
		t.seconds[processor], t.linked[processor] = 0, false
	}
	t.processors = t.processors[:0]
	for _, v := range runs {
		for _, arcs := range [...][]arc{n.feeds.of(v), n.fed.of(v)} {
			for _, e := range arcs {
				processor := n.runs[e.node].Processor
				t.seconds[processor] += e.transfer
				if !t.linked[processor] {
					t.linked[processor] = true
					t.processors = append(t.processors, processor)
				}
			}
		}
	}
}

// A move looks at only so many processors with transfers to save, and so many without.
// More could find a better move, and take longer.
const (
	maxLinked   = 16
	maxUnlinked = 256
)

// targets returns the processors in use, other than one, that have room for a
// load: those with the most transfers to it, and then some of the rest.
func (b *incrementalNetwork) targets(t *affinity, from int32, load float64, unlinked int, into []int32) []int32 {
	open := func(to int32) bool { return to != from && meets(b.loads[to]+load, b.limit) }
	into = into[:0]
	for _, to := range t.processors {
		if open(to) {
			into = append(into, to)
		}
	}
	if len(into) > maxLinked {
		slices.SortStableFunc(into, func(x, y int32) int { return cmp.Compare(t.seconds[y], t.seconds[x]) })
		into = into[:maxLinked]
	}
	at, _ := slices.BinarySearch(b.used, from)
	for _, stretch := range [...][]int32{b.used[:at], b.used[at:]} {
		for i := len(stretch) - 1; i >= 0 && unlinked > 0; i-- {
			b.effort--
			if !t.linked[stretch[i]] && open(stretch[i]) {
				into, unlinked = append(into, stretch[i]), unlinked-1
			}
		}
	}
	return into
}
