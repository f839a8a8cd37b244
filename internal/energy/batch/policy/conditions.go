package policy

import (
	"math"
	"time"

	"github.com/wattflow/wattflow/internal/energy/batch"
	"github.com/wattflow/wattflow/internal/energy/site"
)

// errorLifetime is the time in which each forecast's present error falls to 1/e: a cloud passes
// sooner than a spell of wind. Prices are known.
var errorLifetime = map[site.Quantity]time.Duration{site.Solar: 2 * time.Hour, site.BaseLoad: 2 * time.Hour, site.Intensity: site.Day}

// carryError corrects the forecasts of a quantity, which are some time apart, by their present error.
func carryError(ahead []site.Conditions, q site.Quantity, miss float64, apart time.Duration) {
	if math.IsNaN(miss) || miss == 0 {
		return
	}
	decay := math.Exp(-float64(apart) / float64(errorLifetime[q]))
	for i := range ahead {
		if q != site.Solar || ahead[i][q] > 0 || i == 0 { // the night stays dark
			ahead[i][q] = max(0, ahead[i][q]+miss)
		}
		miss *= decay
	}
}

// dropUnweighted sets to zero what the objective does not depend on, so that a gap in it does no
// harm. It reports whether all the rest is known.
func dropUnweighted(s *site.Site, steps []site.Conditions) (known bool) {
	sum := 0.0
	for i := range steps {
		c := &steps[i]
		if s.Weights.Kg == 0 {
			c[site.Intensity] = 0
		}
		if s.Weights.Money == 0 {
			c[site.ImportPrice], c[site.ExportPrice] = 0, 0
		}
		for _, value := range c {
			sum += value
		}
	}
	return !math.IsNaN(sum) && !math.IsInf(sum, 0)
}

// isKnown reports whether there are forecasts, and a present value of all that matters.
func isKnown(s *site.Site, o *batch.Observation) bool {
	return o.Outlook != nil && dropUnweighted(s, []site.Conditions{o.Present})
}

// expect returns the forecasts of n steps, and whether they are all known.
func expect(s *site.Site, o *batch.Observation, n int) (ahead []site.Conditions, known bool) {
	ahead = o.Outlook.Expect(n)
	return ahead, len(ahead) == n && dropUnweighted(s, ahead)
}

// unitCost returns what a kWh adds to the objective, on average, as the jobs' load rises from
// one power to a higher one.
func unitCost(s *site.Site, c site.Conditions, from, to site.KW) float64 {
	idle := s.Load(c, 0)
	if site.KW(c[site.Solar]) <= idle+from || to <= from {
		return s.ImportCost(c)
	}
	hourly := func(jobs site.KW) float64 {
		f := s.Settle(c, idle+jobs, 0, 0)
		return s.ImportCost(c)*float64(f.Imported) - s.ExportValue(c)*float64(f.Exported)
	}
	return (hourly(to) - hourly(from)) / float64(to-from)
}

// interpolate reads a table between two of its entries, and carries its last slope on past its end.
func interpolate(table []float64, at float64) float64 {
	i := min(int(at), len(table)-2)
	return table[i] + (at-float64(i))*(table[i+1]-table[i])
}

// objectiveName is what an order's reason calls the objective.
func objectiveName(w site.Weights) string {
	switch {
	case w.Money == 0:
		return "carbon"
	case w.Kg == 0:
		return "cost"
	default:
		return "cost with carbon"
	}
}
