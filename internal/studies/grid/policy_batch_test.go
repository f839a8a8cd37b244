package grid

import (
	"slices"
	"testing"

	griddata "github.com/wattflow/wattflow/datasets/grid"
)

// textbook commits the most urgent job, after working out every completion anew.
func textbook(urgency func(best, second float64) float64) mapper {
	return func(b *mapping, jobs []*job, _ int) {
		for jobs = slices.Clone(jobs); len(jobs) > 0; {
			winner, to, most := 0, 0, -never
			for i, j := range jobs {
				var ends []float64
				for _, l := range b.machines {
					ends = append(ends, l.readyS+j.runOn(&l.resource))
				}
				sorted := append(slices.Sorted(slices.Values(ends)), never)
				if u := urgency(sorted[0], sorted[1]); u > most {
					winner, to, most = i, slices.Index(ends, sorted[0]), u
				}
			}
			b.assign(jobs[winner], to)
			jobs = slices.Delete(jobs, winner, winner+1)
		}
	}
}

func TestBatchRulesMatchTheTextbook(t *testing.T) {
	rules := map[string]mapper{
		"min-min":   textbook(func(best, _ float64) float64 { return -best }),
		"max-min":   textbook(func(best, _ float64) float64 { return best }),
		"sufferage": textbook(func(best, second float64) float64 { return second - best }),
	}
	for seed := range uint64(200) {
		in := randomInstance(seed, 30, seed%2 == 1)
		for name, rule := range rules {
			if !slices.Equal(run(t, in, failureModel{}, name, defaults), runPolicy(t, in, failureModel{}, batched(t.Context(), defaults, rule))) {
				t.Fatalf("seed %d: %s differs from the textbook", seed, name)
			}
		}
	}
}

func TestBatchRulesMapWhatIsWaitingAgain(t *testing.T) {
	in := fromTables(jobsAt(0, 2, 0, 5, 0, 6, 1, 1), []griddata.Resource{griddata.NewResource("", 1)}, false)
	for _, c := range []struct {
		policy string
		effort int
		order  []int32
	}{{"min-min", 10000, []int32{0, 3, 1, 2}}, {"min-min", 0, []int32{0, 1, 2, 3}}, {"max-min", 10000, []int32{2, 1, 0, 3}}, {"mct", 0, []int32{0, 1, 2, 3}}} {
		var order []int32
		for _, a := range run(t, in, failureModel{}, c.policy, knobs{Batch: batchParams{RemapEffort: c.effort}}) {
			order = append(order, a.Job)
		}
		if !slices.Equal(order, c.order) {
			t.Errorf("%+v: the order is %v", c, order)
		}
	}
}
