package grid

import (
	"slices"
	"testing"
)

// BenchmarkBraun does all twelve, with the default steps.
func TestSearchComesNearTheBestKnownMakespan(t *testing.T) {
	b, k := braunMatrices(t)[0], defaults
	k.Search.Steps = new(5_000_000)
	if got := judged(t, b.in, failureModel{}, run(t, b.in, failureModel{}, "search", k)).MakespanS; got > 1.01*b.makespans["best-known"] {
		t.Errorf("makespan %.0f, and the best known is %.0f", got, b.makespans["best-known"])
	}
}

// optimum tries every assignment of a batch, with the shortest job first on each resource.
func optimum(in *instance) (makespan, meanCompletion float64) {
	makespan, meanCompletion = never, never
	jobs, _ := in.servable()
	runs := make([][]float64, len(in.resources))
	var place func(next int)
	place = func(next int) {
		if next == len(jobs) {
			var last, total float64
			for _, machine := range runs {
				end := 0.0
				for _, run := range slices.Sorted(slices.Values(machine)) {
					end += run
					last, total = max(last, end), total+end
				}
			}
			makespan, meanCompletion = min(makespan, last), min(meanCompletion, total/float64(len(jobs)))
			return
		}
		for r := range runs {
			if run := jobs[next].runOn(&in.resources[r]); run < never {
				runs[r] = append(runs[r], run)
				place(next + 1)
				runs[r] = runs[r][:len(runs[r])-1]
			}
		}
	}
	place(0)
	return makespan, meanCompletion
}

func TestSearchBeatsMinMinAndMostlyFindsSmallOptima(t *testing.T) {
	const instances = 200
	var missed, greedyMissed int
	for seed := range uint64(instances) {
		in, byMean := randomInstance(seed, 7, false), defaults
		byMean.Search.Objective = "mean_completion"
		bestMakespan, bestMean := optimum(in)
		greedy := judged(t, in, failureModel{}, run(t, in, failureModel{}, "min-min", defaults))
		makespan := judged(t, in, failureModel{}, run(t, in, failureModel{}, "search", defaults)).MakespanS
		mean := judged(t, in, failureModel{}, run(t, in, failureModel{}, "search", byMean)).MeanCompletionS
		if makespan > greedy.MakespanS || mean > greedy.MeanCompletionS || greedy.MakespanBoundS > bestMakespan {
			t.Fatalf("seed %d: search gives %g and %g, the optimum is %g, and min-min gives %+v", seed, makespan, mean, bestMakespan, greedy)
		}
		missed += count(makespan > bestMakespan) + count(mean > bestMean)
		greedyMissed += count(greedy.MakespanS > bestMakespan) + count(greedy.MeanCompletionS > bestMean)
	}
	if missed*4 > greedyMissed {
		t.Errorf("search missed %d optima, and min-min %d", missed, greedyMissed)
	}
}
