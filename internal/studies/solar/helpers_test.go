package solar

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/wattflow/wattflow/datasets"
	"github.com/wattflow/wattflow/internal/energy/forecast"
	"github.com/wattflow/wattflow/internal/energy/tasks"
	"github.com/wattflow/wattflow/internal/study/studytest"
)

const hour = 3600.0

var epoch = time.Date(2025, time.June, 1, 0, 0, 0, 0, time.UTC)

// world is an instance with its forecasts.
type world struct {
	site      *site
	load      *workload
	forecasts []bulletin
	window    time.Duration
}

// testSite begins some time into its first step.
func testSite(n node, step, into time.Duration, solarW ...float64) *site {
	period := tasks.Period{Start: epoch.Add(into), End: epoch.Add(time.Duration(len(solarW)) * step)}
	return newSite(period, period.Steps(epoch, step), n, solarW)
}

func testLoad(all ...tasks.Task) *workload {
	slices.SortStableFunc(all, func(a, b tasks.Task) int { return cmp.Compare(a.Arrival, b.Arrival) })
	ids := make([]string, len(all))
	for i := range ids {
		ids[i] = "t" + strconv.Itoa(i)
	}
	return newWorkload(tasks.List{Tasks: all, IDs: ids})
}

// foresee returns a forecast every so many steps, whose knots for each step come from a function.
func foresee(s *site, every, horizon int, knots func(step int) []float64) []bulletin {
	var all []bulletin
	for issued := 0; issued < s.steps.Count; issued += every {
		f := &forecast.Forecast{Step: time.Duration(s.steps.Seconds) * time.Second}
		for k := range horizon {
			f.Steps = append(f.Steps, forecast.Distribution{Knots: knots(issued + k)})
		}
		all = append(all, bulletin{issued, f})
	}
	return all
}

func perfectForecast(s *site) []bulletin {
	return foresee(s, s.steps.Count, s.steps.Count, func(k int) []float64 { return s.solarW[k : k+1] })
}

func randomWatts(r *rand.Rand) float64 {
	return studytest.Pick(r, 0, 100, 500, 1000, 1500, 1000*r.Float64(), 1000*r.Float64())
}

// randomWorld draws a day or two. Half the worlds have round numbers, so that
// events coincide and tasks fit exactly.
func randomWorld(r *rand.Rand, maxTasks int) world {
	const step = 3 * time.Hour
	solarW := make([]float64, 8+r.IntN(9))
	for k := range solarW {
		solarW[k] = randomWatts(r)
	}
	s := testSite(node{float64(r.IntN(2) * 100), 1000}, step, time.Duration(r.IntN(2))*time.Hour, solarW...)
	forecasts := foresee(s, 1+r.IntN(8), 8+r.IntN(3), func(int) []float64 {
		return slices.Sorted(slices.Values([]float64{randomWatts(r), randomWatts(r), randomWatts(r)}))
	})
	return world{s, testLoad(randomTasks(r, r.IntN(maxTasks+1), s.steps.End)...), forecasts, time.Duration(r.IntN(3)) * 4 * time.Hour}
}

func randomTasks(r *rand.Rand, count int, end float64) []tasks.Task {
	round := r.IntN(2) == 0
	draw := func(limit, unit float64) float64 {
		if round {
			return math.Floor(r.Float64()*limit/unit) * unit
		}
		return r.Float64() * limit
	}
	all, longest := make([]tasks.Task, count), 3*r.Float64()*end/float64(count+1)
	for i := range all {
		t := tasks.Task{Arrival: draw(end, hour), Work: draw(longest, 100), Kind: datasets.TaskKind(r.IntN(3))}
		t.Deadline = t.Arrival + draw([]float64{2 * hour, 12 * hour, 2 * end}[r.IntN(3)], hour)
		if t.Kind == datasets.Sensitive {
			t.Deadline = t.Arrival + t.Work
		}
		all[i] = t
	}
	return all
}

func (w world) windowOf(name string) time.Duration {
	if policies.Named(name).startsEarly {
		return w.window
	}
	return 0
}

// play runs a built-in policy, and has the referee judge it.
func (w world) play(tb testing.TB, name string) (schedule, *account) {
	tb.Helper()
	start := func(s setting) policy { return policies.Named(name).start(s, knobs{Quantile: 0.5}) }
	sched, err := simulate(tb.Context(), w.site, w.load, w.forecasts, w.windowOf(name), start)
	if err != nil {
		tb.Fatal(err)
	}
	found, err := referee{w.site, w.load, w.windowOf(name)}.judge(&sched)
	if err != nil {
		tb.Fatalf("%s: %v", name, err)
	}
	return sched, found
}

func (w world) bound(tb testing.TB) float64 {
	tb.Helper()
	bound, err := greenWorkBound(tb.Context(), w.site, w.load.tasks, w.window)
	if err != nil {
		tb.Fatal(err)
	}
	return bound
}

func sum(values []float64) (total float64) {
	for _, v := range values {
		total += v
	}
	return total
}

const smallSpec = `
name: small
study: solar
inputs:
  solar: {generate: {days: 10, step: 30m}}
  tasks: {generate: {profile: edge, per_day: 150, work_s: 200, sensitive: 0.1}}
policies: [reactive, predictive, forward, lazy, adaptive]
params:
  days: 2
  refresh: 12h
  node: {idle_w: 50}
  forecast: {model: empirical}
`

func try(t *testing.T, sets ...string) studytest.Outcome {
	t.Helper()
	return studytest.Complete(t, Study, smallSpec, sets...)
}

// sunFile writes days of power from a time on. NaN is an empty cell.
func sunFile(t *testing.T, from time.Time, days int, step time.Duration, watts func(time.Time) float64) string {
	t.Helper()
	lines := []string{"timestamp,power_w"}
	for at := from; at.Before(from.AddDate(0, 0, days)); at = at.Add(step) {
		lines = append(lines, at.Format(time.RFC3339)+","+strings.TrimSuffix(fmt.Sprint(watts(at)), "NaN"))
	}
	return studytest.File(t, "input.csv", strings.Join(lines, "\n"))
}

// hourlySun is the same every day, and constant within each hour.
func hourlySun(at time.Time) float64 { return max(0, 900-150*math.Abs(float64(at.Hour()-12))) }
