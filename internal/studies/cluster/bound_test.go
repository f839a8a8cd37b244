package cluster

import (
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/wattflow/wattflow/datasets"
	"github.com/wattflow/wattflow/internal/energy/batch"
	"github.com/wattflow/wattflow/internal/energy/site"
	"github.com/wattflow/wattflow/internal/energy/tasks"
	"github.com/wattflow/wattflow/internal/study/studytest"
)

// randomInstance has a few jobs on two days, with sun, prices of either sign, and series that may end early.
func randomInstance(t *testing.T, random *rand.Rand) *instance {
	series, hours := new(site.Inputs), 48+random.IntN(48)
	for q, span := range [site.Quantities][2]float64{{-3000, 4000}, {0, 500}, {50, 500}, {-0.1, 0.4}, {-0.05, 0.2}} {
		values := make([]float64, hours)
		for k := range values {
			values[k] = span[0] + (span[1]-span[0])*random.Float64()
			if site.Quantity(q) == site.Solar {
				values[k] = max(0, values[k])
			}
		}
		series[q] = site.Input{Series: datasets.Series{Start: june, Step: time.Hour, Values: values}, Given: true}
	}
	log := datasets.JobLog{Format: datasets.JobTable}
	for i := range 1 + random.IntN(studytest.Pick(random, 3, 40)) {
		job := datasets.LoggedJob{
			ID: strconv.Itoa(i), Submit: june.Add(time.Duration(random.IntN(48*60)) * time.Minute), RunS: float64(1 + random.IntN(5*3600)), LimitS: 4 * 3600,
			Cores: 1 + random.IntN(8), GPUs: random.IntN(2), EnergyJ: studytest.Pick(random, 0, 0, 1e7*random.Float64()),
		}
		job.Start = job.Submit.Add(time.Duration(random.IntN(600)) * time.Minute)
		log.Jobs = append(log.Jobs, job)
	}
	slices.SortFunc(log.Jobs, func(a, b datasets.LoggedJob) int { return a.Submit.Compare(b.Submit) })
	s := setup{
		Site: siteParams{Nodes: 4, CoresPerNode: 2, GPUs: 2, IdleW: 100, MaxW: 1000, GPUW: 300, PUE: 1.2}, Flexible: &flexible{Share: new(0.8)},
		MaxDelay: time.Duration(random.IntN(12)) * time.Hour,
	}
	if err := s.Objective.UnmarshalText([]byte(studytest.Pick(random, "carbon", "cost", "0.3"))); err != nil {
		t.Fatal(err)
	}
	quiet := func(string, ...any) {}
	in, err := s.instance(t.Context(), log, tasks.Period{Start: june, End: june.Add(2 * site.Day)}, series, voice{quiet, quiet})
	if err != nil {
		t.Fatal(err)
	}
	return in
}

// A local search that knows the future tries to pass the bound.
func TestNoDeferralsPassTheBound(t *testing.T) {
	reached := 0
	for seed := range uint64(150) {
		random := rand.New(rand.NewPCG(seed, 0))
		in := randomInstance(t, random)
		best, deferrals := in.Weights.Of(in.backfill.bill), make([]batch.Deferral, len(in.Jobs))
		for i, j := range in.Jobs {
			deferrals[i] = batch.Deferral{Job: int32(i), From: j.Submit, Until: j.Submit}
		}
		for range 100 {
			tried, i := slices.Clone(deferrals), random.IntN(len(deferrals))
			j := &in.Jobs[i].Job
			tried[i].Until = max(j.Submit, min(in.LastEligible(j), (j.Submit+time.Duration(random.IntN(14))*time.Hour).Truncate(time.Hour)))
			r, err := in.replay(t.Context(), tried)
			if err != nil {
				t.Fatal(err)
			}
			if in.settle(r); in.Weights.Of(r.bill) < best {
				best, deferrals = in.Weights.Of(r.bill), tried
			}
		}
		bound := in.lowerBound()
		if least := min(best, in.Weights.Of(in.logged.bill)); !(bound <= least+1e-9) {
			t.Errorf("seed %d: the bound is %g, and a schedule reaches %g", seed, bound, least)
		}
		if math.Abs(best-bound) < 1e-6 {
			reached++
		}
	}
	if reached == 0 {
		t.Error("the bound is never reached")
	}
}

func TestTheBoundRespectsTheMachinesSize(t *testing.T) {
	// Of 12 hours of the whole machine, only the four clean hours of the two days are cheap.
	log := "submit,run_s,nodes\n"
	for range 12 {
		log += "@00:00,3600,4\n"
	}
	trial := studytest.Run(t, Study, handSpec(t, log), "inputs.carbon="+hourly(t, "g/kWh", 2, cleanAtNoon))[0]
	studytest.WantMetrics(t, trial, map[string]float64{"objective_bound": 4 * (4*0.1 + 8*0.5)})
}
