package carbon

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"
)

func TestAccountsAreHonest(t *testing.T) {
	solver := needSolver(t)
	eachWorld(t, *worlds, func(t *testing.T, w world, _ *rand.Rand) {
		bound, err := lowerBound(t.Context(), solver, w.instance(t), boundBudget)
		must(t, err)
		pooled, err := lowerBound(t.Context(), solver, w.instance(t), 60)
		must(t, err)
		if pooled > bound+1e-7 {
			t.Errorf("pooling lifts the bound from %v to %v", bound, pooled)
		}
		for _, p := range policies {
			in, made := w.run(t, solver, p.Name)
			found, err := judge(in, &made)
			if err != nil {
				t.Fatalf("%s: %v", p.Name, err)
			}
			m := measure(in, found, compare(in, found), bound)
			if m.Objective < bound {
				t.Errorf("%s reaches %v, and passes the bound of %v", p.Name, m.Objective, bound)
			}
			if p.Name == "immediate" && m.Saving != 0 {
				t.Errorf("immediate saves %v against itself", m.Saving)
			}
			auditPower(t, w, powerRows(in, found), m)
			auditTasks(t, in, scheduleRows(in, found))
		}
	})
}

// auditPower works the bill out again, from the table that users get.
func auditPower(t *testing.T, w world, rows []powerRow, m metrics) {
	t.Helper()
	b, oneWay := w.Battery, math.Sqrt(w.Battery.Efficiency)
	stored, kg, cost, peak := b.Initial*b.KWh, 0.0, 0.0, 0.0
	for _, r := range rows {
		nodes := w.Site.IdleW*float64(w.Site.Nodes) + (w.Site.MaxW-w.Site.IdleW)*r.Busy
		near(t, "the load", r.Load, w.feeds[baseLoad].At(r.Time)+w.Site.PUE*nodes)
		near(t, "the supply", r.Solar-r.Curtailed+r.Import+r.Discharge, r.Load+r.Charge+r.Export)
		stored += (r.Charge*oneWay - r.Discharge/oneWay) / 1000
		near(t, "what is stored", r.Stored, stored)
		if min(r.Curtailed, r.Import, r.Export, r.Charge, r.Discharge, r.Stored) < 0 || r.Charge*r.Discharge > 0 || r.Import*r.Export > 0 ||
			r.Export+r.Curtailed > r.Solar+1e-6 || r.Export > 0 && r.ExportPrice < 0 || max(r.Charge, r.Discharge) > 1000**b.KW+1e-6 || r.Stored > b.KWh {
			t.Fatalf("this step breaks a rule: %+v", r)
		}
		kg, cost, peak = kg+r.Import*r.Carbon/1e6, cost+(r.Import*r.Price-r.Export*r.ExportPrice)/1000, max(peak, r.Import/1000)
	}
	near(t, "emissions_kg", m.Emissions, kg)
	near(t, "cost", m.Cost, cost+w.DemandCharge*peak)
	if stored < b.Initial*b.KWh-1e-6 {
		t.Errorf("the battery ends with %v kWh", stored)
	}
}

func auditTasks(t *testing.T, in *instance, rows []scheduleRow) {
	t.Helper()
	done := map[string]time.Duration{}
	for _, r := range rows {
		done[r.Task] += r.End.Sub(r.Start)
		busy := 0
		for _, other := range rows {
			if !other.Start.After(r.Start) && other.End.After(r.Start) {
				busy += other.Nodes
			}
		}
		if busy > in.nodes {
			t.Errorf("%d of %d nodes are busy at %v", busy, in.nodes, r.Start)
		}
	}
	for i, id := range in.ids {
		if done[id] != in.tasks[i].work {
			t.Errorf("task %s ran for %v of %v", id, done[id], in.tasks[i].work)
		}
	}
}

func TestTheFutureChangesNoEarlierDecision(t *testing.T) {
	solver := needSolver(t)
	eachWorld(t, *worlds/2, func(t *testing.T, w world, random *rand.Rand) {
		hours := 6 + random.IntN(30)
		cut, other := time.Duration(hours)*time.Hour, w
		for q := range quantities {
			from := 7*24 + hours
			if q == importPrice || q == exportPrice {
				from += 23 // the last step before the cut sees a day of prices, its own included
			}
			other.feeds[q].Values = slices.Clone(w.feeds[q].Values)
			slices.Reverse(other.feeds[q].Values[from:])
		}
		other.tasks = slices.Clone(w.tasks)
		for i := range other.tasks {
			if task := &other.tasks[i]; !task.Arrival.Before(june.Add(cut)) && task.Kind.String() != "scheduled" {
				task.WorkS, task.Deadline = task.WorkS/2, task.Deadline.Add(9*time.Hour)
			}
		}
		for _, p := range policies {
			_, a := w.run(t, solver, p.Name)
			_, b := other.run(t, solver, p.Name)
			if !slices.Equal(runsBefore(a, cut), runsBefore(b, cut)) || !slices.Equal(a.BatteryKW[:hours], b.BatteryKW[:hours]) {
				t.Errorf("%s acts differently before hour %d", p.Name, hours)
			}
			if slices.Equal(a.Runs, b.Runs) {
				t.Errorf("%s never met the change", p.Name)
			}
		}
	})
}

func runsBefore(s schedule, cut time.Duration) (runs []run) {
	for _, r := range s.Runs {
		if r.Start < cut {
			runs = append(runs, run{r.Task, r.Start, min(r.End, cut)})
		}
	}
	return runs
}

// With no task to place, the battery's dynamic program and the linear program solve one problem.
func TestTheBatteryPlanMeetsTheLinearProgram(t *testing.T) {
	solver := needSolver(t)
	eachWorld(t, *worlds, func(t *testing.T, w world, _ *rand.Rand) {
		w.tasks, w.DemandCharge, w.Objective, w.Battery.KWh = nil, 0, "carbon", 5
		in := w.instance(t)
		b := board{site: &in.site, cells: make([]cell, len(in.truth)+1)}
		b.expect(in.truth, nil)
		b.scale = 1e-7 // so that wear counts for nothing
		new(batteryPlanner).plan(&b, len(in.truth), in.battery.initial)
		var made schedule
		for _, c := range b.cells[:len(in.truth)] {
			made.BatteryKW = append(made.BatteryKW, c.battery)
		}
		found, err := judge(in, &made)
		must(t, err)
		bound, err := lowerBound(t.Context(), solver, in, boundBudget)
		must(t, err)
		near(t, "emissions", found.whole().kg, bound)
	})
}
