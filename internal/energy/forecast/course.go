package forecast

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/wattflow/wattflow/internal/numeric/deepar"
)

// The held-out days are every fifth, so that they share the seasons of the training days.
// Neither the latest day nor the first is ever one of them.
const (
	heldOutEvery = 5
	maxHeldOut   = 100
)

// A course takes at most maxDays in all, which bounds its time and memory, but at least minDays of each series.
const (
	maxDays = 20000
	minDays = 30
)

// course is the training periods of all the series, cut into windows.
type course struct {
	lags []int
	// features is the number of features of a step.
	features int
	holdOut  bool
	// days is how many of each series' latest days are taken.
	days int
	// lessons draw a window each. There is one for each day that has something to learn from.
	lessons []func(*rand.Rand) deepar.Window
	// heldOut has a window for each held-out day: its context, which has no weight, and then the day.
	heldOut []deepar.Window
}

// eachDay visits the days of a training period, as ranges of steps. The first may be short.
func (c *course) eachDay(length, season int, visit func(from, to int, held bool)) {
	for age := min((length-1)/season, c.days-1); age >= 0; age-- {
		to := length - age*season
		visit(max(0, to-season), to, c.holdOut && age%heldOutEvery == 1 && to >= 2*season)
	}
}

// thin keeps an evenly spread part of the held-out days, so that scoring them stays cheap.
func (c *course) thin() {
	if all := c.heldOut; len(all) > maxHeldOut {
		c.heldOut = make([]deepar.Window, maxHeldOut)
		for i := range c.heldOut {
			c.heldOut[i] = all[i*len(all)/maxHeldOut]
		}
	}
}

func (c *course) draw(batch []deepar.Window, random *rand.Rand) {
	for i := range batch {
		batch[i] = c.lessons[random.IntN(len(c.lessons))](random)
	}
}

// afterContext returns the weights of a window whose first steps only set the scene.
func afterContext(context, steps int) []float32 {
	return append(make([]float32, context), slices.Repeat([]float32{1}, steps-context)...)
}

func isObserved(y float32) bool { return !math.IsNaN(float64(y)) }
