package cluster

import (
	"fmt"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/wattflow/wattflow/internal/study"
	"github.com/wattflow/wattflow/internal/study/studytest"
	"github.com/wattflow/wattflow/internal/testenv"
)

func TestConform(t *testing.T) {
	studytest.Conform(t, Study, smallSpec+"policies: [backfill, best-window, planner]")
}

const (
	oneJob = "id,submit,run_s,limit_s,nodes,qos\na,@00:00,7200,7200,4,green\n"
	// a waits an hour for b, and c's limit lets it pass a.
	threeJobs = `id,submit,start,run_s,limit_s,nodes,user,qos
b,@00:00,@00:00,3600,7200,3,bo,normal
a,@00:00,@12:00,7200,7200,4,ada,green
c,@00:30,@00:30,1800,3600,1,bo,normal
`
)

func TestBillAndWaitsByHand(t *testing.T) {
	trials := studytest.Run(t, Study, handSpec(t, threeJobs), "policies=[backfill, as-logged]", "params.flexible.qos=green")
	studytest.WantMetrics(t, trials[0], map[string]float64{
		"emissions_kg": 11.5 * 0.5, "import_kwh": 11.5, "saving": 0, "saving_vs_logged": -8 * 0.4, "jobs": 3, "flexible_jobs": 1, "deferred_jobs": 0,
		"mean_wait_s": 1200, "max_wait_s": 3600, "bounded_slowdown": 3.5 / 3, "logged_mean_wait_s": 4 * 3600, "load": 11.5 / 96, "inflexible_added_wait_s": 0,
	})
	studytest.WantMetrics(t, trials[1], map[string]float64{"emissions_kg": 3.5*0.5 + 0.8, "saving": 8 * 0.4, "saving_vs_logged": 0, "added_wait_s": 11 * 1200})
	users := trials[1].Tables["users"]
	if !slices.Equal(users["user"].Texts, []string{"ada", "bo"}) || !slices.Equal(users["added_wait_s"].Floats, []float64{11 * 3600, 0}) {
		t.Errorf("the users are %v", users)
	}
}

func TestADeferralIsBilledAndShown(t *testing.T) {
	trial := studytest.Run(t, Study, handSpec(t, oneJob), deferring(t, "a", 12*3600))[0]
	studytest.WantMetrics(t, trial, map[string]float64{
		"emissions_kg": 0.8, "objective_bound": 0.8, "saving": 3.2, "deferred_jobs": 1, "mean_wait_s": 12 * 3600, "saving_vs_logged": math.NaN(),
	})
	for column, hour := range map[string]time.Duration{"submit": 0, "eligible": 12, "start": 12, "end": 14} {
		if got := trial.Tables["schedule"][column].Ints[0]; got != june.Add(hour*time.Hour).UnixMicro() {
			t.Errorf("%s is %v", column, time.UnixMicro(got).UTC())
		}
	}
}

func TestTheRefereeRejectsWhatIsNotAllowed(t *testing.T) {
	spec := handSpec(t, oneJob)
	for want, sets := range map[string][]string{
		"max_delay is 6h":  {deferring(t, "a", 6*3600+1), "params.max_delay=6h"},
		"is not flexible":  {deferring(t, "a", 60), "params.flexible.qos=other"},
		"is not pending":   {deferring(t, "nobody", 60)},
		"max_delay is 24h": {deferring(t, "a", 1e300)},
	} {
		studytest.WantEnd(t, studytest.Attempt(t, Study, spec, sets...).Trials[0], study.StatusInfeasible, want)
	}
	silent := "policies=[" + studytest.Parrot(t, `{}`, `{"defer": [{"id": "a"}]}`) + "]"
	studytest.WantEnd(t, studytest.Attempt(t, Study, spec, silent).Trials[0], study.StatusFailed, "has no earliest_s")
}

func TestWorkPushedPastTheEndSavesNothing(t *testing.T) {
	spec, late := handSpec(t, oneJob), deferring(t, "a", 24*3600)
	// The idle power of the period, and the job's own 8 kWh on the next day.
	want := map[string]float64{"emissions_kg": 0.4*(22*0.5+2*0.1) + 4, "import_kwh": 0.4*24 + 8, "saving": 0, "overrun_kwh": 0}
	sets := []string{late, "params.site={nodes: 4, idle_w: 100, max_w: 1100}"}
	studytest.WantMetrics(t, studytest.Run(t, Study, spec, sets...)[0], want)
	studytest.WantMetrics(t, studytest.Run(t, Study, spec, append(sets, "params.max_delay=72h")...)[0], want)
	want["overrun_kwh"] = 8
	studytest.WantMetrics(t, studytest.Run(t, Study, spec, append(sets, "inputs.carbon="+hourly(t, "g/kWh", 1, cleanAtNoon))...)[0], want)
}

func TestAGapAfterThePeriodEndsTheBill(t *testing.T) {
	carbon := hourly(t, "g/kWh", 5, func(hour int) float64 {
		if hour >= 25 && hour < 60 {
			return math.NaN()
		}
		return 500
	})
	trial := studytest.Run(t, Study, handSpec(t, oneJob), deferring(t, "a", 24*3600), "inputs.carbon="+carbon)[0]
	studytest.WantMetrics(t, trial, map[string]float64{"emissions_kg": 4, "overrun_kwh": 4})
}

func TestTheSunAndPricesAreBilled(t *testing.T) {
	trial := studytest.Run(t, Study, handSpec(t, oneJob), "inputs.solar=3000", "inputs.base_load=1000", "inputs.price=0.2", "inputs.export_price=0.05", "params.objective=cost")[0]
	studytest.WantMetrics(t, trial, map[string]float64{"objective": 4*0.2 - 44*0.05, "emissions_kg": 2})
}

func TestTheExampleProgramSaves(t *testing.T) {
	trial := studytest.Run(t, Study, smallSpec+"policies: ["+studytest.ExampleProgram(t, Study)+"]")[0]
	if m := trial.Metrics; m["saving"] <= 0 || m["deferred_jobs"] == 0 || m["deferred_jobs"] > m["flexible_jobs"] {
		t.Errorf("the metrics are %v", m)
	}
}

// The figures are those of a separate simulator, which starts from an empty machine.
func TestBackfillMatchesAnotherSimulator(t *testing.T) {
	trials := studytest.Run(t, Study, kthSpec(t, "ger_ci.csv"), "policies=[backfill, as-logged]")
	for _, c := range []struct {
		trial        int
		metric       string
		want, within float64
	}{
		{0, "jobs", 16683, 0}, {0, "emissions_kg", 79921, 0.002}, {0, "mean_wait_s", 1.78 * 3600, 0.05}, {0, "p95_wait_s", 9.6 * 3600, 0.05},
		{1, "emissions_kg", 79454, 0.002}, {1, "mean_wait_s", 3.46 * 3600, 0.005},
	} {
		got := trials[c.trial].Metrics[c.metric]
		t.Logf("%s of %s is %.6g, against %.6g", c.metric, trials[c.trial].Policy, got, c.want)
		if math.Abs(got/c.want-1) > c.within {
			t.Fail()
		}
	}
}

func kthSpec(tb testing.TB, grid string) string {
	return fmt.Sprintf(`study: cluster
inputs: {jobs: {path: %q, year: 2020}, carbon: %q}
policies: backfill
params: {start: 2020-02-01, days: 180, site: {nodes: 100, max_w: 1000}}
`, testenv.Data(tb, "cluster/KTH-SP2.swf.gz"), testenv.Data(tb, "carbon/intensity/"+grid))
}
