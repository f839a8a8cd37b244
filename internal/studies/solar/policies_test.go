package solar

import (
	"math"
	"slices"
	"testing"
	"time"

	"github.com/wattflow/wattflow/datasets"
	"github.com/wattflow/wattflow/internal/energy/tasks"
	"github.com/wattflow/wattflow/internal/numeric/rng"
	"github.com/wattflow/wattflow/internal/study/studytest"
)

// An hour of night, two at half speed, and one of night. t0 can wait for the sun,
// t1 comes half an hour before sunset, and t2 is planned for after dark.
func TestPoliciesOnADayWorkedByHand(t *testing.T) {
	s := testSite(node{200, 1000}, time.Hour, 0, 0, 600, 600, 0)
	w := world{s, testLoad(
		tasks.Task{Arrival: 0, Deadline: 3 * hour, Work: 900},
		tasks.Task{Arrival: 2.5 * hour, Deadline: 4 * hour, Work: 1200},
		tasks.Task{Arrival: 3.25 * hour, Deadline: 3.5 * hour, Work: 600, Kind: datasets.Scheduled},
	), perfectForecast(s), 2 * time.Hour}
	t0, t1, t2 := stretch{0, hour, 1.5 * hour}, stretch{1, 2.5 * hour, 3 * hour}, stretch{2, 1.5 * hour, 1.5*hour + 1200}
	never := math.NaN()
	for name, want := range map[string]schedule{
		"reactive":   {[]bool{false, true, false}, []stretch{t1}, []float64{0, 4*hour - 300, 3.25 * hour}},
		"predictive": {[]bool{true, false, false}, []stretch{t0}, []float64{never, 2.5 * hour, 3.25 * hour}},
		"forward":    {[]bool{true, false, true}, []stretch{t0, t2}, []float64{never, 2.5 * hour, never}},
		"lazy":       {[]bool{true, true, true}, []stretch{t0, t2, t1}, []float64{never, 4*hour - 300, never}},
	} {
		got, found := w.play(t, name)
		if !slices.Equal(got.Admitted, want.Admitted) || !slices.Equal(got.Green, want.Green) || slices.Compare(got.Grid, want.Grid) != 0 {
			t.Errorf("%s gave %v, want %v", name, got, want)
		}
		if want := 2 * found.greenWork * 600; !studytest.Near(found.solarUsedJ, want) {
			t.Errorf("%s drew %g J, want %g", name, found.solarUsedJ, want)
		}
	}
	if got := w.bound(t); got != 900+900+600 {
		t.Errorf("the bound is %g, want 2400", got)
	}
}

func TestEveryScheduleIsFeasibleAndUnderTheBound(t *testing.T) {
	r := rng.New(1, "feasible")
	for trial := range 600 {
		w := randomWorld(r, 120)
		bound := w.bound(t)
		for _, p := range policies {
			sched, found := w.play(t, p.Name)
			if found.greenWork > bound+1e-6 || !studytest.Near(found.greenWork+found.gridWork, w.load.work) || found.solarUsedJ > w.site.solarJ*(1+1e-12) {
				t.Fatalf("world %d, %s: %+v, with the bound %g and the work %g", trial, p.Name, found, bound, w.load.work)
			}
			for i, start := range sched.Grid {
				task := w.load.tasks[i]
				if lastMoment := min(w.site.steps.End, task.Deadline-task.Work+found.green[i]); sched.Admitted[i] && start < lastMoment-1e-5 {
					t.Fatalf("world %d, %s: task %d is handed over at %g, before its last moment %g", trial, p.Name, i, start, lastMoment)
				}
			}
		}
	}
}

func TestAPerfectForecastLeavesNoHandover(t *testing.T) {
	r := rng.New(1, "perfect")
	for trial := range 400 {
		w := randomWorld(r, 120)
		w.forecasts = perfectForecast(w.site)
		for _, name := range []string{"predictive", "forward"} {
			if _, found := w.play(t, name); found.handovers != 0 {
				t.Fatalf("world %d: %s hands over %d tasks", trial, name, found.handovers)
			}
		}
	}
}

func TestTheFutureChangesNoEarlierDecision(t *testing.T) {
	r := rng.New(1, "future")
	for trial := range 300 {
		w := randomWorld(r, 60)
		step := 1 + r.IntN(w.site.steps.Count-1)
		cut := w.site.steps.Edge(step)
		for _, p := range policies {
			other := w
			solarW := slices.Clone(w.site.solarW)
			for k := step; k < len(solarW); k++ {
				solarW[k] = randomWatts(r)
			}
			other.site = newSite(w.site.period, w.site.steps, w.site.node, solarW)
			other.forecasts = slices.DeleteFunc(slices.Clone(w.forecasts), func(b bulletin) bool { return b.issued >= step })
			known := func(t tasks.Task) bool { return t.EarliestStart(w.windowOf(p.Name)) < cut }
			past := slices.DeleteFunc(slices.Clone(w.load.tasks), func(t tasks.Task) bool { return !known(t) })
			other.load = testLoad(append(past, slices.DeleteFunc(randomTasks(r, 40, w.site.steps.End), known)...)...)
			if a, b := w.history(t, p.Name, cut), other.history(t, p.Name, cut); !slices.Equal(a, b) {
				t.Fatalf("world %d, %s: before %g s,\n%v became\n%v", trial, p.Name, cut, a, b)
			}
		}
	}
}

type event struct {
	what       string
	task       tasks.Task
	start, end float64
}

// history lists what a policy has decided and done before a time.
func (w world) history(t *testing.T, name string, cut float64) (events []event) {
	sched, _ := w.play(t, name)
	for i, task := range w.load.tasks {
		if sched.Admitted[i] && task.EarliestStart(w.windowOf(name)) < cut {
			events = append(events, event{what: "admit", task: task})
		}
		if sched.Grid[i] < cut-tolerance {
			events = append(events, event{what: "grid", task: task, start: sched.Grid[i]})
		}
	}
	for _, s := range sched.Green {
		if s.Start < cut {
			events = append(events, event{"green", w.load.tasks[s.Task], s.Start, min(cut, s.End)})
		}
	}
	return events
}

// The dawn's task is admitted on a forecast that the next one halves. The other has full sun.
func TestOneTaskThatNoLongerFitsMakesForwardRejectAll(t *testing.T) {
	s := testSite(node{0, 1000}, time.Hour, 0, 0, 0, 0, 0, 500, 1000, 1000, 1000)
	hopeful := foresee(s, 8, 8, func(k int) []float64 { return []float64{2 * s.solarW[k]} })
	revised := foresee(s, 1, 7, func(k int) []float64 { return []float64{s.solarW[min(k, 7)]} })
	w := world{s, testLoad(
		tasks.Task{Arrival: 4 * hour, Deadline: 5 * hour, Work: 3000, Kind: datasets.Scheduled},
		tasks.Task{Arrival: 7 * hour, Deadline: 8 * hour, Work: 600, Kind: datasets.Scheduled},
	), []bulletin{hopeful[0], revised[1]}, 4 * time.Hour}
	for name, want := range map[string][]bool{"forward": {true, false}, "adaptive": {true, true}} {
		if sched, _ := w.play(t, name); !slices.Equal(sched.Admitted, want) {
			t.Errorf("%s admits %v, want %v", name, sched.Admitted, want)
		}
	}
}
