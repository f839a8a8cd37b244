// Package batchtest makes clusters and logs for the tests and benchmarks of the batch engine.
package batchtest

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/wattflow/wattflow/datasets"
	"github.com/wattflow/wattflow/internal/base/param"
	"github.com/wattflow/wattflow/internal/energy/batch"
	"github.com/wattflow/wattflow/internal/energy/forecast"
	"github.com/wattflow/wattflow/internal/energy/site"
	"github.com/wattflow/wattflow/internal/energy/site/sitetest"
	"github.com/wattflow/wattflow/internal/testenv"
)

// World is a scenario with its forecasts.
type World struct {
	batch.Scenario
	Days      int
	instance  *site.Instance
	forecasts site.Forecasts
}

// NewWorld has no jobs or series yet. A busy node draws 1 kW and an idle one nothing, the
// objective is carbon, steps are hours, and a job may be deferred by a day.
func NewWorld(nodes int, start time.Time, days int) *World {
	w := &World{Days: days}
	w.Cluster = batch.Cluster{
		Site:   site.Site{Nodes: nodes, NodePower: 1, Weights: site.Weights{Kg: 1}, Step: time.Hour},
		Origin: start, MaxDelay: site.Day, PriceLead: site.Day,
	}
	return w
}

func (w *World) end() time.Time { return w.Origin.Add(time.Duration(w.Days) * site.Day) }

// Admit takes the jobs of a log that are submitted in the period, all flexible. The policy may
// learn from those of the weeks before.
func (w *World) Admit(log []datasets.LoggedJob) {
	for _, l := range log {
		j := batch.Logged{Run: site.FromSeconds(l.RunS), Job: batch.Job{
			ID: l.ID, User: l.User, Size: batch.Size{Cores: cmp.Or(l.Cores, l.Nodes), GPUs: l.GPUs},
			Submit: l.Submit.Sub(w.Origin), Limit: site.FromSeconds(l.LimitS), Flexible: true,
		}}
		start := j.Submit
		if !l.Start.IsZero() {
			start = l.Start.Sub(w.Origin)
		}
		if j.Submit >= 0 && l.Submit.Before(w.end()) {
			w.Jobs = append(w.Jobs, j)
		} else if j.Submit >= -site.LookBack && start+j.Run <= 0 {
			w.Earlier = append(w.Earlier, batch.Finished{Job: j.Job, Start: start, End: start + j.Run})
		}
	}
	slices.SortStableFunc(w.Jobs, func(a, b batch.Logged) int { return cmp.Compare(a.Submit, b.Submit) })
	slices.SortStableFunc(w.Earlier, func(a, b batch.Finished) int { return cmp.Compare(a.End, b.End) })
}

// Generate admits a generated log.
func (w *World) Generate(tb testing.TB, seed int64, load float64, perDay int) {
	tb.Helper()
	g := param.Defaults[datasets.JobGenerator]()
	g.Load, g.PerDay = load, perDay
	machine := datasets.Machine{Nodes: w.Nodes, CoresPerNode: w.CoresPerNode, GPUs: w.GPUs}
	log, err := g.Between(seed, machine, w.Origin.Add(-site.Week), w.end(), time.UTC)
	sitetest.Must(tb, err)
	w.Admit(log)
}

// Join lays some series on the steps, for the period and twelve weeks more, and forecasts the
// sun and the carbon each midnight from the week before. A gap takes the value of a day earlier.
func (w *World) Join(tb testing.TB, series map[site.Quantity]datasets.Series) {
	tb.Helper()
	w.instance = &site.Instance{Site: w.Site}
	w.instance.Period.Start, w.instance.Period.End = w.Origin, w.end()
	before, perDay := w.StepsTo(site.LookBack), w.StepsTo(site.Day)
	w.Record = site.Record{Origin: before, Steps: make([]site.Conditions, before+(w.Days+12*7)*perDay)}
	for q := range site.Quantities {
		s, given := series[q]
		if w.Record.Fixed[q] = !given; !given {
			continue
		}
		s = s.Resample(w.Origin.Add(-site.LookBack), w.Step, len(w.Record.Steps))
		for k := range s.Values {
			if math.IsNaN(s.Values[k]) && k >= perDay {
				s.Values[k] = s.Values[k-perDay]
			}
			w.Record.Steps[k][q] = s.Values[k] / q.InputUnits()
		}
		if q == site.Solar || q == site.Intensity {
			target := forecast.Target{Series: s, Split: w.Origin, Until: w.end().Add(site.Day)}
			var err error
			w.forecasts[q], err = forecast.Roll(tb.Context(), target, forecast.Empirical(target), target.Origins(site.Day), 2*site.Day, func() {})
			sitetest.Must(tb, err)
		}
	}
	w.instance.Record = w.Record
}

// Outlook returns a new outlook at step 0.
func (w *World) Outlook() *site.RecordedOutlook {
	return site.NewOutlook(w.instance, w.forecasts, 0.5, w.PriceLead)
}

// Simulation returns a policy's simulation at its start.
func (w *World) Simulation(tb testing.TB, policy batch.Policy) *batch.Simulation {
	tb.Helper()
	s, err := batch.NewSimulation(&w.Scenario, w.Outlook(), policy)
	sitetest.Must(tb, err)
	return s
}

// Run simulates a policy.
func (w *World) Run(tb testing.TB, policy batch.Policy) batch.Schedule {
	tb.Helper()
	schedule, err := w.Simulation(tb, policy).Run(tb.Context(), nil)
	sitetest.Must(tb, err)
	return schedule
}

// Score returns the objective, less that of an idle machine, and the mean wait in hours.
func (w *World) Score(o batch.Outcome) (objective, meanWait float64) {
	conditions := w.Record.Steps[w.Record.Origin:]
	busy := make([]float64, len(conditions))
	for i := range w.Jobs {
		j := &w.Jobs[i]
		span := site.SpanFrom(o.Start[i], j.Run)
		for k := w.StepAt(span.Start); w.StepStart(k) < span.End; k++ {
			busy[k] += float64(w.Power(j.Size)/w.NodePower) * w.InSteps(w.Overlap(span, k))
		}
		meanWait += (span.Start - j.Submit).Hours() / float64(len(w.Jobs))
	}
	bill := func(busy []float64) float64 {
		return w.Weights.Of(w.instance.Meter(conditions, busy, make([]site.KW, len(busy))).Total())
	}
	return bill(busy) - bill(make([]float64, len(busy))), meanWait
}

// DailyWave is a series that is highest each midnight, and whose level wanders from day to day.
func DailyWave(start time.Time, days int, mean float64) datasets.Series {
	s := datasets.Series{Start: start.Add(-site.LookBack), Step: time.Hour, Values: make([]float64, (28+days+12*7)*24)}
	for hour := range s.Values {
		s.Values[hour] = mean * (1 + 0.3*math.Cos(float64(hour)*math.Pi/12) + 0.1*math.Sin(float64(hour)/17))
	}
	return s
}

// File returns a file of the public reference data, or skips the test.
func File(tb testing.TB, name string) param.File {
	tb.Helper()
	file, err := param.ReadFile(testenv.Data(tb, name))
	sitetest.Must(tb, err)
	return file
}

// Log reads a log of the reference data, moved to a year.
func Log(tb testing.TB, name string, year int) []datasets.LoggedJob {
	tb.Helper()
	source := param.Defaults[datasets.JobSource]()
	source.Path, source.Year = File(tb, name), year
	log, err := source.Load(tb.Context(), 0, nil)
	sitetest.Must(tb, err)
	return log.Jobs
}

// Carbon reads carbon intensity of the reference data, moved to a year.
func Carbon(tb testing.TB, name string, year int) datasets.Series {
	tb.Helper()
	source := param.Defaults[datasets.CarbonSource]()
	source.Path, source.Year = File(tb, name), year
	if strings.HasSuffix(name, "_hourly.csv") { // of Electricity Maps, which has two intensities
		source.Column = "Carbon Intensity gCO₂eq/kWh (LCA)"
	}
	series, err := source.Load(tb.Context(), 0, nil)
	sitetest.Must(tb, err)
	return series
}
