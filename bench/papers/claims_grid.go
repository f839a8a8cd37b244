package main

import (
	"math"

	"gonum.org/v1/gonum/stat"
)

func gridSection(t trials) section {
	return section{"grid", "Grid jobs", []claim{
		{text: "Under `matrix`, mean completion time grows as the job count to this power", paper: "almost 1", unit: ratio,
			target: between(0.9, 1.1), weaker: between(0.75, 1.25), ours: growthExponent(t, "matrix"), own: growthExponent(t, "search")},
	}, []string{"Under `round-robin`, which looks at nothing, the power is " + ratio.interval(growthExponent(t, "round-robin")) + ".\n"}}
}

// growthExponent is the slope of the mean completion time on the job count, in logarithms.
func growthExponent(t trials, policy string) values {
	const countKey = "inputs.jobs.generate.count"
	counts := t.levels(countKey)
	var byCount []values
	for _, jobs := range counts {
		byCount = append(byCount, t.where(countKey, jobs).of(policy, "mean_completion_s"))
	}
	return bySeed(func(x []float64) float64 {
		_, slope := stat.LinearRegression(logarithms(counts), logarithms(x), nil, false)
		return slope
	}, byCount...)
}

func logarithms(numbers []float64) []float64 {
	logs := make([]float64, len(numbers))
	for i, x := range numbers {
		logs[i] = math.Log(x)
	}
	return logs
}
