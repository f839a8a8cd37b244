package cluster

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/wattflow/wattflow/internal/study"
)

type metrics struct {
	Emissions         float64 `col:"emissions_kg" doc:"CO2 of the imports" better:"lower"`
	Cost              float64 `col:"cost" doc:"cost of the imports, less what exports earn" better:"lower"`
	Objective         float64 `col:"objective" doc:"what params.objective names, in kg or money" better:"lower" bound:"objective_bound"`
	Bound             float64 `col:"objective_bound" doc:"objective that no policy can pass"`
	Saving            float64 `col:"saving" doc:"backfill_objective less objective" better:"higher"`
	SavingVsLogged    float64 `col:"saving_vs_logged" doc:"logged_objective less objective" better:"higher"`
	BackfillObjective float64 `col:"backfill_objective" doc:"objective with no deferral"`
	LoggedObjective   float64 `col:"logged_objective" doc:"objective with the log's own starts; null if it has none"`
	Import            float64 `col:"import_kwh" doc:"energy from the grid"`
	Overrun           float64 `col:"overrun_kwh" doc:"part of import_kwh drawn after the bill's end"`
	Jobs              int     `col:"jobs" doc:"jobs of the period"`
	FlexibleJobs      int     `col:"flexible_jobs" doc:"jobs that may be deferred"`
	DeferredJobs      int     `col:"deferred_jobs" doc:"jobs that were deferred"`
	MeanWait          float64 `col:"mean_wait_s" doc:"mean time until a job starts, from submission or its logged eligible time" better:"lower"`
	P95Wait           float64 `col:"p95_wait_s" doc:"95th percentile of the waits" better:"lower"`
	MaxWait           float64 `col:"max_wait_s" doc:"longest wait" better:"lower"`
	AddedWait         float64 `col:"added_wait_s" doc:"mean wait less backfill's" better:"lower"`
	OthersAddedWait   float64 `col:"inflexible_added_wait_s" doc:"added_wait_s of the jobs that never opted in; null if all did" better:"lower"`
	Slowdown          float64 `col:"bounded_slowdown" doc:"mean of (wait + run) / max(run, 10 s), each at least 1" better:"lower"`
	LoggedMeanWait    float64 `col:"logged_mean_wait_s" doc:"mean wait in the log"`
	LoggedP95Wait     float64 `col:"logged_p95_wait_s" doc:"95th percentile of the log's waits"`
	Load              float64 `col:"load" doc:"share of the nodes that the jobs fill in the period"`
	LoggedLoad        float64 `col:"logged_load" doc:"load with the log's own starts"`
}

const (
	// slowdownFloorS keeps the shortest jobs from ruling the mean slowdown (Feitelson and others, 1997).
	slowdownFloorS = 10
	// billRounding is the share of a bill that is only the noise of its sums.
	billRounding = 1e-11
)

// summary describes some waits, in seconds.
type summary struct{ mean, p95, longest float64 }

// summarize sorts the waits, of which there is at least one.
func summarize(waits []float64) summary {
	slices.Sort(waits)
	return summary{stat.Mean(waits, nil), stat.Quantile(0.95, stat.Empirical, waits, nil), waits[len(waits)-1]}
}

// judge returns the verdict on a settled run.
func (in *instance) judge(r *run, bound float64, detail bool) study.Verdict {
	m := in.measure(r, bound)
	if !detail {
		return study.Score(m)
	}
	return study.Score(m, in.tables(r)...)
}

func (in *instance) measure(r *run, bound float64) metrics {
	null, objective := math.NaN(), in.Weights.Of(r.bill)
	m := metrics{
		Emissions: r.bill.Kg, Cost: r.bill.Money, Objective: objective, Bound: bound, Import: float64(r.overrun), Overrun: float64(r.overrun),
		Saving: in.saving(r, in.backfill), BackfillObjective: in.Weights.Of(in.backfill.bill), Jobs: len(r.starts), Load: in.load(r),
		MeanWait: r.waits.mean, P95Wait: r.waits.p95, MaxWait: r.waits.longest, AddedWait: r.waits.mean - in.backfill.waits.mean,
		SavingVsLogged: null, LoggedObjective: null, LoggedMeanWait: null, LoggedP95Wait: null, LoggedLoad: null,
	}
	if bound-objective < billRounding*math.Abs(objective) { // where the two are equal but for the order of their sums
		m.Bound = min(bound, objective)
	}
	if l := in.logged; l != nil {
		m.SavingVsLogged, m.LoggedObjective, m.LoggedLoad = in.saving(r, l), in.Weights.Of(l.bill), in.load(l)
		m.LoggedMeanWait, m.LoggedP95Wait = l.waits.mean, l.waits.p95
	}
	for _, step := range r.flows {
		m.Import += float64(step.Imported.Over(in.StepHours()))
	}
	for i, j := range in.own() {
		wait := in.wait(r, i)
		m.Slowdown += max(1, (wait+j.Run.Seconds())/max(j.Run.Seconds(), slowdownFloorS))
		if j.Flexible {
			m.FlexibleJobs++
		} else {
			m.OthersAddedWait += wait - in.wait(in.backfill, i)
		}
		if in.deferred(r, i) {
			m.DeferredJobs++
		}
	}
	m.Slowdown /= float64(m.Jobs)
	m.OthersAddedWait /= float64(m.Jobs - m.FlexibleJobs)
	return m
}

func (in *instance) deferred(r *run, job int) bool {
	return r.eligible != nil && r.eligible[job] > in.own()[job].Ready()
}

func (in *instance) saving(r, against *run) float64 {
	if saved := in.Weights.Of(against.bill.Minus(r.bill)); math.Abs(saved) > billRounding*math.Abs(in.Weights.Of(r.bill)) {
		return saved
	}
	return 0
}

func (in *instance) load(r *run) float64 {
	return stat.Mean(r.busyNodes[:in.meter.periodSteps], nil) / float64(in.Nodes)
}
