package optimize

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/wattflow/wattflow/internal/energy/site"
	"github.com/wattflow/wattflow/internal/energy/site/sitetest"
	"github.com/wattflow/wattflow/internal/numeric/milp"
)

// startTimeOptimum has a solver find the best mix of start times for each task that cannot be
// paused, and of steps for the others.
func startTimeOptimum(t *testing.T, solver *milp.Solver, in *site.Instance) float64 {
	p := wholeBill(in)
	busy := make([][]milp.Term, len(in.Truth))
	for _, task := range in.Tasks {
		if task.Work == 0 {
			continue
		}
		window, nodes := site.Span{Start: task.Release, End: task.Due}, float64(task.Nodes)
		var work []milp.Term
		starts := []time.Duration{task.Release, task.Due - task.Work}
		for k := in.StepAt(window.Start); in.StepStart(k) < window.End; k++ {
			starts = append(starts, in.StepStart(k), in.StepStart(k)-task.Work)
			if task.Interruptible {
				steps := p.model.Real(0, in.InSteps(in.Overlap(window, k)), 0)
				work, busy[k] = append(work, steps.Times(1)), append(busy[k], steps.Times(nodes))
			}
		}
		for _, start := range starts {
			if run := site.SpanFrom(start, task.Work); !task.Interruptible && start >= window.Start && run.End <= window.End {
				share := p.model.Real(0, 1, 0)
				work = append(work, share.Times(in.InSteps(task.Work)))
				for k := in.StepAt(start); in.StepStart(k) < run.End; k++ {
					busy[k] = append(busy[k], share.Times(nodes*in.InSteps(in.Overlap(run, k))))
				}
			}
		}
		p.model.Equal(in.InSteps(task.Work), work...)
	}
	level := p.stored / in.StepHours()
	stored, constant := p.model.Real(level, level, 0), 0.0
	for k := range p.slots {
		p.slots[k].BusyNodes = float64(in.Nodes)
		nodes := p.model.Real(0, float64(in.Nodes), 0)
		p.model.Equal(0, append(busy[k], nodes.Times(-1))...)
		var balance []milp.Term
		stored, balance = p.addBattery(k, stored, []milp.Term{nodes.Times(-float64(in.NodePower))})
		constant += p.addMeter(&p.slots[k], 0, balance)
	}
	solution, err := solver.Solve(t.Context(), &p.model, milp.Options{})
	sitetest.Must(t, err)
	return (solution.Objective*p.scale + constant) * in.StepHours()
}

func unshiftedObjective(in *site.Instance) float64 {
	var runs []site.Run
	for i, task := range in.Tasks {
		for _, s := range task.Baseline {
			runs = append(runs, site.Run{Task: int32(i), Start: s.Start, End: s.End})
		}
	}
	busy := in.BusyNodes(runs)
	return in.Weights.Of(in.Meter(in.Truth, busy, in.SelfConsumingPowers(busy)).Total())
}

// The worlds have sun, batteries and prices of either sign. Each is also tried with most of its nodes in use.
func TestTheDualBoundMeetsAnOutsideSolver(t *testing.T) {
	solver := sitetest.Solver(t)
	sitetest.EachWorld(t, func(t *testing.T, w sitetest.World, random *rand.Rand) {
		w.Site.DemandCharge, w.Site.Step = 0, []time.Duration{time.Hour, 15 * time.Minute}[random.IntN(2)]
		full := w
		full.Site.Nodes, full.Tasks = 4, slices.Clone(w.Tasks)
		for i := range full.Tasks {
			full.Tasks[i].WorkS *= 3
		}
		for name, in := range map[string]*site.Instance{"roomy": w.Instance(t), "full": full.Instance(t)} {
			got, err := LowerBound(t.Context(), nil, in, nil)
			sitetest.Must(t, err)
			want := startTimeOptimum(t, solver, in)
			rounding, saving := 1e-6*(1+math.Abs(want)), unshiftedObjective(in)-want
			t.Logf("%s: short by %.3f%% of the possible saving", name, 100*(want-got)/saving)
			// Where a step's cost is not convex, the dual takes a closer hull of it than the program does.
			hulls := slices.ContainsFunc(in.Truth, func(c site.Conditions) bool {
				return in.ImportCost(c) < 0 || c[site.Solar] > 0 && in.ExportValue(c) > in.ImportCost(c)
			})
			if got < want-0.005*saving-rounding || got > want+rounding && !hulls {
				t.Errorf("on the %s site the bound is %v, want %v, where %v can be saved", name, got, want, saving)
			}
		}
	})
}
