package carbon

import (
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/wattflow/wattflow/datasets"
	"github.com/wattflow/wattflow/internal/base/param"
	"github.com/wattflow/wattflow/internal/energy/forecast"
	"github.com/wattflow/wattflow/internal/energy/tasks"
	"github.com/wattflow/wattflow/internal/numeric/milp"
	"github.com/wattflow/wattflow/internal/numeric/rng"
	"github.com/wattflow/wattflow/internal/study/studytest"
	"github.com/wattflow/wattflow/internal/testenv"
)

func needSolver(tb testing.TB) *milp.Solver {
	tb.Helper()
	testenv.Program(tb, "highs", "cbc")
	solver, err := milp.Open("")
	must(tb, err)
	return solver
}

func must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

func near(tb testing.TB, what string, got, want float64) {
	tb.Helper()
	if !(math.Abs(got-want) <= 1e-6*(1+math.Abs(want))) {
		tb.Errorf("%s is %v, want %v", what, got, want)
	}
}

// write returns the quoted path of a new file.
func write(tb testing.TB, text string) string {
	tb.Helper()
	return studytest.File(tb, "input.csv", text)
}

var june = time.Date(2025, 6, 2, 0, 0, 0, 0, time.UTC)

// world is what an instance is made of. Its series begin a week before the period.
type world struct {
	setup
	days  int
	feeds [quantities]feed
	tasks []datasets.Task
}

// randomWorld has small sites, every kind of task, and prices of either sign.
func randomWorld(random *rand.Rand) world {
	pick := func(values ...float64) float64 { return studytest.Pick(random, values...) }
	w := world{days: 2, setup: setup{
		Site:         siteParams{Nodes: 4 + random.IntN(8), IdleW: pick(0, 100), MaxW: 600, PUE: pick(1, 1.3)},
		Battery:      batteryParams{pick(0, 3, 20), new(pick(0.5, 4)), pick(0.7, 0.9, 1), pick(0, 0.5, 1)},
		DemandCharge: pick(0, 0, 2), Objective: []objective{"carbon", "cost", "0.2"}[random.IntN(3)], ForwardWindow: 4 * time.Hour,
	}}
	levels, lowest := conditions{pick(0, 4000), pick(0, 800), 400, 0.3, pick(0, 0.05, 0.3)}, conditions{importPrice: pick(0, -0.3), exportPrice: -0.2}
	for q := range quantities {
		s := datasets.Series{Start: june.Add(-week), Step: time.Hour, Values: make([]float64, 14*24)}
		for i := range s.Values {
			s.Values[i] = levels[q] * (lowest[q] + random.Float64())
			if q == solar {
				s.Values[i] *= max(0, -math.Cos(float64(i)*math.Pi/12))
			}
		}
		w.feeds[q] = feed{Series: s, given: true}
	}
	for at := -week; at < 2*day; at += time.Duration(1+random.IntN(4*3600)) * time.Second {
		t := datasets.Task{
			ID: fmt.Sprint(len(w.tasks)), Arrival: june.Add(at), WorkS: float64(random.IntN(7200)) + pick(0, 0.25), Nodes: 1 + random.IntN(3),
			Kind: datasets.TaskKind(pick(0, 0, 0, 1, 2)), Interruptible: random.IntN(3) > 0,
		}
		t.Deadline = t.Arrival.Add(time.Duration(random.IntN(20*60)) * time.Minute)
		w.tasks = append(w.tasks, t)
	}
	return w
}

func (w world) instance(tb testing.TB) *instance {
	tb.Helper()
	quiet, source := func(string, ...any) {}, datasets.Tasks{List: w.tasks}
	in := w.begin(tasks.Period{Start: june, End: june.AddDate(0, 0, w.days)}, w.feeds, source, quiet)
	must(tb, in.admit(in.period.Arriving(source, 0, quiet), w.ForwardWindow, quiet))
	must(tb, in.join(w.feeds))
	return in
}

// run takes a built-in policy through the world, on seasonal-naive forecasts.
func (w world) run(tb testing.TB, solver *milp.Solver, name string) (*instance, schedule) {
	tb.Helper()
	in, k := w.instance(tb), param.Defaults[knobs]()
	var forecasts [quantities]forecast.Rolling
	for _, q := range forecastOf {
		target := forecast.Target{Series: w.feeds[q].Series, Split: june, Until: in.period.End}
		var err error
		forecasts[q], err = forecast.Roll(tb.Context(), target, forecast.SeasonalNaive(target), target.Origins(day), day, func() {})
		must(tb, err)
	}
	s := in.setting(tb.Context(), k, day)
	s.solver = solver
	made, err := simulate(tb.Context(), in, newLookout(in, forecasts, k), policies.Named(name).start(s), func(int, int) {})
	must(tb, err)
	return in, made
}

var worlds = flag.Int64("worlds", 10, "random sites in each property test")

func eachWorld(t *testing.T, count int64, check func(*testing.T, world, *rand.Rand)) {
	for seed := range count {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			random := rng.New(seed, t.Name())
			check(t, randomWorld(random), random)
		})
	}
}
