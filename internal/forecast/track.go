package forecast

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/wattflow/wattflow/internal/deepar"
)

// track is a series as the network reads it, which may leave steps out.
type track struct {
	lags []int
	// width is the number of features of a step.
	width int
	// steps has each entry's step in the series.
	steps    []int
	values   []float32
	features []float32
	// mirror, if any, is another track that serves for every other window in training.
	mirror *track
	// scale gives a window's scale from its context. Nil means 1.
	scale func(context []float32) float32
}

// find returns the first entry at or after a step of the series.
func (t *track) find(step int) int {
	i, _ := slices.BinarySearch(t.steps, step)
	return i
}

// window returns the entries from a step up to another. Its scale is that of those before origin.
func (t *track) window(from, origin, to int) deepar.Window {
	first, last := t.find(from), t.find(to)
	w := deepar.Window{Past: t.values[:first], Target: t.values[first:last], Features: t.features[first*t.width : last*t.width]}
	if t.scale != nil {
		w.Scale = t.scale(t.values[first:t.find(origin)])
	}
	return w
}

// The held-out days are every fifth, so that they share the seasons of the training days, and
// the latest day is never one of them.
const (
	heldOutEvery = 5
	maxHeldOut   = 100
)

// course is the training periods of all the series, cut into windows.
type course struct {
	tracks           []*track
	context, horizon int
	// weights has, for each track, 0 for a held-out entry and 1 for the others.
	weights [][]float32
	// origins lists the observed entries that are not held out.
	origins    []entry
	validation []deepar.Window
}

type entry struct{ track, index int32 }

// add adds the track of a training period that has length steps.
func (c *course) add(t *track, length, season int, holdOut bool) {
	weights := slices.Repeat([]float32{1}, len(t.values))
	for end := length - season; holdOut && end >= 2*season; end -= heldOutEvery * season {
		from := end - season
		w := t.window(from-c.context, from, end)
		held := weights[t.find(from):t.find(end)]
		w.Weight = append(make([]float32, len(w.Target)-len(held)), held...)
		if slices.ContainsFunc(w.Target[len(w.Target)-len(held):], isObserved) {
			c.validation = append(c.validation, w)
			clear(held)
		}
	}
	for i, y := range t.values {
		if isObserved(y) && weights[i] > 0 {
			c.origins = append(c.origins, entry{int32(len(c.tracks)), int32(i)})
		}
	}
	c.tracks, c.weights = append(c.tracks, t), append(c.weights, weights)
}

// thin keeps an evenly spread part of the validation windows, so that a check stays cheap.
func (c *course) thin() {
	if all := c.validation; len(all) > maxHeldOut {
		c.validation = make([]deepar.Window, maxHeldOut)
		for i := range c.validation {
			c.validation[i] = all[i*len(all)/maxHeldOut]
		}
	}
}

// draw fills a batch with windows, each of which has an entry to learn from.
func (c *course) draw(batch []deepar.Window, random *rand.Rand) {
	for i := range batch {
		e := c.origins[random.IntN(len(c.origins))]
		t := c.tracks[e.track]
		if t.mirror != nil && i%2 == 1 { t = t.mirror }
		origin := t.steps[e.index]
		batch[i] = t.window(origin-c.context, origin, origin+c.horizon)
		batch[i].Weight = c.weights[e.track][len(batch[i].Past):][:len(batch[i].Target)]
	}
}

func isObserved(y float32) bool { return !math.IsNaN(float64(y)) }
