// Package sitetest makes random sites for the tests of the site engine.
package sitetest

import (
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/wattflow/wattflow/datasets"
	"github.com/wattflow/wattflow/internal/energy/forecast"
	"github.com/wattflow/wattflow/internal/energy/site"
	"github.com/wattflow/wattflow/internal/energy/tasks"
	"github.com/wattflow/wattflow/internal/numeric/milp"
	"github.com/wattflow/wattflow/internal/numeric/rng"
	"github.com/wattflow/wattflow/internal/testenv"
)

// June is a Monday, and the start of every World's period.
var June = time.Date(2025, 6, 2, 0, 0, 0, 0, time.UTC)

// World is what an instance is made of. Its series are hourly, and run from a week before June to a week after.
type World struct {
	Site   site.Site
	Inputs site.Inputs
	Tasks  []datasets.Task
}

var worlds = flag.Int("worlds", 6, "random sites in each property test")

// EachWorld runs a check on some seeded random worlds.
func EachWorld(t *testing.T, check func(*testing.T, World, *rand.Rand)) {
	for seed := range *worlds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			random := rng.New(int64(seed), t.Name())
			check(t, RandomWorld(random), random)
		})
	}
}

// RandomWorld has a small site, every kind of task, and prices of either sign.
func RandomWorld(random *rand.Rand) World {
	pick := func(values ...float64) float64 { return values[random.IntN(len(values))] }
	capacity := site.KWh(pick(0, 3, 20))
	w := World{Site: site.Site{
		Nodes: 4 + random.IntN(8), IdlePower: site.KW(pick(0, 0.8)), NodePower: site.KW(pick(0.5, 0.78)),
		Battery:      site.Battery{Capacity: capacity, MaxPower: site.KW(pick(0.5, 4)), Initial: capacity * site.KWh(pick(0, 0.5, 1)), OneWay: pick(0.84, 0.95, 1)},
		DemandCharge: pick(0, 0, 2), Weights: []site.Weights{{Kg: 1}, {Money: 1}, {Kg: 0.2, Money: 1}}[random.IntN(3)], Step: time.Hour,
	}}
	levels := site.Conditions{pick(0, 4000), pick(0, 800), 400, 0.3, pick(0, 0.05, 0.3)}
	lowest := site.Conditions{site.ImportPrice: pick(0, -0.3), site.ExportPrice: -0.2}
	for q := range site.Quantities {
		s := datasets.Series{Start: June.Add(-site.Week), Step: time.Hour, Values: make([]float64, 14*24)}
		for i := range s.Values {
			s.Values[i] = levels[q] * (lowest[q] + random.Float64())
			if q == site.Solar {
				s.Values[i] *= max(0, -math.Cos(float64(i)*math.Pi/12))
			}
		}
		w.Inputs[q] = site.Input{Series: s, Given: true}
	}
	for at := -site.Week; at < 2*site.Day; at += time.Duration(1+random.IntN(4*3600)) * time.Second {
		t := datasets.Task{
			ID: fmt.Sprint(len(w.Tasks)), Arrival: June.Add(at), WorkS: float64(random.IntN(7200)) + pick(0, 0.25), Nodes: 1 + random.IntN(3),
			Kind: datasets.TaskKind(pick(0, 0, 0, 1, 2)), Interruptible: random.IntN(3) > 0,
		}
		t.Deadline = t.Arrival.Add(time.Duration(random.IntN(20*60)) * time.Minute)
		w.Tasks = append(w.Tasks, t)
	}
	return w
}

// Instance returns the world's first two days.
func (w World) Instance(tb testing.TB) *site.Instance {
	tb.Helper()
	quiet, source := func(string, ...any) {}, datasets.Tasks{List: w.Tasks}
	in := site.NewInstance(w.Site, tasks.Period{Start: June, End: June.Add(2 * site.Day)}, source, 0)
	Must(tb, in.Admit(in.Period.Arriving(source, 0, quiet), 4*time.Hour, quiet))
	Must(tb, in.Join(&w.Inputs))
	return in
}

// Outlook returns an instance's outlook, with daily seasonal-naive forecasts and a day of known prices.
func (w World) Outlook(tb testing.TB, in *site.Instance) *site.RecordedOutlook {
	tb.Helper()
	var forecasts site.Forecasts
	for _, q := range []site.Quantity{site.Solar, site.Intensity} {
		target := forecast.Target{Series: w.Inputs[q].Series, Split: June, Until: in.Period.End}
		var err error
		forecasts[q], err = forecast.Roll(tb.Context(), target, forecast.SeasonalNaive(target), target.Origins(site.Day), site.Day, func() {})
		Must(tb, err)
	}
	return site.NewOutlook(in, forecasts, 0.5, site.Day)
}

// Solver returns a solver, or skips the test.
func Solver(tb testing.TB) *milp.Solver {
	tb.Helper()
	testenv.Program(tb, "highs", "cbc")
	solver, err := milp.Open("")
	Must(tb, err)
	return solver
}

// Must fails the test on an error.
func Must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

// Near checks a number to a millionth.
func Near(tb testing.TB, what string, got, want float64) {
	tb.Helper()
	if !(math.Abs(got-want) <= 1e-6*(1+math.Abs(want))) {
		tb.Errorf("%s is %v, want %v", what, got, want)
	}
}
