package forecast

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/wattflow/wattflow/internal/numeric/deepar"
)

// direct is the paper's encoder: the network reads the series itself, divided by the mean size
// of each window's context.
type direct struct {
	known
	recipe Recipe
	// usual is the mean size of a value in the training period.
	usual float32
	// values and features are those of the steps seen so far.
	values, features []float32
}

// minScale, as a share of the usual size, keeps a dark context from magnifying the day that follows it.
const minScale = 0.1

func newDirect(k known, r Recipe) *direct {
	d := &direct{known: k, recipe: r}
	d.extend(k.Training())
	d.usual = meanSize(d.values)
	return d
}

// meanSize returns the mean absolute value of what was observed, or 0.
func meanSize(values []float32) float32 {
	var sum, count float64
	for _, y := range values {
		if isObserved(y) {
			sum += math.Abs(float64(y))
			count++
		}
	}
	return float32(sum / max(count, 1))
}

func (d *direct) extend(past []float64) {
	for i := len(d.values); i < len(past); i++ {
		d.values, d.features = append(d.values, float32(past[i])), d.appendTo(d.features, i)
	}
}

// window returns the context before an origin and the steps from there up to another.
func (d *direct) window(origin, to int) deepar.Window {
	from, width := max(0, origin-d.Steps(d.recipe.Context)), len(d.features)/len(d.values)
	w := deepar.Window{Past: d.values[:from], Target: d.values[from:to], Features: d.features[from*width : to*width], Scale: d.usual}
	if d.archive != nil {
		weather := d.outlook(origin, to-origin)
		w.Features = nil
		for i := from; i < to; i++ {
			w.Features = weather.appendWeather(append(w.Features, d.features[i*width:][:width]...), i)
		}
	}
	if size := meanSize(d.values[from:origin]); size > 0 {
		w.Scale = max(size, minScale*d.usual)
	}
	return w
}

func (d *direct) teach(c *course) {
	season, length, horizon := d.season(), len(d.values), d.Steps(d.recipe.Horizon)
	c.lags = slices.Compact(slices.Sorted(slices.Values([]int{1, 2, max(1, season-1), season, season + 1, 2 * season})))
	c.features = len(d.features)/length + len(d.weatherSpread)
	weights := slices.Repeat([]float32{1}, length)
	c.eachDay(length, season, func(from, to int, held bool) {
		var origins []int
		for i := from; i < to; i++ {
			if isObserved(d.values[i]) {
				origins = append(origins, i)
			}
		}
		switch {
		case len(origins) == 0:
		case held:
			clear(weights[from:to])
			w := d.window(from, to)
			w.Weight = afterContext(from-len(w.Past), len(w.Target))
			c.heldOut = append(c.heldOut, w)
		default:
			c.lessons = append(c.lessons, func(random *rand.Rand) deepar.Window {
				origin := origins[random.IntN(len(origins))]
				w := d.window(origin, min(origin+horizon, length))
				w.Weight = weights[len(w.Past):][:len(w.Target)]
				return w
			})
		}
	})
}

func (d *direct) forecaster(s *sampler) Forecaster {
	return func(past []float64, steps int) ([]Distribution, error) {
		if s.network == nil || isConstant(past) {
			return Empirical(d.Target)(past, steps)
		}
		d.extend(past)
		now := len(past)
		request := deepar.Request{Context: d.window(now, now), Horizon: steps}
		weather := d.outlook(now, steps)
		for i := now; i < now+steps; i++ {
			request.Features = weather.appendWeather(d.appendTo(request.Features, i), i)
			// Ours, when it draws counts, still knows that the nights are dark.
			forced := math.NaN()
			if !d.recipe.Paper && slices.Equal(sameTime(past, i, d.season(), envelopeDays).Knots, []float64{0}) {
				forced = 0
			}
			request.Forced = append(request.Forced, float32(forced))
		}
		draws, err := s.draw(request, d.Time(now))
		ahead := make([]Distribution, len(draws))
		for k := range draws {
			ahead[k] = summarize(draws[k])
		}
		return ahead, err
	}
}
