package carbon

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/wattflow/wattflow/internal/base/param"
	"github.com/wattflow/wattflow/internal/energy/site"
	"github.com/wattflow/wattflow/internal/energy/site/optimize"
	"github.com/wattflow/wattflow/internal/energy/site/policy"
	"github.com/wattflow/wattflow/internal/energy/site/sitetest"
	"github.com/wattflow/wattflow/internal/numeric/milp"
)

func TestAccountsAreHonest(t *testing.T) {
	sitetest.EachWorld(t, func(t *testing.T, w sitetest.World, _ *rand.Rand) {
		in := w.Instance(t)
		in.MaxLate = 1 // the published rules keep no room for arrivals
		var solver *milp.Solver
		if in.PeakCost() > 0 {
			solver = needSolver(t)
		}
		bound, err := optimize.LowerBound(t.Context(), solver, in, nil)
		must(t, err)
		for _, p := range policies {
			settings := policy.NewSettings(in, param.Defaults[policy.Options](), site.Day)
			schedule, err := site.NewSimulation(in, w.Outlook(t, in), p.Use.start(settings)).Run(t.Context(), nil)
			must(t, err)
			outcome, err := in.Audit(schedule)
			if err != nil {
				t.Fatalf("%s: %v", p.Name, err)
			}
			m := measure(in, outcome, compare(in, outcome), bound)
			if m.Objective < bound {
				t.Errorf("%s reaches %v, and passes the bound of %v", p.Name, m.Objective, bound)
			}
			if p.Name == "immediate" && m.Saving != 0 {
				t.Errorf("immediate saves %v against itself", m.Saving)
			}
			auditPower(t, w, powerRows(in, outcome), m)
			auditTasks(t, in, slices.Collect(scheduleRows(in, outcome)))
		}
	})
}

// auditPower works the bill out again, from the table that users get.
func auditPower(t *testing.T, w sitetest.World, rows []powerRow, m metrics) {
	t.Helper()
	b, oneWay := w.Site.Battery, w.Site.Battery.OneWay
	stored, kg, cost, peak := float64(b.Initial), 0.0, 0.0, 0.0
	for _, r := range rows {
		nodes := 1000 * (float64(w.Site.IdlePower) + float64(w.Site.NodePower)*r.Busy)
		near(t, "the load", r.Load, w.Inputs[site.BaseLoad].At(r.Time)+nodes)
		near(t, "the supply", r.Solar-r.Curtailed+r.Import+r.Discharge, r.Load+r.Charge+r.Export)
		stored += (r.Charge*oneWay - r.Discharge/oneWay) / 1000
		near(t, "what is stored", r.Stored, stored)
		if min(r.Curtailed, r.Import, r.Export, r.Charge, r.Discharge, r.Stored) < 0 || r.Charge*r.Discharge > 0 || r.Import*r.Export > 0 ||
			r.Export+r.Curtailed > r.Solar+1e-6 || r.Export > 0 && r.ExportPrice < 0 || max(r.Charge, r.Discharge) > 1000*float64(b.MaxPower)+1e-6 || r.Stored > float64(b.Capacity) {
			t.Fatalf("this step breaks a rule: %+v", r)
		}
		kg, cost, peak = kg+r.Import*r.Carbon/1e6, cost+(r.Import*r.Price-r.Export*r.ExportPrice)/1000, max(peak, r.Import/1000)
	}
	near(t, "emissions_kg", m.Emissions, kg)
	near(t, "cost", m.Cost, cost+w.Site.DemandCharge*peak)
	if stored < float64(b.Initial)-1e-6 {
		t.Errorf("the battery ends with %v kWh", stored)
	}
}

func auditTasks(t *testing.T, in *site.Instance, rows []scheduleRow) {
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
		if busy > in.Nodes {
			t.Errorf("%d of %d nodes are busy at %v", busy, in.Nodes, r.Start)
		}
	}
	for i, id := range in.IDs {
		if done[id] != in.Tasks[i].Work {
			t.Errorf("task %s ran for %v of %v", id, done[id], in.Tasks[i].Work)
		}
	}
}
