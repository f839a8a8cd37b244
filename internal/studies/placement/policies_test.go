package placement

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/wattflow/wattflow/internal/numeric/rng"
	"github.com/wattflow/wattflow/internal/study/studytest"
)

func TestWorkedExamples(t *testing.T) {
	for _, c := range []struct {
		policy string
		r      *round
		want   placement
	}{
		{"first-fit", paperRound(2, 0.09, 3, 2, 1, 1.5, 1), placement{[]int{0, 1, 0, 1, 1}, []float64{3, 2, 1, 1.5, 0.5}}},
		// A second host comes on past 1.2 CPUs, and a third past 2.4.
		{"lambda-rr", paperRound(9, 0.09, 1, 0.5, 0.5, 0.5, 0.5, 0.5, 0.5), placement{[]int{0, 0, 1, 0, 1, 2, 0}, []float64{1, 0.5, 0.5, 0.5, 0.5, 0.5, 0.5}}},
		// A quarter of the SLA costs 0.04; a second host costs 0.02 at the low price, and 0.12 at the high one.
		{"best-fit", paperRound(2, 0.09, 1.25, 3), placement{[]int{1, 0}, []float64{1.25, 3}}},
		{"best-fit", paperRound(2, 0.45, 1.25, 3), placement{[]int{0, 0}, []float64{1, 3}}},
	} {
		if _, got := play(t, c.policy, knobs{Lambda: 0.3}, c.r, 0); !slices.Equal(got.Hosts, c.want.Hosts) || !slices.Equal(got.Grants, c.want.Grants) {
			t.Errorf("%s gave %v, want %v", c.policy, got.placement, c.want)
		}
	}
}

func TestHeuristicsAreFeasibleAndWithinTheBound(t *testing.T) {
	for seed := range int64(400) {
		random := rng.New(seed, "round")
		r, minGrant := randomRound(random, 1+random.IntN(30), 12)
		if !r.memoryFits() {
			continue
		}
		if seed%10 == 0 {
			r.prices.Alpha, r.prices.VM = studytest.Pick(random, 0.0, 1000), studytest.Pick(random, 0, 0.17, 1e6)
		}
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			bound, profits := boundOf(r, 1), map[string]float64{}
			near(t, "the bound from another start", boundOf(r, len(r.guests)), bound, 1e-7*(1+r.prices.VM))
			s := knobs{Lambda: 0.3, Search: searchParams{Steps: 10, Headroom: true}}
			for _, name := range []string{"first-fit", "lambda-rr", "best-fit", "search"} {
				if profits[name], _ = play(t, name, s, r, minGrant); !(profits[name] <= bound) {
					t.Errorf("%s earns %v, above the bound %v", name, profits[name], bound)
				}
			}
			if minGrant == 0 && profits["search"] < profits["best-fit"]-0.002*r.prices.VM*float64(len(r.guests)) {
				t.Errorf("search earns %v, and its start %v", profits["search"], profits["best-fit"])
			}
			r.misses = []miss{{0.3, -2}, {0.6, 0.5}, {0.1, 4}}
			for vm := range r.guests {
				r.guests[vm].Error = random.Float64() / 3
			}
			play(t, "search", s, r, minGrant)
		})
	}
}

func TestEqualHostsAreRenamedToSaveMigrations(t *testing.T) {
	r := paperRound(4, 0.09, 1, 1, 1, 1)
	for vm, previous := range []int{2, 2, 0, -1} {
		r.guests[vm].previous = previous
	}
	want := []position{{host: 2}, {host: 2}, {host: 0}, {host: 1}}
	if got := r.keepHosts([]position{{host: 0}, {host: 0}, {host: 1}, {host: 2}}); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestNoPolicySeesTheFuture(t *testing.T) {
	const hours, count, changed = 30, 5, 20
	for _, columns := range []string{"cpu,unused", "cpu,requests_per_s"} {
		var runs [2]studytest.Trials
		for i := range runs {
			// From one hour on the needs differ, and from the next the requests too.
			load := hourlyTable(t, columns, hours, count, func(hour, vm int) string {
				need := 1 + 0.6*math.Sin(float64(hour*(vm+2))/5)
				return fmt.Sprint(need+oneIf(i == 1 && hour >= changed), ",", 50*need+9*math.Cos(float64(hour))+70*oneIf(i == 1 && hour > changed))
			})
			runs[i] = run(t, load, heuristics, "train_fraction: 0.4", "sweep: {params.predictor: [learned, last]}")
		}
		for i, trial := range runs[0] {
			const same = (changed - 12 + 1) * count
			a, b := trial.Tables["schedule"], runs[1][i].Tables["schedule"]
			if !slices.Equal(a["given_cpu"].Floats[:same], b["given_cpu"].Floats[:same]) || !slices.Equal(a["host"].Ints[:same], b["host"].Ints[:same]) {
				t.Errorf("%s at %v decided on the future", trial.Policy, trial.Point)
			}
			if slices.Equal(a["given_cpu"].Floats[same:][:count], b["given_cpu"].Floats[same:][:count]) {
				t.Errorf("%s at %v missed the change in the round after it", trial.Policy, trial.Point)
			}
		}
	}
}
