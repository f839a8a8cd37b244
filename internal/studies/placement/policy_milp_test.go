package placement

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"testing"

	"github.com/wattflow/wattflow/internal/numeric/rng"
	"github.com/wattflow/wattflow/internal/study"
	"github.com/wattflow/wattflow/internal/study/studytest"
	"github.com/wattflow/wattflow/internal/testenv"
)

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
			s, improved := knobs{Solver: solver, MILP: milpParams{Nodes: 10000, Segments: 32}}, 0
			for seed := range int64(24) {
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

func TestHeadroomIsWhatBeatsMILP(t *testing.T) {
	testenv.Program(t, "highs", "cbc")
	trials := run(t, "{generate: {vms: 8, days: 1, step: 30m}}", "[search, milp, {name: bold, use: search, params: {search: {headroom: false}}}]", "train_fraction: 0.75")
	search, milp, bold := trials[0].Metrics, trials[1].Metrics, trials[2].Metrics
	if search["profit"] <= milp["profit"] || !(milp["mip_gap"] <= 0.02) || !math.IsNaN(search["mip_gap"]) {
		t.Errorf("search: %v\nmilp: %v", search, milp)
	}
	near(t, "the profit without headroom", bold["profit"], milp["profit"], 0.005*milp["profit"])
}

func TestACrashedSolverFailsOnlyItsTrial(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the stand-in for the solver is a shell script")
	}
	folder := t.TempDir()
	if err := os.WriteFile(filepath.Join(folder, "highs"), []byte("#!/bin/sh\necho HiGHS version 9.9\nexit 7\n"), 0o700); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", folder)
	trials := studytest.Attempt(t, Study, spec(smallLoad, "[milp, best-fit]", "")).Trials
	studytest.WantEnd(t, trials[0], study.StatusFailed, "the solver highs failed: exit status 7")
	studytest.WantEnd(t, trials[1], study.StatusOK, "")
}
