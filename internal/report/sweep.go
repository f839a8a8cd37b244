package report

import (
	"iter"
	"math"
	"strings"
	"time"

	"github.com/wattflow/wattflow/internal/param"
	"github.com/wattflow/wattflow/internal/stats"
	"github.com/wattflow/wattflow/internal/study"
)

// sweptKey is one key of the sweep. Points count like an odometer, the last key
// turning fastest, so that a key takes its next value every stride points.
type sweptKey struct {
	*column
	size, stride int
	duration     bool
}

// readKeys finds each key's size from where its first value comes round again.
func (c *comparison) readKeys() {
	c.keys = make([]sweptKey, len(c.Sweep))
	stride := 1
	for i := len(c.keys) - 1; i >= 0; i-- {
		key := sweptKey{column: c.summary.column(c.Sweep[i].Column), size: 1, stride: stride}
		key.duration = key.Type == study.TypeFloat && strings.HasSuffix(key.Name, "_s") && !strings.HasSuffix(c.Sweep[i].Key, "_s")
		for first := key.text(0); key.size*stride < c.points && key.text(c.row(key.size*stride, 0, 0)) != first; {
			key.size++
		}
		c.keys[i], stride = key, stride*key.size
	}
}

func (k sweptKey) numeric() bool { return k.Type == study.TypeFloat || k.Type == study.TypeInt }

// moved returns a point with this key at its i-th value.
func (k sweptKey) moved(point, i int) int { return point + (i-point/k.stride%k.size)*k.stride }

func (k sweptKey) label() string {
	if k.duration {
		return plain(strings.TrimSuffix(k.Name, "_s"))
	}
	return plain(k.Name)
}

// setting returns a key's value at a point, as a spec would write it.
func (c *comparison) setting(k sweptKey, point int) string {
	row := c.row(point, 0, 0)
	if k.duration {
		return param.FormatDuration(time.Duration(math.Round(k.number(row) * float64(time.Second))))
	}
	return shortened(k.text(row), 60)
}

// settings describes a point by every key but one, which may be -1.
func (c *comparison) settings(point, but int) string {
	var parts []string
	for i, key := range c.keys {
		if i != but {
			parts = append(parts, key.label()+" = "+c.setting(key, point))
		}
	}
	return strings.Join(parts, ", ")
}

// spaced yields at most some of the numbers below n, evenly spread from the first to the last.
func spaced(n, most int) iter.Seq[int] {
	return func(yield func(int) bool) {
		count := min(n, max(most, 1))
		for i := 0; i < count && yield(i*(n-1)/max(count-1, 1)); {
			i++
		}
	}
}

// survey is one pass over all the points.
type survey struct {
	points   int // those at which some policy has the ranking metric
	first    int // the first of them
	tested   bool
	policies []record
}

// record is how one policy did over the sweep.
type record struct {
	means []stats.Sample // of the headline metrics
	// These count points. best includes ties; better and worse are significant differences from the baseline.
	best, alone, tested, better, worse int
	// reverse is the baseline's change from this policy.
	change, reverse, gap stats.Sample
	changes              extent
	// top and bottom are the points with its best and worst mean, which are scores' ends.
	top, bottom int
	scores      extent
}

func (c *comparison) takeSurvey() survey {
	s := survey{policies: make([]record, len(c.Policies))}
	for p := range s.policies {
		s.policies[p].means = make([]stats.Sample, len(c.headline))
	}
	var all []standing
	for point := range c.points {
		all = c.standings(point, all)
		winners := 0
		for _, one := range all {
			if s.tested = s.tested || !math.IsNaN(one.pHolm); one.best {
				winners++
			}
		}
		if winners == 0 && s.points == 0 {
			s.first = (point + 1) % c.points
		}
		s.points += min(winners, 1)
		for p, one := range all {
			s.policies[p].add(c, point, one, winners)
		}
	}
	return s
}

func (r *record) add(c *comparison, point int, s standing, winners int) {
	for i, m := range c.headline {
		r.means[i].Add(s.means[m])
	}
	r.change.Add(s.change)
	r.reverse.Add(share(-s.diff, s.means[c.headline[0]]))
	r.changes.add(s.change)
	r.gap.Add(s.gap)
	if s.best {
		if r.best++; winners == 1 {
			r.alone++
		}
	}
	if !math.IsNaN(s.pHolm) {
		r.tested++
	}
	sign := direction(c.ranking())
	if s.pHolm < significance && sign*s.diff > 0 {
		r.better++
	} else if s.pHolm < significance {
		r.worse++
	}
	score, before := sign*s.means[c.headline[0]], r.scores
	r.scores.add(score)
	if score == r.scores.high && (!before.known || score > before.high) {
		r.top = point
	}
	if score == r.scores.low && (!before.known || score < before.low) {
		r.bottom = point
	}
}

// extent is the range of some numbers. Its zero value holds none.
type extent struct {
	low, high float64
	known     bool
}

// add takes numbers, and leaves out those that are not finite.
func (e *extent) add(values ...float64) {
	for _, x := range values {
		switch {
		case math.IsNaN(x) || math.IsInf(x, 0):
		case e.known:
			e.low, e.high = min(e.low, x), max(e.high, x)
		default:
			*e = extent{x, x, true}
		}
	}
}
