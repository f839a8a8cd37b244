package report

import (
	"iter"
	"math"
	"strings"
	"time"

	"github.com/wattflow/wattflow/internal/base/param"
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
