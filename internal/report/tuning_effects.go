package report

import (
	"math"
	"slices"

	"github.com/wattflow/wattflow/internal/numeric/kriging"
)

// plottedKey is a tuned key along an axis.
type plottedKey struct {
	axis axis
	// xs has each point's place, and grid the places at which the key's effect is drawn.
	xs, grid []float64
	span     extent // of the numbers
	log      bool
}

func (k plottedKey) at(share float64) float64 {
	if k.log {
		return k.span.low * math.Pow(k.span.high/k.span.low, share)
	}
	return k.span.low + share*(k.span.high-k.span.low)
}

// inputs returns what a model is given for a place: its share of the span, or a name as one-hot.
func (k plottedKey) inputs(x float64) []float64 {
	switch {
	case k.axis.names != nil:
		hot := make([]float64, len(k.axis.names))
		hot[int(x)] = 1
		return hot
	case k.span.low == k.span.high:
		return []float64{0}
	case k.log:
		return []float64{math.Log(x/k.span.low) / math.Log(k.span.high/k.span.low)}
	}
	return []float64{(x - k.span.low) / (k.span.high - k.span.low)}
}

// meanEffects returns the objective's partial dependence on each key (Friedman, Annals of Statistics
// 29, 2001) along its grid, under a Kriging model. It is nil if the points give no model.
func meanEffects(keys []plottedKey, objectives []float64) [][]float64 {
	// These keep the page quick to build.
	const mostFitted, mostAveraged = 120, 30
	var rows []int
	for row, objective := range objectives {
		if !math.IsNaN(objective) {
			rows = append(rows, row)
		}
	}
	// siteAt returns a row's site with one key, unless that is -1, moved to x.
	siteAt := func(row, moved int, x float64) (site []float64) {
		for k, key := range keys {
			if k == moved {
				site = append(site, key.inputs(x)...)
			} else {
				site = append(site, key.inputs(key.xs[row])...)
			}
		}
		return site
	}
	var sites [][]float64
	var values []float64
	for i := range spaced(len(rows), mostFitted) {
		sites, values = append(sites, siteAt(rows[i], -1, 0)), append(values, objectives[rows[i]])
	}
	model, err := kriging.FitRough(sites, values)
	if err != nil {
		return nil
	}
	effects, averaged := make([][]float64, len(keys)), slices.Collect(spaced(len(rows), mostAveraged))
	for k, key := range keys {
		for _, x := range key.grid {
			mean := 0.0
			for _, i := range averaged {
				mean += model.Predict(siteAt(rows[i], k, x), nil) / float64(len(averaged))
			}
			// A model may overshoot, and the picture ends where the points do.
			effects[k] = append(effects[k], min(max(mean, slices.Min(values)), slices.Max(values)))
		}
	}
	return effects
}
