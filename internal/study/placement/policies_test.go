package placement

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/wattflow/wattflow/internal/rng"
	"github.com/wattflow/wattflow/internal/testenv"
)

func paperRound(hosts int, energyPrice float64, needs ...float64) *round {
	r := &round{start: monday, hours: 1, fleet: new(fleet), prices: prices{VM: 0.17, Energy: energyPrice, Alpha: 1}}
	r.fleet.add(&group{count: hosts, cpus: 4, memory: math.Inf(1), baseW: 252, cpuW: 16.4})
	for vm, need := range needs {
		r.guests = append(r.guests, guest{prediction: prediction{Need: need, Response: trueResponse}, name: fmt.Sprint("vm", vm), previous: -1})
	}
	return r
}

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
		if _, got := play(t, c.policy, settings{Lambda: 0.3}, c.r, 0); !slices.Equal(got.Hosts, c.want.Hosts) || !slices.Equal(got.Grants, c.want.Grants) {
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
			r.prices.Alpha, r.prices.VM = pick(random, 0.0, 1000), pick(random, 0, 0.17, 1e6)
		}
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			bound, profits := boundOf(r, 1), map[string]float64{}
			near(t, "the bound from another start", boundOf(r, len(r.guests)), bound, 1e-7*(1+r.prices.VM))
			s := settings{Lambda: 0.3, Search: searchParams{Steps: 10, Headroom: true}}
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

// bruteForce tries every host for every VM, and every grant in hundredths of a
// CPU. It returns −∞ if the floors cannot all be granted.
func bruteForce(r *round) float64 {
	sets := 1 << len(r.guests)
	// earned[set][load] is the most that a set of VMs pays for so many hundredths.
	earned := make([][]float64, sets)
	for set := range sets {
		earned[set] = slices.Repeat([]float64{math.Inf(-1)}, int(100*r.fleet.largest)+1)
	}
	earned[0][0] = 0
	for vm, v := range r.guests {
		for grant := int(math.Round(100 * v.floor)); grant <= int(math.Round(100*v.Need)); grant++ {
			sla := 1.0
			if v.Need > 0 {
				sla = min(1, max(0, 1-r.prices.Alpha*(100*v.Need/float64(grant)-1)))
			}
			for set := range 1 << vm {
				for with, load := earned[set|1<<vm], grant; load < len(with); load++ {
					with[load] = max(with[load], earned[set][load-grant]+r.prices.VM*sla)
				}
			}
		}
	}
	best := slices.Repeat([]float64{math.Inf(-1)}, sets)
	best[0] = 0
	for host := range r.fleet.hosts {
		before := slices.Clone(best)
		for set := 1; set < sets; set++ {
			profit := bestOnHost(r, host, set, earned[set])
			for others := range sets {
				if others&set == 0 {
					best[others|set] = max(best[others|set], before[others]+profit)
				}
			}
		}
	}
	return best[sets-1]
}

func bestOnHost(r *round, host, set int, earned []float64) float64 {
	g, memory, moves, best := r.fleet.hosts[host], 0.0, 0.0, math.Inf(-1)
	for vm, v := range r.guests {
		if set&(1<<vm) != 0 {
			memory, moves = memory+v.memory, moves+oneIf(v.previous >= 0 && v.previous != host)
		}
	}
	for load := 0; load <= int(100*g.cpus) && memory <= g.memory; load++ {
		best = max(best, earned[load]-r.prices.Energy*g.watts(float64(load)/100)/1000)
	}
	return best - moves*r.prices.Migration
}

func TestMILPEqualsBruteForce(t *testing.T) {
	for _, solver := range []string{"highs", "cbc"} {
		t.Run(solver, func(t *testing.T) {
			testenv.Program(t, solver)
			// With no steps of search, the optimum is the solver's own work.
			s, improved := settings{Solver: solver, MILP: milpParams{Nodes: 10000, Segments: 32}}, 0
			for seed := range int64(40) {
				r, minGrant := randomRound(rng.New(seed, "tiny"), 5, 3)
				if !r.memoryFits() {
					continue
				}
				got, d := play(t, "milp", s, r, minGrant)
				start, _ := play(t, "search", s, r, minGrant)
				want := bruteForce(r)
				if math.IsInf(want, -1) {
					continue
				}
				near(t, fmt.Sprint("the profit of seed ", seed), got, want, 1e-4)
				near(t, fmt.Sprint("the gap of seed ", seed), d.gaps[0], 0, 1e-6)
				if bound := boundOf(r, 1); want > bound {
					t.Errorf("seed %d: the optimum %v is above the bound %v", seed, want, bound)
				}
				if got > start+1e-3 {
					improved++
				}
			}
			if improved < 3 {
				t.Errorf("the solver improved on only %d starts, so the test shows little", improved)
			}
		})
	}
}

func TestEqualHostsAreRenamedToSaveMigrations(t *testing.T) {
	r := paperRound(4, 0.09, 1, 1, 1, 1)
	for vm, previous := range []int{2, 2, 0, -1} {
		r.guests[vm].previous = previous
	}
	want := []seat{{host: 2}, {host: 2}, {host: 0}, {host: 1}}
	if got := r.keepHosts([]seat{{host: 0}, {host: 0}, {host: 1}, {host: 2}}); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
