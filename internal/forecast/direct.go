package forecast

import (
	"math"
	"slices"

	"github.com/wattflow/wattflow/internal/deepar"
)

// direct is the paper's encoder: the network reads the series itself, divided by the mean size
// of each window's context.
type direct struct {
	known
	track
	// darkNights holds at zero each time of day that has been zero of late.
	darkNights bool
}

// minScale, as a share of the training period's mean size, keeps a dark context from
// magnifying the day that follows it.
const minScale = 0.1

func newDirect(t Target, k known, darkNights bool) *direct {
	season := t.season()
	lags := []int{1, 2, max(1, season-1), season, season + 1, 2 * season}
	slices.Sort(lags)
	d := &direct{known: k, darkNights: darkNights}
	d.track = track{lags: slices.Compact(lags), width: len(k.appendTo(nil, 0))}
	d.extend(t.Training())
	usual := meanSize(d.values)
	d.scale = func(context []float32) float32 {
		if size := meanSize(context); size > 0 {
			return max(size, minScale*usual)
		}
		return usual
	}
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
	for i := len(d.steps); i < len(past); i++ {
		d.steps, d.values = append(d.steps, i), append(d.values, float32(past[i]))
		d.features = d.appendTo(d.features, i)
	}
}

func (d *direct) lesson() *track {
	if isConstant(d.Training()) {
		return &track{lags: d.lags, width: d.width}
	}
	return &d.track
}

func isConstant(values []float64) bool {
	values = observed(values)
	return !slices.ContainsFunc(values, func(y float64) bool { return y != values[0] })
}

func (d *direct) forecaster(s *sampler) Forecaster {
	return func(past []float64, steps int) ([]Distribution, error) {
		if s.network == nil || isConstant(past) {
			return Empirical(d.Target)(past, steps)
		}
		d.extend(past)
		now := len(past)
		request := deepar.Request{Context: d.window(now-d.Steps(s.recipe.Context), now, now), Horizon: steps}
		for i := now; i < now+steps; i++ {
			request.Features = d.appendTo(request.Features, i)
			forced := math.NaN()
			if d.darkNights && slices.Equal(sameTime(past, i, d.season(), envelopeDays).Knots, []float64{0}) {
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
