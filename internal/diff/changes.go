package diff

import (
	"math"

	"github.com/wattflow/wattflow/internal/numeric/stats"
	"github.com/wattflow/wattflow/internal/study"
)

// Change is how one policy's metric moved from A to B, at one point of the sweep.
type Change struct {
	Point  map[string]string `json:"point"`
	Policy string            `json:"policy"`
	Metric string            `json:"metric"`
	// Pairs counts the replicates on which both sides gave a value. A and B are means over those.
	Pairs int     `json:"pairs"`
	A     float64 `json:"a"`
	B     float64 `json:"b"`
	// Diff is B less A, and Low and High are its 95% interval, which one pair does not give.
	Diff float64  `json:"diff"`
	Low  *float64 `json:"diff_ci_low"`
	High *float64 `json:"diff_ci_high"`
	// Changed is false if every pair is equal, to within rounding.
	Changed bool `json:"changed"`
	// Better is the metric's good direction: higher, lower or none.
	Better string `json:"better,omitempty"`
}

// groups gathers the pairs by sweep point and policy, in the order of their first pair.
type groups struct {
	pairsAreReplicates bool
	inOrder            []*group
	byID               map[string]*group
}

type group struct {
	point  []string
	policy string
	// Unless each pair is a replicate, the pairs of one replicate count once, as their mean.
	pooled     bool
	positions  map[string]int
	replicates [][]pairs // by position, then metric
}

// pairs holds the values of one metric.
type pairs struct {
	a, b, diff stats.Sample
	changed    bool
}

func (p *pairs) add(a, b float64) {
	if diff := b - a; !math.IsNaN(diff) && !math.IsInf(diff, 0) {
		p.a.Add(a)
		p.b.Add(b)
		p.diff.Add(diff)
		p.changed = p.changed || !stats.Tied(a, b)
	}
}

func (g *groups) of(point []string, policy string) *group {
	id := identity(point, policy)
	if g.byID[id] == nil {
		g.byID[id] = &group{point: point, policy: policy, pooled: !g.pairsAreReplicates, positions: map[string]int{}}
		g.inOrder = append(g.inOrder, g.byID[id])
	}
	return g.byID[id]
}

func (g *group) add(replicate string, a, b []float64) {
	if !g.pooled {
		replicate = ""
	}
	at, known := g.positions[replicate]
	if !known {
		at = len(g.replicates)
		g.positions[replicate], g.replicates = at, append(g.replicates, make([]pairs, len(a)))
	}
	for m := range a {
		g.replicates[at][m].add(a[m], b[m])
	}
}

func (g *group) total(metric int) (total pairs) {
	if !g.pooled {
		return g.replicates[0][metric]
	}
	for _, replicate := range g.replicates {
		total.add(replicate[metric].a.Mean(), replicate[metric].b.Mean())
		total.changed = total.changed || replicate[metric].changed
	}
	return total
}

// changes goes metric by metric, so that the headline metrics come first.
func (g *groups) changes(swept []string, metrics []study.Column) (changes []Change) {
	points := make([]map[string]string, len(g.inOrder))
	for i, group := range g.inOrder {
		points[i] = map[string]string{}
		for k, key := range swept {
			points[i][key] = group.point[k]
		}
	}
	for m, metric := range metrics {
		for i, group := range g.inOrder {
			total := group.total(m)
			if total.diff.N == 0 {
				continue
			}
			change := Change{
				Point: points[i], Policy: group.policy, Metric: metric.Name, Better: metric.Better,
				Pairs: total.diff.N, A: total.a.Mean(), B: total.b.Mean(), Diff: total.diff.Mean(), Changed: total.changed,
			}
			if low, high := total.diff.Interval(); !math.IsNaN(low) {
				change.Low, change.High = &low, &high
			}
			changes = append(changes, change)
		}
	}
	return changes
}
