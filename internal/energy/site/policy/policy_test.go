package policy

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/wattflow/wattflow/datasets"
	"github.com/wattflow/wattflow/internal/base/param"
	"github.com/wattflow/wattflow/internal/energy/site"
	"github.com/wattflow/wattflow/internal/energy/site/optimize"
	"github.com/wattflow/wattflow/internal/energy/site/sitetest"
)

type constructor = func(Settings) site.StorablePolicy

var builtins = map[string]constructor{
	"immediate": NewImmediate, "best-window": NewBestWindow, "planner": NewPlanner,
	"lowest-slot": NewLowestSlot, "lowest-window": NewLowestWindow, "carbon-time": NewCarbonTime, "threshold": NewThreshold, "best-slots": NewBestSlots,
}

func settingsOf(in *site.Instance) Settings {
	s := NewSettings(in, param.Defaults[Options](), site.Day)
	s.QueueMeans = [2]time.Duration{time.Hour, 3 * time.Hour} // all that they tell of the future
	return s
}

func simulate(t *testing.T, w sitetest.World, start constructor) (*site.Instance, site.Schedule) {
	t.Helper()
	in := w.Instance(t)
	schedule, err := site.NewSimulation(in, w.Outlook(t, in), start(settingsOf(in))).Run(t.Context(), nil)
	sitetest.Must(t, err)
	return in, schedule
}

func objectiveOf(t *testing.T, w sitetest.World, start constructor) float64 {
	t.Helper()
	in, schedule := simulate(t, w, start)
	outcome, err := in.Audit(schedule)
	sitetest.Must(t, err)
	return in.Weights.Of(outcome.Total())
}

func TestFlatConditionsSaveNothing(t *testing.T) {
	sitetest.EachWorld(t, func(t *testing.T, w sitetest.World, _ *rand.Rand) {
		w.Site.DemandCharge = 0
		for q, level := range (site.Conditions{0, 500, 300, 0.2, 0.1}) {
			w.Inputs[q].Values = slices.Repeat([]float64{level}, w.Inputs[q].Len())
		}
		bound, err := optimize.LowerBound(t.Context(), nil, w.Instance(t), nil)
		sitetest.Must(t, err)
		for name, start := range builtins {
			sitetest.Near(t, name+"'s objective", objectiveOf(t, w, start), bound)
		}
	})
}

func TestTheFutureChangesNoEarlierDecision(t *testing.T) {
	sitetest.EachWorld(t, func(t *testing.T, w sitetest.World, random *rand.Rand) {
		hours := 6 + random.IntN(30)
		cut, other := time.Duration(hours)*time.Hour, w
		for q := range site.Quantities {
			from := 7*24 + hours
			if q.IsPrice() {
				from += 23 // the last step before the cut sees a day of prices, its own included
			}
			other.Inputs[q].Values = slices.Clone(w.Inputs[q].Values)
			slices.Reverse(other.Inputs[q].Values[from:])
		}
		other.Tasks = slices.Clone(w.Tasks)
		for i := range other.Tasks {
			if task := &other.Tasks[i]; !task.Arrival.Before(sitetest.June.Add(cut)) && task.Kind != datasets.Scheduled {
				task.WorkS, task.Deadline = task.WorkS/2, task.Deadline.Add(9*time.Hour)
			}
		}
		for name, start := range builtins {
			_, a := simulate(t, w, start)
			_, b := simulate(t, other, start)
			if !slices.Equal(runsBefore(a, cut), runsBefore(b, cut)) || !slices.Equal(a.Battery[:hours], b.Battery[:hours]) {
				t.Errorf("%s acts differently before hour %d", name, hours)
			}
			if slices.Equal(a.Runs, b.Runs) {
				t.Errorf("%s never met the change", name)
			}
		}
	})
}

func runsBefore(s site.Schedule, cut time.Duration) (runs []site.Run) {
	for _, r := range s.Runs {
		if r.Start < cut {
			r.End = min(r.End, cut)
			runs = append(runs, r)
		}
	}
	return runs
}
