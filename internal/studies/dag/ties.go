package dag

import (
	"cmp"
	"slices"
)

// ties sums the transfer times between some runs and each processor.
type ties struct {
	seconds    []float64
	tied       []bool
	processors []int32 // those that are tied
}

func newTies(processors int) *ties {
	return &ties{seconds: make([]float64, processors), tied: make([]bool, processors)}
}

func (t *ties) count(n *network, runs ...int32) {
	for _, processor := range t.processors {
		t.seconds[processor], t.tied[processor] = 0, false
	}
	t.processors = t.processors[:0]
	for _, v := range runs {
		for _, arcs := range [...][]arc{n.feeds.of(v), n.fed.of(v)} {
			for _, e := range arcs {
				processor := n.runs[e.node].Processor
				if t.seconds[processor] += e.transfer; !t.tied[processor] {
					t.tied[processor], t.processors = true, append(t.processors, processor)
				}
			}
		}
	}
}

// Among many processors, a move looks at only so many.
const (
	maxTied   = 16
	maxUntied = 256
)

// targets returns the processors in use, other than one, that have room for a
// load: those tied to it most closely, and then some of the rest.
func (b *board) targets(t *ties, from int32, load float64, untied int, into []int32) []int32 {
	open := func(to int32) bool { return to != from && meets(b.loads[to]+load, b.limit) }
	into = into[:0]
	for _, to := range t.processors {
		if open(to) {
			into = append(into, to)
		}
	}
	if len(into) > maxTied {
		slices.SortStableFunc(into, func(x, y int32) int { return cmp.Compare(t.seconds[y], t.seconds[x]) })
		into = into[:maxTied]
	}
	at, _ := slices.BinarySearch(b.used, from)
	for _, stretch := range [...][]int32{b.used[:at], b.used[at:]} {
		for i := len(stretch) - 1; i >= 0 && untied > 0; i-- {
			if b.effort--; !t.tied[stretch[i]] && open(stretch[i]) {
				into, untied = append(into, stretch[i]), untied-1
			}
		}
	}
	return into
}
