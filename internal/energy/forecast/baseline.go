package forecast

import "math"

// empiricalDays is how far back the empirical forecast looks.
const empiricalDays = 7

// SeasonalNaive foresees, for each time of day, the last value seen at that time.
func SeasonalNaive(t Target) Forecaster { return lastDays(t.season(), 1) }

// Empirical foresees, for each time of day, its distribution over the last seven days.
func Empirical(t Target) Forecaster { return lastDays(t.season(), empiricalDays) }

func lastDays(season, days int) Forecaster {
	return func(past []float64, steps int) ([]Distribution, error) {
		ahead := make([]Distribution, steps)
		for k := range ahead {
			ahead[k] = sameTime(past, len(past)+k, season, days)
		}
		return ahead, nil
	}
}

// Oracle foresees the truth and, where that is missing, what SeasonalNaive would from all that precedes it.
func Oracle(t Target) Forecaster {
	return func(past []float64, steps int) ([]Distribution, error) {
		ahead := make([]Distribution, steps)
		for k := range ahead {
			i := len(past) + k
			if y := at(t.Values, i); math.IsNaN(y) {
				ahead[k] = sameTime(t.Values[:min(i, len(t.Values))], i, t.season(), 1)
			} else {
				ahead[k] = certain(y)
			}
		}
		return ahead, nil
	}
}

// sameTime returns the distribution of the time of day of step i over the last days of past.
// If they are all missing it takes the latest day that is not, and failing that the nearest
// time of day that was seen.
func sameTime(past []float64, i, season, days int) Distribution {
	for len(past) > 0 {
		for distance := 0; distance <= season/2; distance++ {
			for _, near := range [...]int{i - distance, i + distance} {
				if values := column(past, near, season, days); len(values) > 0 {
					return summarize(values)
				}
			}
		}
		past = trimmed(past)
	}
	return certain(0)
}

// staleDays is how far back a time of day is worth more than its neighbours.
const staleDays = 21

// column returns what was observed at the time of day of step i on the last days of past, or
// else the latest value at that time, unless it is stale.
func column(past []float64, i, season, days int) []float64 {
	var values []float64
	j := latestAt(i, len(past), season)
	for age := 0; j >= 0 && (age < days || len(values) == 0 && age < staleDays); age++ {
		if !math.IsNaN(past[j]) {
			values = append(values, past[j])
		}
		j -= season
	}
	return values
}

// latestAt returns the last step before end that has the time of day of step i.
func latestAt(i, end, season int) int { return end - 1 - modulo(end-1-i, season) }

func modulo(i, n int) int { return (i%n + n) % n }
